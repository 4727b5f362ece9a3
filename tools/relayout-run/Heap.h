// Stands in for the allocator in compiled code, to see what one call does.

#ifndef RELAYOUT_TOOLS_RUN_HEAP_H
#define RELAYOUT_TOOLS_RUN_HEAP_H

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace mlir::relayout::run {

struct HeapUse {
  int64_t allocatedBytes = 0;
  /// The size of each block that was not freed.
  llvm::DenseMap<void *, int64_t> live;
};

/// The C functions that compiled code must call, by name.
llvm::SmallVector<std::pair<llvm::StringRef, void *>> getHeapFunctions();

/// Runs `call` and records what it allocates. With `dirty`, new blocks are
/// filled with a fixed pattern, so that a missing store cannot hide behind a
/// lucky value.
HeapUse watchHeap(llvm::function_ref<void()> call, bool dirty);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_HEAP_H
