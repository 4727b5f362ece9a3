// What follows from each axis `i` staying in `[0, extents[i])`.

#ifndef RELAYOUT_LAYOUT_RANGES_H
#define RELAYOUT_LAYOUT_RANGES_H

#include "Relayout/Layout/Expr.h"

namespace mlir::relayout {

/// Both ends are inclusive.
struct Interval {
  Expr low, high;
};

/// Bounds on `e` as the axes picked by `varies` take every value. The other
/// axes stay in the result.
std::optional<Interval> getRange(const Expr &e, ArrayRef<Expr> extents,
                                 function_ref<bool(unsigned)> varies);

/// Whether `e >= 0` can be shown for every value of every axis.
bool isAlwaysNonNegative(const Expr &e, ArrayRef<Expr> extents);

/// Removes the divisions whose quotient is the same for all values of the axes.
Expr simplify(const Expr &e, ArrayRef<Expr> extents);

} // namespace mlir::relayout

#endif // RELAYOUT_LAYOUT_RANGES_H
