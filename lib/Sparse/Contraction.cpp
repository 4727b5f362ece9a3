#include "Contraction.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

// benchmarks/sparse_conv.py measures the effect of each of these.

/// Sites that share a filter load. Each needs an address register.
static constexpr int64_t kSitesPerTile = 6;
/// Independent sums that keep two multiply-add units of four stages busy.
static constexpr int64_t kSumsInFlight = 8;
/// What a dynamic number of channels or lanes is tuned for.
static constexpr int64_t kTypicalChannels = 64;

static SmallVector<unsigned> getLoops(linalg::LinalgOp op, OpOperand *operand) {
  AffineMap map = op.getMatchingIndexingMap(operand);
  return llvm::map_to_vector(llvm::seq(map.getNumResults()), [&](unsigned dim) {
    return map.getDimPosition(dim);
  });
}

static std::optional<Factor> matchFactor(linalg::LinalgOp op, Value value) {
  Factor factor;
  while (isVectorizable(value.getType()) &&
         value.getParentBlock() == op.getBlock()) {
    if (auto argument = dyn_cast<BlockArgument>(value)) {
      factor.operand = op.getMatchingOpOperand(argument);
      return factor;
    }
    Operation *cast = value.getDefiningOp();
    if (!isa<CastOpInterface>(cast) || cast->getNumOperands() != 1 ||
        !OpTrait::hasElementwiseMappableTraits(cast))
      break;
    factor.casts.insert(factor.casts.begin(), cast);
    value = cast->getOperand(0);
  }
  return std::nullopt;
}

static bool matchBody(const Consumer &consumer, Contraction &contraction) {
  linalg::LinalgOp op = consumer.op;
  Value accumulator = op.getRegionOutputArgs()[0];
  Operation *sum =
      op.getBlock()->getTerminator()->getOperand(0).getDefiningOp();
  if (consumer.kind != Consumer::Kind::Sum || consumer.entries.size() != 1 ||
      !isa_and_present<arith::AddFOp, arith::AddIOp>(sum) ||
      !llvm::is_contained(sum->getOperands(), accumulator))
    return false;
  Operation *product =
      sum->getOperand(sum->getOperand(0) == accumulator).getDefiningOp();
  if (!isa_and_present<arith::MulFOp, arith::MulIOp>(product))
    return false;
  std::optional<Factor> entry = matchFactor(op, product->getOperand(0));
  std::optional<Factor> filter = matchFactor(op, product->getOperand(1));
  if (!entry || !filter)
    return false;
  if (entry->operand != consumer.entries[0])
    std::swap(entry, filter);
  contraction.entry = *entry;
  contraction.filter = *filter;
  return filter->operand != consumer.entries[0] &&
         op.getMatchingIndexingMap(filter->operand).isProjectedPermutation();
}

std::optional<Contraction> sparse::matchContraction(const Consumer &consumer) {
  Contraction contraction{};
  if (!matchBody(consumer, contraction))
    return std::nullopt;
  contraction.filterLoops = getLoops(consumer.op, contraction.filter.operand);
  ArrayRef<unsigned> filterLoops = contraction.filterLoops;

  unsigned numChannelDims = 0;
  for (auto [dim, subscript] : llvm::enumerate(consumer.subscripts)) {
    if (consumer.isOutputLoop(subscript.pivot)) {
      contraction.filterVariesBySite |=
          llvm::is_contained(filterLoops, subscript.pivot);
      continue;
    }
    if (!subscript.isPlain())
      return std::nullopt;
    contraction.channelDim = dim;
    contraction.channelLoop = subscript.pivot;
    ++numChannelDims;
  }

  auto candidates = llvm::reverse(consumer.outputLoops);
  auto lane = llvm::find_if(candidates, [&](unsigned loop) {
    return llvm::is_contained(consumer.freeLoops, loop) &&
           llvm::is_contained(filterLoops, loop) && !consumer.isTap(loop);
  });
  if (numChannelDims != 1 || lane == candidates.end())
    return std::nullopt;
  contraction.laneLoop = *lane;
  contraction.outerLoops = consumer.freeLoops;
  llvm::erase(contraction.outerLoops, *lane);
  return contraction;
}

bool Tile::unrolls(const Subscript &subscript) const {
  return llvm::any_of(subscript.taps, [&](Subscript::Tap tap) {
    return llvm::is_contained(tapLoops, tap.loop);
  });
}

static void unroll(Tile &tile, unsigned loop, int64_t extent) {
  tile.tapLoops.push_back(loop);
  for (const SmallVector<int64_t> &tap : std::exchange(tile.taps, {}))
    for (int64_t at : llvm::seq(extent))
      tile.taps.emplace_back(tap).push_back(at);
}

Tile sparse::chooseTile(const Consumer &consumer,
                        const Contraction &contraction,
                        const TileRequest &request) {
  // Three quarters of the vector registers; the rest hold the factors.
  int64_t numSums = request.target.vectorBits >= 512 ? 24 : 12;
  Tile best{1, kSumsInFlight};
  if (contraction.filterVariesBySite)
    return best;
  if (request.hasDenseSites)
    return {kSitesPerTile, numSums / kSitesPerTile};

  SmallVector<int64_t> extents =
      linalg::LinalgOp(consumer.op).getStaticLoopRanges();
  auto getTypical = [&](unsigned loop) {
    return ShapedType::isDynamic(extents[loop])
               ? kTypicalChannels
               : std::max<int64_t>(1, extents[loop]);
  };
  int64_t rowVectors = llvm::divideCeilSigned(getTypical(contraction.laneLoop),
                                              request.vectorLanes);
  int64_t columnBytes =
      getTypical(contraction.channelLoop) * request.target.vectorBits / 8;
  auto countBlocks = [&](const Tile &tile) {
    return llvm::divideCeilSigned(rowVectors, tile.numVectors);
  };

  // Each pass over a site has a fixed cost, so take in as many window
  // dimensions, from the last, as make for the fewest passes.
  Tile tile = best;
  for (unsigned dim :
       llvm::reverse(llvm::seq<unsigned>(consumer.subscripts.size()))) {
    const Subscript &window = consumer.subscripts[dim];
    // Under a stride, most taps of a tile would miss.
    if (window.taps.size() != 1 || window.stride != 1 || tile.unrolls(window))
      continue;
    int64_t extent = extents[window.taps[0].loop];
    if (extent < 1 || extent > numSums / tile.getNumTaps())
      break;
    unroll(tile, window.taps[0].loop, extent);
    tile.numVectors = std::min(rowVectors, numSums / tile.getNumTaps());
    auto isUnrolled = [&](const Subscript &other) {
      return tile.unrolls(other);
    };
    if (tile.tapLoops.size() == 1 && extent > 1 &&
        llvm::count_if(consumer.subscripts, isUnrolled) == 1)
      tile.slidingDim = dim;

    bool fitsL1 = tile.getNumTaps() * tile.numVectors * columnBytes <=
                  request.target.l1Bytes;
    if (countBlocks(tile) * best.getNumTaps() <
            countBlocks(best) * tile.getNumTaps() &&
        (fitsL1 || !request.reusesFilter))
      best = tile;
    // A tile that fills half the registers gains nothing from more taps.
    if (2 * tile.getNumTaps() * tile.numVectors >= numSums)
      break;
  }
  return best;
}
