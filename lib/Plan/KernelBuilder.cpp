#include "KernelBuilder.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"

using namespace mlir;
using namespace mlir::relayout;

int KernelBuilder::add(Step step) {
  steps.push_back(std::move(step));
  return static_cast<int>(steps.size()) - 1;
}

Pick KernelBuilder::getFill(Content fill, int64_t lanes) {
  auto [known, isNew] = fills.try_emplace({fill, lanes});
  if (isNew)
    known->second = add({Step::Fill, lanes, fill});
  return {known->second, 0};
}

int KernelBuilder::widen(int step, int64_t lanes) {
  Picks picks(lanes);
  for (int64_t lane : llvm::seq(steps[step].lanes))
    picks[lane] = {step, lane};
  return gather(picks);
}

int KernelBuilder::gather(ArrayRef<Pick> picks) {
  auto lanes = static_cast<int64_t>(picks.size());
  SmallVector<int, 4> inputs;
  bool staysInPlace = true;
  for (auto [lane, pick] : llvm::enumerate(picks)) {
    if (pick.step < 0)
      continue;
    staysInPlace &= pick.lane == static_cast<int64_t>(lane);
    if (!llvm::is_contained(inputs, pick.step))
      inputs.push_back(pick.step);
  }
  if (inputs.empty())
    return -1;

  if (inputs.size() > 2) {
    ArrayRef<int> early = ArrayRef(inputs).take_front((inputs.size() + 1) / 2);
    Picks halves[2] = {Picks(lanes), Picks(lanes)};
    for (auto [lane, pick] : llvm::enumerate(picks))
      halves[!llvm::is_contained(early, pick.step)][lane] = pick;
    Picks both = materialize(halves[0]);
    for (auto [pick, late] : llvm::zip(both, materialize(halves[1])))
      if (late.step >= 0)
        pick = late;
    return gather(both);
  }

  int first = inputs.front(), second = inputs.back();
  if (first == second && steps[first].kind == Step::Fill)
    return getFill(steps[first].first, lanes).step;
  if (first == second && staysInPlace && steps[first].lanes == lanes)
    return first;
  int64_t width = std::max(steps[first].lanes, steps[second].lanes);
  Step shuffle{Step::Shuffle, lanes, first, second};
  if (steps[first].lanes != steps[second].lanes) {
    shuffle.first = widen(first, width);
    shuffle.second = widen(second, width);
  }
  for (auto [lane, pick] : llvm::enumerate(picks)) {
    if (pick.step < 0) {
      shuffle.mask.push_back(-1);
      continue;
    }
    // Any lane of a fill will do; the one in place makes this a blend.
    int64_t from = steps[pick.step].kind == Step::Fill
                       ? static_cast<int64_t>(lane) % width
                       : pick.lane;
    shuffle.mask.push_back(pick.step == first ? from : width + from);
  }
  return add(std::move(shuffle));
}

Picks KernelBuilder::materialize(ArrayRef<Pick> picks) {
  int step = gather(picks);
  Picks result(picks.size());
  for (auto [lane, pick] : llvm::enumerate(picks))
    if (pick.step >= 0)
      result[lane] = {step, static_cast<int64_t>(lane)};
  return result;
}

Kernel KernelBuilder::finish() && {
  llvm::BitVector needed(steps.size());
  for (size_t i : llvm::reverse(llvm::seq(steps.size()))) {
    if (steps[i].kind >= Step::Store)
      needed.set(i);
    if (needed[i])
      steps[i].forEachOperand([&](int &operand) { needed.set(operand); });
  }
  Kernel kernel;
  SmallVector<int> renumbered(steps.size());
  for (unsigned i : needed.set_bits()) {
    renumbered[i] = static_cast<int>(kernel.steps.size());
    steps[i].forEachOperand(
        [&](int &operand) { operand = renumbered[operand]; });
    kernel.steps.push_back(std::move(steps[i]));
  }
  return kernel;
}
