// Choosing between versions of a move by what is only known at run time.

#include "Relayout/Plan/Plan.h"

#include "Relayout/Layout/Ranges.h"
#include "Tuning.h"
#include "Version.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::relayout;

static Plan choose(const Expr &condition, Plan taken, Plan otherwise,
                   const Twine &when) {
  return {{Branch{condition, std::move(taken.body), std::move(otherwise.body)}},
          ("if " + when + ": " + taken.summary + "; else " + otherwise.summary)
              .str()};
}

/// The order that is safe from collisions between rows is not the fastest.
static Plan planSpreadVersions(const Space &space, Request request) {
  Version safe = planVersion(space, request);
  if (safe.spread.isConstant() || request.isLean)
    return std::move(safe.plan);
  request.rowsAreSpread = true;
  return choose(safe.spread, planVersion(space, request).plan,
                std::move(safe.plan), "rows do not collide");
}

/// Output of half as much again as the last cache would only flush it.
static Plan planSizeVersions(const Space &space, Request request) {
  Expr excess =
      getBytes(request) - request.target.llcBytes - request.target.llcBytes / 2;
  if (excess.constantOr(0) < 0 || !request.hasVectors)
    return planSpreadVersions(space, request);
  bool isHuge = excess.isConstant();
  request.scale = isHuge ? Scale::Huge : Scale::Cached;
  Plan plan = planSpreadVersions(space, request);
  auto tryAt = [&](Scale scale) {
    request.scale = scale;
    Version version = planVersion(space, request);
    if (const std::optional<Expr> &aligned = version.streamsIf)
      plan = choose(isHuge ? *aligned : min(excess, *aligned),
                    std::exchange(version.plan, {}), std::move(plan),
                    isHuge ? "aligned" : "huge and aligned");
    return version;
  };
  // The plain way asks least of the alignment, so it is the last one tested.
  Version plain = tryAt(Scale::Streamed);
  if (plain.wantsLines && !tryAt(Scale::StreamedLines).streamsIf &&
      !plain.streamsIf)
    tryAt(Scale::StreamedRows);
  return plan;
}

static Space getSpace(const Request &request) {
  return {request.layout, request.sourceStrides, request.destinationStrides};
}

/// Partial tiles at a run-time place are planned apart, once for all versions.
/// The rest then has no guard, and its register tiles overlap at the edges.
static Plan planInParts(const Request &request,
                        function_ref<Plan(const Space &)> planWhole) {
  Space space = getSpace(request);
  if (space.isEmpty() || !request.hasVectors)
    return planWhole(space);
  space.normalize();
  Nodes edges;
  for (unsigned axis : space.axes)
    if (std::optional<Space> partial = space.peel(axis))
      edges.emplace_back(Loop{axis, space.extents[axis], partial->extents[axis],
                              1, planVersion(*partial, request).plan.body});
  Plan plan = planWhole(space);
  llvm::append_range(plan.body, edges);
  return plan;
}

static Plan planOneVersion(const Request &request) {
  return planInParts(request, [&](const Space &space) {
    return planVersion(space, request).plan;
  });
}

static Plan planAllVersions(const Request &request) {
  return planInParts(request, [&](const Space &space) {
    return planSizeVersions(space, request);
  });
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
    return planAllVersions(request);
  request.isLean =
      request.destinationBytes < 4 || packed->size() > kMaxVersionedRank;

  // So narrow a tile is a transposition, whose other side matters as much.
  auto planNarrow = [&](const Request &narrow) {
    const Expr &rows = (*packed)[packed->size() - 2];
    if (!narrow.layout.isTileSize(rows))
      return planAllVersions(narrow);
    return planForTileSize(narrow, rows, kTypicalTileSize, planAllVersions,
                           planOneVersion(narrow));
  };
  int64_t word = std::max<int64_t>(4 / request.destinationBytes, 1);
  Plan plan = planOneVersion(request);
  for (int64_t size : {kTypicalTileSize, kSmallTileSize})
    plan = planForTileSize(request, packed->back(), size, planOneVersion,
                           std::move(plan));
  if (word > 1)
    plan = planForTileSize(request, packed->back(), 1, planOneVersion,
                           std::move(plan));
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
  return choose(allUnit, planTileVersions(unit),
                planVersion(getSpace(request), request).plan,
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
  if (condition != 0)
    plan.body = {Branch{
        condition, std::move(plan.body),
        planVersion(getSpace(request), request, Reach::Points).plan.body}};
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
