// A run takes several stores, however short it is. So short rows of narrow
// elements that lie end to end, but for their padding, move as one stretch. So
// do small planes of any element, if that lets their stores stream.

#include "TileWriter.h"
#include "Tuning.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <numeric>

using namespace mlir;
using namespace mlir::relayout;

/// The rows' length in the source, if all that happens to `column` is padding.
static std::optional<Expr> getUnpaddedLength(const Space &space,
                                             unsigned column) {
  auto across = llvm::filter_to_vector(space.guards, [&](const Guard &guard) {
    return guard.index.uses(column);
  });
  if (across.size() != 1 || !space.extents[column].isConstant())
    return std::nullopt;
  const auto &[index, limit, outside] = across.front();
  int64_t before = (Expr::axis(column) - index).constantOr(-1);
  if (outside == kKeep || before < 0 || !limit.isConstant() ||
      limit.getConstantTerm() >
          space.extents[column].getConstantTerm() - before)
    return std::nullopt;
  return limit;
}

/// How many whole planes make a tile that ends on a chunk; or none, if that is
/// too large or the planes are not padded alike.
static int64_t countPlanes(const Space &space, const Request &request,
                           ArrayRef<unsigned> to, int64_t chunkLanes) {
  if (request.scale != Scale::Streamed || to.size() < 3 ||
      !getUnpaddedLength(space, to[1]) ||
      llvm::any_of(space.guards,
                   [&](const Guard &guard) { return guard.index.uses(to[2]); }))
    return 0;
  int64_t size =
      (space.extents[to[0]] * space.extents[to[1]]).getConstantTerm();
  int64_t planes = chunkLanes / std::gcd(size, chunkLanes);
  return size <= kMaxPlaneTileVectors * getVectorLanes(request) / planes &&
                 space.extents[to[2]].isConstant()
             ? planes
             : 0;
}

std::optional<Tile> relayout::chooseRowTile(Space &space,
                                            const Request &request,
                                            ArrayRef<unsigned> to,
                                            int64_t chunkLanes) {
  if (to.size() < 2)
    return std::nullopt;
  unsigned column = to[0], row = to[1];
  std::optional<Expr> unpadded = getUnpaddedLength(space, column);
  if (!unpadded || space.source.getStride(column) != Expr(1) ||
      space.source.getStride(row) != unpadded)
    return std::nullopt;

  int64_t length = space.extents[column].getConstantTerm();
  int64_t rows = space.extents[row].constantOr(INT32_MAX);
  Tile tile;
  if (int64_t planes = countPlanes(space, request, to, chunkLanes)) {
    tile.axes = {{column, length}, {row, rows}};
    if (planes > 1)
      tile.axes.push_back({space.split(to[2], planes), planes});
  } else if (request.destinationBytes < 4 &&
             length <= kMaxShortRowBytes / request.destinationBytes) {
    // A small plane is taken whole, and else rows that fill whole vectors.
    int64_t lanes = getVectorLanes(request);
    if (rows > kMaxTileBytes / request.destinationBytes / length)
      rows = static_cast<int64_t>(llvm::alignTo(kStoresPerTrip * lanes,
                                                std::lcm(length, lanes))) /
             length;
    tile.axes = {{column, length}, {space.split(row, rows), rows}};
  } else {
    return std::nullopt;
  }
  tile.sourceOrder = tile.destinationOrder =
      llvm::to_vector(llvm::seq<unsigned>(tile.axes.size()));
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
      std::bit_floor<uint64_t>(std::min(getVectorLanes(request), total));
  for (int64_t done = 0; done < total; done += lanes) {
    // Streaming stores must not overlap, so they end in smaller vectors.
    while (request.scale == Scale::Streamed && lanes > tile.chunkLanes &&
           lanes > total - done)
      lanes /= 2;
    auto cells = ArrayRef(written).slice(std::min(done, total - lanes), lanes);
    writer.pickOrFill(cells, loadWindows(writer, cells, copied,
                                         std::min(tile.chunkLanes, lanes)));
    writer.store(cells);
  }
}
