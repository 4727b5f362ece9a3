// Turning a schedule into loops.
//
// A guard cuts a loop into up to five pieces: outside, partly inside, inside,
// partly inside, outside. Inside, the guard is gone. Outside, what is left is a
// fill, scheduled afresh. A partial piece keeps the guard for the inner loops,
// and is unrolled if it is short, so that its tiles are known lane by lane.

#include "Nest.h"

#include "Kernels.h"
#include "Relayout/Layout/Ranges.h"
#include "Tuning.h"
#include "Walk.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// A guard that ends loop `outer` within a tile, at a run-time length.
struct Overlap {
  Guard guard;
  unsigned outer;
  TileAxis part;
};

/// A place in a nest, and what is left to do there.
struct Position {
  Space space;
  const Schedule *schedule;
  Reach reach;
  Windows windows = {};
  size_t level = 0;
  bool isEdge = false;
  /// The guards that end an axis where its last tile can move back to.
  SmallVector<Overlap, 2> overlaps = {};

  const Level &getLevel() const { return schedule->levels[level]; }
  /// Whether a level from number `first` inwards is to be cut by `guard`. The
  /// few trips around a tile are not worth a cut at a run-time place.
  bool cutsBy(const Guard &guard, size_t first) const {
    int64_t trips = 1;
    for (const Level &inner :
         llvm::reverse(ArrayRef(schedule->levels).drop_front(first))) {
      trips = std::min(trips * inner.typicalTrips, kMinCutTrips);
      if (guard.index.uses(inner.axis) &&
          (trips == kMinCutTrips || !schedule->tile ||
           guard.limit.isConstant() || !space.extents[inner.axis].isConstant()))
        return true;
    }
    return false;
  }
  bool isMasked() const { return isEdge && schedule->tile; }
  bool isRun() const {
    return schedule->endsInRun && level + 1 == schedule->levels.size();
  }
  Span getWindow(unsigned axis) const {
    auto known = windows.find(axis);
    return known == windows.end() ? Span{0, space.extents[axis]}
                                  : known->second;
  }
};

class NestWriter {
public:
  explicit NestWriter(const Request &request) : request(request) {}

  Nodes start(Position at);
  bool isTooLarge() const { return cost > kMaxPlanCost; }

private:
  Reach getEdgeReach() const {
    return request.isLean ? Reach::Runs : Reach::Known;
  }
  Nodes write(Position at);
  Nodes reschedule(Position at, Reach reach);
  Nodes decide(Position at, size_t guard);
  Nodes writeLeaf(const Position &at);
  Nodes writeBlocks(Position at);
  Nodes cut(const Position &at, const Span &span, size_t guardsLeft);
  Nodes writePiece(Position at, const Span &span);
  Nodes writeBody(Position at);
  Nodes count(Nodes nodes);

  const Request &request;
  int64_t cost = 0;
};
} // namespace

static void append(Nodes &nodes, Nodes more) {
  llvm::move(more, std::back_inserter(nodes));
}

Nodes NestWriter::count(Nodes nodes) {
  cost += kLeafCost;
  forEachKernel(nodes, [&](Kernel &kernel, const Loops &) {
    cost += static_cast<int64_t>(kernel.steps.size());
  });
  return nodes;
}

Nodes NestWriter::reschedule(Position at, Reach reach) {
  for (const auto &[axis, window] : at.windows) {
    if (!llvm::is_contained(at.space.axes, axis))
      continue;
    at.space.replaceAxis(axis, window.begin + Expr::axis(axis));
    at.space.extents[axis] = window.end - window.begin;
  }
  if (at.space.isEmpty())
    return {};
  Schedule schedule = chooseSchedule(at.space, request, reach);
  return start({std::move(at.space), &schedule, reach, {}, 0, /*isEdge=*/true});
}

/// Sees whether all that `guard` does is end one axis of the tile.
static std::optional<Overlap> getOverlap(const Space &space, const Tile &tile,
                                         const Guard &guard) {
  if (guard.outside != kKeep || guard.limit.isConstant())
    return std::nullopt;
  for (const TileAxis &part : tile.axes)
    for (unsigned outer : space.axes) {
      auto shiftsAlike = [&](const Expr &e) {
        return e.getStride(outer) ==
               e.getStride(part.axis).value_or(0) * part.extent();
      };
      if (guard.index ==
              Expr::axis(outer) * part.extent() + Expr::axis(part.axis) &&
          shiftsAlike(space.source) && shiftsAlike(space.destination) &&
          space.extents[outer] == ceilDiv(guard.limit, part.extent()) &&
          llvm::count_if(space.guards, [&](const Guard &other) {
            return other.index.uses(outer) || other.index.uses(part.axis);
          }) == 1)
        return Overlap{guard, outer, part};
    }
  return std::nullopt;
}

/// If the current loop has an overlap, moves its last tile back to end where
/// the guard does, over elements that the one before it wrote.
static void overlapLastTile(Position &at) {
  for (const auto &[guard, outer, part] : at.overlaps) {
    if (outer != at.getLevel().axis)
      continue;
    llvm::erase_if(at.space.guards, [axis = outer](const Guard &other) {
      return other.index.uses(axis);
    });
    Expr start = Expr::axis(outer) * part.extent();
    at.space.replaceAxis(part.axis,
                         Expr::axis(part.axis) - start +
                             min(start, guard.limit - part.extent()));
  }
}

/// A last tile can overlap the one before it, unless that would misalign a
/// streaming store. An axis shorter than one tile calls for a smaller reach.
Nodes NestWriter::start(Position at) {
  std::optional<Expr> slack;
  if (at.schedule->tile && (at.isEdge || request.scale < Scale::Streamed))
    for (const Guard &guard : at.space.guards)
      if (std::optional<Overlap> overlap =
              getOverlap(at.space, *at.schedule->tile, guard)) {
        Expr spare = guard.limit - overlap->part.extent();
        slack = slack ? min(*slack, spare) : spare;
        at.overlaps.push_back(std::move(*overlap));
      }
  if (!slack)
    return write(std::move(at));
  return {Branch{
      *slack, write(at),
      reschedule(at, at.reach == Reach::Lines ? getEdgeReach() : Reach::Runs)}};
}

/// Branches on a guard that no inner loop changes.
Nodes NestWriter::decide(Position at, size_t guard) {
  const Guard &tested = at.space.guards[guard];
  Expr condition = min(tested.index, tested.limit - 1 - tested.index);
  int64_t known = condition.constantOr(0);
  Branch branch{condition, {}, {}};
  if (!condition.isConstant() || known < 0) {
    Position outside = at;
    outside.space.assumeFailed(guard);
    branch.otherwise = reschedule(outside, std::max(at.reach, Reach::Runs));
  }
  if (known < 0)
    return std::move(branch.otherwise);
  at.space.guards.erase(at.space.guards.begin() + guard);
  branch.taken = write(std::move(at));
  if (condition.isConstant())
    return std::move(branch.taken);
  return {std::move(branch)};
}

/// Whether a guard that no loop is left to cut crosses the tile, at a place
/// that is only known at run time.
static bool hasRunTimeEdge(const Position &at) {
  return at.schedule->tile &&
         llvm::any_of(at.space.guards, [&](const Guard &guard) {
           return !isStaticOn(guard, at.space) && !at.cutsBy(guard, at.level);
         });
}

Nodes NestWriter::write(Position at) {
  if (at.space.isEmpty() || (isTooLarge() && at.reach != Reach::Points))
    return {};
  if (at.reach == Reach::Points ? at.space.axes.empty() : !at.isMasked())
    for (auto [number, guard] : llvm::enumerate(at.space.guards))
      if (!at.space.usesFreeAxis(guard.index))
        return decide(std::move(at), number);
  if (!at.isEdge && hasRunTimeEdge(at))
    return reschedule(at, std::max(at.reach, getEdgeReach()));
  if (at.level == at.schedule->levels.size())
    return writeLeaf(at);
  if (at.getLevel().block > 1)
    return writeBlocks(std::move(at));
  overlapLastTile(at);
  return cut(
      at, {0, at.space.extents[at.getLevel().axis]},
      at.isMasked() || at.reach == Reach::Points ? 0 : at.space.guards.size());
}

Nodes NestWriter::writeLeaf(const Position &at) {
  const std::optional<Tile> &tile = at.schedule->tile;
  if (!tile)
    return count({makePointKernel(at.space, request)});
  if (std::optional<Kernel> kernel = makeTileKernel(at.space, *tile, request))
    return count({std::move(*kernel)});
  return reschedule(at, Reach::Runs);
}

Nodes NestWriter::writeBlocks(Position at) {
  auto [axis, block, typicalTrips] = at.getLevel();
  Span window = at.getWindow(axis);
  unsigned start = at.space.addIndex(at.space.extents[axis]);
  Expr end = Expr::axis(start) + block;
  bool isEven = divideExactly(window.end - window.begin, block).has_value();
  at.windows[axis] = {Expr::axis(start), isEven ? end : min(end, window.end)};
  ++at.level;
  bool isEdge = at.isEdge;
  return {Loop{start, window.begin, window.end, block, write(std::move(at)),
               isEdge, typicalTrips, axis}};
}

/// The four indices at which `guard` changes along `axis`, in order.
static std::optional<Shape> getCuts(const Space &space, Guard guard,
                                    unsigned axis, const Span &span) {
  std::optional<Expr> step = guard.index.getStride(axis);
  if (step && !isNonNegative(*step)) {
    guard.index = guard.limit - 1 - guard.index;
    step = 0 - *step;
  }
  std::optional<Interval> inner =
      getRange(guard.index.replaceAxis(axis, 0), space.extents,
               [&](unsigned a) { return llvm::is_contained(space.axes, a); });
  if (!step || !isNonNegative(*step) || !inner)
    return std::nullopt;

  Shape cuts = {span.begin, span.begin, span.end, span.end};
  if (!isAlwaysNonNegative(guard.index, space.extents)) {
    cuts[0] = ceilDiv(0 - inner->high, *step);
    cuts[1] = ceilDiv(0 - inner->low, *step);
  }
  if (!isAlwaysNonNegative(guard.limit - 1 - guard.index, space.extents)) {
    cuts[2] = ceilDiv(guard.limit - inner->high, *step);
    cuts[3] = ceilDiv(guard.limit - inner->low, *step);
  }
  // A partial piece at an unknown place may as well handle the outside, too.
  bool isPartial = inner->low != inner->high;
  if (isPartial && !cuts[0].isConstant())
    cuts[0] = span.begin;
  if (isPartial && !cuts[3].isConstant())
    cuts[3] = span.end;
  Expr previous = span.begin;
  for (Expr &cut : cuts)
    previous = cut = min(max(cut, previous), span.end);
  if (!isPartial) {
    cuts[1] = cuts[0];
    cuts[3] = cuts[2];
  }
  return cuts;
}

/// Cuts `span` of the current loop by the last `guardsLeft` guards.
Nodes NestWriter::cut(const Position &at, const Span &span, size_t guardsLeft) {
  if ((span.end - span.begin).constantOr(1) <= 0 || at.space.isEmpty() ||
      (isTooLarge() && at.reach != Reach::Points))
    return {};
  if (guardsLeft == 0)
    return writePiece(at, span);

  unsigned axis = at.getLevel().axis;
  size_t number = at.space.guards.size() - guardsLeft;
  const Guard &guard = at.space.guards[number];
  // An early cut pays only if it makes the leaf static; otherwise an inner loop
  // just gets new bounds.
  bool isLastChance = !at.cutsBy(guard, at.level + 1);
  std::optional<Shape> cuts;
  bool canBeStatic =
      guard.limit.isConstant() ||
      (at.schedule->endsInRun &&
       at.space.extents[at.schedule->levels.back().axis].isConstant());
  if (guard.index.uses(axis) &&
      (isLastChance || (canBeStatic && at.schedule->variesInLeaf(guard.index))))
    cuts = getCuts(at.space, guard, axis, span);
  if (!cuts)
    return cut(at, span, guardsLeft - 1);

  cost += 1 + cuts->back().countAtoms() / kAtomsPerCost;
  Position outside = at, inside = at;
  outside.space.assumeFailed(number);
  inside.space.guards.erase(inside.space.guards.begin() + number);
  Nodes nodes = cut(outside, {span.begin, (*cuts)[0]}, 0);
  auto cutPartial = [&](const Span &piece) {
    // Other guards may cut it at run-time places, yet this one stays static.
    Position partial = at;
    Expr &index = partial.space.guards[number].index;
    if (piece.begin.isConstant() && piece.end == piece.begin + 1)
      index = index.replaceAxis(axis, piece.begin);
    return cut(partial, piece, guardsLeft - 1);
  };
  append(nodes, cutPartial({(*cuts)[0], (*cuts)[1]}));
  append(nodes, cut(inside, {(*cuts)[1], (*cuts)[2]}, guardsLeft - 1));
  append(nodes, cutPartial({(*cuts)[2], (*cuts)[3]}));
  append(nodes, cut(outside, {(*cuts)[3], span.end}, 0));
  return nodes;
}

Nodes NestWriter::writeBody(Position at) {
  ++at.level;
  if (at.space.content == kCopy || at.space.axes.empty())
    return write(std::move(at));
  // A fill has no use for the tile and the order that suit the copy.
  Reach reach = std::max(at.reach, Reach::Runs);
  return reschedule(std::move(at), reach);
}

Nodes NestWriter::writePiece(Position at, const Span &span) {
  unsigned axis = at.getLevel().axis;
  Span window = at.getWindow(axis);
  Span clipped{max(span.begin, window.begin), min(span.end, window.end)};
  if (span.end == at.space.extents[axis])
    clipped.end = window.end;
  if (at.isRun() && at.space.guards.empty())
    return count(makeRun(at.space, axis, clipped.begin, clipped.end, request));

  at.space.bind(axis);
  int64_t trips = (span.end - span.begin).constantOr(INT64_MAX);
  bool decidesLeaf = llvm::any_of(at.space.guards, [&](const Guard &guard) {
    return guard.index.uses(axis) && at.space.usesFreeAxis(guard.index) &&
           at.schedule->variesInLeaf(guard.index) && !at.isMasked() &&
           guard.limit.isConstant();
  });
  if (trips > (decidesLeaf ? kMaxUnrolledTrips : 1)) {
    Loop loop{axis,
              clipped.begin,
              clipped.end,
              1,
              {},
              at.isEdge,
              at.getLevel().typicalTrips};
    loop.body = writeBody(std::move(at));
    return loop.body.empty() ? Nodes() : Nodes{std::move(loop)};
  }

  Nodes nodes;
  for (int64_t trip : llvm::seq(trips)) {
    Position once = at;
    Expr index = span.begin + trip;
    once.space.replaceAxis(axis, index);
    Nodes body = writeBody(std::move(once));
    if (at.windows.contains(axis) && !body.empty())
      body = {Branch{min(index - window.begin, window.end - 1 - index),
                     std::move(body),
                     {}}};
    append(nodes, std::move(body));
  }
  return nodes;
}

std::optional<Nodes> relayout::makeNest(const Space &space,
                                        const Schedule &schedule,
                                        const Windows &windows,
                                        const Request &request, Reach reach) {
  NestWriter writer(request);
  Nodes nodes = writer.start({space, &schedule, reach, windows});
  if (writer.isTooLarge() && reach != Reach::Points)
    return std::nullopt;
  return nodes;
}
