// Choosing the register tile.

#include "Schedule.h"
#include "Tuning.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// Grows a tile along the contiguous chain of either side.
class TileGrower {
public:
  TileGrower(const Space &space, const Layout &layout, int64_t chunkLanes)
      : space(space), layout(layout), chunkLanes(chunkLanes) {}

  bool growCore(ArrayRef<unsigned> chain, bool takesThree);
  bool fillsChunks(ArrayRef<unsigned> chain) const;
  bool doubleAlong(ArrayRef<unsigned> chain, int64_t TileAxis::*part);
  void coverLine(ArrayRef<unsigned> chain, int64_t bytes);
  /// The length of the contiguous pieces of the tile on one side.
  int64_t getRun(ArrayRef<unsigned> chain) const;
  int64_t getSize() const;

  llvm::MapVector<unsigned, TileAxis> taken;
  bool takesUnknown = true;
  int64_t maxSize = 0;

private:
  int64_t getExtent(unsigned axis) const {
    return space.extents[axis].constantOr(INT64_MAX);
  }
  int64_t getTaken(unsigned axis) const { return taken.lookup(axis).extent(); }
  TileAxis &at(unsigned axis) {
    return taken.try_emplace(axis, TileAxis{axis}).first->second;
  }

  const Space &space;
  const Layout &layout;
  int64_t chunkLanes;
};
} // namespace

/// Takes short axes whole, and of the next one what completes a chunk, even if
/// that runs past its end. Three, as in RGB, is too common to round up to four.
bool TileGrower::growCore(ArrayRef<unsigned> chain, bool takesThree) {
  int64_t run = 1;
  for (unsigned axis : chain) {
    int64_t missing = chunkLanes / std::gcd(run, chunkLanes);
    if (missing == 1)
      break;
    int64_t extent = getExtent(axis);
    bool whole = axis != chain.back() && extent < missing &&
                 (llvm::isPowerOf2_64(extent) ||
                  (extent == 3 && takesThree && getSize() % 3 != 0));
    int64_t &core = at(axis).core;
    core = std::lcm(core, whole ? extent : missing);
    run *= core;
  }
  return run > 1;
}

int64_t TileGrower::getRun(ArrayRef<unsigned> chain) const {
  int64_t run = 1;
  for (unsigned axis : chain) {
    run *= getTaken(axis);
    if (getTaken(axis) != getExtent(axis))
      break;
  }
  return run;
}

bool TileGrower::fillsChunks(ArrayRef<unsigned> chain) const {
  return getRun(chain) % chunkLanes == 0;
}

int64_t TileGrower::getSize() const {
  int64_t size = 1;
  for (const auto &[axis, part] : taken)
    size *= part.extent();
  return size;
}

bool TileGrower::doubleAlong(ArrayRef<unsigned> chain,
                             int64_t TileAxis::*part) {
  const auto *open = llvm::find_if(
      chain, [&](unsigned axis) { return getTaken(axis) < getExtent(axis); });
  if (open == chain.end() || (layout.isTileSize(space.extents[*open]) &&
                              getTaken(*open) >= kSmallTileSize))
    return false;
  if (2 * getSize() > maxSize ||
      (!takesUnknown && !space.extents[*open].isConstant()))
    return false;
  at(*open).*part *= 2;
  return true;
}

void TileGrower::coverLine(ArrayRef<unsigned> chain, int64_t bytes) {
  while (getRun(chain) * bytes < kLineBytes &&
         doubleAlong(chain, &TileAxis::unroll)) {
  }
}

/// Whether the tile stays within its limit if it covers a line on each side.
static bool canHoldLines(TileGrower grower, ArrayRef<unsigned> from,
                         ArrayRef<unsigned> to, const Request &request) {
  int64_t limit = kMaxTileBytes / request.destinationBytes;
  grower.maxSize = 2 * limit;
  grower.coverLine(to, request.destinationBytes);
  grower.coverLine(from, request.sourceBytes);
  return grower.getSize() <= limit;
}

/// Whether moving the shared innermost axis as runs already fills vectors.
static bool prefersRuns(const Space &space, const Request &request,
                        ArrayRef<unsigned> from, ArrayRef<unsigned> to) {
  if (from.front() != to.front())
    return false;
  int64_t run = space.extents[to.front()].constantOr(0);
  return !llvm::isPowerOf2_64(run) || run >= getVectorLanes(request) ||
         run * request.destinationBytes >
             (request.isLean ? kChunkBytes / 4 : kChunkBytes) ||
         to.size() == 1;
}

static SmallVector<unsigned> getPlaces(const Tile &tile,
                                       ArrayRef<unsigned> order) {
  auto places = llvm::to_vector(llvm::seq<unsigned>(tile.axes.size()));
  auto getKey = [&](unsigned place) {
    return std::pair(llvm::find(order, tile.axes[place].axis), place);
  };
  llvm::sort(places,
             [&](unsigned a, unsigned b) { return getKey(a) < getKey(b); });
  return places;
}

std::optional<Tile> relayout::chooseTile(Space &space, const Request &request,
                                         Reach reach) {
  Side source(space, space.source, request);
  Side destination(space, space.destination, request);
  ArrayRef<unsigned> from = source.getChain(), to = destination.getChain();
  int64_t lanes = getVectorLanes(request);
  int64_t chunkLanes = std::min(lanes, kChunkBytes / request.destinationBytes);
  if (from.empty() || to.empty() || chunkLanes < 2)
    return std::nullopt;
  if (reach == Reach::Lines)
    if (std::optional<Tile> rows =
            chooseRowTile(space, request, to, chunkLanes))
      return rows;
  if (prefersRuns(space, request, from, to))
    return std::nullopt;

  std::optional<TileGrower> grower;
  for (bool takesThree : {true, false}) {
    grower.emplace(space, request.layout, chunkLanes);
    if (grower->growCore(to, takesThree) &&
        grower->growCore(from, takesThree) && grower->fillsChunks(to) &&
        grower->fillsChunks(from) &&
        grower->getSize() <= chunkLanes * std::max<int64_t>(chunkLanes, 4))
      break;
    grower.reset();
  }
  if (!grower)
    return std::nullopt;

  Tile tile;
  chooseTraversal(tile, space, from, to,
                  canHoldLines(*grower, from, to, request), request);
  Traversal traversal = tile.traversal;
  if (reach <= Reach::Known) {
    grower->takesUnknown = reach == Reach::Lines;
    grower->maxSize = (reach == Reach::Known ? kMaxEdgeTileBytes
                       : request.isLean      ? kMaxTileBytes / 2
                                             : kMaxTileBytes) /
                      request.destinationBytes;
    // Batching along the destination needs no shuffle across chunks, unless
    // the core already spans several of them there.
    auto [first, second] =
        grower->getRun(to) == chunkLanes && traversal != Traversal::ReadsLines
            ? std::pair(to, from)
            : std::pair(from, to);
    for (int64_t width = chunkLanes; width < lanes; width *= 2)
      if (!grower->doubleAlong(first, &TileAxis::batch))
        grower->doubleAlong(second, &TileAxis::batch);

    if (traversal != Traversal::FewSourceRows)
      grower->coverLine(to, request.destinationBytes);
    if (traversal != Traversal::FewDestinationRows)
      grower->coverLine(from, request.sourceBytes);
  }

  tile.chunkLanes = chunkLanes;
  tile.axes = llvm::to_vector(llvm::make_second_range(grower->taken));
  tile.sourceOrder = getPlaces(tile, from);
  tile.destinationOrder = getPlaces(tile, destination.getOrder());
  for (TileAxis &part : tile.axes)
    part.axis = space.split(part.axis, part.extent());
  return tile;
}
