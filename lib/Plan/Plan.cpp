// The choices made once for a whole move: versions, threads and fallbacks.

#include "Relayout/Plan/Plan.h"

#include "Nest.h"
#include "Refine.h"
#include "Relayout/Layout/Ranges.h"
#include "Stream.h"
#include "Tuning.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::relayout;

/// Shares the outer loops out among parts, of which small work gets one.
static Parallel splitForThreads(Space &space, const Schedule &schedule,
                                const Request &request, Windows &windows) {
  Expr isLarge = min(floorDiv(floorDiv(getBytes(request), kParallelL2Multiple),
                              request.target.l2Bytes),
                     1);
  Expr wanted = 1 + isLarge * (kParallelParts - 1);
  Parallel parallel;
  for (const Level &level : schedule.levels) {
    unsigned axis = level.axis;
    int64_t block = level.block;
    Expr extent = space.extents[axis];
    if (wanted == 1 || parallel.axes.size() == 3)
      break;
    if (windows.count(axis))
      continue;
    if (axis == schedule.levels.back().axis && block == 1) {
      // Bounds on the innermost loop cost time; only a long one is shared.
      block = schedule.endsInRun ? kMinPartRunBytes / request.destinationBytes
                                 : kMinPartTrips;
      if (!parallel.axes.empty() && extent.constantOr(0) < 2 * block)
        break;
    }
    // A last tile may reach back into the one before, so it gets no own part.
    int64_t tied = schedule.tile && !extent.isConstant();
    Expr blocks = ceilDiv(extent - tied, block);
    Expr parts = max(min(blocks, wanted), 1);
    if (parts == 1)
      continue;
    wanted = floorDiv(wanted, parts);
    unsigned part = space.addIndex(parts);
    auto getStart = [&](const Expr &number) {
      return floorDiv(number * blocks, parts) * block;
    };
    Expr next = Expr::axis(part) + 1;
    windows[axis] = {
        getStart(Expr::axis(part)),
        min(getStart(next) + floorDiv(next, parts) * tied, extent)};
    parallel.axes.push_back(part);
    parallel.counts.push_back(parts);
  }
  return parallel;
}

static void describe(raw_ostream &os, const Space &space,
                     const Schedule &schedule) {
  os << "loops [";
  llvm::interleaveComma(schedule.levels, os, [&](const Level &level) {
    os << 'i' << level.axis << " < " << space.extents[level.axis];
    if (level.block > 1)
      os << " step " << level.block;
  });
  os << "], ";
  if (schedule.tile) {
    os << "shuffled tile ";
    llvm::interleave(
        schedule.tile->axes, os,
        [&](const TileAxis &part) { os << part.extent(); }, "x");
  } else {
    os << (schedule.endsInRun ? "vector runs" : "scalar");
  }
}

namespace {
/// A plan that may be run wherever `condition`, as for a Branch, holds.
struct Version {
  Plan plan;
  Expr condition;
  /// Unless this is set, a plan for a streamed Scale is to be dropped.
  bool streams = false;
  Schedule schedule = {};
};
} // namespace

/// Negative if guards cut the destination into short rows. Their edges are
/// cached, and a line that takes both kinds of store is many times slower.
/// Unset if they never do.
static std::optional<Expr> areRowsLong(const Space &space,
                                       const Schedule &schedule,
                                       const Request &request) {
  Side destination(space, space.destination, request);
  std::optional<Expr> slack;
  bool alignsItself = schedule.endsInRun;
  for (const Guard &guard : space.guards) {
    auto order = llvm::reverse(destination.getOrder());
    auto axis =
        llvm::find_if(order, [&](unsigned a) { return guard.index.uses(a); });
    bool isLooped = llvm::any_of(schedule.levels, [&](const Level &level) {
      return guard.index.uses(level.axis);
    });
    if (axis == order.end() || !isLooped)
      continue;
    Expr spare = *space.destination.getStride(*axis) * space.extents[*axis] *
                     request.destinationBytes -
                 (alignsItself ? kMinStreamedRunBytes : kLongRowBytes);
    if (spare.constantOr(-1) < 0)
      slack = slack ? min(*slack, spare) : spare;
  }
  return slack;
}

static std::optional<Version> planWith(const Request &request, Reach reach) {
  Space space(request.layout, request.sourceStrides,
              request.destinationStrides);
  if (space.isEmpty())
    return Version{{{}, "nothing to write"}, 0};
  Schedule schedule = chooseSchedule(space, request, reach);
  Windows windows;
  Parallel parallel = splitForThreads(space, schedule, request, windows);
  std::optional<Nodes> nest =
      makeNest(space, schedule, windows, request, reach);
  if (!nest)
    return std::nullopt;

  Version version{{std::move(*nest), ""}, 0};
  version.schedule = schedule;
  Nodes &body = version.plan.body;
  llvm::raw_string_ostream os(version.plan.summary);
  describe(os, space, schedule);
  unrollSmallKernels(body);
  unswitchRuns(body);
  if (schedule.prefetches)
    prefetchCached(body, request);
  if (request.scale >= Scale::Streamed) {
    std::optional<Expr> aligned = streamStores(body, request);
    std::optional<Expr> longRows = areRowsLong(space, schedule, request);
    if (!aligned || (longRows && longRows->isConstant()))
      return version;
    version.condition = longRows ? min(*aligned, *longRows) : *aligned;
    version.streams = true;
    body.emplace_back(Fence());
    os << (request.scale == Scale::StreamedLines
               ? ", streaming stores of whole lines"
               : ", streaming stores");
  }
  if (!parallel.axes.empty()) {
    Expr parts = product(parallel.counts);
    if (parts.isConstant())
      os << ", " << parts << " parts for threads";
    else
      os << ", parts for threads if large";
    parallel.body = std::move(body);
    body = {std::move(parallel)};
  }
  return version;
}

static Version planWithinBudget(const Request &request) {
  for (Reach reach : {Reach::Lines, Reach::Chunks, Reach::Runs, Reach::Points})
    if (std::optional<Version> version = planWith(request, reach))
      return std::move(*version);
  llvm_unreachable("a plan of single points is never too large");
}

static Plan choose(const Expr &condition, Plan taken, Plan otherwise,
                   const Twine &when) {
  return {{Branch{condition, std::move(taken.body), std::move(otherwise.body)}},
          ("if " + when + ": " + taken.summary + "; else " + otherwise.summary)
              .str()};
}

/// The order that is safe from collisions between rows is not the fastest.
static Plan planSpreadVersions(Request request) {
  Version safe = planWithinBudget(request);
  const std::optional<Tile> &tile = safe.schedule.tile;
  if (!tile || tile->spread.isConstant() || request.isLean)
    return std::move(safe.plan);
  request.rowsAreSpread = true;
  return choose(tile->spread, planWithinBudget(request).plan,
                std::move(safe.plan), "rows do not collide");
}

/// The versions that stream, best first. The plain way asks least of the
/// alignment, so it stands alone unless its reads would be slow.
static SmallVector<Version, 2> planStreaming(Request request) {
  auto planAt = [&](Scale scale) {
    request.scale = scale;
    return planWithinBudget(request);
  };
  SmallVector<Version, 2> versions = {planAt(Scale::Streamed)};
  if (const Version &plain = versions.front();
      plain.schedule.tile &&
      (!plain.streams || plain.schedule.outrunsPrefetchers))
    versions.insert(versions.begin(), planAt(Scale::StreamedLines));
  llvm::erase_if(versions, [](const Version &v) { return !v.streams; });
  return versions;
}

/// Output of half as much again as the last cache would only flush it.
static Plan planSizeVersions(Request request) {
  Expr excess =
      getBytes(request) - request.target.llcBytes - request.target.llcBytes / 2;
  if (excess.constantOr(0) < 0 || !request.hasVectors)
    return planSpreadVersions(request);
  bool isHuge = excess.isConstant();
  request.scale = isHuge ? Scale::Huge : Scale::Cached;
  Plan plan = planSpreadVersions(request);
  SmallVector<Version, 2> streaming = planStreaming(request);
  for (Version &version : llvm::reverse(streaming))
    plan = choose(isHuge ? version.condition : min(excess, version.condition),
                  std::move(version.plan), std::move(plan),
                  isHuge ? "aligned" : "huge and aligned");
  return plan;
}

static Request assume(Request request, const Atom &symbol, const Expr &value) {
  auto replace = [&](Expr &e) { e = e.replace(symbol, value); };
  request.layout.forEachExpr(replace);
  llvm::for_each(request.sourceStrides, replace);
  llvm::for_each(request.destinationStrides, replace);
  return request;
}

/// Negative, as a Branch's condition, unless the two are equal.
static Expr areEqual(const Expr &a, const Expr &b) { return min(a - b, b - a); }

/// A plan for where the tile size `symbol` is `size`, and else `otherwise`.
static Plan planForTileSize(const Request &request, const Expr &symbol,
                            int64_t size,
                            function_ref<Plan(const Request &)> planSpecial,
                            Plan otherwise) {
  Request special = assume(request, *symbol.getAtom(), size);
  Expr condition = areEqual(symbol, size);
  // There are as many tiles of one as elements, which spares them a guard.
  for (auto [number, general] : llvm::enumerate(request.layout.guards)) {
    Guard guard = special.layout.guards[number];
    Expr index = simplify(guard.index, special.layout.shape);
    const Atom *axis = index.getAtom();
    if (!axis || axis->kind != Atom::Axis ||
        general.index.getStride(axis->id) != symbol)
      continue;
    if (Expr tiles = special.layout.shape[axis->id]; tiles.getAtom()) {
      condition = min(condition, areEqual(tiles, guard.limit));
      special = assume(std::move(special), *tiles.getAtom(), guard.limit);
    }
  }
  std::string when;
  llvm::raw_string_ostream(when) << symbol << " is " << size;
  return choose(condition, planSpecial(special), std::move(otherwise), when);
}

/// A run-time innermost tile is too short to loop over. The likely sizes get a
/// plan each: one element, one 32-bit word, and the usual register tiles.
static Plan planTileVersions(Request request) {
  const Layout &layout = request.layout;
  const Shape *packed = nullptr;
  for (const Shape *shape : {&layout.sourceShape, &layout.shape})
    if (shape->size() > 1 && layout.isTileSize(shape->back()))
      packed = shape;
  if (!packed || !request.hasVectors)
    return planSizeVersions(request);
  request.isLean =
      request.destinationBytes < 4 || packed->size() > kMaxVersionedRank;

  auto planWide = [](const Request &r) { return planWithinBudget(r).plan; };
  // So narrow a tile is a transposition, whose other side matters as much.
  auto planNarrow = [&](const Request &narrow) {
    const Expr &rows = (*packed)[packed->size() - 2];
    if (!narrow.layout.isTileSize(rows))
      return planSizeVersions(narrow);
    return planForTileSize(narrow, rows, kTypicalTileSize, planSizeVersions,
                           planWide(narrow));
  };
  int64_t word = std::max<int64_t>(4 / request.destinationBytes, 1);
  Plan plan = planWide(request);
  for (int64_t size : {kTypicalTileSize, kSmallTileSize})
    plan = planForTileSize(request, packed->back(), size, planWide,
                           std::move(plan));
  if (word > 1)
    plan =
        planForTileSize(request, packed->back(), 1, planWide, std::move(plan));
  return planForTileSize(request, packed->back(), word, planNarrow,
                         std::move(plan));
}

/// A view whose innermost stride is not in its type mostly has a stride of one.
static Plan planStrideVersions(const Request &request) {
  Request unit = request;
  Expr allUnit = 0;
  for (const Shape *strides :
       {&request.sourceStrides, &request.destinationStrides}) {
    const Atom *stride = strides->empty() ? nullptr : strides->back().getAtom();
    if (!stride || !request.hasVectors)
      continue;
    unit = assume(std::move(unit), *stride, 1);
    Expr isUnit = areEqual(strides->back(), 1);
    allUnit = allUnit == 0 ? isUnit : min(allUnit, isUnit);
  }
  if (allUnit == 0)
    return planTileVersions(request);
  return choose(allUnit, planTileVersions(unit), planWithinBudget(request).plan,
                "innermost strides are 1");
}

/// Negative where a run-time divisor is zero, that is, where an inner tensor of
/// the chain is empty. No axis can be split by it, yet fills must be written.
static Expr areDivisorsPositive(Layout layout) {
  std::optional<Expr> least;
  layout.forEachExpr([&](Expr &e) {
    e.forEachAtom([&](const Atom &atom) {
      if (atom.kind == Atom::FloorDiv && !isNonNegative(atom.rhs() - 1))
        least = least ? min(*least, atom.rhs()) : atom.rhs();
    });
  });
  return least && !layout.guards.empty() ? *least - 1 : 0;
}

Plan relayout::makePlan(const Request &request) {
  Plan plan = planStrideVersions(request);
  Expr condition = areDivisorsPositive(request.layout);
  if (std::optional<Version> fills =
          condition == 0 ? std::nullopt : planWith(request, Reach::Points))
    plan.body = {
        Branch{condition, std::move(plan.body), std::move(fills->plan.body)}};
  return plan;
}

bool relayout::hasVectorPath(const Layout &layout) {
  Request request;
  request.sourceStrides = getDenseStrides(layout.sourceShape);
  request.destinationStrides = getDenseStrides(layout.shape);
  Space space(layout, request.sourceStrides, request.destinationStrides);
  Schedule schedule = chooseSchedule(space, request, Reach::Lines);
  return schedule.tile || schedule.endsInRun;
}
