// Builds the result of a pad as a sparse tensor, in time linear in its entries
// and its dense levels.

#ifndef RELAYOUT_LIB_SPARSE_BUILD_H
#define RELAYOUT_LIB_SPARSE_BUILD_H

#include "PaddedView.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout::sparse {

/// Refuses a pad whose result its encoding is known not to hold.
llvm::Error checkBuild(tensor::PadOp pad);

/// The result of a pad of a sparse source, as a new sparse tensor.
Value emitBuild(Emitter &e, tensor::PadOp pad);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_BUILD_H
