#include "Heap.h"

#include <cstdlib>
#include <cstring>
#include <mutex>

using namespace mlir::relayout;
using namespace mlir::relayout::run;

static constexpr int dirt = 0xA5;
static HeapUse *watched = nullptr;
static bool isDirtying = false;
static std::mutex watchedMutex;

static void *record(void *block, size_t bytes) {
  if (!watched || !block)
    return block;
  std::scoped_lock lock(watchedMutex);
  watched->allocatedBytes += static_cast<int64_t>(bytes);
  watched->live[block] = static_cast<int64_t>(bytes);
  return block;
}

static void *soil(void *block, size_t bytes) {
  return isDirtying && block ? std::memset(block, dirt, bytes) : block;
}

static void *allocate(size_t bytes) {
  return record(soil(std::malloc(bytes), bytes), bytes);
}

static void *allocateZeros(size_t count, size_t size) {
  return record(std::calloc(count, size), count * size);
}

static void *allocateAligned(size_t alignment, size_t bytes) {
  return record(soil(std::aligned_alloc(alignment, bytes), bytes), bytes);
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

HeapUse run::watchHeap(llvm::function_ref<void()> call, bool dirty) {
  HeapUse use;
  watched = &use;
  isDirtying = dirty;
  call();
  isDirtying = false;
  watched = nullptr;
  return use;
}
