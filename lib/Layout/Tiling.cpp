#include "Relayout/Layout/Tiling.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::relayout;

Tiling::Tiling(int64_t plainRank, ArrayRef<int64_t> innerDimsPos,
               ArrayRef<int64_t> outerDimsPerm)
    : groups(plainRank) {
  int64_t next = 0;
  for (int64_t dim = 0; dim < plainRank; ++dim) {
    groups[dim].push_back(next++);
    if (llvm::is_contained(innerDimsPos, dim))
      groups[dim].push_back(next++);
  }
  for (int64_t dim = 0; dim < plainRank; ++dim)
    packOrder.push_back(
        groups[outerDimsPerm.empty() ? dim : outerDimsPerm[dim]].front());
  for (int64_t dim : innerDimsPos)
    packOrder.push_back(groups[dim].back());
  unpackOrder = invertPermutationVector(packOrder);
}
