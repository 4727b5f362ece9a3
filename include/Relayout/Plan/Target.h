#ifndef RELAYOUT_PLAN_TARGET_H
#define RELAYOUT_PLAN_TARGET_H

#include <cstdint>

namespace mlir::relayout {

/// The machine that code is tuned for. The code is right on any other, too.
struct Target {
  int64_t vectorBits = 128;
  int64_t l1Bytes = 32 << 10;
  int64_t l2Bytes = 512 << 10;
  int64_t llcBytes = 32 << 20;
};

} // namespace mlir::relayout

#endif // RELAYOUT_PLAN_TARGET_H
