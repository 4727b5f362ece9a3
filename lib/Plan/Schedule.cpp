// Ordering and blocking the loops around a tile or a run.

#include "Schedule.h"

#include "Tuning.h"
#include "llvm/ADT/DenseMap.h"

#include <cmath>

using namespace mlir;
using namespace mlir::relayout;

/// A guess at the magnitude of `e`, good enough to compare two strides.
static double estimate(const Expr &e, ArrayRef<Expr> strides) {
  auto estimateAtom = [&](const Atom &atom) {
    const auto *dim = llvm::find(strides, Expr(atom));
    if (atom.kind != Atom::Amount || dim == strides.end())
      return kTypicalSize;
    return dim + 1 == strides.end()
               ? 2
               : kTypicalSize * std::max(1.0, estimate(dim[1], strides));
  };
  auto sum = static_cast<double>(e.getConstantTerm());
  for (const Term &term : e.getTerms()) {
    auto value = static_cast<double>(term.coefficient);
    for (const Atom &atom : term.factors)
      value *= estimateAtom(atom);
    sum += value;
  }
  return std::abs(sum);
}

Side::Side(const Space &space, const Expr &offset, ArrayRef<Expr> strides) {
  SmallVector<std::pair<double, unsigned>> keyed;
  for (unsigned axis : space.axes)
    if (std::optional<Expr> step = offset.getStride(axis); step && *step != 0)
      keyed.emplace_back(estimate(*step, strides), axis);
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
  explicit Blocker(const Space &space) : space(space) {}

  /// Counts `axis` as covered by the leaf.
  void assumeCovered(unsigned axis) { covered[axis] = getExtent(axis); }

  /// Adds loops until they cover `elements` neighbours along `order`.
  void cover(ArrayRef<unsigned> order, int64_t elements) {
    for (unsigned axis : order) {
      if (elements <= 1)
        return;
      int64_t extent = getExtent(axis);
      // Even blocks, and no block at all that would leave only a stub.
      int64_t wanted = elements;
      if (2 * elements > extent)
        wanted = extent;
      else if (extent != kUnknown)
        wanted = llvm::divideCeilSigned(extent, extent / elements);
      widen(axis, wanted);
      elements =
          covered[axis] < extent ? 1 : llvm::divideCeilSigned(elements, extent);
    }
  }

  /// The first axis of `order` that is not covered yet.
  std::optional<unsigned> getNext(ArrayRef<unsigned> order) const {
    for (unsigned axis : order)
      if (covered.lookup(axis) < getExtent(axis))
        return axis;
    return std::nullopt;
  }

  /// How many neighbours along `order` are covered.
  int64_t getCovered(ArrayRef<unsigned> order) const {
    int64_t elements = 1;
    for (unsigned axis :
         order.take_while([&](unsigned a) { return a != getNext(order); }))
      elements *= space.extents[axis].constantOr(kTypicalSize);
    return elements;
  }

  void coverWhole(ArrayRef<unsigned> axes) {
    for (unsigned axis : axes)
      widen(axis, getExtent(axis));
  }

  SmallVector<Level> getLevels() const {
    return llvm::to_vector(llvm::reverse(levels));
  }

private:
  static constexpr int64_t kUnknown = INT64_MAX;

  int64_t getExtent(unsigned axis) const {
    return space.extents[axis].constantOr(kUnknown);
  }

  void widen(unsigned axis, int64_t wanted) {
    int64_t &done = covered.try_emplace(axis, 1).first->second;
    if (wanted <= done)
      return;
    if (levels.empty() || levels.back().axis != axis)
      levels.push_back({axis, done});
    done = wanted == getExtent(axis)
               ? wanted
               : llvm::divideCeilSigned(wanted, done) * done;
  }

  const Space &space;
  DenseMap<unsigned, int64_t> covered;
  SmallVector<Level> levels;
};
} // namespace

Schedule relayout::chooseSchedule(Space &space, const Request &request,
                                  Reach reach) {
  if (reach == Reach::Points)
    space.simplify();
  else
    space.normalize();
  auto getDestination = [&] {
    return Side(space, space.destination, request.destinationStrides);
  };
  if (Side side = getDestination();
      reach == Reach::Lines && !side.getOrder().empty())
    space.linearize(side.getOrder().front());

  Schedule schedule;
  bool hasVectors = request.hasVectors && reach != Reach::Points;
  if (hasVectors && reach <= Reach::Chunks && space.content == kCopy)
    schedule.tile = chooseTile(space, request, reach);

  Side source(space, space.source, request.sourceStrides);
  Side destination = getDestination();
  ArrayRef<unsigned> from = source.getOrder(), to = destination.getOrder();
  Blocker blocker(space);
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

  if (reach == Reach::Lines && !from.empty()) {
    // A short innermost loop defeats the hardware's stride prefetcher.
    auto getTrips = [&](ArrayRef<unsigned> order) -> int64_t {
      std::optional<unsigned> axis = blocker.getNext(order);
      if (!axis)
        return 0;
      const Expr &extent = space.extents[*axis];
      bool isTile = extent.anyAtom([&](const Atom &atom) {
        return request.layout.isTileSize(Expr(atom));
      }) && !extent.anyAtom([&](const Atom &atom) {
        return atom.kind == Atom::Size &&
               !request.layout.isTileSize(Expr(atom));
      });
      return extent.constantOr(isTile ? (schedule.tile ? 2 : 16) : INT64_MAX);
    };
    int64_t leaf = blocker.getCovered(to);
    bool isShort =
        getTrips(to) < knob("MINTRIP", 6) && getTrips(to) < getTrips(from);
    if (leaf * request.destinationBytes < kLineBytes && !schedule.tile)
      isShort = false;
    if (!isShort)
      blocker.cover(to, std::min(leaf * knob("TRIPS", 16),
                                 knob("D1", 4096) / request.destinationBytes));
    blocker.cover(to, kLineBytes / request.destinationBytes);
    blocker.cover(from,
                  (request.isHuge ? knob("HS1", 4096) : knob("S1", 1024)) /
                      request.sourceBytes);
    blocker.cover(to, knob("D2", 1024) / request.destinationBytes);
    blocker.cover(from, knob("S2", 0) / request.sourceBytes);
  }
  blocker.coverWhole(to);
  schedule.levels = blocker.getLevels();
  return schedule;
}
