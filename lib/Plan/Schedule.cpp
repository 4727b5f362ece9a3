// Ordering the loops around a tile or a run.

#include "Schedule.h"

#include "Blocker.h"
#include "Tuning.h"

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

Schedule relayout::chooseSchedule(Space &space, const Request &request,
                                  Reach reach) {
  if (reach == Reach::Points)
    space.simplify();
  else
    space.normalize();
  if (reach == Reach::Known || reach == Reach::Chunks)
    space.clip(kChunkBytes / request.destinationBytes - 1);
  if (space.isEmpty())
    return {};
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

  if ((reach == Reach::Lines || schedule.tile) && !from.empty())
    blockForCache(blocker, schedule, space, from, to, request);
  blocker.coverWhole(to);
  schedule.levels = blocker.getLevels();
  return schedule;
}
