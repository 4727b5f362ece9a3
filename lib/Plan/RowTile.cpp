// A run takes several stores, however short it is. So short rows of narrow
// elements that lie end to end, but for their padding, move as one stretch.

#include "Schedule.h"
#include "Tuning.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::relayout;

std::optional<Tile> relayout::chooseRowTile(Space &space,
                                            const Request &request,
                                            ArrayRef<unsigned> to,
                                            int64_t chunkLanes) {
  if (to.size() < 2 || request.destinationBytes >= 4)
    return std::nullopt;
  unsigned column = to[0], row = to[1];
  int64_t length = space.extents[column].constantOr(INT32_MAX);
  auto across = llvm::filter_to_vector(space.guards, [&](const Guard &guard) {
    return guard.index.uses(column);
  });
  if (length > kMaxShortRowBytes / request.destinationBytes ||
      across.size() != 1)
    return std::nullopt;
  const auto &[index, limit, outside] = across.front();
  int64_t before = (Expr::axis(column) - index).constantOr(-1);
  if (outside == kKeep || before < 0 ||
      limit.constantOr(INT32_MAX) > length - before ||
      space.source.getStride(column) != Expr(1) ||
      space.source.getStride(row) != limit)
    return std::nullopt;

  int64_t lanes = getVectorLanes(request);
  int64_t rows = space.extents[row].constantOr(INT32_MAX);
  // A small plane is taken whole, and else rows that fill whole vectors.
  if (rows > kMaxTileBytes / request.destinationBytes / length)
    rows = static_cast<int64_t>(
               llvm::alignTo(kStoresPerTrip * lanes, std::lcm(length, lanes))) /
           length;
  Tile tile;
  tile.axes = {{column, length}, {space.split(row, rows), rows}};
  tile.sourceOrder = tile.destinationOrder = {0, 1};
  tile.chunkLanes = chunkLanes;
  tile.padsRows = true;
  return tile;
}
