// The two axes that matter most to the caches are walked by native loops; all
// others go through Expr::evaluate.

#include "Relayout/Plan/Apply.h"

#include "Schedule.h"

#include <cstring>

using namespace mlir;
using namespace mlir::relayout;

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
  unsigned takeLongestAxis();

  Space space;
  const HostData &data;
  uint64_t sourceSize;
  unsigned column, row;
  SmallVector<int64_t> indices;
  /// The source, the destination, then each guard.
  SmallVector<Plane> planes;
};
} // namespace

unsigned Applier::takeLongestAxis() {
  unsigned longest = space.addIndex(1);
  auto getLength = [&](unsigned axis) {
    return space.extents[axis].getConstantTerm();
  };
  for (unsigned axis : space.axes)
    if (space.isLinear(axis) && getLength(axis) > getLength(longest))
      longest = axis;
  space.bind(longest);
  return longest;
}

Applier::Applier(Space normalized, const HostData &data, int64_t sourceSize)
    : space(std::move(normalized)), data(data), sourceSize(sourceSize),
      column(takeLongestAxis()), row(takeLongestAxis()),
      indices(space.extents.size()) {
  space.axes = llvm::to_vector(
      llvm::reverse(Side(space, space.destination, {}).getOrder()));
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
  constexpr int64_t kBlock = 16;
  const int64_t bytes = Bytes ? Bytes : data.elementBytes;
  const int64_t rows = space.extents[row].getConstantTerm();
  const int64_t columns = space.extents[column].getConstantTerm();
  const Plane source = planes[0], destination = planes[1];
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
      // Guards are linear here, so they hold on a block if on its corners.
      bool isInterior = getContent(top, left) == kCopy &&
                        getContent(top, right) == kCopy &&
                        getContent(bottom, left) == kCopy &&
                        getContent(bottom, right) == kCopy;
      for (int64_t r = top; r <= bottom; ++r)
        for (int64_t c = left; c <= right; ++c) {
          Content content = isInterior ? kCopy : getContent(r, c);
          if (content == kKeep)
            continue;
          int64_t offset = source.at(r, c);
          if (content == kCopy && static_cast<uint64_t>(offset) >= sourceSize)
            return false;
          std::memcpy(data.destination + destination.at(r, c) * bytes,
                      content == kCopy ? data.source + offset * bytes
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
