// Walks over a finished nest.

#ifndef RELAYOUT_LIB_PLAN_WALK_H
#define RELAYOUT_LIB_PLAN_WALK_H

#include "Relayout/Plan/Plan.h"

namespace mlir::relayout {

/// The loops around a kernel, innermost last.
using Loops = SmallVector<const Loop *>;

inline void forEachKernel(Nodes &nodes,
                          function_ref<void(Kernel &, const Loops &)> visit,
                          const Loops &loops = {}) {
  for (Node &node : nodes) {
    if (auto *kernel = std::get_if<Kernel>(&node)) {
      visit(*kernel, loops);
    } else if (auto *loop = std::get_if<Loop>(&node)) {
      Loops inner = loops;
      inner.push_back(loop);
      forEachKernel(loop->body, visit, inner);
    } else if (auto *branch = std::get_if<Branch>(&node)) {
      forEachKernel(branch->taken, visit, loops);
      forEachKernel(branch->otherwise, visit, loops);
    }
  }
}

inline auto getSteps(const Kernel &kernel, Step::Kind kind) {
  return llvm::make_filter_range(
      kernel.steps, [kind](const Step &step) { return step.kind == kind; });
}

inline bool isMasked(const Kernel &kernel) {
  return llvm::any_of(kernel.steps,
                      [](const Step &step) { return !step.tests.empty(); });
}

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_WALK_H
