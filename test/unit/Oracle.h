// Layouts and their results, worked out one element at a time.

#ifndef RELAYOUT_TEST_UNIT_ORACLE_H
#define RELAYOUT_TEST_UNIT_ORACLE_H

#include "Relayout/Layout/Layout.h"

#include <random>

namespace mlir::relayout::test {

using Elements = std::vector<int64_t>;
using Indices = SmallVector<int64_t>;

/// A source element is its row-major number; these stand for the rest.
constexpr int64_t kDirt = -1;
inline int64_t getFillValue(Content fill) { return -2 - fill; }

/// The values of the Size and Amount symbols, which share their numbers.
struct Bindings {
  int64_t evaluate(const Expr &e, ArrayRef<int64_t> axes = {}) const;
  Indices evaluate(ArrayRef<Expr> exprs, ArrayRef<int64_t> axes = {}) const;

  Indices symbols;
};

/// Calls `visit` on each index of `shape`, in row-major order.
void forEachIndex(ArrayRef<int64_t> shape,
                  function_ref<void(ArrayRef<int64_t>)> visit);

/// What `layout` makes of the numbers 0, 1, 2, ..., or of `source`.
Elements evaluate(const Layout &layout, const Bindings &bindings,
                  const Elements *source = nullptr);

/// Draws layout ops, with some sizes and amounts left to run time.
class LayoutSampler {
public:
  LayoutSampler(unsigned seed, bool isDynamic)
      : random(seed), isDynamic(isDynamic) {}

  Shape drawShape();
  Layout drawOp(const Shape &from, Content fill);
  int64_t draw(int64_t low, int64_t high);

  /// `value`, as a constant or as a new symbol.
  Expr hide(int64_t value, Atom::Kind kind = Atom::Size);

  Bindings bindings;

private:
  Indices drawPermutation(size_t rank);
  Layout drawPack(const Shape &from, Content fill);
  Layout drawUnpack(const Shape &from);
  Layout drawEmbed(const Shape &from, Content fill);
  Layout drawSlice(const Shape &from);

  std::mt19937 random;
  bool isDynamic;
};

} // namespace mlir::relayout::test

#endif // RELAYOUT_TEST_UNIT_ORACLE_H
