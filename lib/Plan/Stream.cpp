// A streaming store pays only if its line fills up before the processor needs
// that buffer for another. Either a kernel writes few stretches, and goes on
// with them for long; or it writes whole lines, which need more alignment.

#include "Stream.h"

#include "Schedule.h"
#include "Tuning.h"
#include "Walk.h"

#include <cmath>
#include <set>

using namespace mlir;
using namespace mlir::relayout;

using ExprSet = std::set<Expr, ExprOrder>;

namespace {
/// Neighbouring elements of the destination that one kernel writes.
struct Stretch {
  Expr begin;
  int64_t length;
};
} // namespace

static SmallVector<Stretch> getStretches(const Kernel &kernel) {
  SmallVector<Stretch> stretches;
  for (const Step &store : getSteps(kernel, Step::Store)) {
    auto *before = llvm::find_if(stretches, [&](const Stretch &stretch) {
      return stretch.begin + stretch.length == store.offset;
    });
    if (before == stretches.end())
      stretches.push_back({store.offset, store.lanes});
    else
      before->length += store.lanes;
  }
  return stretches;
}

/// Fetches, for each line that `kernel` reads or writes, the one that `ahead`
/// gives.
static void prefetch(Kernel &kernel, Step::Kind access, int64_t bytes,
                     function_ref<Expr(const Expr &)> ahead) {
  ExprSet lines;
  for (const Step &step : getSteps(kernel, access))
    lines.insert(step.offset -
                 llvm::mod(step.offset.getConstantTerm(), kLineBytes / bytes));
  Step::Kind kind = access == Step::Load ? Step::Prefetch : Step::Claim;
  for (const Expr &offset : lines)
    kernel.steps.push_back({kind, Step::kScalar, -1, -1, ahead(offset)});
}

/// Looks further along the source's rows. If they end soon, as a filter's
/// window does, looks along the loop that takes the next smallest steps.
static void prefetchRows(Kernel &kernel, const Loops &loops,
                         const Request &request) {
  int64_t least = (request.scale == Scale::Huge ? kHugeRowPrefetchBytes
                                                : kRowPrefetchBytes) /
                  request.sourceBytes;
  std::optional<int64_t> nearest;
  for (const Step &load : getSteps(kernel, Step::Load))
    for (const Loop *loop : loops)
      if (int64_t stride =
              load.offset.getStride(loop->axis).value_or(0).constantOr(0);
          loop->typicalTrips > 0 && stride > least / loop->typicalTrips)
        nearest = std::min(stride, nearest.value_or(stride));
  prefetch(kernel, Step::Load, request.sourceBytes, [&](const Expr &offset) {
    return offset + std::max(least, nearest.value_or(0));
  });
}

void relayout::prefetchCached(Nodes &nodes, const Request &request) {
  int64_t bytes = request.destinationBytes;
  forEachKernel(nodes, [&](Kernel &kernel, const Loops &loops) {
    if (loops.empty() || loops.back()->isEdge)
      return;
    bool isTile = !getSteps(kernel, Step::Shuffle).empty();
    if (isTile)
      prefetchRows(kernel, loops, request);
    // A tile of bytes writes a piece of a line to each of many rows.
    if (isTile ? request.scale == Scale::Huge && bytes == 1 &&
                     getStretches(kernel).size() > kMaxStreams
               : getSteps(kernel, Step::Fill).empty())
      prefetch(kernel, Step::Store, bytes, [&](const Expr &offset) {
        return offset + kClaimBytes / bytes;
      });
  });
}

/// A border's cached stores would hold up the streaming ones behind them, so it
/// fetches the lines that it fills two rows on.
static void claimBorder(Kernel &kernel, const Loops &loops,
                        const Request &request) {
  auto outwards = llvm::reverse(loops);
  auto rows =
      llvm::find_if(outwards, [](const Loop *loop) { return !loop->isEdge; });
  if (rows == outwards.end() || !getSteps(kernel, Step::Load).empty())
    return;
  unsigned axis = (*rows)->axis;
  Expr later = Expr::axis(axis) + 2 * (*rows)->step;
  prefetch(kernel, Step::Store, request.destinationBytes,
           [&](const Expr &offset) { return offset.replaceAxis(axis, later); });
}

/// Has `kernel` fetch what it will read some trips later.
static void prefetchAhead(Kernel &kernel, const Loops &loops,
                          const Request &request) {
  int64_t bytes = 0;
  for (const Step &load : getSteps(kernel, Step::Load))
    bytes += load.lanes * request.sourceBytes;
  int64_t distance = kStreamPrefetchBytes * (hasLineVectors(request) ? 2 : 1);
  // Look along the innermost loop that mostly goes on for that far.
  for (const Loop *loop : llvm::reverse(loops)) {
    if (bytes * loop->typicalTrips == 0)
      return;
    if (bytes * loop->typicalTrips < 4 * distance) {
      bytes *= loop->typicalTrips;
      continue;
    }
    unsigned axis = loop->blocked.value_or(loop->axis);
    Expr later =
        Expr::axis(axis) + llvm::divideCeilSigned(distance, bytes) * loop->step;
    return prefetch(
        kernel, Step::Load, request.sourceBytes,
        [&](const Expr &offset) { return offset.replaceAxis(axis, later); });
  }
}

/// Whether `offset` is always a multiple of `alignment`, provided that the
/// run-time strides that this adds to `assumed` are.
static bool isAligned(Expr offset, const Loops &loops, int64_t alignment,
                      ExprSet &assumed) {
  for (const Loop *loop : llvm::reverse(loops))
    if (loop->step > 1 && divideExactly(loop->begin, loop->step))
      offset =
          offset.replaceAxis(loop->axis, Expr::axis(loop->axis) * loop->step);
    else if (loop->step > 1 && loop->begin.isConstant())
      offset = offset.replaceAxis(
          loop->axis, loop->begin + Expr::axis(loop->axis) * loop->step);
  for (Term term : offset.getTerms()) {
    llvm::erase_if(term.factors,
                   [](const Atom &atom) { return Expr(atom).usesAnyAxis(); });
    if (term.coefficient % alignment == 0)
      continue;
    if (term.factors.empty())
      return false;
    assumed.emplace(std::move(term));
  }
  return offset.getConstantTerm() % alignment == 0;
}

/// Whether there are few stretches, each long or taken up by the next trip.
static bool areFewAndLong(ArrayRef<Stretch> stretches, const Loop &loop,
                          int64_t bytes) {
  return stretches.size() <= kMaxStreams &&
         llvm::all_of(stretches, [&](const Stretch &stretch) {
           return stretch.length * bytes >= kMinStretchBytes ||
                  stretch.begin.getStride(loop.axis).value_or(0) * loop.step ==
                      stretch.length;
         });
}

/// Negative if the streams of a tile clash in one bank of memory.
static Expr getSpread(ArrayRef<Stretch> stretches, const Loop &loop,
                      const Request &request) {
  const Expr &first = stretches[0].begin;
  Expr pitch = request.destinationBytes *
               (stretches.size() > 1 ? stretches[1].begin - first
                                     : first.getStride(loop.axis).value_or(0));
  if (request.scale == Scale::StreamedLines)
    return hasLineVectors(request) ? 0 : mod(pitch, kLineClashBytes) - 1;
  Expr spread = 0;
  int64_t near = 2 * kLineBytes;
  for (int64_t rows :
       llvm::seq<int64_t>(1, static_cast<int64_t>(stretches.size())))
    spread = min(spread, kRowClashBytes - 2 * near -
                             mod(pitch * rows - near, kRowClashBytes));
  return spread;
}

static Expr requireAll(const ExprSet &conditions) {
  Expr all = 0;
  for (const Expr &condition : conditions)
    all = min(all, condition);
  return all;
}

/// Adds that the destination and the `strides` are multiples of `alignment`.
static void requireAligned(ExprSet &conditions, const ExprSet &strides,
                           int64_t alignment, const Request &request) {
  conditions.insert(0 - mod(request.destinationAddress, alignment));
  for (const Expr &stride : strides)
    conditions.insert(0 - mod(stride * request.destinationBytes, alignment));
}

/// The conditions, as for a Branch, under which `kernel` can stream; or nothing
/// if it never can.
static std::optional<ExprSet> getConditions(const Kernel &kernel,
                                            const Loops &loops,
                                            const Request &request) {
  // A loop with no typical length is a run's, whose tail would be cached.
  if (getSteps(kernel, Step::Load).empty() || isMasked(kernel) ||
      loops.empty() || loops.back()->typicalTrips == 0)
    return std::nullopt;
  int64_t bytes = request.destinationBytes;
  ExprSet assumed, conditions;
  for (const Step &store : getSteps(kernel, Step::Store))
    if (store.lanes * bytes < kStreamAlignment ||
        !isAligned(store.offset, loops, kStreamAlignment / bytes, assumed))
      return std::nullopt;

  SmallVector<Stretch> stretches = getStretches(kernel);
  bool writesLines = request.scale == Scale::StreamedLines;
  int64_t alignment = writesLines ? kLineBytes : kStreamAlignment;
  auto isWholeLines = [&](const Stretch &stretch) {
    return stretch.length * bytes % kLineBytes == 0 &&
           isAligned(stretch.begin, loops, kLineBytes / bytes, assumed);
  };
  bool isSteady = areFewAndLong(stretches, *loops.back(), bytes);
  if (!(writesLines ? llvm::all_of(stretches, isWholeLines) : isSteady))
    return std::nullopt;
  // One long stretch has nothing to clash with.
  if (request.scale > Scale::Streamed && (stretches.size() > 1 || !isSteady)) {
    Expr spread = getSpread(stretches, *loops.back(), request);
    if (spread.usesAnyAxis() || spread.constantOr(0) < 0)
      return std::nullopt;
    conditions.insert(spread);
  }
  requireAligned(conditions, assumed, alignment, request);
  return conditions;
}

/// About how many elements `kernel` copies in all, or none for an edge or a
/// fill.
static double getWeight(const Kernel &kernel, const Loops &loops) {
  double weight = 0;
  for (const Step &load : getSteps(kernel, Step::Load))
    weight += static_cast<double>(load.lanes);
  for (const Loop *loop : loops)
    weight *=
        loop->isEdge
            ? 0
            : static_cast<double>(std::max<int64_t>(loop->typicalTrips, 1));
  return weight;
}

/// A line streams faster as one store than as four. So where a vector is a
/// line, this adds a copy of `nodes` for a destination that starts on one.
static void streamLinesAtOnce(Nodes &nodes, const ExprSet &known,
                              const Request &request) {
  int64_t line = kLineBytes / request.destinationBytes;
  Nodes aligned = nodes;
  ExprSet conditions = known;
  bool gains = false;
  forEachKernel(aligned, [&](Kernel &kernel, const Loops &loops) {
    for (Step &step : kernel.steps)
      if (ExprSet assumed; step.kind == Step::Stream && step.lanes >= line &&
                           step.alignment < kLineBytes &&
                           isAligned(step.offset, loops, line, assumed)) {
        step.alignment = kLineBytes;
        requireAligned(conditions, assumed, kLineBytes, request);
        gains = true;
      }
  });
  if (!gains)
    return;
  if (conditions.size() == known.size())
    nodes = std::move(aligned);
  else
    nodes = {
        Branch{requireAll(conditions), std::move(aligned), std::move(nodes)}};
}

std::optional<Expr> relayout::streamStores(Nodes &nodes,
                                           const Request &request) {
  double streamed = 0, cached = 0;
  ExprSet conditions;
  forEachKernel(nodes, [&](Kernel &kernel, const Loops &loops) {
    if (!getSteps(kernel, Step::Stream).empty()) {
      // A run that aligns itself needs only a whole element's alignment.
      conditions.insert(
          0 - mod(request.destinationAddress, request.destinationBytes));
      streamed = HUGE_VAL;
    } else if (std::optional<ExprSet> own =
                   getConditions(kernel, loops, request)) {
      conditions.merge(*own);
      streamed = std::max(streamed, getWeight(kernel, loops));
      for (Step &step : kernel.steps)
        if (step.kind == Step::Store)
          step.kind = Step::Stream;
    } else {
      cached = std::max(cached, getWeight(kernel, loops));
      claimBorder(kernel, loops, request);
      return;
    }
    if (request.scale == Scale::Streamed)
      prefetchAhead(kernel, loops, request);
    else
      prefetchRows(kernel, loops, request);
  });
  if (streamed == 0 || streamed < cached)
    return std::nullopt;
  streamLinesAtOnce(nodes, conditions, request);
  return requireAll(conditions);
}
