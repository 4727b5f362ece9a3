// Streaming stores and prefetches, for data that outgrows the caches.

#ifndef RELAYOUT_LIB_PLAN_STREAM_H
#define RELAYOUT_LIB_PLAN_STREAM_H

#include "Relayout/Plan/Plan.h"

namespace mlir::relayout {

/// Has each tile fetch the lines that it will read, and each run those that it
/// will write.
void prefetchCached(Nodes &nodes, const Request &request);

/// Turns the stores of the bulk of a nest into streaming stores, with the
/// prefetches that suit them. Returns the condition, as for a Branch, under
/// which that is right and pays; or nothing if it never does, and the nest is
/// then of no use.
std::optional<Expr> streamStores(Nodes &nodes, const Request &request);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_STREAM_H
