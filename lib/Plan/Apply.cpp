// The two axes that matter most to the caches are walked by native loops; all
// others go through Expr::evaluate.

#include "Relayout/Plan/Apply.h"

#include "Schedule.h"

#include <cstring>

using namespace mlir;
using namespace mlir::relayout;

static constexpr int64_t kBlock = 16;

namespace {
/// An expression on one plane of the space.
struct Plane {
  int64_t at(int64_t row, int64_t column) const {
    return origin + row * rowStep + column * columnStep;
  }

  const Expr *expr;
  int64_t rowStep, columnStep, origin = 0;
};

class Applier {
public:
  Applier(Space space, const HostData &data, int64_t sourceSize);

  bool walk(size_t depth);

private:
  bool copyPlane();
  template <int64_t Bytes>
  bool copyPlaneOf();
  unsigned takeAxis(const Expr &offset);

  Space space;
  const HostData &data;
  uint64_t sourceSize;
  unsigned column, row;
  SmallVector<int64_t> indices;
  /// The source, the destination, then each guard.
  SmallVector<Plane> planes;
};
} // namespace

/// The axis of 16 or more with the shortest stride in `offset`, else the
/// longest.
unsigned Applier::takeAxis(const Expr &offset) {
  unsigned best = space.addIndex(1);
  auto getLength = [&](unsigned axis) {
    return std::min(space.extents[axis].getConstantTerm(), kBlock);
  };
  Side side(space, offset, Request());
  for (unsigned axis : side.getOrder())
    if (space.isLinear(axis) && getLength(axis) > getLength(best))
      best = axis;
  space.bind(best);
  return best;
}

Applier::Applier(Space normalized, const HostData &data, int64_t sourceSize)
    : space(std::move(normalized)), data(data), sourceSize(sourceSize),
      column(takeAxis(space.source)), row(takeAxis(space.destination)),
      indices(space.extents.size()) {
  space.axes = llvm::to_vector(
      llvm::reverse(Side(space, space.destination, Request()).getOrder()));
  auto addPlane = [&](const Expr &e) {
    planes.push_back({&e, e.getStride(row).value_or(0).getConstantTerm(),
                      e.getStride(column).value_or(0).getConstantTerm()});
  };
  addPlane(space.source);
  addPlane(space.destination);
  for (const Guard &guard : space.guards)
    addPlane(guard.index);
}

template <int64_t Bytes>
bool Applier::copyPlaneOf() {
  const int64_t bytes = Bytes ? Bytes : data.elementBytes;
  const int64_t rows = space.extents[row].getConstantTerm();
  const int64_t columns = space.extents[column].getConstantTerm();
  const Plane source = planes[0], destination = planes[1];
  const char *from = data.source;
  char *to = data.destination;
  ArrayRef<Plane> guards = ArrayRef(planes).drop_front(2);

  auto getContent = [&](int64_t r, int64_t c) {
    for (auto [plane, guard] : llvm::zip(guards, space.guards))
      if (int64_t index = plane.at(r, c);
          index < 0 || index >= guard.limit.getConstantTerm())
        return guard.outside;
    return kCopy;
  };
  for (int64_t top = 0; top < rows; top += kBlock)
    for (int64_t left = 0; left < columns; left += kBlock) {
      int64_t bottom = std::min(top + kBlock, rows) - 1;
      int64_t right = std::min(left + kBlock, columns) - 1;
      // All is linear here, so what holds at a block's corners holds within.
      auto isInSource = [&](int64_t r, int64_t c) {
        return static_cast<uint64_t>(source.at(r, c)) < sourceSize;
      };
      auto isInside = [&](int64_t r, int64_t c) {
        return getContent(r, c) == kCopy && isInSource(r, c);
      };
      bool isInterior = isInside(top, left) && isInside(top, right) &&
                        isInside(bottom, left) && isInside(bottom, right);
      for (int64_t r = top; r <= bottom; ++r)
        for (int64_t c = left; c <= right; ++c) {
          Content content = isInterior ? kCopy : getContent(r, c);
          if (!isInterior && content == kCopy && !isInSource(r, c))
            return false;
          if (content != kKeep)
            std::memcpy(to + destination.at(r, c) * bytes,
                        content == kCopy ? from + source.at(r, c) * bytes
                                         : data.fills[content],
                        bytes);
        }
    }
  return true;
}

bool Applier::copyPlane() {
  for (Plane &plane : planes)
    plane.origin = plane.expr->evaluate(
        [&](const Atom &axis) { return indices[axis.id]; });
  switch (data.elementBytes) {
  case 1:
    return copyPlaneOf<1>();
  case 2:
    return copyPlaneOf<2>();
  case 4:
    return copyPlaneOf<4>();
  default:
    return copyPlaneOf<0>();
  }
}

bool Applier::walk(size_t depth) {
  if (depth == space.axes.size())
    return copyPlane();
  unsigned axis = space.axes[depth];
  for (int64_t index : llvm::seq(space.extents[axis].getConstantTerm())) {
    indices[axis] = index;
    if (!walk(depth + 1))
      return false;
  }
  return true;
}

LogicalResult relayout::applyLayout(const Layout &layout,
                                    const HostData &data) {
  Space space(layout,
              data.isSplat ? Shape(layout.source.size())
                           : getDenseStrides(layout.sourceShape),
              getDenseStrides(layout.shape));
  if (space.isEmpty())
    return success();
  space.normalize();
  int64_t sourceSize =
      data.isSplat ? 1 : product(layout.sourceShape).getConstantTerm();
  return success(Applier(std::move(space), data, sourceSize).walk(0));
}
