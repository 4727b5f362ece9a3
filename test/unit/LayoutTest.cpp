#include "Oracle.h"

#include "Relayout/Plan/Apply.h"
#include "llvm/Support/raw_ostream.h"
#include "gtest/gtest.h"

#include <numeric>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::test;

static const int64_t kFill = getFillValue(0);

TEST(Layout, PacksWithPadding) {
  Layout pack = Layout::pack({3, 2}, {2, 2, 2}, Tiling(2, 0, {1, 0}), 0);
  EXPECT_EQ(evaluate(pack, {}), Elements({0, 2, 4, kFill, 1, 3, 5, kFill}));
  std::string text;
  llvm::raw_string_ostream(text) << pack;
  EXPECT_EQ(text, "[2 x 2 x 2] from [2*i1 + i2, i0], "
                  "0 <= 2*i1 + i2 < 3 else fill 0");
}

TEST(Layout, UnpacksAndTrims) {
  EXPECT_EQ(evaluate(Layout::unpack({2, 2, 2}, {3, 2}, Tiling(2, 0, {})), {}),
            Elements({0, 2, 1, 3, 4, 6}));
}

TEST(Layout, EmbedsWithGapsAndCrops) {
  EXPECT_EQ(evaluate(Layout::embed({3}, {5}, {-1}, {2}, 0), {}),
            Elements({kFill, 1, kFill, 2, kFill}));
}

TEST(Layout, TransposesSlicesAndReshapes) {
  EXPECT_EQ(evaluate(Layout::transpose({2, 1, 3}, {2, 0, 1}), {}),
            Elements({0, 3, 1, 4, 2, 5}));
  Layout slice = Layout::slice({3, 4}, {1, 0}, {2, 2}, {1, 3});
  Layout flat = Layout::collapse({2, 2}, {{0, 1}}).after(slice);
  EXPECT_EQ(evaluate(flat, {}), Elements({4, 7, 8, 11}));
  EXPECT_EQ(evaluate(Layout::expand({4}, {1, 4}, {{0, 1}}).after(flat), {}),
            Elements({4, 7, 8, 11}));
}

TEST(Layout, UnpackUndoesPackButPackRewritesPadding) {
  Shape plain = {Expr::size(0), 7};
  Shape packed = {7, Expr::size(1), Expr::size(2)};
  Tiling tiling(2, 0, {1, 0});
  Layout pack = Layout::pack(plain, packed, tiling, 0);
  Layout unpack = Layout::unpack(packed, plain, tiling);
  EXPECT_TRUE(unpack.after(pack).isIdentity());
  EXPECT_FALSE(pack.after(unpack).isIdentity());
}

TEST(Layout, CompositionIsOneOpAfterTheOther) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    LayoutSampler sampler(seed, seed % 2);
    Layout chain = Layout::identity(sampler.drawShape());
    Elements expected = evaluate(chain, sampler.bindings);
    for (Content fill = 0; fill < 3; ++fill) {
      Layout op = sampler.drawOp(chain.shape, fill);
      expected = evaluate(op, sampler.bindings, &expected);
      chain = op.after(chain);
    }
    ASSERT_EQ(evaluate(chain, sampler.bindings), expected) << "seed " << seed;
  }
}

TEST(Layout, IsAppliedToHostData) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    LayoutSampler sampler(seed, /*isDynamic=*/false);
    Layout first = sampler.drawOp(sampler.drawShape(), 0);
    Layout chain = sampler.drawOp(first.shape, 0).after(first);
    Elements source(product(chain.sourceShape).getConstantTerm());
    std::ranges::iota(source, 0);
    Elements result(product(chain.shape).getConstantTerm(), kDirt);
    const char *fill = reinterpret_cast<const char *>(&kFill);
    ASSERT_TRUE(succeeded(applyLayout(
        chain, {sizeof(int64_t), reinterpret_cast<const char *>(source.data()),
                false, reinterpret_cast<char *>(result.data()), fill})));
    ASSERT_EQ(result, evaluate(chain, {})) << "seed " << seed;
  }
}

TEST(Layout, IsNotAppliedOutsideItsSource) {
  std::array<char, 4> source = {}, result = {};
  EXPECT_TRUE(
      failed(applyLayout(Layout::slice({4}, {2}, {4}, {1}),
                         {1, source.data(), false, result.data(), {}})));
}
