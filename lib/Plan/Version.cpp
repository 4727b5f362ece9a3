#include "Version.h"

#include "Nest.h"
#include "Refine.h"
#include "Stream.h"
#include "Tuning.h"
#include "Walk.h"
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
    if (windows.contains(axis))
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

/// Negative if guards cut the destination into short rows. Their edges are
/// cached, and a line that takes both kinds of store is many times slower.
/// Unset if they never do.
static std::optional<Expr> areRowsLong(const Space &space,
                                       const Schedule &schedule, Nodes &nest,
                                       const Request &request) {
  // A run that aligns itself streams none of its edges' lines.
  int64_t least = kLongRowBytes;
  forEachKernel(nest, [&](Kernel &kernel, const Loops &) {
    if (!getSteps(kernel, Step::Stream).empty())
      least = kMinStreamedRunBytes;
  });
  Side destination(space, space.destination, request);
  std::optional<Expr> slack;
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
                 least;
    if (spare.constantOr(-1) < 0)
      slack = slack ? min(*slack, spare) : spare;
  }
  return slack;
}

static std::optional<Version> planWith(Space space, const Request &request,
                                       Reach reach) {
  if (space.isEmpty())
    return Version{{{}, "nothing to write"}};
  Schedule schedule = chooseSchedule(space, request, reach);
  Windows windows;
  Parallel parallel = splitForThreads(space, schedule, request, windows);
  std::optional<Nodes> nest =
      makeNest(space, schedule, windows, request, reach);
  if (!nest)
    return std::nullopt;

  Version version{{std::move(*nest), ""}};
  if (schedule.tile)
    version.spread = schedule.tile->spread;
  Nodes &body = version.plan.body;
  llvm::raw_string_ostream os(version.plan.summary);
  describe(os, space, schedule);
  unrollSmallKernels(body);
  unswitchRuns(body);
  if (schedule.prefetches)
    prefetchCached(body, request);
  if (request.scale >= Scale::Streamed) {
    std::optional<Expr> longRows = areRowsLong(space, schedule, body, request);
    std::optional<Expr> aligned = streamStores(body, request);
    bool streams = aligned && !(longRows && longRows->isConstant());
    version.wantsLines =
        schedule.tile && (!streams || schedule.outrunsPrefetchers);
    if (!streams)
      return version;
    version.streamsIf = longRows ? min(*aligned, *longRows) : *aligned;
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

Version relayout::planVersion(const Space &space, const Request &request,
                              Reach reach) {
  for (Reach tried : {Reach::Lines, Reach::Chunks, Reach::Runs, Reach::Points})
    if (std::optional<Version> version =
            tried < reach ? std::nullopt : planWith(space, request, tried))
      return std::move(*version);
  llvm_unreachable("a plan of single points is never too large");
}
