#ifndef RELAYOUT_LIB_PLAN_SCHEDULE_H
#define RELAYOUT_LIB_PLAN_SCHEDULE_H

#include "Relayout/Plan/Plan.h"
#include "Relayout/Plan/Space.h"
#include "Tuning.h"

namespace mlir::relayout {

/// How much of the machine a schedule may use. Edges that are only known at
/// run time, and plans that grow too large, step down this list.
enum class Reach : uint8_t {
  Lines,  ///< Tiles of whole cache lines, blocked for the cache.
  Known,  ///< The same, but a tile only grows along axes of known length.
  Chunks, ///< The smallest tile that fills a chunk on both sides.
  Runs,   ///< No tile.
  Points  ///< One element at a time, each guard tested on it.
};

/// An axis of a register tile. Its index is `(unroll, batch, core)`, with the
/// last varying fastest.
struct TileAxis {
  int64_t extent() const { return core * batch * unroll; }

  unsigned axis;
  /// The part that one chunk-wide shuffle network handles.
  int64_t core = 1;
  /// Copies of the core side by side in one register.
  int64_t batch = 1;
  /// Copies of that, one after the other.
  int64_t unroll = 1;
};

/// How a tile copes with rows that evict each other from the L1 cache.
enum class Traversal : uint8_t {
  /// None do: each destination line is stored as soon as it is whole.
  WritesLines,
  /// The same, but the source has no room for a second tile's rows. So the
  /// innermost loop follows it.
  FollowsSource,
  /// Each source line is used up at once, and the stores wait for all of them.
  ReadsLines,
  /// The tile takes few of them, and follows those for long. The other side,
  /// which does stay in the cache, is covered in several passes.
  FewSourceRows,
  FewDestinationRows
};

struct Tile {
  int64_t size() const {
    int64_t cells = 1;
    for (const TileAxis &part : axes)
      cells *= part.extent();
    return cells;
  }

  SmallVector<TileAxis> axes;
  /// Places in `axes`, from the smallest stride to the largest.
  SmallVector<unsigned> sourceOrder, destinationOrder;
  int64_t chunkLanes = 1;
  /// Whether the elements keep their order, and only fills come between them.
  bool padsRows = false;
  Traversal traversal = Traversal::WritesLines;
  /// Not negative where `Request::rowsAreSpread` holds and makes a difference.
  Expr spread = -1;
};

/// A loop over `axis`, or over blocks of `block` of its indices.
struct Level {
  unsigned axis;
  int64_t block = 1;
  int64_t typicalTrips = 1;
};

struct Schedule {
  /// Whether `e` changes within one tile or run.
  bool variesInLeaf(const Expr &e) const;

  /// Outermost first.
  SmallVector<Level> levels;
  std::optional<Tile> tile;
  /// Whether the last level is contiguous, and moved as whole vectors.
  bool endsInRun = false;
  bool prefetches = false;
  /// Whether the innermost loop reads more rows than the processor follows.
  bool outrunsPrefetchers = false;
};

/// The axes of a space as one buffer sees them.
class Side {
public:
  Side(const Space &space, const Expr &offset, const Request &request);

  /// The axes with a fixed stride other than zero, smallest stride first.
  ArrayRef<unsigned> getOrder() const { return order; }
  /// The start of that order, as far as it is one contiguous range.
  ArrayRef<unsigned> getChain() const {
    return getOrder().take_front(chainLength);
  }

private:
  SmallVector<unsigned> order;
  size_t chainLength = 0;
};

/// A guess at the value of `e`, good enough to order loops by.
double estimate(const Expr &e, const Request &request);

/// Addresses a multiple of this apart share a set of the L1 cache.
int64_t getWayBytes(const Request &request);

/// How many source rows the innermost loop may count on finding in the cache.
int64_t getRowsInUse(Traversal traversal, const Request &request);

/// Sets how a tile between the chains `from` and `to` copes with their strides.
/// `holdsLines` if a tile of a whole line on each side is small enough.
void chooseTraversal(Tile &tile, const Space &space, ArrayRef<unsigned> from,
                     ArrayRef<unsigned> to, bool holdsLines,
                     const Request &request);

/// As `chooseTile`, for a tile that `padsRows` along the chain `to`.
std::optional<Tile> chooseRowTile(Space &space, const Request &request,
                                  ArrayRef<unsigned> to, int64_t chunkLanes);

/// Chooses a register tile, if shuffles pay, and splits its axes off `space`.
std::optional<Tile> chooseTile(Space &space, const Request &request,
                               Reach reach);

/// Schedules `space`, whose axes it re-cuts to suit.
Schedule chooseSchedule(Space &space, const Request &request, Reach reach);

/// AVX2 masks words, and AVX-512 any element. Elsewhere LLVM would branch on
/// each lane.
inline bool hasLaneMasks(const Request &request) {
  int64_t narrowest = std::min(request.sourceBytes, request.destinationBytes);
  return request.mayMaskLanes &&
         request.target.vectorBits >= (narrowest >= 4 ? 256 : 512);
}

/// Whether one register holds a whole cache line.
inline bool hasLineVectors(const Request &request) {
  return request.target.vectorBits >= 8 * kLineBytes;
}

inline Expr getBytes(const Request &request) {
  return product(request.layout.shape) * request.destinationBytes;
}

inline int64_t getVectorLanes(const Request &request) {
  return request.target.vectorBits / 8 / request.destinationBytes;
}

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_SCHEDULE_H
