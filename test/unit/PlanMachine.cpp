#include "PlanMachine.h"

#include <numeric>
#include <stdexcept>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::test;

static constexpr int64_t kPoison = INT64_MIN;

PlanMachine::PlanMachine(const Request &request, const Bindings &bindings)
    : request(request), bindings(bindings) {
  auto forEachOffset = [&](const Shape &shape, const Shape &strides,
                           auto visit) {
    Indices steps = bindings.evaluate(strides);
    forEachIndex(bindings.evaluate(shape), [&](ArrayRef<int64_t> index) {
      visit(std::inner_product(index.begin(), index.end(), steps.begin(),
                               int64_t(0)));
    });
  };
  forEachOffset(request.layout.sourceShape, request.sourceStrides,
                [&](int64_t offset) { source.emplace(offset, source.size()); });
  forEachOffset(request.layout.shape, request.destinationStrides,
                [&](int64_t offset) {
                  destination[offset] = {};
                  destinationOrder.push_back(offset);
                });
}

Elements PlanMachine::run(const Plan &plan) {
  run(plan.body);
  expectFence();
  Elements result;
  for (int64_t offset : destinationOrder)
    result.push_back(destination[offset].value);
  return result;
}

void PlanMachine::expectFence() const {
  if (!isFenced)
    throw std::logic_error("a streaming store is not fenced");
}

void PlanMachine::run(const Nodes &nodes) {
  for (const Node &node : nodes)
    std::visit([&](const auto &kind) { run(kind); },
               static_cast<const Node::variant &>(node));
}

void PlanMachine::run(const Loop &loop) {
  int64_t end = get(loop.end);
  for (int64_t i = get(loop.begin); i < end; i += loop.step) {
    axes[loop.axis] = i;
    run(loop.body);
  }
}

void PlanMachine::run(const Parallel &parallel) {
  forEachIndex(
      bindings.evaluate(parallel.counts), [&](ArrayRef<int64_t> index) {
        for (auto [axis, value] : llvm::zip_equal(parallel.axes, index))
          axes[axis] = value;
        ++part;
        run(parallel.body);
        expectFence();
      });
}

void PlanMachine::run(const Branch &branch) {
  run(get(branch.condition) >= 0 ? branch.taken : branch.otherwise);
}

bool PlanMachine::holds(const Step &step, int64_t lane) const {
  return llvm::all_of(step.tests, [&](const LaneTest &test) {
    int64_t index = get(test.base) + test.steps[lane];
    return index >= 0 && index < get(test.limit);
  });
}

void PlanMachine::store(const Step &step, const Elements &value) {
  int64_t offset = get(step.offset);
  if (step.kind == Step::Stream) {
    isFenced = false;
    if ((get(request.destinationAddress) + offset * request.destinationBytes) %
        step.alignment)
      throw std::logic_error("a streaming store is misaligned");
  }
  for (int64_t lane : llvm::seq(std::max<int64_t>(step.lanes, 1))) {
    if (!holds(step, lane))
      continue;
    Written &element = destination.at(offset + lane);
    if (element.part >= 0 && element.part != part)
      throw std::logic_error("two parts write one element");
    element = {value.at(lane), part};
  }
}

void PlanMachine::run(const Kernel &kernel) {
  std::vector<Elements> values;
  for (const Step &step : kernel.steps) {
    int64_t offset = get(step.offset);
    auto getLane = [&](int64_t lane) {
      switch (step.kind) {
      case Step::Load:
        return holds(step, lane) ? source.at(offset + lane) : kPoison;
      case Step::Fill:
        return getFillValue(step.first);
      case Step::Select:
        return values[holds(step, lane) ? step.first : step.second].at(lane);
      case Step::Shuffle: {
        auto width = static_cast<int64_t>(values[step.first].size());
        int64_t pick = step.mask[lane];
        return pick < 0 ? kPoison
                        : values[pick < width ? step.first : step.second].at(
                              pick % width);
      }
      default:
        return kPoison;
      }
    };
    Elements result;
    for (int64_t lane : llvm::seq(std::max<int64_t>(step.lanes, 1)))
      result.push_back(getLane(lane));
    if (step.kind == Step::Store || step.kind == Step::Stream)
      store(step, values[step.first]);
    values.push_back(std::move(result));
  }
}
