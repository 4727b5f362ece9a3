#ifndef RELAYOUT_LOWERING_EXPANSION_H
#define RELAYOUT_LOWERING_EXPANSION_H

#include "mlir/Dialect/Utils/ReshapeOpsUtils.h"

namespace mlir::relayout {

/// Whether upstream can lower an `expand_shape` to `result`. It finds the
/// dynamic size in a group by dividing by the others, and crashes if one of
/// those is dynamic too, or zero.
inline bool canLowerExpansion(ShapedType result,
                              ArrayRef<ReassociationIndices> groups) {
  return llvm::all_of(groups, [&](ArrayRef<int64_t> group) {
    ArrayRef<int64_t> sizes = result.getShape().slice(group[0], group.size());
    return ShapedType::isStaticShape(sizes) ||
           llvm::count_if(sizes, [](int64_t size) { return size <= 0; }) == 1;
  });
}

} // namespace mlir::relayout

#endif // RELAYOUT_LOWERING_EXPANSION_H
