// Edits to the innermost loops of a finished nest.

#ifndef RELAYOUT_LIB_PLAN_REFINE_H
#define RELAYOUT_LIB_PLAN_REFINE_H

#include "Relayout/Plan/Plan.h"

namespace mlir::relayout {

/// Unrolls loops whose kernel is too small to hide the loop's own cost.
void unrollSmallKernels(Nodes &nodes);

/// Takes the choice between the lengths of a run out of the loop around it.
void unswitchRuns(Nodes &nodes);

/// Has each tile fetch the lines that follow the source rows it reads.
void prefetchTileRows(Nodes &nodes, const Request &request);

/// Has each streaming kernel fetch what it will read some trips later.
void prefetchAhead(Nodes &nodes, const Request &request);

/// Turns stores that write long aligned stretches into streaming stores.
/// Returns the condition, as for a Branch, under which they are aligned; or
/// nothing if the bulk of the nest is left cached; the nest is then of no use.
std::optional<Expr> streamStores(Nodes &nodes, const Request &request);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_REFINE_H
