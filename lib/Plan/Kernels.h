#ifndef RELAYOUT_LIB_PLAN_KERNELS_H
#define RELAYOUT_LIB_PLAN_KERNELS_H

#include "Schedule.h"

namespace mlir::relayout {

/// Whether `guard` decides each lane of `tile` before run time.
bool isStaticOn(const Guard &guard, const Space &space);

/// The kernel of one tile: the free axes of `space` are those of `tile`. Guards
/// that are not static become masks, and it fails if the target has none.
std::optional<Kernel> makeTileKernel(const Space &space, const Tile &tile,
                                     const Request &request);

/// Writes the one point of `space`, which has no guard left.
Kernel makePointKernel(const Space &space, const Request &request);

/// Writes `[begin, end)` of the contiguous `axis`, the last free one of
/// `space`, which has no guard left.
Nodes makeRun(const Space &space, unsigned axis, const Expr &begin,
              const Expr &end, const Request &request);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_KERNELS_H
