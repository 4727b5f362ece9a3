#include "Relayout/Layout/Ranges.h"

#include "gtest/gtest.h"

#include <cmath>
#include <random>

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// An expression, and its value worked out on plain numbers.
struct Sample {
  Expr expr;
  int64_t value;
};

/// Random expressions over two axes, a positive size and an amount.
class Sampler {
public:
  explicit Sampler(unsigned seed) : random(seed) {
    size = draw(1, 9);
    amount = draw(-9, 9);
    extents = {draw(1, 9), Expr::size(0)};
    axes = {draw(0, extents[0].getConstantTerm() - 1), draw(0, size - 1)};
  }

  int64_t evaluate(const Expr &e) const {
    return e.evaluate([&](const Atom &atom) {
      if (atom.kind == Atom::Axis)
        return axes[atom.id];
      return atom.kind == Atom::Size ? size : amount;
    });
  }

  Sample sample(int depth) {
    if (depth == 0) {
      int64_t constant = draw(-8, 8);
      std::array<Sample, 5> leaves = {{{constant, constant},
                                       {Expr::axis(0), axes[0]},
                                       {Expr::axis(1), axes[1]},
                                       {Expr::size(0), size},
                                       {Expr::amount(0), amount}}};
      return leaves[draw(0, 4)];
    }
    Sample a = sample(depth - 1), b = sample(depth - 1), by = divisor();
    auto quotient = static_cast<int64_t>(std::floor(
        static_cast<double>(a.value) / static_cast<double>(by.value)));
    int64_t rest = a.value - quotient * by.value;
    std::array<Sample, 7> results = {
        {{a.expr - b.expr, a.value - b.value},
         {a.expr * by.expr + b.expr, a.value * by.value + b.value},
         {floorDiv(a.expr, by.expr), quotient},
         {ceilDiv(a.expr, by.expr), quotient + (rest != 0)},
         {mod(a.expr, by.expr), rest},
         {min(a.expr, b.expr), std::min(a.value, b.value)},
         {max(a.expr, b.expr), std::max(a.value, b.value)}}};
    return results[draw(0, 6)];
  }

  SmallVector<Expr> extents;

private:
  int64_t draw(int64_t low, int64_t high) {
    return low + static_cast<int64_t>(random() % (high - low + 1));
  }
  Sample divisor() {
    int64_t scale = draw(0, 2), constant = draw(scale ? 0 : 1, 8);
    return {Expr::size(0) * scale + constant, size * scale + constant};
  }

  std::mt19937 random;
  int64_t size, amount;
  std::array<int64_t, 2> axes;
};
} // namespace

TEST(Expr, EveryRewriteKeepsTheValue) {
  for (unsigned seed = 0; seed < 1500; ++seed) {
    SCOPED_TRACE(seed);
    Sampler sampler(seed);
    auto [expr, value] = sampler.sample(1 + static_cast<int>(seed % 3));
    ASSERT_EQ(sampler.evaluate(expr), value);
    ASSERT_EQ(sampler.evaluate(simplify(expr, sampler.extents)), value);
    ASSERT_TRUE(value >= 0 || !isAlwaysNonNegative(expr, sampler.extents));
    if (std::optional<Interval> range =
            getRange(expr, sampler.extents, [](unsigned) { return true; })) {
      ASSERT_LE(sampler.evaluate(range->low), value);
      ASSERT_GE(sampler.evaluate(range->high), value);
    }
  }
}

TEST(Expr, TilingCancelsForRunTimeSizes) {
  Expr outer = Expr::axis(0), inner = Expr::axis(1);
  for (const Expr &tile : {Expr(16), Expr::size(0), Expr::size(0) + 2}) {
    EXPECT_TRUE(floorDiv(outer, tile) * tile + mod(outer, tile) == outer);
    SmallVector<Expr> extents = {Expr::size(1), tile};
    EXPECT_TRUE(simplify(floorDiv(outer * tile + inner, tile), extents) ==
                outer);
    EXPECT_TRUE(simplify(mod(outer * tile + inner, tile), extents) == inner);
  }
}

TEST(Expr, OnlyALinearAxisHasAStride) {
  Expr e = Expr::axis(0) * Expr::size(0) * 3 + floorDiv(Expr::axis(1), 4);
  EXPECT_TRUE(e.getStride(0) == Expr::size(0) * 3);
  EXPECT_FALSE(e.getStride(1));
  EXPECT_TRUE(e.getStride(2) == Expr(0));
}
