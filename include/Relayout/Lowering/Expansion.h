// Upstream's `expand-strided-metadata` finds the dynamic size in a group of an
// `expand_shape` by dividing by the others. It crashes if one of those is
// dynamic too, or zero.

#ifndef RELAYOUT_LOWERING_EXPANSION_H
#define RELAYOUT_LOWERING_EXPANSION_H

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// Whether upstream can lower an `expand_shape` to `result`.
bool canLowerExpansion(ShapedType result,
                       ArrayRef<ReassociationIndices> groups);

/// Rewrites each `memref.expand_shape` under `root` that upstream cannot lower
/// as a `memref.reinterpret_cast`.
void replaceUnlowerableExpansions(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_LOWERING_EXPANSION_H
