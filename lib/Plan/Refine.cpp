#include "Refine.h"

#include "Tuning.h"

#include <cmath>
#include <map>
#include <set>

using namespace mlir;
using namespace mlir::relayout;

/// The loops around a kernel, innermost last.
using Loops = SmallVector<const Loop *>;

static void forEachKernel(Nodes &nodes, Loops &loops,
                          function_ref<void(Kernel &)> visit) {
  for (Node &node : nodes) {
    if (auto *kernel = std::get_if<Kernel>(&node)) {
      visit(*kernel);
    } else if (auto *loop = std::get_if<Loop>(&node)) {
      loops.push_back(loop);
      forEachKernel(loop->body, loops, visit);
      loops.pop_back();
    } else if (auto *branch = std::get_if<Branch>(&node)) {
      forEachKernel(branch->taken, loops, visit);
      forEachKernel(branch->otherwise, loops, visit);
    }
  }
}

/// Replaces each loop, innermost first, by what `rewrite` makes of it.
static void rewriteLoops(Nodes &nodes, function_ref<Nodes(Loop)> rewrite) {
  Nodes result;
  for (Node &node : nodes) {
    if (auto *loop = std::get_if<Loop>(&node)) {
      rewriteLoops(loop->body, rewrite);
      llvm::move(rewrite(std::move(*loop)), std::back_inserter(result));
      continue;
    }
    if (auto *branch = std::get_if<Branch>(&node)) {
      rewriteLoops(branch->taken, rewrite);
      rewriteLoops(branch->otherwise, rewrite);
    }
    result.push_back(std::move(node));
  }
  nodes = std::move(result);
}

static auto getSteps(Kernel &kernel, Step::Kind kind) {
  return llvm::make_filter_range(
      kernel.steps, [kind](const Step &step) { return step.kind == kind; });
}

static bool isMasked(const Kernel &kernel) {
  return llvm::any_of(kernel.steps,
                      [](const Step &step) { return !step.tests.empty(); });
}

static Kernel repeat(const Kernel &kernel, unsigned axis, int64_t times) {
  Kernel result;
  for (int64_t trip : llvm::seq(times)) {
    auto base = static_cast<int>(result.steps.size());
    for (Step step : kernel.steps) {
      step.forEachOperand([&](int &operand) { operand += base; });
      step.offset = step.offset.replaceAxis(axis, Expr::axis(axis) + trip);
      result.steps.push_back(std::move(step));
    }
  }
  return result;
}

/// Splits an unrolled main part off the front of `loop`, if that pays.
static std::optional<Loop> takeUnrolledPart(Loop &loop) {
  auto *kernel =
      loop.body.size() == 1 ? std::get_if<Kernel>(&loop.body.front()) : nullptr;
  if (!kernel || loop.step != 1 || loop.isEdge)
    return std::nullopt;
  int64_t stores = llvm::range_size(getSteps(*kernel, Step::Store));
  int64_t times = kStoresPerTrip / std::max<int64_t>(stores, 1);
  Expr trips = max(loop.end - loop.begin, 0);
  if (times < 2 || isMasked(*kernel) || trips.constantOr(times) < times)
    return std::nullopt;
  Expr middle = loop.begin + floorDiv(trips, times) * times;
  return Loop{loop.axis,
              std::exchange(loop.begin, middle),
              middle,
              times,
              {repeat(*kernel, loop.axis, times)},
              loop.isEdge,
              llvm::divideCeilSigned(loop.typicalTrips, times)};
}

void relayout::unrollSmallKernels(Nodes &nodes) {
  rewriteLoops(nodes, [](Loop loop) {
    Nodes parts;
    if (std::optional<Loop> unrolled = takeUnrolledPart(loop))
      parts.emplace_back(std::move(*unrolled));
    if (loop.begin != loop.end)
      parts.emplace_back(std::move(loop));
    return parts;
  });
}

/// `node`, if it is a branch that goes the same way on every trip of `loop`.
static const Branch *getInvariantBranch(const Node &node, const Loop &loop) {
  const auto *branch = std::get_if<Branch>(&node);
  return branch && !branch->condition.uses(loop.axis) ? branch : nullptr;
}

/// `loop` around `body`, with the branches that it does not change outside it.
static Nodes unswitch(const Loop &loop, Nodes body) {
  auto at = llvm::find_if(
      body, [&](const Node &node) { return getInvariantBranch(node, loop); });
  if (at == body.end()) {
    Loop plain = loop;
    plain.body = std::move(body);
    return plain.body.empty() ? Nodes() : Nodes{std::move(plain)};
  }
  auto withArm = [&](const Nodes &arm) {
    Nodes nodes(body.begin(), at);
    llvm::append_range(nodes, arm);
    nodes.insert(nodes.end(), at + 1, body.end());
    return unswitch(loop, std::move(nodes));
  };
  const auto &branch = std::get<Branch>(*at);
  return {Branch{branch.condition, withArm(branch.taken),
                 withArm(branch.otherwise)}};
}

/// Cuts the body of `loop` into parts of one invariant branch each, with the
/// small kernels next to it. Fails if it holds anything else.
static std::optional<SmallVector<Nodes>> splitByBranch(const Loop &loop) {
  SmallVector<Nodes> parts(1);
  bool hasBranch = false;
  for (const Node &node : loop.body) {
    const auto *kernel = std::get_if<Kernel>(&node);
    const Branch *branch = getInvariantBranch(node, loop);
    if (kernel ? kernel->steps.size() > 2 * kStoresPerTrip
               : !branch || !branch->choosesLength)
      return std::nullopt;
    if (branch && std::exchange(hasBranch, true))
      parts.emplace_back();
    parts.back().push_back(node);
  }
  return hasBranch ? std::optional(std::move(parts)) : std::nullopt;
}

void relayout::unswitchRuns(Nodes &nodes) {
  rewriteLoops(nodes, [](Loop loop) {
    Nodes result;
    std::optional<SmallVector<Nodes>> parts = splitByBranch(loop);
    if (!parts) {
      result.emplace_back(std::move(loop));
      return result;
    }
    loop.body.clear();
    for (Nodes &part : *parts)
      llvm::append_range(result, unswitch(loop, std::move(part)));
    return result;
  });
}

/// Fetches, for each line that `kernel` reads, the one that `ahead` gives.
static void prefetch(Kernel &kernel, const Request &request,
                     function_ref<Expr(const Expr &)> ahead) {
  int64_t line = kLineBytes / request.sourceBytes;
  std::set<Expr, ExprOrder> lines;
  for (const Step &load : getSteps(kernel, Step::Load))
    lines.insert(load.offset - llvm::mod(load.offset.getConstantTerm(), line));
  for (const Expr &offset : lines)
    kernel.steps.push_back(
        {Step::Prefetch, Step::kScalar, -1, -1, ahead(offset)});
}

void relayout::prefetchTileRows(Nodes &nodes, const Request &request) {
  Loops loops;
  forEachKernel(nodes, loops, [&](Kernel &kernel) {
    if (!loops.empty() && !loops.back()->isEdge &&
        !getSteps(kernel, Step::Shuffle).empty())
      prefetch(kernel, request, [&](const Expr &offset) {
        return offset + kRowPrefetchBytes / request.sourceBytes;
      });
  });
}

void relayout::prefetchAhead(Nodes &nodes, const Request &request) {
  Loops loops;
  forEachKernel(nodes, loops, [&](Kernel &kernel) {
    if (getSteps(kernel, Step::Stream).empty())
      return;
    int64_t bytes = 0;
    for (const Step &load : getSteps(kernel, Step::Load))
      bytes += load.lanes * request.sourceBytes;
    // Look along the innermost loop that mostly goes on for that far.
    for (const Loop *loop : llvm::reverse(loops)) {
      if (bytes * loop->typicalTrips == 0)
        return;
      if (bytes * loop->typicalTrips < 4 * kStreamPrefetchBytes) {
        bytes *= loop->typicalTrips;
        continue;
      }
      unsigned axis = loop->blocked.value_or(loop->axis);
      Expr later =
          Expr::axis(axis) +
          llvm::divideCeilSigned(kStreamPrefetchBytes, bytes) * loop->step;
      return prefetch(kernel, request, [&](const Expr &offset) {
        return offset.replaceAxis(axis, later);
      });
    }
  });
}

/// Whether the kernel writes few stretches, each long or taken up by the next
/// trip. Lone lines, far apart, stream more slowly than they are cached. A loop
/// with no typical length is a run's, whose tail would be cached.
static bool writesStretches(Kernel &kernel, const Loops &loops, int64_t bytes) {
  std::map<Expr, int64_t, ExprOrder> lengthByEnd;
  for (const Step &store : getSteps(kernel, Step::Store)) {
    auto before = lengthByEnd.extract(store.offset);
    lengthByEnd[store.offset + store.lanes] =
        store.lanes + (before ? before.mapped() : 0);
  }
  return !loops.empty() && loops.back()->typicalTrips > 0 &&
         lengthByEnd.size() <= kMaxStreams &&
         llvm::all_of(lengthByEnd, [&](const auto &stretch) {
           const auto &[end, length] = stretch;
           return length * bytes >= kMinStretchBytes ||
                  end.getStride(loops.back()->axis).value_or(0) *
                          loops.back()->step ==
                      length;
         });
}

/// Whether `offset` is always a multiple of `alignment`, provided that the
/// run-time strides that this adds to `assumed` are.
static bool isAligned(Expr offset, const Loops &loops, int64_t alignment,
                      std::set<Expr, ExprOrder> &assumed) {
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

/// About how many elements `kernel` copies in all, or none for an edge or a
/// fill.
static double getWeight(Kernel &kernel, const Loops &loops) {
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

std::optional<Expr> relayout::streamStores(Nodes &nodes,
                                           const Request &request) {
  int64_t bytes = request.destinationBytes;
  // Runs that align themselves need only a whole element's alignment.
  int64_t addressAlignment = bytes;
  double streamed = 0, cached = 0;
  std::set<Expr, ExprOrder> assumed;
  Loops loops;
  forEachKernel(nodes, loops, [&](Kernel &kernel) {
    if (!getSteps(kernel, Step::Stream).empty()) {
      streamed = HUGE_VAL;
      return;
    }
    std::set<Expr, ExprOrder> strides;
    auto isStreamable = [&](const Step &store) {
      return store.lanes * bytes >= kStreamAlignment &&
             isAligned(store.offset, loops, kStreamAlignment / bytes, strides);
    };
    if (getSteps(kernel, Step::Load).empty() || isMasked(kernel) ||
        !llvm::all_of(getSteps(kernel, Step::Store), isStreamable) ||
        !writesStretches(kernel, loops, bytes)) {
      cached = std::max(cached, getWeight(kernel, loops));
      return;
    }
    streamed = std::max(streamed, getWeight(kernel, loops));
    for (Step &step : kernel.steps)
      if (step.kind == Step::Store)
        step.kind = Step::Stream;
    assumed.merge(strides);
    addressAlignment = kStreamAlignment;
  });
  if (streamed == 0 || streamed < cached)
    return std::nullopt;
  Expr misalignment = mod(request.destinationAddress, addressAlignment);
  for (const Expr &stride : assumed)
    misalignment += mod(stride * bytes, kStreamAlignment);
  return 0 - misalignment;
}
