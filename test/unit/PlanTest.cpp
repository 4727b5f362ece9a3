#include "PlanMachine.h"

#include "llvm/Support/Process.h"
#include "gtest/gtest.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::test;

static Request getDenseRequest(const Layout &layout, int64_t bytes,
                               int64_t vectorBits) {
  Request request;
  request.layout = layout;
  request.sourceStrides = getDenseStrides(layout.sourceShape);
  request.destinationStrides = getDenseStrides(layout.shape);
  request.sourceBytes = request.destinationBytes = bytes;
  request.target.vectorBits = vectorBits;
  return request;
}

/// The strides of a view with gaps after its rows, and some of them reversed.
static Shape drawView(LayoutSampler &sampler, const Shape &shape) {
  Shape strides(shape.size());
  int64_t stride = sampler.draw(0, 7) ? 1 : 2;
  for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
    strides[dim] =
        sampler.hide(sampler.draw(0, 7) ? stride : -stride, Atom::Amount);
    stride =
        stride * std::max<int64_t>(sampler.bindings.evaluate(shape[dim]), 1) +
        sampler.draw(0, 4);
  }
  return strides;
}

static Request drawRequest(LayoutSampler &sampler) {
  Layout chain = sampler.drawOp(sampler.drawShape(), 0);
  for (int64_t more = sampler.draw(-1, 2); more > 0; --more)
    chain =
        sampler.drawOp(chain.shape, static_cast<Content>(more)).after(chain);
  Request request = getDenseRequest(chain, 1 << sampler.draw(0, 3),
                                    128 << sampler.draw(0, 2));
  if (sampler.draw(0, 3) == 0)
    request.sourceStrides = drawView(sampler, chain.sourceShape);
  if (sampler.draw(0, 3) == 0)
    request.destinationStrides = drawView(sampler, chain.shape);
  request.hasVectors = sampler.draw(0, 9) != 0;
  // Tiny caches bring blocks, threads and streams down to these sizes.
  if (sampler.draw(0, 1))
    request.target = {request.target.vectorBits, 256 << sampler.draw(0, 4), 256,
                      1024};
  request.destinationAddress = Expr::size(sampler.bindings.symbols.size());
  sampler.bindings.symbols.push_back(
      sampler.draw(0, 2) ? 4096
                         : request.destinationBytes * sampler.draw(0, 9));
  return request;
}

TEST(Plan, DoesWhatItsLayoutSays) {
  unsigned count = 3000;
  if (std::optional<std::string> text =
          llvm::sys::Process::GetEnv("RELAYOUT_PLANS"))
    count = std::stoi(*text);
  auto seeds = llvm::to_vector(llvm::seq(count));
  seeds.push_back(28107); // Clipping leaves an edge of this one empty.
  for (unsigned seed : seeds) {
    LayoutSampler sampler(seed, seed % 2);
    Request request = drawRequest(sampler);
    Plan plan = makePlan(request);
    SCOPED_TRACE("seed " + std::to_string(seed) + ": " + plan.summary);
    Elements result;
    ASSERT_NO_THROW(result = PlanMachine(request, sampler.bindings).run(plan));
    ASSERT_TRUE(result == evaluate(request.layout, sampler.bindings));
  }
}

static int64_t countSteps(const Nodes &nodes,
                          function_ref<bool(const Step &)> counts) {
  int64_t count = 0;
  for (const Node &node : nodes) {
    if (const auto *kernel = std::get_if<Kernel>(&node))
      count += llvm::count_if(kernel->steps, counts);
    else if (const auto *loop = std::get_if<Loop>(&node))
      count += countSteps(loop->body, counts);
    else if (const auto *parallel = std::get_if<Parallel>(&node))
      count += countSteps(parallel->body, counts);
    else if (const auto *branch = std::get_if<Branch>(&node))
      count += countSteps(branch->taken, counts) +
               countSteps(branch->otherwise, counts);
  }
  return count;
}

static int64_t countSteps(const Nodes &nodes, Step::Kind kind) {
  return countSteps(nodes, [&](const Step &step) { return step.kind == kind; });
}

TEST(Plan, TransposesALineOfWordsInFourRounds) {
  Plan plan =
      makePlan(getDenseRequest(Layout::transpose({16, 16}, {1, 0}), 4, 512));
  EXPECT_EQ(countSteps(plan.body, Step::Load), 16);
  EXPECT_EQ(countSteps(plan.body, Step::Shuffle), 4 * 16);
  EXPECT_EQ(countSteps(plan.body, Step::Store), 16);
}

TEST(Plan, StoresWholeLinesOfANarrowTranspose) {
  Plan plan =
      makePlan(getDenseRequest(Layout::transpose({320, 320}, {1, 0}), 1, 512));
  EXPECT_TRUE(plan.summary.ends_with("tile 64x16")) << plan.summary;
}

TEST(Plan, DoesNotGrowWithTheTensor) {
  auto countStores = [](int64_t tiles) {
    Layout pack =
        Layout::pack({16 * tiles - 3, 48 * tiles + 1},
                     {tiles, 48 * tiles + 1, 16}, Tiling(2, 0, {}), 0);
    Request request = getDenseRequest(pack, 4, 256);
    request.target.llcBytes = INT64_MAX / 2;
    return countSteps(makePlan(request).body, Step::Store);
  };
  EXPECT_GT(countStores(4), 0);
  EXPECT_EQ(countStores(4), countStores(40000));
}

static Request getPadRequest(const Shape &shape, int64_t width, int64_t bytes) {
  Shape low = {0, width, width}, padded = shape;
  for (auto [size, amount] : llvm::zip_equal(padded, low))
    size += 2 * amount;
  return getDenseRequest(Layout::embed(shape, padded, low, Shape(3, 1), 0),
                         bytes, 256);
}

TEST(Plan, StoresShortPaddedRowsTogether) {
  Plan plan = makePlan(getPadRequest({1, 7, 7}, 1, 1));
  EXPECT_EQ(countSteps(plan.body, Step::Store), llvm::divideCeil(9 * 9, 32));
}

TEST(Plan, StreamsBesideACachedBorderOnlyInLongRows) {
  auto countStreams = [](int64_t columns) {
    Request request = getPadRequest({1 << 14, 64, columns}, 4, 4);
    return countSteps(makePlan(request).body, Step::Stream);
  };
  EXPECT_EQ(countStreams(64), 0);
  EXPECT_EQ(countStreams(128), 0);
  EXPECT_GT(countStreams(140), 0);
  EXPECT_GT(countStreams(1024), 0);
}

TEST(Plan, StreamsRunsAtAnyAlignment) {
  for (int64_t bytes : {1, 2, 4, 8})
    for (int64_t start : {0, 1, 7}) {
      SCOPED_TRACE(bytes * 100 + start);
      Request request = getDenseRequest(
          Layout::transpose({5, 7, 600 / bytes + 2}, {1, 0, 2}), bytes, 256);
      request.target.llcBytes = 1024;
      request.destinationAddress = start * bytes;
      Plan plan = makePlan(request);
      EXPECT_GT(countSteps(plan.body, Step::Stream), 0);
      Bindings bindings;
      EXPECT_TRUE(PlanMachine(request, bindings).run(plan) ==
                  evaluate(request.layout, bindings));
    }
}

TEST(Plan, StreamsALineAsOneStoreIfTheDestinationStartsOnOne) {
  Layout pack = Layout::pack({64, 512}, {4, 512, 16}, Tiling(2, 0, {}), 0);
  for (int64_t vectorBits : {256, 512}) {
    Request request = getDenseRequest(pack, 4, vectorBits);
    request.target.llcBytes = 1024;
    request.destinationAddress = Expr::size(0);
    Plan plan = makePlan(request);
    int64_t lines = countSteps(
        plan.body, [](const Step &step) { return step.alignment == 64; });
    EXPECT_EQ(lines > 0, vectorBits == 512);
    for (int64_t address : {0, 4, 16, 32}) {
      SCOPED_TRACE(vectorBits * 100 + address);
      Bindings bindings;
      bindings.symbols = {address};
      EXPECT_TRUE(PlanMachine(request, bindings).run(plan) ==
                  evaluate(request.layout, bindings));
    }
  }
}

TEST(Plan, PlansPartialTilesOfADynamicPackApart) {
  Shape shape = {Expr::size(0), Expr::size(1)};
  Layout pack = Layout::pack(shape, {Expr::size(2), Expr::size(3), 16, 4},
                             Tiling(2, {0, 1}, {}), 0);
  Request request = getDenseRequest(pack, 1, 256);
  Plan plan = makePlan(request);
  EXPECT_EQ(plan.body.size(), 3U);
  for (int64_t rows : {0, 5, 16, 37})
    for (int64_t columns : {0, 3, 4, 17, 63, 64, 108, 131}) {
      SCOPED_TRACE(rows * 1000 + columns);
      Bindings bindings;
      bindings.symbols = {rows, columns, (rows + 15) / 16, (columns + 3) / 4};
      EXPECT_TRUE(PlanMachine(request, bindings).run(plan) ==
                  evaluate(request.layout, bindings));
    }
}

TEST(Plan, StreamsATransposeUnlessItsRowsAreMisalignedOrClash) {
  // By the length of a destination row: whole lines, whole lines in few banks,
  // in one bank, whole chunks, the same near one bank, and misaligned.
  std::pair<int64_t, bool> lengths[] = {
      {528, true}, {576, true},  {768, true}, {1024, false},
      {548, true}, {516, false}, {517, false}};
  for (auto [length, streams] : lengths) {
    SCOPED_TRACE(length);
    Request request =
        getDenseRequest(Layout::transpose({length, 37}, {1, 0}), 4, 256);
    request.target.llcBytes = 1024;
    Plan plan = makePlan(request);
    EXPECT_EQ(countSteps(plan.body, Step::Stream) > 0, streams);
    Bindings bindings;
    EXPECT_TRUE(PlanMachine(request, bindings).run(plan) ==
                evaluate(request.layout, bindings));
  }
}

TEST(Plan, StreamsSmallPaddedPlanesWhole) {
  for (int64_t bytes : {1, 2, 4, 8})
    for (int64_t side : {7, 8}) {
      SCOPED_TRACE(bytes * 100 + side);
      Request request = getPadRequest({67, side, side}, 2, bytes);
      request.target.llcBytes = 1024;
      Plan plan = makePlan(request);
      EXPECT_GT(countSteps(plan.body, Step::Stream), 0);
      Bindings bindings;
      EXPECT_TRUE(PlanMachine(request, bindings).run(plan) ==
                  evaluate(request.layout, bindings));
    }
}
