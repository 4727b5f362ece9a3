#include "Heap.h"

#include <cstdlib>
#include <cstring>
#include <mutex>

using namespace mlir::relayout;
using namespace mlir::relayout::run;

static constexpr int dirt = 0xA5;
static HeapUse *watched = nullptr;
static std::mutex watchedMutex;

static void *record(void *block, size_t bytes, int fill) {
  if (!watched || !block)
    return block;
  std::memset(block, fill, bytes);
  std::scoped_lock lock(watchedMutex);
  watched->allocatedBytes += static_cast<int64_t>(bytes);
  watched->live[block] = static_cast<int64_t>(bytes);
  return block;
}

static void *allocate(size_t bytes) {
  return record(std::malloc(bytes), bytes, dirt);
}

static void *allocateZeros(size_t count, size_t size) {
  return record(std::calloc(count, size), count * size, 0);
}

static void *allocateAligned(size_t alignment, size_t bytes) {
  return record(std::aligned_alloc(alignment, bytes), bytes, dirt);
}

static void release(void *block) {
  if (watched) {
    std::scoped_lock lock(watchedMutex);
    watched->live.erase(block);
  }
  std::free(block);
}

llvm::SmallVector<std::pair<llvm::StringRef, void *>> run::getHeapFunctions() {
  return {{"malloc", reinterpret_cast<void *>(allocate)},
          {"calloc", reinterpret_cast<void *>(allocateZeros)},
          {"aligned_alloc", reinterpret_cast<void *>(allocateAligned)},
          {"free", reinterpret_cast<void *>(release)}};
}

HeapUse run::watchHeap(llvm::function_ref<void()> call) {
  HeapUse use;
  watched = &use;
  call();
  watched = nullptr;
  return use;
}
