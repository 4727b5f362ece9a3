// Unrolling and unswitching the innermost loops of a finished nest.

#ifndef RELAYOUT_LIB_PLAN_REFINE_H
#define RELAYOUT_LIB_PLAN_REFINE_H

#include "Relayout/Plan/Plan.h"

namespace mlir::relayout {

/// Unrolls loops whose kernel is too small to hide the loop's own cost.
void unrollSmallKernels(Nodes &nodes);

/// Takes the choice between the lengths of a run out of the loop around it.
void unswitchRuns(Nodes &nodes);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_REFINE_H
