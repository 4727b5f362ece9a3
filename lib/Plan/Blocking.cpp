// Blocking for the caches. From the inside out: a stretch of the destination,
// since scattered stores cost more than scattered loads; long runs of the
// source rows that feed it; and a longer stretch of the destination.

#include "Blocker.h"
#include "Tuning.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
class CacheBlocker {
public:
  CacheBlocker(Blocker &blocker, const Space &space, ArrayRef<unsigned> from,
               ArrayRef<unsigned> to, const Request &request)
      : blocker(blocker), space(space), from(from), to(to), request(request),
        l1(request.target.l1Bytes), read(blocker.getFrontier(from)),
        written(blocker.getFrontier(to)) {}

  void blockRuns();
  void blockTiles(const Tile &tile, Schedule &schedule);

private:
  bool isInnerLoopShort() const {
    return written.trips < kMinInnerTrips && written.trips < read.trips;
  }
  bool readsLines() const {
    return read.elements * request.sourceBytes >= kLineBytes;
  }
  int64_t getRowBytes() const {
    return read.elements * read.trips * request.sourceBytes;
  }
  int64_t countRows(const Tile &tile) const {
    return tile.size() / read.elements;
  }
  bool sharesBanks() const;
  bool mayClashInL2() const;
  int64_t getInnerTrips(const Tile &tile) const;
  bool finishSmallMatrix();
  bool writeWholeRows(const Tile &tile);
  void block(int64_t innerTrips);

  Blocker &blocker;
  const Space &space;
  ArrayRef<unsigned> from, to;
  const Request &request;
  int64_t l1;
  /// Of the leaf.
  Blocker::Frontier read, written;
};
} // namespace

void CacheBlocker::block(int64_t innerTrips) {
  int64_t bytes = written.elements * innerTrips * request.destinationBytes;
  blocker.cover(to,
                std::max(std::min(bytes, l1 / kSourceRunsPerL1), kLineBytes) /
                    request.destinationBytes);
  blocker.cover(from, l1 / kSourceRunsPerL1 / request.sourceBytes);
  blocker.cover(to, l1 / kDestinationRunsPerL1 / request.destinationBytes);
}

void CacheBlocker::blockRuns() {
  int64_t runBytes = written.elements * request.destinationBytes;
  if (request.scale == Scale::Cached && runBytes >= kMinUnblockedRunBytes)
    return;
  if (!written.axis || isInnerLoopShort())
    return block(1);
  // Zero where unknown.
  auto getStride = [](const Expr &offset, std::optional<unsigned> axis,
                      int64_t bytes) {
    return axis ? std::abs(offset.getStride(*axis).value_or(0).constantOr(0)) *
                      bytes
                : 0;
  };
  int64_t apart = getStride(space.source, written.axis, request.sourceBytes);
  // If the next run's source is near, reading in order soon comes to it.
  if (request.scale == Scale::Huge)
    return block(apart <= l1 / kSourceRunsPerL1 ? 1 : kHugeRunTrips);
  if (request.scale != Scale::Cached || apart == 0)
    return block(kInnerTrips);
  if (runBytes >= kLineBytes && apart <= kMaxNearRunBytes &&
      getStride(space.destination, read.axis, request.destinationBytes) %
              kRunClashBytes !=
          0)
    return block(1);
  block(apart % getWayBytes(request) == 0 ? kMinL1Ways : kInnerTrips);
}

/// The bytes between the rows of `offset` along `order`, if that is known.
static std::optional<int64_t> getPitch(const Expr &offset, int64_t bytes,
                                       ArrayRef<unsigned> order) {
  for (unsigned axis : order) {
    std::optional<int64_t> pitch =
        (offset.getStride(axis).value_or(0) * bytes).getConstant();
    if (!pitch || std::abs(*pitch) > kLineBytes)
      return pitch;
  }
  return std::nullopt;
}

/// Whether the destination's rows are known to start in few banks of memory.
bool CacheBlocker::sharesBanks() const {
  return getPitch(space.destination, request.destinationBytes, from)
                 .value_or(1) %
             kSharedBankBytes ==
         0;
}

/// Whether the source's rows may fall into few sets of the L2 cache.
bool CacheBlocker::mayClashInL2() const {
  return getPitch(space.source, request.sourceBytes, to).value_or(0) %
             kL2ClashBytes ==
         0;
}

/// How many tiles to write in a row.
int64_t CacheBlocker::getInnerTrips(const Tile &tile) const {
  if (isInnerLoopShort()) {
    // Streams take up some of the buffers that following a row needs.
    int64_t followed =
        kMaxFollowedRows / (request.scale == Scale::Huge ? 1 : 2);
    bool finishes = request.scale != Scale::Cached &&
                    countRows(tile) * written.trips <= followed;
    return finishes ? written.trips : 1;
  }
  bool crowdsBanks =
      sharesBanks() &&
      written.elements * request.destinationBytes < kMinStretchBytes;
  if (tile.traversal == Traversal::FewSourceRows ||
      tile.traversal == Traversal::FollowsSource ||
      (request.scale == Scale::StreamedLines && !crowdsBanks))
    return 1;
  if (request.scale == Scale::StreamedRows ||
      (request.scale != Scale::Cached && readsLines()))
    return kInnerTrips;
  return std::clamp<int64_t>(getRowsInUse(tile.traversal, request) /
                                 std::max<int64_t>(countRows(tile), 1),
                             1, kInnerTrips);
}

/// Finishes a small matrix before the next is begun. Returns whether it is a
/// long enough read by itself, so that the rest can follow the destination.
bool CacheBlocker::finishSmallMatrix() {
  blocker.cover(to, written.elements * written.trips);
  blocker.cover(from, read.elements * read.trips);
  return blocker.getFrontier(from).elements * request.sourceBytes >=
         kMinSmallMatrixBytes;
}

/// The processor cannot follow many long rows, but it can follow one buffer. So
/// this writes in order, if L2 keeps a line of each source row meanwhile.
bool CacheBlocker::writeWholeRows(const Tile &tile) {
  if (request.scale != Scale::Cached || !readsLines() ||
      getRowBytes() <= kMaxFollowedRowBytes ||
      tile.traversal != Traversal::WritesLines || mayClashInL2() ||
      countRows(tile) * written.trips > request.target.l2Bytes / kL2BytesPerRow)
    return false;
  blocker.cover(to, written.elements * written.trips);
  return true;
}

void CacheBlocker::blockTiles(const Tile &tile, Schedule &schedule) {
  int64_t trips = getInnerTrips(tile);
  schedule.outrunsPrefetchers =
      written.axis != read.axis &&
      countRows(tile) * std::min(trips, written.trips) > kMaxFollowedRows;
  if (tile.traversal == Traversal::FewSourceRows)
    blocker.cover(from, read.elements * kInnerTrips);

  // With narrow elements the shuffles take the time, and a prefetch adds to it.
  bool mayPrefetch =
      request.scale == Scale::Cached && !tile.padsRows && readsLines() &&
      getBytes(request).constantOr(0) / 2 > request.target.l2Bytes;
  if (tile.traversal == Traversal::WritesLines &&
      std::max(written.trips, read.trips) <= kMaxSmallMatrixTiles) {
    schedule.prefetches |= mayPrefetch;
    if (finishSmallMatrix())
      return;
  } else if (!writeWholeRows(tile)) {
    schedule.prefetches |=
        mayPrefetch && getRowBytes() > kMinPrefetchedRowBytes;
  }
  // Out of the caches, the tile's own prefetches beat the processor's.
  if (request.scale == Scale::Huge && !tile.padsRows &&
      written.axis != read.axis && !isInnerLoopShort() && readsLines() &&
      !mayClashInL2())
    blocker.cover(to, written.elements * kUnfollowedRows / countRows(tile));
  block(trips);
}

void relayout::blockForCache(Blocker &blocker, Schedule &schedule,
                             const Space &space, ArrayRef<unsigned> from,
                             ArrayRef<unsigned> to, const Request &request) {
  CacheBlocker cacheBlocker(blocker, space, from, to, request);
  if (schedule.tile)
    cacheBlocker.blockTiles(*schedule.tile, schedule);
  else
    cacheBlocker.blockRuns();
}
