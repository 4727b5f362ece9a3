#ifndef RELAYOUT_LIB_PLAN_VERSION_H
#define RELAYOUT_LIB_PLAN_VERSION_H

#include "Schedule.h"

namespace mlir::relayout {

/// One way through a space, for one size, alignment and kind of stride.
struct Version {
  Plan plan;
  /// Where the plan may be run, as for a Branch, if it has streaming stores.
  std::optional<Expr> streamsIf = std::nullopt;
  /// As `Tile::spread`.
  Expr spread = -1;
  /// Whether Scale::StreamedLines may do better.
  bool wantsLines = false;
};

/// Schedules `space`, writes its nest and shares that out among threads. Steps
/// down from `reach` until the code is small enough.
Version planVersion(const Space &space, const Request &request,
                    Reach reach = Reach::Lines);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_VERSION_H
