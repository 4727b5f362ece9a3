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
// each filter load. Otherwise it spans one site and as many taps as there are
// registers for, which share each entry and the fixed cost of a pass.

#include "Kernels.h"
#include "Sites.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

#include <deque>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

// benchmarks/sparse_conv.py measures the effect of each of these.

/// Sites that share a filter load. Each needs an address register.
static constexpr int64_t kSitesPerTile = 6;
/// Sites in a chunk: enough to pay for streaming the filter through the cache.
static constexpr int64_t kSitesPerChunk = 64 * kSitesPerTile;
/// Independent sums that keep two multiply-add units of four stages busy.
static constexpr int64_t kSumsInFlight = 8;
/// What a dynamic number of channels or lanes is tuned for.
static constexpr int64_t kTypicalChannels = 64;
/// Packing a large filter pays once each of its rows is used this often.
static constexpr int64_t kUsesToPack = 64;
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
  /// The tap loops that the tile unrolls, and their values at each of its taps.
  SmallVector<unsigned> tapLoops = {};
  SmallVector<SmallVector<int64_t>> taps = {{}};

  int64_t getNumTaps() const { return static_cast<int64_t>(taps.size()); }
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
  Value shouldPackFilter();
  void withPackedFilter(function_ref<void()> body);
  void addToResult(const LaneOperand &sums, Variable &result);

  void forEachBlock(int64_t numVectors,
                    function_ref<void(ArrayRef<Piece>)> body);
  void accumulate(const Sites &sites, const Tile &tile);
  void accumulateChunk(const Sites &sites, const Tile &tile, Value begin,
                       Value end, const Values &point, Value list);
  void addTile(const Tile &tile, const Values &point, ValueRange site,
               Value isMember, ArrayRef<Piece> pieces,
               function_ref<Value(int64_t tap, size_t piece)> getSum);
  void emitTile(const Sites &sites, const Tile &tile, const Values &point,
                ValueRange members, ValueRange areMembers,
                ArrayRef<Piece> pieces);
  Value solveSite(ValueRange site, Values &point,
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
  Tile best{1, kSumsInFlight};
  if (contraction.filterVariesBySite)
    return best;
  if (hasDenseSites)
    return {kSitesPerTile, numSums / kSitesPerTile};

  // Each pass over a site has a fixed cost, so take in as many window
  // dimensions as make for the fewest passes, while the filter stays in L1.
  auto getExtent = [&](unsigned loop, int64_t otherwise) {
    return getConstantIntValue(space.getExtent(loop)).value_or(otherwise);
  };
  int64_t rowVectors = llvm::divideCeilSigned(
      getExtent(contraction.laneLoop, kTypicalChannels), vectorLanes);
  int64_t columnBytes = getExtent(contraction.channelLoop, kTypicalChannels) *
                        target.vectorBits / 8;
  auto countBlocks = [&](const Tile &tile) {
    return llvm::divideCeilSigned(rowVectors, tile.numVectors);
  };
  Tile tile = best;
  for (const Subscript &window : llvm::reverse(consumer.subscripts)) {
    // Under a stride, most taps of a tile would miss.
    if (window.taps.size() != 1 || window.stride != 1 ||
        llvm::is_contained(tile.tapLoops, window.taps[0].loop))
      continue;
    int64_t extent = getExtent(window.taps[0].loop, 0);
    if (extent < 1 || extent > numSums / tile.getNumTaps())
      break;
    tile.tapLoops.push_back(window.taps[0].loop);
    for (SmallVector<int64_t> &tap : std::exchange(tile.taps, {})) {
      for (int64_t at : llvm::seq(extent))
        tile.taps.emplace_back(tap).push_back(at);
    }
    tile.numVectors =
        std::clamp<int64_t>(rowVectors, 1, numSums / tile.getNumTaps());
    if (countBlocks(tile) * best.getNumTaps() <
            countBlocks(best) * tile.getNumTaps() &&
        tile.getNumTaps() * tile.numVectors * columnBytes <= target.l1Bytes)
      best = tile;
  }
  return best;
}

/// Packing costs a pass over the filter. It is needed to make lanes adjacent,
/// and pays where each multiply-add loads its own piece of a window's filter.
Value ContractionEmitter::shouldPackFilter() {
  if (filter.loops.back() != contraction.laneLoop)
    return e.always();
  auto isTap = [&](unsigned loop) { return consumer.isTap(loop); };
  if (hasDenseSites(view, Entries::Stored, contraction.channelDim) ||
      llvm::none_of(filter.loops, isTap))
    return e.never();
  auto type = cast<ShapedType>(filter.shaped.getType());
  if (type.hasStaticShape() &&
      type.getNumElements() * type.getElementTypeBitWidth() / 8 <=
          2 * target.l1Bytes)
    return e.always();
  return e.below(e.mul(space.getExtent(contraction.channelLoop), kUsesToPack),
                 e.size(view.getValues(), 0));
}

static void moveToEnd(SmallVector<unsigned> &loops, unsigned loop) {
  if (auto *at = llvm::find(loops, loop); at != loops.end())
    std::rotate(at, std::next(at), loops.end());
}

/// Has `body` read a copy of the filter, widened, in aligned rows of lanes. A
/// row is an odd number of cache lines long, so that rows spread over all sets.
void ContractionEmitter::withPackedFilter(function_ref<void()> body) {
  SmallVector<unsigned> loops = filter.loops;
  moveToEnd(loops, contraction.channelLoop);
  moveToEnd(loops, contraction.laneLoop);
  int64_t lineLanes = kCacheLineBytes * 8 / sumType.getIntOrFloatBitWidth();
  Values sizes = space.getExtents(loops);
  Value numLines = e.div(e.add(sizes.back(), lineLanes - 1), lineLanes);
  sizes.back() = e.mul(e.either(numLines, e.index(1)), lineLanes);
  Scratch storage(e, sizes, sumType);
  Value packed = storage.get();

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
  llvm::SaveAndRestore readsCopy(filter, {packed, loops});
  llvm::SaveAndRestore isWide(filterCasts, {});
  body();
}

/// Solves for the output that `site` reaches, and returns whether it does so in
/// the dimensions that are checked.
Value ContractionEmitter::solveSite(
    ValueRange site, Values &point,
    function_ref<bool(const Subscript &)> isChecked) {
  Value reaches = e.always();
  for (auto [dim, subscript] : llvm::enumerate(consumer.subscripts)) {
    if (dim == contraction.channelDim)
      continue;
    Value isInside = space.solve(dim, site[dim], point);
    if (isChecked(subscript))
      reaches = e.both(reaches, isInside);
  }
  return reaches;
}

static bool variesInTile(const Subscript &subscript, const Tile &tile) {
  return llvm::any_of(subscript.taps, [&](Subscript::Tap tap) {
    return llvm::is_contained(tile.tapLoops, tap.loop);
  });
}

static Values moveToTap(Emitter &e, Values point, const Tile &tile,
                        int64_t tap) {
  for (auto [loop, at] : llvm::zip_equal(tile.tapLoops, tile.taps[tap]))
    point[loop] = e.index(at);
  return point;
}

/// `members` are the tile's sites. Those not in `areMembers` only fill it up.
void ContractionEmitter::emitTile(const Sites &sites, const Tile &tile,
                                  const Values &point, ValueRange members,
                                  ValueRange areMembers,
                                  ArrayRef<Piece> pieces) {
  std::deque<Variable> sums;
  auto getSum = [&](size_t site, size_t tap, size_t piece) -> Variable & {
    return sums[(site * tile.getNumTaps() + tap) * pieces.size() + piece];
  };
  for (int64_t i = 0; i < tile.numSites * tile.getNumTaps(); ++i)
    for (Piece piece : pieces)
      sums.emplace_back(e, e.zero(VectorType::get(piece.width, sumType)));

  auto step = [&](Value channel, ValueRange positions) {
    Values entries = llvm::map_to_vector(positions, [&](Value position) {
      return widen(e.read(sites.values, position), contraction.entry.casts);
    });
    for (int64_t tap : llvm::seq(tile.getNumTaps())) {
      Values at = moveToTap(e, point, tile, tap);
      at[contraction.channelLoop] = e.add(channel, sites.channelShift);
      if (contraction.filterVariesBySite)
        solveSite(sites.getRow(e, members[0]), at,
                  [](auto &) { return false; });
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
    e.shortLoop(begins[0], sites.getEnd(e, members[0]), [&](Value position) {
      step(e.readIndex(sites.channels, position), position);
    });
  } else {
    e.loop(sites.numChannels, [&](Value channel) {
      step(channel, llvm::map_to_vector(begins, [&](Value begin) {
             return e.add(begin, channel);
           }));
    });
  }

  for (int64_t site : llvm::seq(tile.numSites))
    addTile(tile, point, sites.getRow(e, members[site]), areMembers[site],
            pieces, [&](int64_t tap, size_t piece) {
              return getSum(site, tap, piece).get();
            });
}

/// Adds the sums of one site of a tile to the outputs that it reaches.
void ContractionEmitter::addTile(
    const Tile &tile, const Values &point, ValueRange site, Value isMember,
    ArrayRef<Piece> pieces,
    function_ref<Value(int64_t tap, size_t piece)> getSum) {
  SmallVector<Values> points;
  Values reaches;
  Value reachesAll = isMember;
  for (int64_t tap : llvm::seq(tile.getNumTaps())) {
    points.push_back(moveToTap(e, point, tile, tap));
    reaches.push_back(solveSite(site, points.back(), [&](auto &subscript) {
      return variesInTile(subscript, tile);
    }));
    reachesAll = e.both(reachesAll, reaches.back());
  }
  auto addTaps = [&](bool isChecked) {
    for (int64_t tap : llvm::seq(tile.getNumTaps())) {
      e.when(isChecked ? reaches[tap] : e.always(), [&] {
        Values at = points[tap];
        for (auto [number, piece] : llvm::enumerate(pieces)) {
          Value old = read(output.get(), outputLoops, at, piece);
          at[contraction.laneLoop] = piece.lane;
          output.write(addSums(e, old, getSum(tap, number)),
                       IterationSpace::pick(at, outputLoops), piece.clip);
        }
      });
    }
  };
  e.when(reachesAll, [&] { addTaps(/*isChecked=*/false); });
  if (tile.getNumTaps() > 1)
    e.when(e.negate(reachesAll), [&] { addTaps(/*isChecked=*/true); });
}

/// Adds what the sites from `begin` to `end` give at the taps of `point`.
void ContractionEmitter::accumulateChunk(const Sites &sites, const Tile &tile,
                                         Value begin, Value end,
                                         const Values &point, Value list) {
  auto reaches = [&](Value site) {
    Values at = moveToTap(e, point, tile, 0);
    return solveSite(sites.getRow(e, site), at, [&](auto &subscript) {
      return !variesInTile(subscript, tile);
    });
  };
  if (!list)
    return forEachBlock(tile.numVectors, [&](ArrayRef<Piece> pieces) {
      e.loop(begin, end, [&](Value site) {
        e.when(reaches(site),
               [&] { emitTile(sites, tile, point, site, e.always(), pieces); });
      });
    });

  Variable count(e, e.index(0));
  e.loop(begin, end, [&](Value site) {
    Value isKept = reaches(site);
    e.write(site, list, count.get());
    count.incrementIf(isKept);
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
  for (unsigned loop : tile.tapLoops)
    llvm::erase(outerLoops, loop);
  // A list of the sites that reach the output keeps tiles of several sites
  // full, and under a stride it spares a branch that cannot be predicted.
  Value chunkSize = e.index(kSitesPerChunk);
  std::optional<Scratch> list;
  auto isStrided = [](const Subscript &window) { return window.stride > 1; };
  if (tile.numSites > 1 || llvm::any_of(consumer.subscripts, isStrided))
    list.emplace(e, chunkSize, e.getIndexType());

  e.loop(e.index(0), sites.count, kSitesPerChunk, [&](Value begin) {
    Value end = e.min(e.add(begin, chunkSize), sites.count);
    space.nest(outerLoops, space.makePoint(), [&](const Values &point) {
      accumulateChunk(sites, tile, begin, end, point,
                      list ? list->get() : Value());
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
  std::optional<Scratch> sums;
  Value init = output.get();
  if (outputLoops.back() != contraction.laneLoop ||
      getElementTypeOrSelf(init) != sumType) {
    moveToEnd(outputLoops, contraction.laneLoop);
    sums.emplace(e, space.getExtents(outputLoops), sumType);
    output.set(e.clear(sums->get()));
  }

  auto accumulateAll = [&] {
    view.forEachKind([&](Entries kind) {
      Tile tile = chooseTile(hasDenseSites(view, kind, contraction.channelDim));
      withSites(e, view, kind, contraction.channelDim,
                [&](const Sites &sites) { accumulate(sites, tile); });
    });
  };
  Value packs = shouldPackFilter();
  e.when(packs, [&] { withPackedFilter(accumulateAll); });
  e.when(e.negate(packs), accumulateAll);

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
