#ifndef RELAYOUT_PLAN_SPACE_H
#define RELAYOUT_PLAN_SPACE_H

#include "Relayout/Layout/Layout.h"

namespace mlir::relayout {

/// A layout between two buffers: the points to visit, and for each the offset,
/// in elements, that it reads and writes. The axes may be re-cut freely, as
/// long as each destination element is still written by one point.
struct Space {
  Space(const Layout &layout, ArrayRef<Expr> sourceStrides,
        ArrayRef<Expr> destinationStrides);

  /// Drops unit axes, and the guards and divisions that decide nothing.
  void simplify();

  /// Splits axes until the divisions in the offsets are gone, where a split can
  /// do that, then merges contiguous ones.
  void normalize();

  /// Rewrites the divisions that `axis` stands in, so that offsets and guards
  /// are linear in it. Each adds an axis that picks the quotient.
  void linearize(unsigned axis);

  /// Where all that a guard does is end one axis early, shortens the axis
  /// instead, if it is longer than `shortest`.
  void clip(int64_t shortest);

  /// If a guard ends `axis` within one of its steps, at a run-time place,
  /// shortens the axis to its whole steps and returns the space as it was,
  /// with `axis` bound.
  std::optional<Space> peel(unsigned axis);

  /// Replaces `axis` by `period * outer + inner - shift`. The outer axis keeps
  /// the number; returns the inner one.
  unsigned split(unsigned axis, const Expr &period, const Expr &shift = 0);

  /// A new number for a loop index below `extent`.
  unsigned addIndex(Expr extent);
  void replaceAxis(unsigned axis, const Expr &value);
  /// Marks `axis` as iterated by an enclosing loop.
  void bind(unsigned axis);

  /// Narrows the space to the points at which guard number `guard` fails.
  void assumeFailed(size_t guard);

  /// Whether the source offset and every guard change by a fixed step along
  /// `axis`, each guard in a known direction.
  bool isLinear(unsigned axis) const;
  bool usesFreeAxis(const Expr &e) const;
  /// Whether no point writes anything.
  bool isEmpty() const;

  /// By axis number, for bound axes too.
  Shape extents;
  /// The axes left to iterate.
  SmallVector<unsigned> axes;
  Expr source, destination;
  SmallVector<Guard, 2> guards;
  /// What is written where every guard holds.
  Content content = kCopy;

private:
  void replace(const Atom &atom, const Expr &value);
  SmallVector<Atom> getDivisions() const;
  size_t countDivisions() const;
  bool splitForDivision(const Atom &division);
  bool merge(unsigned outer, unsigned inner);
};

} // namespace mlir::relayout

#endif // RELAYOUT_PLAN_SPACE_H
