// Where each element of a result comes from, and what fills the rest.
//
// Packing a 5x6 matrix into tiles of 4 rows, with padding, is
//
//   shape   2 x 6 x 4                 axes i0, i1, i2
//   source  [4*i0 + i2, i1]
//   guard   0 <= 4*i0 + i2 < 5, else fill 0
//
// Every layout op is a way to construct this value, and a chain of ops is a
// composition. It creates no IR.
//
// Limits: each result element reads at most one source element, at an index
// that does not depend on data. A shape is a polynomial in sizes.

#ifndef RELAYOUT_LAYOUT_LAYOUT_H
#define RELAYOUT_LAYOUT_LAYOUT_H

#include "Relayout/Layout/Expr.h"
#include "Relayout/Layout/Tiling.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace mlir::relayout {

using Shape = SmallVector<Expr, 4>;

/// Planning is cubic in the rank; an op of higher rank gets the plain lowering.
constexpr int64_t kMaxRank = 24;

/// What a result element holds: the fill value with this number, or one of
/// the two constants below.
using Content = int;
/// Whatever the destination held before.
constexpr Content kKeep = -1;
/// The source's element.
constexpr Content kCopy = -2;

/// Where `index` is not in `[0, limit)`, the element holds `outside`.
struct Guard {
  Expr index, limit;
  Content outside;
};

/// Simplifies `guards`, and drops those that never decide an element.
void simplifyGuards(SmallVectorImpl<Guard> &guards, ArrayRef<Expr> extents);

/// The strides of a row-major buffer.
Shape getDenseStrides(ArrayRef<Expr> shape);
Expr linearize(ArrayRef<Expr> indices, ArrayRef<Expr> strides);
/// The axes i0, i1, ... as expressions.
Shape getAxes(unsigned rank);

struct Layout {
  static Layout identity(const Shape &shape);
  /// Result dimension `d` is source dimension `permutation[d]`.
  static Layout transpose(const Shape &from, ArrayRef<int64_t> permutation);
  /// Each group of source dimensions becomes one dimension.
  static Layout collapse(const Shape &from,
                         ArrayRef<SmallVector<int64_t, 2>> groups);
  /// Each source dimension becomes a group of dimensions of `to`.
  static Layout expand(const Shape &from, const Shape &to,
                       ArrayRef<SmallVector<int64_t, 2>> groups);
  static Layout slice(const Shape &from, const Shape &offsets,
                      const Shape &sizes, const Shape &strides);
  /// Places the source at `offsets`, which may be negative, with positive
  /// `strides`. What falls outside `to` is cropped.
  static Layout embed(const Shape &from, const Shape &to, const Shape &offsets,
                      const Shape &strides, Content outside);
  /// Without `padding`, the tiles divide the source.
  static Layout pack(const Shape &from, const Shape &to, const Tiling &tiling,
                     std::optional<Content> padding);
  static Layout unpack(const Shape &from, const Shape &to,
                       const Tiling &tiling);

  /// This layout applied to the result of `first`.
  Layout after(const Layout &first) const;

  /// Whether the result is the source, element for element.
  bool isIdentity() const;
  /// Whether any element keeps what the destination held.
  bool keepsDestination() const;
  /// Whether `size` is a symbol that scales or divides an axis, as the size of
  /// a tile does.
  bool isTileSize(const Expr &size) const;
  /// The number of atoms in the description, a measure of its cost to plan.
  int64_t getComplexity() const;
  /// Calls `visit` on every expression.
  void forEachExpr(function_ref<void(Expr &)> visit);

  Shape sourceShape;
  /// The result's shape: the extent of each axis.
  Shape shape;
  /// For each source dimension, the index read.
  Shape source;
  /// The first guard that fails decides the element.
  SmallVector<Guard, 2> guards;
};

raw_ostream &operator<<(raw_ostream &os, const Layout &layout);

} // namespace mlir::relayout

#endif // RELAYOUT_LAYOUT_LAYOUT_H
