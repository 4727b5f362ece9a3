// Convolutions and matrix products:
//
//   output[site - tap, lane] += entry[site, channel] * filter[tap, channel,
//   lane]
//
// The sites that have entries are listed once, and taken a chunk at a time so
// that their outputs stay in cache over all taps. For each tap and block of
// lanes, a tile of accumulators stays in registers over a site's channels, and
// is then added to the output.
//
// Where sites have all their channels, a tile spans several sites, which share
// each filter load. Otherwise it spans one site and, if registers are left, a
// row of taps, which share each entry and the end of the loop over them: that
// branch depends on the data.

#include "Kernels.h"
#include "Sites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

#include <deque>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

// benchmarks/sparse_conv.py measures the effect of each of these.

/// Sites that share a filter load. Each needs an address register.
static constexpr int64_t kSitesPerTile = 6;
/// Sites in a chunk: enough to pay for streaming the filter through the cache.
static constexpr int64_t kSitesPerChunk = 32 * kSitesPerTile;
/// Independent sums that keep two multiply-add units of four stages busy.
static constexpr int64_t kSumsInFlight = 8;
/// The longest row of taps in a tile.
static constexpr int64_t kMaxTapsPerTile = 5;
static constexpr int64_t kCacheLineBytes = 64;

namespace {
/// An argument of the body and the casts that take it to the multiplication.
struct Factor {
  OpOperand *operand;
  SmallVector<Operation *> casts;
};

struct Contraction {
  Factor entry, filter;
  unsigned channelDim, channelLoop, laneLoop;
  /// The free loops but the lanes.
  SmallVector<unsigned> outerLoops;
  /// Whether two sites may need different parts of the filter for one tap.
  bool filterVariesBySite;
};

/// The shape of the accumulators.
struct Tile {
  int64_t numSites, numVectors;
  std::optional<unsigned> tapLoop;
  int64_t numTaps;
};

/// One vector of a block of lanes.
struct Piece {
  Value lane;
  int64_t width;
  bool clip;
};

/// A tensor or memref whose last dimension is the lanes.
struct LaneOperand {
  Value shaped;
  SmallVector<unsigned> loops;
};
} // namespace

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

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

static std::optional<Contraction> matchContraction(const Consumer &consumer) {
  Contraction contraction{};
  if (!matchBody(consumer, contraction))
    return std::nullopt;
  SmallVector<unsigned> filterLoops =
      getLoops(consumer.op, contraction.filter.operand);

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

//===----------------------------------------------------------------------===//
// Emitting
//===----------------------------------------------------------------------===//

namespace {
class ContractionEmitter {
public:
  ContractionEmitter(Emitter &e, const Consumer &consumer,
                     const Contraction &contraction, PaddedView &view,
                     const Target &target);

  Value emit();

private:
  Tile chooseTile(bool hasDenseSites);
  bool shouldPackFilter();
  void packFilter(std::optional<Scratch> &storage);
  void addToResult(const LaneOperand &sums, Variable &result);

  void forEachBlock(int64_t numVectors,
                    function_ref<void(ArrayRef<Piece>)> body);
  void accumulate(const Sites &sites, const Tile &tile);
  void accumulateChunk(const Sites &sites, const Tile &tile, Value begin,
                       Value end, const Values &point, Value list);
  void emitTile(const Sites &sites, const Tile &tile, const Values &point,
                ValueRange members, ValueRange areMembers,
                ArrayRef<Piece> pieces);
  Value solveSite(const Sites &sites, Value site, Values &point,
                  function_ref<bool(const Subscript &)> isChecked);

  Value widen(Value value, ArrayRef<Operation *> casts);
  Value multiplyAdd(Value a, Value b, Value sum);
  Value read(Value shaped, ArrayRef<unsigned> loops, Values point, Piece piece);

  Emitter &e;
  const Consumer &consumer;
  const Contraction &contraction;
  linalg::LinalgOp op;
  PaddedView &view;
  Target target;
  IterationSpace space;
  /// The output's element type, or f32 for narrower floats.
  Type sumType;
  int64_t vectorLanes;
  LaneOperand filter;
  ArrayRef<Operation *> filterCasts;
  /// Where tiles are added: the result, or a buffer that is added to it last.
  Variable output;
  SmallVector<unsigned> outputLoops;
};
} // namespace

ContractionEmitter::ContractionEmitter(Emitter &e, const Consumer &consumer,
                                       const Contraction &contraction,
                                       PaddedView &view, const Target &target)
    : e(e), consumer(consumer), contraction(contraction), op(consumer.op),
      view(view), target(target), space(e, consumer, view),
      sumType(getElementTypeOrSelf(op.getDpsInits()[0])),
      filter{contraction.filter.operand->get(),
             getLoops(op, contraction.filter.operand)},
      filterCasts(contraction.filter.casts), output(e, op.getDpsInits()[0]),
      outputLoops(consumer.outputLoops) {
  if (isa<FloatType>(sumType) && sumType.getIntOrFloatBitWidth() < 32)
    sumType = e.getF32Type();
  vectorLanes = target.vectorBits / sumType.getIntOrFloatBitWidth();
}

/// Applies the body's casts to a scalar or a vector, and ends at `sumType`.
Value ContractionEmitter::widen(Value value, ArrayRef<Operation *> casts) {
  auto lanes = dyn_cast<VectorType>(value.getType());
  auto shape = [&](Type type) { return lanes ? lanes.clone(type) : type; };
  for (Operation *cast : casts) {
    IRMapping mapping;
    mapping.map(cast->getOperand(0), value);
    value = e.clone(*cast, mapping)->getResult(0);
    value.setType(shape(value.getType()));
  }
  if (getElementTypeOrSelf(value) == sumType)
    return value;
  return arith::ExtFOp::create(e, shape(sumType), value);
}

Value ContractionEmitter::multiplyAdd(Value a, Value b, Value sum) {
  if (isa<FloatType>(sumType))
    return vector::FMAOp::create(e, a, b, sum);
  return e.add(sum, e.mul(a, b));
}

static Value addSums(Emitter &e, Value a, Value b) {
  if (isa<FloatType>(getElementTypeOrSelf(a)))
    return arith::AddFOp::create(e, a, b);
  return e.add(a, b);
}

Value ContractionEmitter::read(Value shaped, ArrayRef<unsigned> loops,
                               Values point, Piece piece) {
  point[contraction.laneLoop] = piece.lane;
  return e.read(shaped, IterationSpace::pick(point, loops),
                VectorType::get(piece.width, getElementTypeOrSelf(shaped)),
                piece.clip);
}

/// Covers the lanes with blocks of up to `numVectors`. What is left of a static
/// count is one exact block; a dynamic one ends in ever smaller blocks.
void ContractionEmitter::forEachBlock(
    int64_t numVectors, function_ref<void(ArrayRef<Piece>)> body) {
  Value end = space.getExtent(contraction.laneLoop);
  Value done = e.index(0);
  auto cover = [&](int64_t width) {
    Value stop = e.sub(end, e.rem(e.sub(end, done), width));
    e.loop(done, stop, width, [&](Value first) {
      SmallVector<Piece> pieces;
      for (int64_t at = 0; at < width; at += vectorLanes)
        pieces.push_back(
            {e.add(first, at), std::min(vectorLanes, width - at), false});
      body(pieces);
    });
    done = stop;
  };

  cover(numVectors * vectorLanes);
  if (std::optional<int64_t> count = getConstantIntValue(end)) {
    if (int64_t rest = *count % (numVectors * vectorLanes))
      cover(rest);
    return;
  }
  if (numVectors > 2)
    cover(2 * vectorLanes);
  e.loop(done, end, vectorLanes,
         [&](Value first) { body(Piece{first, vectorLanes, true}); });
}

Tile ContractionEmitter::chooseTile(bool hasDenseSites) {
  // Three quarters of the vector registers; the rest hold the factors.
  int64_t numSums = target.vectorBits >= 512 ? 24 : 12;
  if (contraction.filterVariesBySite)
    return {1, kSumsInFlight, std::nullopt, 1};
  if (hasDenseSites)
    return {kSitesPerTile, numSums / kSitesPerTile, std::nullopt, 1};

  Tile single{1, kSumsInFlight, std::nullopt, 1};
  auto windows = llvm::reverse(consumer.subscripts);
  auto window = llvm::find_if(windows, [](const Subscript &subscript) {
    return !subscript.taps.empty();
  });
  // Under a stride, most taps of a row would miss.
  if (window == windows.end() || window->stride != 1)
    return single;
  unsigned tapLoop = window->taps.back().loop;
  int64_t numTaps = getConstantIntValue(space.getExtent(tapLoop)).value_or(0);
  if (numTaps < 2 || numTaps > kMaxTapsPerTile)
    return single;
  return {1, numSums / numTaps, tapLoop, numTaps};
}

/// Packing costs a pass over the filter. It is needed to make lanes adjacent,
/// and pays where each multiply-add loads its own piece of a window's filter.
bool ContractionEmitter::shouldPackFilter() {
  auto isTap = [&](unsigned loop) { return consumer.isTap(loop); };
  return filter.loops.back() != contraction.laneLoop ||
         (!hasDenseSites(view, Entries::Stored, contraction.channelDim) &&
          llvm::any_of(filter.loops, isTap));
}

static void moveToEnd(SmallVector<unsigned> &loops, unsigned loop) {
  if (auto *at = llvm::find(loops, loop); at != loops.end())
    std::rotate(at, std::next(at), loops.end());
}

/// Copies the filter, widened, into aligned rows of lanes. A row is an odd
/// number of cache lines long, so that a block of every row falls in all sets.
void ContractionEmitter::packFilter(std::optional<Scratch> &storage) {
  SmallVector<unsigned> loops = filter.loops;
  moveToEnd(loops, contraction.channelLoop);
  moveToEnd(loops, contraction.laneLoop);
  int64_t lineLanes = kCacheLineBytes * 8 / sumType.getIntOrFloatBitWidth();
  Values sizes = space.getExtents(loops);
  Value numLines = e.div(e.add(sizes.back(), lineLanes - 1), lineLanes);
  sizes.back() = e.mul(e.either(numLines, e.index(1)), lineLanes);
  Value packed = storage.emplace(e, sizes, sumType).get();

  if (filter.loops.back() == contraction.laneLoop) {
    space.nest(ArrayRef(loops).drop_back(), space.makePoint(), [&](Values at) {
      forEachBlock(2, [&](ArrayRef<Piece> pieces) {
        for (Piece piece : pieces) {
          Value lanes = read(filter.shaped, filter.loops, at, piece);
          at[contraction.laneLoop] = piece.lane;
          e.write(widen(lanes, filterCasts), packed,
                  IterationSpace::pick(at, loops));
        }
      });
    });
  } else {
    SmallVector<unsigned> order = filter.loops;
    moveToEnd(order, contraction.laneLoop);
    space.nest(order, space.makePoint(), [&](const Values &at) {
      Value one = e.read(filter.shaped, IterationSpace::pick(at, filter.loops));
      e.write(widen(one, filterCasts), packed, IterationSpace::pick(at, loops));
    });
  }
  filter = {packed, loops};
  filterCasts = {};
}

/// Solves for the output that `site` reaches, and returns whether it does so in
/// the dimensions that are checked.
Value ContractionEmitter::solveSite(
    const Sites &sites, Value site, Values &point,
    function_ref<bool(const Subscript &)> isChecked) {
  Value reaches = e.always();
  for (auto [dim, subscript] : llvm::enumerate(consumer.subscripts)) {
    if (dim == contraction.channelDim)
      continue;
    Value isInside = space.solve(dim, sites.getCoordinate(e, site, dim), point);
    if (isChecked(subscript))
      reaches = e.both(reaches, isInside);
  }
  return reaches;
}

static bool variesInTile(const Subscript &subscript, const Tile &tile) {
  return llvm::any_of(subscript.taps, [&](Subscript::Tap tap) {
    return tap.loop == tile.tapLoop;
  });
}

/// `members` are the tile's sites. Those not in `areMembers` only fill it up.
void ContractionEmitter::emitTile(const Sites &sites, const Tile &tile,
                                  const Values &point, ValueRange members,
                                  ValueRange areMembers,
                                  ArrayRef<Piece> pieces) {
  auto atTap = [&](int64_t tap) {
    Values at = point;
    if (tile.tapLoop)
      at[*tile.tapLoop] = e.index(tap);
    return at;
  };
  std::deque<Variable> sums;
  auto getSum = [&](size_t site, size_t tap, size_t piece) -> Variable & {
    return sums[(site * tile.numTaps + tap) * pieces.size() + piece];
  };
  for (int64_t i = 0; i < tile.numSites * tile.numTaps; ++i)
    for (Piece piece : pieces)
      sums.emplace_back(e, e.zero(VectorType::get(piece.width, sumType)));

  auto step = [&](Value channel, ValueRange positions) {
    Values entries = llvm::map_to_vector(positions, [&](Value position) {
      return widen(e.read(sites.values, position), contraction.entry.casts);
    });
    for (int64_t tap : llvm::seq(tile.numTaps)) {
      Values at = atTap(tap);
      at[contraction.channelLoop] = e.add(channel, sites.channelShift);
      if (contraction.filterVariesBySite)
        solveSite(sites, members[0], at, [](auto &) { return false; });
      Values weights = llvm::map_to_vector(pieces, [&](Piece piece) {
        return widen(read(filter.shaped, filter.loops, at, piece), filterCasts);
      });
      for (auto [site, entry] : llvm::enumerate(entries)) {
        for (auto [piece, weight] : llvm::enumerate(weights)) {
          Variable &sum = getSum(site, tap, piece);
          Value lanes = e.splat(entry, cast<VectorType>(weight.getType()));
          sum.set(multiplyAdd(lanes, weight, sum.get()));
        }
      }
    }
  };
  Values begins = llvm::map_to_vector(
      members, [&](Value site) { return sites.getBegin(e, site); });
  if (sites.channels) {
    e.loop(begins[0], sites.getEnd(e, members[0]), [&](Value position) {
      step(e.readIndex(sites.channels, position), position);
    });
  } else {
    e.loop(sites.numChannels, [&](Value channel) {
      step(channel, llvm::map_to_vector(begins, [&](Value begin) {
             return e.add(begin, channel);
           }));
    });
  }

  for (int64_t site : llvm::seq(tile.numSites)) {
    for (int64_t tap : llvm::seq(tile.numTaps)) {
      Values at = atTap(tap);
      Value reaches = solveSite(sites, members[site], at, [&](auto &subscript) {
        return variesInTile(subscript, tile);
      });
      e.when(e.both(areMembers[site], reaches), [&] {
        for (auto [number, piece] : llvm::enumerate(pieces)) {
          Value old = read(output.get(), outputLoops, at, piece);
          at[contraction.laneLoop] = piece.lane;
          output.write(addSums(e, old, getSum(site, tap, number).get()),
                       IterationSpace::pick(at, outputLoops), piece.clip);
        }
      });
    }
  }
}

/// Adds what the sites from `begin` to `end` give at the taps of `point`.
void ContractionEmitter::accumulateChunk(const Sites &sites, const Tile &tile,
                                         Value begin, Value end,
                                         const Values &point, Value list) {
  // Listing the sites that reach the output keeps every tile full.
  Variable count(e, e.index(0));
  e.loop(begin, end, [&](Value site) {
    Values at = point;
    if (tile.tapLoop)
      at[*tile.tapLoop] = e.index(0);
    Value reaches = solveSite(sites, site, at, [&](auto &subscript) {
      return !variesInTile(subscript, tile);
    });
    e.write(site, list, count.get());
    count.set(e.add(count.get(), e.select(reaches, e.index(1), e.index(0))));
  });

  forEachBlock(tile.numVectors, [&](ArrayRef<Piece> pieces) {
    e.loop(e.index(0), count.get(), tile.numSites, [&](Value first) {
      Values members, areMembers;
      for (int64_t site : llvm::seq(tile.numSites)) {
        Value at = e.add(first, site);
        areMembers.push_back(site ? e.below(at, count.get()) : e.always());
        members.push_back(e.read(list, e.select(areMembers[site], at, first)));
      }
      emitTile(sites, tile, point, members, areMembers, pieces);
    });
  });
}

void ContractionEmitter::accumulate(const Sites &sites, const Tile &tile) {
  SmallVector<unsigned> outerLoops = contraction.outerLoops;
  llvm::erase(outerLoops, tile.tapLoop);
  Value chunkSize = e.index(kSitesPerChunk);
  Scratch list(e, chunkSize, e.getIndexType());
  e.loop(e.index(0), sites.count, kSitesPerChunk, [&](Value begin) {
    Value end = e.min(e.add(begin, chunkSize), sites.count);
    space.nest(outerLoops, space.makePoint(), [&](const Values &point) {
      accumulateChunk(sites, tile, begin, end, point, list.get());
    });
  });
}

void ContractionEmitter::addToResult(const LaneOperand &sums,
                                     Variable &result) {
  // The last dimensions of both go innermost, so each line is used up at once.
  SmallVector<unsigned> order = sums.loops;
  moveToEnd(order, consumer.outputLoops.back());
  space.nest(order, space.makePoint(), [&](const Values &point) {
    Values at = IterationSpace::pick(point, consumer.outputLoops);
    Value old = e.read(result.get(), at);
    Value sum = e.read(sums.shaped, IterationSpace::pick(point, sums.loops));
    sum = addSums(e, widen(old, {}), sum);
    result.write(convertScalarToDtype(e, e.getLoc(), sum, old.getType(),
                                      /*isUnsignedCast=*/false),
                 at);
  });
}

Value ContractionEmitter::emit() {
  std::optional<Scratch> packedFilter, sums;
  if (shouldPackFilter())
    packFilter(packedFilter);

  Value init = output.get();
  if (outputLoops.back() != contraction.laneLoop ||
      getElementTypeOrSelf(init) != sumType) {
    moveToEnd(outputLoops, contraction.laneLoop);
    sums.emplace(e, space.getExtents(outputLoops), sumType);
    output.set(e.fill(sums->get(), e.zero(sumType)));
  }

  view.forEachKind([&](Entries kind) {
    Tile tile = chooseTile(hasDenseSites(view, kind, contraction.channelDim));
    withSites(e, view, kind, contraction.channelDim,
              [&](const Sites &sites) { accumulate(sites, tile); });
  });

  if (sums) {
    output.set(init);
    addToResult({sums->get(), outputLoops}, output);
  }
  return output.get();
}

Value sparse::emitContraction(Emitter &e, const Consumer &consumer,
                              PaddedView &view, const Target &target) {
  std::optional<Contraction> contraction = matchContraction(consumer);
  if (!contraction)
    return {};
  return ContractionEmitter(e, consumer, *contraction, view, target).emit();
}
