// Ordering and blocking the loops around a tile or a run.

#include "Schedule.h"

#include "Tuning.h"
#include "llvm/ADT/DenseMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::relayout;

static double estimateAtom(const Atom &atom, const Request &request) {
  if (!atom.isVariable()) {
    double a = estimate(atom.lhs(), request), b = estimate(atom.rhs(), request);
    if (atom.kind == Atom::FloorDiv)
      return std::floor(a / std::max(b, 1.0));
    return atom.kind == Atom::Min ? std::min(a, b) : std::max(a, b);
  }
  if (atom.kind == Atom::Size)
    return request.layout.isTileSize(Expr(atom)) ? kTypicalTileSize
                                                 : kTypicalSize;
  for (ArrayRef<Expr> strides :
       {ArrayRef(request.sourceStrides), ArrayRef(request.destinationStrides)})
    if (const Expr *dim = llvm::find(strides, Expr(atom)); dim != strides.end())
      return dim + 1 == strides.end()
                 ? 2
                 : kTypicalSize *
                       std::max(1.0, std::abs(estimate(dim[1], request)));
  return atom.kind == Atom::Axis ? 0 : 2;
}

double relayout::estimate(const Expr &e, const Request &request) {
  auto sum = static_cast<double>(e.getConstantTerm());
  for (const Term &term : e.getTerms()) {
    auto value = static_cast<double>(term.coefficient);
    for (const Atom &atom : term.factors)
      value *= estimateAtom(atom, request);
    sum += value;
  }
  return sum;
}

Side::Side(const Space &space, const Expr &offset, const Request &request) {
  SmallVector<std::pair<double, unsigned>> keyed;
  for (unsigned axis : space.axes)
    if (std::optional<Expr> step = offset.getStride(axis); step && *step != 0)
      keyed.emplace_back(std::abs(estimate(*step, request)), axis);
  llvm::sort(keyed);
  order = llvm::to_vector(llvm::make_second_range(keyed));

  Expr run = 1;
  for (unsigned axis : order) {
    if (offset.getStride(axis) != run || !space.isLinear(axis))
      break;
    run *= space.extents[axis];
    ++chainLength;
  }
}

bool Schedule::variesInLeaf(const Expr &e) const {
  if (tile)
    return llvm::any_of(
        tile->axes, [&](const TileAxis &part) { return e.uses(part.axis); });
  return endsInRun && e.uses(levels.back().axis);
}

namespace {
/// Builds a loop nest from the inside out.
class Blocker {
public:
  Blocker(const Space &space, const Request &request)
      : space(space), request(request) {}

  /// Counts `axis` as covered by the leaf.
  void assumeCovered(unsigned axis) { covered[axis] = getExtent(axis); }

  /// Adds loops until they cover `elements` neighbours along `order`.
  void cover(ArrayRef<unsigned> order, int64_t elements) {
    for (unsigned axis : order) {
      if (elements <= 1)
        return;
      int64_t extent = getExtent(axis), typical = getTypical(axis);
      // Even blocks, and no block at all that would leave only a stub.
      int64_t wanted = elements;
      if (2 * elements > extent || isTile(axis))
        wanted = extent;
      else if (extent != kUnknown)
        wanted = llvm::divideCeilSigned(extent, extent / elements);
      widen(axis, wanted);
      if (covered[axis] < extent)
        return;
      elements = llvm::divideCeilSigned(elements, typical);
    }
  }

  void coverWhole(ArrayRef<unsigned> axes) {
    for (unsigned axis : axes)
      widen(axis, getExtent(axis));
  }

  /// How many neighbours along `order` are covered, and the likely extent of
  /// the axis that comes next.
  std::pair<int64_t, int64_t> getFrontier(ArrayRef<unsigned> order) const {
    int64_t elements = 1;
    for (unsigned axis : order) {
      if (covered.lookup(axis) < getExtent(axis))
        return {elements, getTypical(axis)};
      elements = std::min(elements * getTypical(axis), kLarge);
    }
    return {elements, 0};
  }

  SmallVector<Level> getLevels() const {
    return llvm::to_vector(llvm::reverse(levels));
  }

private:
  static constexpr int64_t kUnknown = INT64_MAX, kLarge = INT32_MAX;

  int64_t getExtent(unsigned axis) const {
    return space.extents[axis].constantOr(kUnknown);
  }

  int64_t getTypical(unsigned axis) const {
    return static_cast<int64_t>(
        std::clamp<double>(estimate(space.extents[axis], request), 1, kLarge));
  }

  /// Whether the axis lies within a run-time tile, and so needs no blocks.
  bool isTile(unsigned axis) const {
    const Expr &extent = space.extents[axis];
    return !extent.isConstant() && !extent.anyAtom([&](const Atom &atom) {
      return atom.isVariable() && !request.layout.isTileSize(Expr(atom));
    });
  }

  void widen(unsigned axis, int64_t wanted) {
    int64_t &done = covered.try_emplace(axis, 1).first->second;
    if (wanted <= done)
      return;
    if (levels.empty() || levels.back().axis != axis)
      levels.push_back({axis, done});
    bool isWhole = wanted == getExtent(axis);
    done = isWhole ? wanted : llvm::divideCeilSigned(wanted, done) * done;
    levels.back().typicalTrips = llvm::divideCeilSigned(
        isWhole ? getTypical(axis) : done, levels.back().block);
  }

  const Space &space;
  const Request &request;
  DenseMap<unsigned, int64_t> covered;
  SmallVector<Level> levels;
};
} // namespace

/// How many runs or points to write in a row, along the axes `to`.
static int64_t getRunTrips(const Space &space, ArrayRef<unsigned> to,
                           const Request &request) {
  if (request.scale != Scale::Huge)
    return kInnerTrips;
  Expr apart = space.source.getStride(to[to.size() > 1]).value_or(0) *
               request.sourceBytes;
  // If the next run's source is near, reading in order soon comes to it.
  return std::abs(apart.constantOr(0)) <=
                 request.target.l1Bytes / kSourceRunsPerL1
             ? 1
             : kHugeRunTrips;
}

/// How many tiles to write in a row, if each reads runs of `read` elements.
static int64_t getTileTrips(const Tile &tile, int64_t read,
                            const Request &request) {
  if (tile.traversal == Traversal::FewSourceRows ||
      (request.scale == Scale::StreamedLines && !tile.sharesBanks))
    return 1;
  if (request.scale == Scale::StreamedRows ||
      (request.scale != Scale::Cached &&
       read * request.sourceBytes >= kLineBytes))
    return kInnerTrips;
  int64_t rows = getRowsInUse(tile.traversal, request);
  return std::clamp<int64_t>(rows / std::max<int64_t>(tile.size() / read, 1), 1,
                             kInnerTrips);
}

/// Whether a tile can write whole rows of `trips` tiles, and find in L2 the
/// `read` elements that follow each one's rows.
static bool canWriteWholeRows(const Tile &tile, int64_t read, int64_t trips,
                              const Request &request) {
  return tile.traversal == Traversal::WritesLines && !tile.mayClashInL2 &&
         tile.size() / read * trips <= request.target.l2Bytes / kL2BytesPerRow;
}

/// From the inside out: a stretch of the destination, since scattered stores
/// cost more than scattered loads; long runs of the source rows that feed it;
/// and a longer stretch of the destination.
static void blockForCache(Blocker &blocker, const Space &space,
                          ArrayRef<unsigned> from, ArrayRef<unsigned> to,
                          Schedule &schedule, const Request &request) {
  int64_t l1 = request.target.l1Bytes;
  auto [written, nextWritten] = blocker.getFrontier(to);
  auto [read, nextRead] = blocker.getFrontier(from);
  int64_t trips = schedule.tile ? getTileTrips(*schedule.tile, read, request)
                                : getRunTrips(space, to, request);
  if (nextWritten < kMinInnerTrips && nextWritten < nextRead)
    trips = 1;
  if (schedule.tile && schedule.tile->traversal == Traversal::FewSourceRows)
    blocker.cover(from, read * kInnerTrips);
  // A small matrix is finished before the next is begun.
  if (schedule.tile && schedule.tile->traversal == Traversal::WritesLines &&
      std::max(nextWritten, nextRead) <= kMaxSmallMatrixTiles) {
    blocker.cover(to, written * nextWritten);
    blocker.cover(from, read * nextRead);
    // It is a long enough read by itself, so the rest follows the destination.
    if (blocker.getFrontier(from).first * request.sourceBytes >=
        kMinSmallMatrixBytes)
      return;
  }

  // The processor cannot follow many long rows, but it can follow one buffer.
  if (schedule.tile && request.scale == Scale::Cached &&
      read * request.sourceBytes >= kLineBytes) {
    int64_t rowBytes = read * nextRead * request.sourceBytes;
    if (rowBytes > kMaxFollowedRowBytes &&
        canWriteWholeRows(*schedule.tile, read, nextWritten, request))
      blocker.cover(to, written * nextWritten);
    else
      schedule.prefetches =
          rowBytes > kMinPrefetchedRowBytes &&
          getBytes(request).constantOr(0) / 2 > request.target.l2Bytes;
  }

  int64_t bytes = written * trips * request.destinationBytes;
  blocker.cover(to,
                std::max(std::min(bytes, l1 / kSourceRunsPerL1), kLineBytes) /
                    request.destinationBytes);
  blocker.cover(from, l1 / kSourceRunsPerL1 / request.sourceBytes);
  blocker.cover(to, l1 / kDestinationRunsPerL1 / request.destinationBytes);
}

Schedule relayout::chooseSchedule(Space &space, const Request &request,
                                  Reach reach) {
  if (reach == Reach::Points)
    space.simplify();
  else
    space.normalize();
  if (reach == Reach::Known || reach == Reach::Chunks)
    space.clip(kChunkBytes / request.destinationBytes - 1);
  if (Side side(space, space.destination, request);
      reach == Reach::Lines && !side.getOrder().empty())
    space.linearize(side.getOrder().front());

  Schedule schedule;
  schedule.prefetches = request.scale == Scale::Huge;
  bool hasVectors = request.hasVectors && reach != Reach::Points;
  if (hasVectors && reach <= Reach::Chunks && space.content == kCopy)
    schedule.tile = chooseTile(space, request, reach);

  Side source(space, space.source, request);
  Side destination(space, space.destination, request);
  ArrayRef<unsigned> from = source.getOrder(), to = destination.getOrder();
  Blocker blocker(space, request);
  if (schedule.tile) {
    for (const TileAxis &part : schedule.tile->axes)
      blocker.assumeCovered(part.axis);
  } else if (hasVectors && !destination.getChain().empty()) {
    schedule.endsInRun =
        space.content != kCopy || space.source.getStride(to.front()) == Expr(1);
    if (schedule.endsInRun)
      blocker.coverWhole(to.front());
  }

  // An axis that only picks a quotient stays next to the axis that it cuts.
  auto carries = llvm::filter_to_vector(
      space.axes, [&](unsigned axis) { return !llvm::is_contained(to, axis); });
  if (!carries.empty()) {
    if (!schedule.tile)
      blocker.coverWhole(to.take_front());
    blocker.coverWhole(carries);
  }

  if ((reach == Reach::Lines || schedule.tile) && !from.empty() && !to.empty())
    blockForCache(blocker, space, from, to, schedule, request);
  blocker.coverWhole(to);
  schedule.levels = blocker.getLevels();
  return schedule;
}
