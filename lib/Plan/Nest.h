#ifndef RELAYOUT_LIB_PLAN_NEST_H
#define RELAYOUT_LIB_PLAN_NEST_H

#include "Schedule.h"

#include <map>

namespace mlir::relayout {

/// `[begin, end)`.
struct Span {
  Expr begin, end;
};

/// The share of an axis that a thread or a block is confined to.
using Windows = std::map<unsigned, Span>;

/// The loops of `schedule` over `space`, cut where the guards change. Fails if
/// the code would be too large, which it never is with Reach::Points.
std::optional<Nodes> makeNest(const Space &space, const Schedule &schedule,
                              const Windows &windows, const Request &request,
                              Reach reach);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_NEST_H
