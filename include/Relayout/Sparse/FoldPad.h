// Removes pads of sparse tensors. What is left is upstream ops only, which the
// stock sparsifier finishes with its runtime library on or off.
//
// The reference of `transform.relayout.pad_fold_into_sparse` has the rules.

#ifndef RELAYOUT_SPARSE_FOLDPAD_H
#define RELAYOUT_SPARSE_FOLDPAD_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// Whether `op` is a `tensor.pad` whose source or result is sparse.
bool isSparsePad(Operation *op);

/// Why `op` is not a pad that `foldSparsePads` can remove. Changes nothing.
llvm::Error checkSparsePad(Operation *op);

/// Removes `pads`, which must be distinct, or refuses and changes nothing.
/// Consumers that can work from the source's entries are replaced by loops over
/// them; for any other use the padded tensor is built.
///
/// A walk that calls this on its current op already holds the op after that.
/// With `spareNextOp`, that op is never erased, but left behind as dead code.
llvm::Error foldSparsePads(RewriterBase &rewriter, ArrayRef<Operation *> pads,
                           bool spareNextOp = false);

/// Removes every sparse pad nested in `root`, or refuses and changes nothing.
llvm::Error foldNestedSparsePads(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_SPARSE_FOLDPAD_H
