// The planner's constants. docs/architecture.md names the benchmark behind
// each.

#ifndef RELAYOUT_LIB_PLAN_TUNING_H
#define RELAYOUT_LIB_PLAN_TUNING_H

#include <cstdint>
#include <cstdlib>

namespace mlir::relayout {

inline int64_t knob(const char *name, int64_t value) {
  const char *text = getenv(name);
  return text ? atoll(text) : value;
}

constexpr int64_t kLineBytes = 64;
constexpr int64_t kL1Ways = 8;
/// Shuffles within a chunk of this size are cheap on every target.
constexpr int64_t kChunkBytes = 16;

/// What an unknown size is taken to be when loops are ordered.
constexpr double kTypicalSize = 256;

/// Bounds on the size of the code, and of the work of planning it.
#define kMaxTileBytes knob("TILE", 1024)
constexpr int64_t kMaxUnrolledVectors = 8;
constexpr int64_t kMaxUnrolledTrips = 4;
constexpr int64_t kMaxPlanCost = 4000;
/// What a leaf costs in loops and bounds, in kernel steps.
constexpr int64_t kLeafCost = 20;
/// Keeps the lanes of a mask's test within 32 bits.
constexpr int64_t kMaxLaneStep = 1 << 16;
constexpr int kMaxSplits = 32;
constexpr int kMaxQuotientAxes = 2;

constexpr int64_t kStoresPerTrip = 4;
constexpr int64_t kPrefetchLines = 4;
constexpr size_t kMaxStreams = 4;
constexpr int64_t kMinStretchBytes = 256;
constexpr int64_t kMinStreamedRunBytes = 2048;

/// Work of this many times the L2 cache is split into parts for threads.
constexpr int64_t kParallelL2Multiple = 2;
constexpr int64_t kParallelParts = 64;

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_TUNING_H
