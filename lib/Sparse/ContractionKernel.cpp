// The sites that have entries are listed once, and taken a chunk at a time so
// that their outputs stay in cache over all taps. For each tap and block of
// lanes, a tile of sums stays in registers over a site's channels, and is then
// added to the output.
//
// Where sites have all their channels, a tile spans several sites, which share
// each filter load. Otherwise it spans one site and as many taps as there are
// registers for, and slides on to the site's neighbour if that has entries too.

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

/// Sites in a chunk: enough to pay for streaming the filter through the cache.
static constexpr int64_t kSitesPerChunk = 384;
/// Packing a large filter pays once each of its rows is used this often.
static constexpr int64_t kUsesToPack = 64;
static constexpr int64_t kCacheLineBytes = 64;

namespace {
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

/// One sweep of a tile over sites, with the loops outside the tile at `point`.
struct Pass {
  const Sites &sites;
  const Tile &tile;
  const Values &point;

  Values getPoint(Emitter &e, int64_t tap) const {
    Values at = point;
    for (auto [loop, value] : llvm::zip_equal(tile.tapLoops, tile.taps[tap]))
      at[loop] = e.index(value);
    return at;
  }
};

/// The registers of a tile, at first zero.
class Sums {
public:
  Sums(Emitter &e, const Tile &tile, ArrayRef<Piece> pieces, Type type)
      : e(e), numTaps(tile.getNumTaps()), pieces(pieces) {
    for (int64_t i = 0; i < tile.numSites * tile.getNumTaps(); ++i)
      for (Piece piece : pieces)
        sums.emplace_back(e, e.zero(VectorType::get(piece.width, type)));
  }

  ArrayRef<Piece> getPieces() const { return pieces; }
  Variable &get(size_t member, size_t tap, size_t piece) {
    return sums[(member * numTaps + tap) * pieces.size() + piece];
  }
  /// Moves the sums of a one-site tile `taps` further on, and zeros behind
  /// them.
  void shift(size_t taps) {
    size_t distance = taps * pieces.size();
    for (size_t i : llvm::reverse(llvm::seq(sums.size())))
      sums[i].set(i < distance ? e.zero(sums[i].get().getType())
                               : sums[i - distance].get());
  }

private:
  Emitter &e;
  size_t numTaps;
  ArrayRef<Piece> pieces;
  std::deque<Variable> sums;
};

class ContractionEmitter {
public:
  ContractionEmitter(Emitter &e, const Consumer &consumer,
                     const Contraction &contraction, PaddedView &view,
                     const Target &target, Value result);

  void emit();

private:
  Value shouldPackFilter();
  void withPackedFilter(function_ref<void()> body);
  void accumulateAll();
  void addOutputTo(const LaneOperand &result);

  void forEachBlock(int64_t numVectors,
                    function_ref<void(ArrayRef<Piece>)> body);
  void accumulate(const Sites &sites, const Tile &tile);
  void accumulateInTurn(const Pass &pass, Value begin, Value end);
  void accumulateListed(const Pass &pass, Value begin, Value end, Value list);
  void multiply(const Pass &pass, ValueRange members, Sums &sums);
  void addSite(const Pass &pass, ValueRange site, Sums &sums, int64_t member,
               int64_t firstTap = 0);
  void addOrSlide(const Pass &pass, ValueRange site, ValueRange next,
                  Sums &sums);
  Value solveSite(ValueRange site, Values &point,
                  function_ref<bool(const Subscript &)> isChecked);
  Value mayReachOutput(const Pass &pass, ValueRange site);

  Value widen(Value value, ArrayRef<Operation *> casts);
  Value multiplyAdd(Value a, Value b, Value sum);
  Value read(Value shaped, ArrayRef<unsigned> loops, Values point, Piece piece);

  Emitter &e;
  const Consumer &consumer;
  const Contraction &contraction;
  PaddedView &view;
  Target target;
  IterationSpace space;
  /// The output's element type, or f32 for narrower floats.
  Type sumType;
  int64_t vectorLanes;
  LaneOperand filter;
  ArrayRef<Operation *> filterCasts;
  /// Where tiles are added: the result, or a buffer that is added to it last.
  LaneOperand output;
};
} // namespace

ContractionEmitter::ContractionEmitter(Emitter &e, const Consumer &consumer,
                                       const Contraction &contraction,
                                       PaddedView &view, const Target &target,
                                       Value result)
    : e(e), consumer(consumer), contraction(contraction), view(view),
      target(target), space(e, consumer, view),
      sumType(getElementTypeOrSelf(result)),
      filter{contraction.filter.operand->get(), contraction.filterLoops},
      filterCasts(contraction.filter.casts),
      output{result, consumer.outputLoops} {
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
  return e.read(shaped, pick(point, loops),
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
          e.write(widen(lanes, filterCasts), packed, pick(at, loops));
        }
      });
    });
  } else {
    SmallVector<unsigned> order = filter.loops;
    moveToEnd(order, contraction.laneLoop);
    space.nest(order, space.makePoint(), [&](const Values &at) {
      Value one = e.read(filter.shaped, pick(at, filter.loops));
      e.write(widen(one, filterCasts), packed, pick(at, loops));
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

/// Whether `site` reaches the output in the dimensions that no tile unrolls.
Value ContractionEmitter::mayReachOutput(const Pass &pass, ValueRange site) {
  Values at = pass.getPoint(e, 0);
  return solveSite(site, at, [&](const Subscript &subscript) {
    return !pass.tile.unrolls(subscript);
  });
}

/// Adds the products of the sites `members`, over their channels, to `sums`.
void ContractionEmitter::multiply(const Pass &pass, ValueRange members,
                                  Sums &sums) {
  const Sites &sites = pass.sites;
  auto step = [&](Value channel, ValueRange positions) {
    Values entries = llvm::map_to_vector(positions, [&](Value position) {
      return widen(e.read(sites.values, position), contraction.entry.casts);
    });
    for (int64_t tap : llvm::seq(pass.tile.getNumTaps())) {
      Values at = pass.getPoint(e, tap);
      at[contraction.channelLoop] = e.add(channel, sites.channelShift);
      if (contraction.filterVariesBySite)
        solveSite(sites.getRow(e, members[0]), at,
                  [](auto &) { return false; });
      Values weights = llvm::map_to_vector(sums.getPieces(), [&](Piece piece) {
        return widen(read(filter.shaped, filter.loops, at, piece), filterCasts);
      });
      for (auto [member, entry] : llvm::enumerate(entries)) {
        for (auto [piece, weight] : llvm::enumerate(weights)) {
          Variable &sum = sums.get(member, tap, piece);
          Value lanes = e.splat(entry, cast<VectorType>(weight.getType()));
          sum.set(multiplyAdd(lanes, weight, sum.get()));
        }
      }
    }
  };
  Values begins = llvm::map_to_vector(
      members, [&](Value site) { return sites.getBegin(e, site); });
  if (sites.channels)
    return e.shortLoop(begins[0], sites.getEnd(e, members[0]),
                       [&](Value position) {
                         step(e.readIndex(sites.channels, position), position);
                       });
  e.loop(sites.numChannels, [&](Value channel) {
    step(channel, llvm::map_to_vector(begins, [&](Value begin) {
           return e.add(begin, channel);
         }));
  });
}

/// Adds the sums of one member of a tile, from `firstTap` on, to the outputs
/// that it reaches.
void ContractionEmitter::addSite(const Pass &pass, ValueRange site, Sums &sums,
                                 int64_t member, int64_t firstTap) {
  auto taps = llvm::seq(firstTap, pass.tile.getNumTaps());
  SmallVector<Values> points;
  Values reaches;
  Value reachesAll = e.always();
  for (int64_t tap : taps) {
    points.push_back(pass.getPoint(e, tap));
    reaches.push_back(solveSite(site, points.back(), [&](auto &subscript) {
      return pass.tile.unrolls(subscript);
    }));
    reachesAll = e.both(reachesAll, reaches.back());
  }
  auto addTaps = [&](bool isChecked) {
    for (int64_t tap : taps) {
      e.when(isChecked ? reaches[tap - firstTap] : e.always(), [&] {
        Values at = points[tap - firstTap];
        for (auto [number, piece] : llvm::enumerate(sums.getPieces())) {
          Value old = read(output.shaped, output.loops, at, piece);
          at[contraction.laneLoop] = piece.lane;
          e.write(addSums(e, old, sums.get(member, tap, number).get()),
                  output.shaped, pick(at, output.loops), piece.clip);
        }
      });
    }
  };
  e.when(
      reachesAll, [&] { addTaps(/*isChecked=*/false); },
      [&] {
        if (taps.size() > 1)
          addTaps(/*isChecked=*/true);
      });
}

/// If `next` is the neighbour of `site`, it reaches the same outputs one tap
/// later, so only the last tap's sums have to leave their registers.
void ContractionEmitter::addOrSlide(const Pass &pass, ValueRange site,
                                    ValueRange next, Sums &sums) {
  const Tile &tile = pass.tile;
  Value slides = tile.slidingDim ? e.always() : e.never();
  for (auto [dim, subscript] : llvm::enumerate(consumer.subscripts)) {
    if (dim == contraction.channelDim)
      continue;
    int64_t step = dim == tile.slidingDim ? subscript.taps[0].dilation : 0;
    slides = e.both(slides, e.equal(e.add(site[dim], step), next[dim]));
  }
  e.when(
      slides,
      [&] {
        int64_t tapsPerStep = tile.getNumTaps() / (tile.taps.back()[0] + 1);
        addSite(pass, site, sums, 0, tile.getNumTaps() - tapsPerStep);
        sums.shift(tapsPerStep);
      },
      [&] {
        addSite(pass, site, sums, 0);
        sums.shift(tile.getNumTaps());
      });
}

void ContractionEmitter::accumulateInTurn(const Pass &pass, Value begin,
                                          Value end) {
  forEachBlock(pass.tile.numVectors, [&](ArrayRef<Piece> pieces) {
    Sums sums(e, pass.tile, pieces, sumType);
    Value last = e.add(end, -1);
    e.loop(begin, end, [&](Value number) {
      Values site = pass.sites.getRow(e, number);
      e.when(mayReachOutput(pass, site), [&] {
        multiply(pass, number, sums);
        addOrSlide(pass, site,
                   pass.sites.getRow(e, e.min(e.add(number, 1), last)), sums);
      });
    });
  });
}

/// First lists the sites that reach the output. That keeps tiles of several
/// sites full, and under a stride it spares a branch that cannot be predicted.
void ContractionEmitter::accumulateListed(const Pass &pass, Value begin,
                                          Value end, Value list) {
  Variable count(e, e.index(0));
  e.loop(begin, end, [&](Value number) {
    Value isKept = mayReachOutput(pass, pass.sites.getRow(e, number));
    e.write(number, list, count.get());
    count.incrementIf(isKept);
  });
  int64_t numSites = pass.tile.numSites;
  forEachBlock(pass.tile.numVectors, [&](ArrayRef<Piece> pieces) {
    e.loop(e.index(0), count.get(), numSites, [&](Value first) {
      // The last tile is filled up with its first site, whose sums are dropped.
      Values members, areListed;
      for (int64_t member : llvm::seq(numSites)) {
        Value at = e.add(first, member);
        areListed.push_back(member ? e.below(at, count.get()) : e.always());
        members.push_back(e.read(list, e.select(areListed[member], at, first)));
      }
      Sums sums(e, pass.tile, pieces, sumType);
      multiply(pass, members, sums);
      for (int64_t member : llvm::seq(numSites))
        e.when(areListed[member], [&] {
          addSite(pass, pass.sites.getRow(e, members[member]), sums, member);
        });
    });
  });
}

void ContractionEmitter::accumulate(const Sites &sites, const Tile &tile) {
  SmallVector<unsigned> outerLoops = contraction.outerLoops;
  for (unsigned loop : tile.tapLoops)
    llvm::erase(outerLoops, loop);
  Value chunkSize = e.index(kSitesPerChunk);
  std::optional<Scratch> list;
  auto isStrided = [](const Subscript &window) { return window.stride > 1; };
  if (tile.numSites > 1 || llvm::any_of(consumer.subscripts, isStrided))
    list.emplace(e, chunkSize, e.getIndexType());

  e.loop(e.index(0), sites.count, kSitesPerChunk, [&](Value begin) {
    Value end = e.min(e.add(begin, chunkSize), sites.count);
    space.nest(outerLoops, space.makePoint(), [&](const Values &point) {
      if (list)
        accumulateListed({sites, tile, point}, begin, end, list->get());
      else
        accumulateInTurn({sites, tile, point}, begin, end);
    });
  });
}

void ContractionEmitter::accumulateAll() {
  auto accumulateKinds = [&](bool reusesFilter) {
    view.forEachKind([&](Entries kind) {
      Tile tile = chooseTile(consumer, contraction,
                             {target, vectorLanes,
                              hasDenseSites(view, kind, contraction.channelDim),
                              reusesFilter});
      withSites(e, view, kind, contraction.channelDim,
                [&](const Sites &sites) { accumulate(sites, tile); });
    });
  };
  e.when(
      shouldPackFilter(),
      [&] { withPackedFilter([&] { accumulateKinds(true); }); },
      [&] { accumulateKinds(false); });
}

void ContractionEmitter::addOutputTo(const LaneOperand &result) {
  // The last dimensions of both go innermost, so each line is used up at once.
  SmallVector<unsigned> order = output.loops;
  moveToEnd(order, result.loops.back());
  space.nest(order, space.makePoint(), [&](const Values &point) {
    Values at = pick(point, result.loops);
    Value old = e.read(result.shaped, at);
    Value sum = e.read(output.shaped, pick(point, output.loops));
    sum = addSums(e, widen(old, {}), sum);
    e.write(convertScalarToDtype(e, e.getLoc(), sum, old.getType(),
                                 /*isUnsignedCast=*/false),
            result.shaped, at);
  });
}

void ContractionEmitter::emit() {
  if (output.loops.back() == contraction.laneLoop &&
      getElementTypeOrSelf(output.shaped) == sumType)
    return accumulateAll();

  LaneOperand result = output;
  moveToEnd(output.loops, contraction.laneLoop);
  Scratch sums(e, space.getExtents(output.loops), sumType);
  output.shaped = e.clear(sums.get());
  accumulateAll();
  addOutputTo(result);
}

void sparse::emitContraction(Emitter &e, const Consumer &consumer,
                             const Contraction &contraction, PaddedView &view,
                             const Target &target, Value output) {
  ContractionEmitter(e, consumer, contraction, view, target, output).emit();
}
