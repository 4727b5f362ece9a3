#ifndef RELAYOUT_LAYOUT_TILING_H
#define RELAYOUT_LAYOUT_TILING_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::relayout {

/// How a pack or an unpack relates a plain tensor to a packed one: split each
/// tiled dimension in two, then permute.
///
/// For `outer_dims_perm = [1, 0] inner_dims_pos = [0]` on a matrix, the split
/// tensor is (row / tile, row % tile, column), so `groups` is [[0, 1], [2]].
/// The packed one is (column, row / tile, row % tile): `packOrder` is [2, 0,
/// 1].
struct Tiling {
  /// An empty `outerDimsPerm` is the identity.
  Tiling(int64_t plainRank, ArrayRef<int64_t> innerDimsPos,
         ArrayRef<int64_t> outerDimsPerm);

  /// For each plain dimension, its one or two dimensions in the split tensor.
  SmallVector<SmallVector<int64_t, 2>> groups;
  /// For each packed dimension, its place in the split tensor.
  SmallVector<int64_t> packOrder;
  /// For each split dimension, its place in the packed tensor.
  SmallVector<int64_t> unpackOrder;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LAYOUT_TILING_H
