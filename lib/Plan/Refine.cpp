#include "Refine.h"

#include "Tuning.h"
#include "Walk.h"

using namespace mlir;
using namespace mlir::relayout;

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
