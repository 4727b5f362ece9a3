#ifndef RELAYOUT_PLAN_APPLY_H
#define RELAYOUT_PLAN_APPLY_H

#include "Relayout/Layout/Layout.h"

namespace mlir::relayout {

/// Row-major data for `applyLayout`.
struct HostData {
  int64_t elementBytes;
  /// One element stands for all, if `isSplat`.
  const char *source;
  bool isSplat;
  char *destination;
  /// The element of each fill, by number.
  ArrayRef<const char *> fills;
};

/// Carries out a static `layout` now, on the compiler's own memory. Fails if it
/// reads outside its source, as ops whose run-time sizes do not match may.
LogicalResult applyLayout(const Layout &layout, const HostData &data);

} // namespace mlir::relayout

#endif // RELAYOUT_PLAN_APPLY_H
