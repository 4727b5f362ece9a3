// A run takes several stores, however short it is. So short rows of narrow
// elements that lie end to end, but for their padding, move as one stretch.

#include "TileWriter.h"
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

/// Loads what the cells of one vector copy, as a window of `copied` for each
/// chunk, and returns the lane of each cell.
static Picks loadWindows(TileWriter &writer, ArrayRef<Cell> cells,
                         ArrayRef<Cell> copied, int64_t chunk) {
  Picks picks(cells.size());
  if (copied.empty())
    return picks;
  auto countBefore = [&](Cell cell) {
    return llvm::partition_point(copied,
                                 [&](Cell other) {
                                   return writer.getRank(other) <
                                          writer.getRank(cell);
                                 }) -
           copied.begin();
  };
  auto count = static_cast<int64_t>(copied.size());
  Cells windows;
  for (int64_t start = 0; start < static_cast<int64_t>(cells.size());
       start += chunk) {
    int64_t first = std::max<int64_t>(
        std::min(countBefore(cells[start]), count - chunk), 0);
    for (int64_t i : llvm::seq(chunk)) {
      windows.push_back(copied[std::min(first + i, count - 1)]);
      picks[start + i].lane = start + countBefore(cells[start + i]) - first;
    }
  }
  writer.load(windows);
  for (Pick &pick : picks)
    pick.step = writer.getPlace(windows.front()).step;
  return picks;
}

// Each chunk of the destination is one unaligned load, spread out over fills.
void relayout::padRows(TileWriter &writer, const Tile &tile,
                       const Request &request) {
  auto written = llvm::filter_to_vector(writer.getCells(), [&](Cell cell) {
    return writer.getContent(cell) != kKeep;
  });
  auto copied = llvm::filter_to_vector(
      written, [&](Cell cell) { return writer.getContent(cell) == kCopy; });
  auto total = static_cast<int64_t>(written.size());
  int64_t lanes =
      llvm::bit_floor<uint64_t>(std::min(getVectorLanes(request), total));
  for (int64_t done = 0; done < total; done += lanes) {
    auto cells = ArrayRef(written).slice(std::min(done, total - lanes), lanes);
    writer.pickOrFill(cells, loadWindows(writer, cells, copied,
                                         std::min(tile.chunkLanes, lanes)));
    writer.store(cells);
  }
}
