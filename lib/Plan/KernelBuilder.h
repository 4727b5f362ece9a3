#ifndef RELAYOUT_LIB_PLAN_KERNELBUILDER_H
#define RELAYOUT_LIB_PLAN_KERNELBUILDER_H

#include "Relayout/Plan/Plan.h"

#include <map>

namespace mlir::relayout {

/// A lane of the result of a step. The default is a lane whose value is unused.
struct Pick {
  int step = -1;
  int64_t lane = 0;
};
using Picks = SmallVector<Pick, 16>;

/// Builds the steps of a kernel from the lanes that each vector should hold.
class KernelBuilder {
public:
  int add(Step step);
  Pick getFill(Content fill, int64_t lanes);

  /// The step that holds `picks`, made of two-input shuffles, or -1 if no lane
  /// is used.
  int gather(ArrayRef<Pick> picks);
  /// `picks` again, now all in one register.
  Picks materialize(ArrayRef<Pick> picks);

  /// The kernel, without the steps that no store needs.
  Kernel finish() &&;

private:
  int widen(int step, int64_t lanes);

  std::vector<Step> steps;
  std::map<std::pair<Content, int64_t>, int> fills;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_KERNELBUILDER_H
