#ifndef RELAYOUT_BUFFERIZE_BUFFERIZE_H
#define RELAYOUT_BUFFERIZE_BUFFERIZE_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// Whether any op or function signature under `root` has a sparse tensor.
/// Modules nested in `root` do not count.
bool holdsSparseTensors(Operation *root);

/// Bufferizes the module `root` and the modules in it, with identity layouts
/// at function boundaries, and frees each buffer that this allocates after its
/// last use. Functions without tensors, transform schedules and modules that
/// hold sparse tensors stay as they are.
///
/// A tensor result becomes one of two things, the same on every call. Either
/// it is a new buffer, which the caller frees, or it is (a view of) an argument
/// or a constant. Only a function that would return now one, now the other,
/// copies the latter.
///
/// The listener of `rewriter` sees the ops on tensors as erased.
llvm::Error bufferizeModule(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_BUFFERIZE_BUFFERIZE_H
