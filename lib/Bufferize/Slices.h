#ifndef RELAYOUT_LIB_BUFFERIZE_SLICES_H
#define RELAYOUT_LIB_BUFFERIZE_SLICES_H

#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// Makes each strided tensor slice under `root` that drops some of its unit
/// dimensions drop all of them. Upstream tells which ones a `memref.subview`
/// drops by comparing strides, and crashes if the subview has changed those.
void disambiguateSlices(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_SLICES_H
