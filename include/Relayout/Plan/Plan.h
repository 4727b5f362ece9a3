// From a layout between two buffers to loops and vector steps. No IR is made.
//
//  1. Normalize (Space.h): split axes to remove divisions, merge what is
//     contiguous on both sides.
//  2. Schedule: if both sides are contiguous along one axis, copy runs of it;
//     otherwise choose a register tile. Order and block the other loops.
//  3. Nest: cut each loop where a guard changes, so that the interior has no
//     tests, fills are plain runs, and static edges are known lane by lane.
//  4. Kernels: derive the loads, shuffles and stores of each tile.

#ifndef RELAYOUT_PLAN_PLAN_H
#define RELAYOUT_PLAN_PLAN_H

#include "Relayout/Layout/Layout.h"
#include "Relayout/Plan/Target.h"

#include <string>
#include <variant>

namespace mlir::relayout {

/// All that `malloc` promises, and enough to stream.
constexpr int64_t kStreamAlignment = 16;

/// Holds in lane `i` where `0 <= base + steps[i] < limit`.
struct LaneTest {
  bool isUniform() const { return llvm::all_equal(steps); }

  Expr base, limit;
  SmallVector<int64_t, 0> steps;
};

/// One operation of a kernel. Operands are the numbers of earlier steps.
struct Step {
  enum Kind : uint8_t {
    Load,     ///< Source elements from `offset`.
    Convert,  ///< The element conversion, applied to `first`.
    Fill,     ///< Fill value number `first` in every lane.
    Shuffle,  ///< Lanes of `first` and `second`, which are equally wide.
    Select,   ///< `first` where the tests hold, `second` elsewhere.
    Store,    ///< `first` to the destination at `offset`.
    Stream,   ///< A Store that bypasses the cache, at `alignment`.
    Prefetch, ///< The source line at `offset`, which need not exist.
    Claim     ///< The same for a destination line.
  };
  /// The `lanes` of a step on one element rather than on a vector.
  static constexpr int64_t kScalar = 0;

  void forEachOperand(function_ref<void(int &)> visit) {
    for (int *operand : {&first, &second})
      if (kind != Fill && *operand >= 0)
        visit(*operand);
  }

  Kind kind;
  int64_t lanes = kScalar;
  int first = -1, second = -1;
  Expr offset = 0;
  /// For a Shuffle; -1 is a lane that nothing reads.
  SmallVector<int64_t, 0> mask = {};
  /// A Load or a Store touches only the lanes in which all of these hold.
  std::vector<LaneTest> tests = {};
  /// Of a Stream, in bytes. LLVM stores a wider vector in pieces of this size.
  int64_t alignment = kStreamAlignment;
};

struct Node;
using Nodes = std::vector<Node>;

struct Kernel {
  std::vector<Step> steps;
};

struct Loop {
  unsigned axis;
  Expr begin, end;
  int64_t step;
  Nodes body;
  /// Part of an edge: too short for LLVM to gain by unrolling or vectorizing.
  bool isEdge = false;
  /// How often the body is expected to run; zero if that is anyone's guess.
  int64_t typicalTrips = 0;
  /// For a loop over blocks, the axis that it confines.
  std::optional<unsigned> blocked = std::nullopt;
};

/// Parts that write disjoint elements: `axes[i]` runs up to `counts[i]`.
struct Parallel {
  SmallVector<unsigned> axes;
  Shape counts;
  Nodes body;
};

struct Branch {
  /// Taken if this is not negative.
  Expr condition;
  Nodes taken, otherwise;
  /// Whether the arms are one run, at different lengths.
  bool choosesLength = false;
};

/// Makes the Stream steps before it visible to other threads.
struct Fence {};

struct Node : std::variant<Kernel, Loop, Parallel, Branch, Fence> {
  using variant::variant;
};

enum class Scale : uint8_t {
  Cached,
  Huge,     ///< Far larger than the caches.
  Streamed, ///< Huge, and aligned for streaming stores.
  /// Streamed by a tile that writes a whole line of each of many rows.
  StreamedLines,
  /// Streamed by a tile that takes few rows, and follows them for long.
  StreamedRows
};

/// What to plan.
struct Request {
  Layout layout;
  /// In elements. One that is an Amount is taken to be the larger, the further
  /// out its dimension lies.
  Shape sourceStrides, destinationStrides;
  /// Of the destination's first element, in bytes.
  Expr destinationAddress;
  int64_t sourceBytes = 1, destinationBytes = 1;
  bool converts = false;
  bool hasVectors = true;
  /// LLVM may take a masked bf16 through f32, which alters a signalling NaN.
  bool mayMaskLanes = true;
  Target target;
  /// Set by the planner, for each version that it plans.
  Scale scale = Scale::Cached;
  /// That the source's run-time strides are no multiple of a large power of
  /// two.
  bool rowsAreSpread = false;
  /// One of so many versions that short code matters more than the last bit of
  /// speed.
  bool isLean = false;
};

struct Plan {
  Nodes body;
  /// The choices made, for a person to read.
  std::string summary;
};

Plan makePlan(const Request &request);

/// Whether `layout` moves whole vectors between row-major buffers.
bool hasVectorPath(const Layout &layout);

} // namespace mlir::relayout

#endif // RELAYOUT_PLAN_PLAN_H
