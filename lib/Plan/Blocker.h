#ifndef RELAYOUT_LIB_PLAN_BLOCKER_H
#define RELAYOUT_LIB_PLAN_BLOCKER_H

#include "Schedule.h"
#include "llvm/ADT/DenseMap.h"

namespace mlir::relayout {

/// Builds a loop nest from the inside out.
class Blocker {
public:
  Blocker(const Space &space, const Request &request)
      : space(space), request(request) {}

  /// Counts `axis` as covered by the leaf.
  void assumeCovered(unsigned axis) { covered[axis] = getExtent(axis); }

  /// Adds loops until they cover `elements` neighbours along `order`.
  void cover(ArrayRef<unsigned> order, int64_t elements) {
    for (unsigned axis : order) {
      if (elements <= 1)
        return;
      int64_t extent = getExtent(axis), typical = getTypical(axis);
      // Even blocks, and no block at all that would leave only a stub.
      int64_t wanted = elements;
      if (2 * elements > extent || isTile(axis))
        wanted = extent;
      else if (extent != kUnknown)
        wanted = llvm::divideCeilSigned(extent, extent / elements);
      widen(axis, wanted);
      if (covered[axis] < extent)
        return;
      elements = llvm::divideCeilSigned(elements, typical);
    }
  }

  void coverWhole(ArrayRef<unsigned> axes) {
    for (unsigned axis : axes)
      widen(axis, getExtent(axis));
  }

  /// How far the loops so far reach along one side.
  struct Frontier {
    /// The neighbours that are covered.
    int64_t elements = 1;
    /// The axis that comes next, and its likely extent.
    std::optional<unsigned> axis = std::nullopt;
    int64_t trips = 0;
  };

  Frontier getFrontier(ArrayRef<unsigned> order) const {
    int64_t elements = 1;
    for (unsigned axis : order) {
      if (covered.lookup(axis) < getExtent(axis))
        return {elements, axis, getTypical(axis)};
      elements = std::min(elements * getTypical(axis), kLarge);
    }
    return {elements};
  }

  SmallVector<Level> getLevels() const {
    return llvm::to_vector(llvm::reverse(levels));
  }

private:
  static constexpr int64_t kUnknown = INT64_MAX, kLarge = INT32_MAX;

  int64_t getExtent(unsigned axis) const {
    return space.extents[axis].constantOr(kUnknown);
  }

  int64_t getTypical(unsigned axis) const {
    return static_cast<int64_t>(
        std::clamp<double>(estimate(space.extents[axis], request), 1, kLarge));
  }

  /// Whether the axis lies within a run-time tile, and so needs no blocks.
  bool isTile(unsigned axis) const {
    const Expr &extent = space.extents[axis];
    return !extent.isConstant() && !extent.anyAtom([&](const Atom &atom) {
      return atom.isVariable() && !request.layout.isTileSize(Expr(atom));
    });
  }

  void widen(unsigned axis, int64_t wanted) {
    int64_t &done = covered.try_emplace(axis, 1).first->second;
    if (wanted <= done)
      return;
    if (levels.empty() || levels.back().axis != axis)
      levels.push_back({axis, done});
    bool isWhole = wanted == getExtent(axis);
    done = isWhole ? wanted : llvm::divideCeilSigned(wanted, done) * done;
    levels.back().typicalTrips = llvm::divideCeilSigned(
        isWhole ? getTypical(axis) : done, levels.back().block);
  }

  const Space &space;
  const Request &request;
  DenseMap<unsigned, int64_t> covered;
  SmallVector<Level> levels;
};

/// Adds the loops that suit the caches around the leaf of `schedule`. `from`
/// and `to` are the axes in the order of either buffer.
void blockForCache(Blocker &blocker, Schedule &schedule, const Space &space,
                   ArrayRef<unsigned> from, ArrayRef<unsigned> to,
                   const Request &request);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_BLOCKER_H
