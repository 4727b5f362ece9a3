// The general way to fold a pad into a consumer. For each fibre of entries and
// each value of the free loops, solve the subscripts for the other loops, and
// run the consumer's body there. The last dimension of the output is taken a
// vector at a time where the body and the operands allow it.

#include "Kernels.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

namespace {
class Scatter {
public:
  Scatter(Emitter &e, const Consumer &consumer, PaddedView &view,
          const Target &target, Value output)
      : e(e), consumer(consumer), op(consumer.op), view(view),
        space(e, consumer, view), output(output), numLanes(countLanes(target)) {
  }

  void emit();

private:
  int64_t countLanes(const Target &target);
  void forEachLane(Value count, function_ref<void(Value, VectorType)> body);
  void nestWithLanes(ArrayRef<unsigned> loops, const Values &point,
                     function_ref<void(ValueRange, VectorType)> body);

  IRMapping readInputs(ValueRange point, VectorType lanes);
  Value evaluate(ValueRange point, Value entry, Value old, VectorType lanes);
  void update(ValueRange point, Value entry, VectorType lanes);

  void scatterFibre(const Fibre &fibre);
  void scatterAlong(const Fibre &fibre, Values point,
                    ArrayRef<unsigned> innerLoops);
  void scatterEntries();
  void scatterExtremum();

  Values locateOutput(ValueRange point) {
    return pick(point, consumer.outputLoops);
  }
  bool isLaneLoop(unsigned loop) const {
    return numLanes > 1 && loop == consumer.outputLoops.back();
  }

  Emitter &e;
  const Consumer &consumer;
  linalg::LinalgOp op;
  PaddedView &view;
  IterationSpace space;
  Value output;
  int64_t numLanes;
  /// For an extremum, how many entries have reached each output element.
  Value hits;
};
} // namespace

/// How many steps of the output's last loop to take at once.
int64_t Scatter::countLanes(const Target &target) {
  if (consumer.outputLoops.empty() ||
      consumer.isTap(consumer.outputLoops.back()))
    return 1;
  AffineExpr lane = e.getAffineDimExpr(consumer.outputLoops.back());
  for (OpOperand *input : op.getDpsInputOperands()) {
    AffineMap map = op.getMatchingIndexingMap(input);
    if (llvm::is_contained(consumer.entries, input))
      continue;
    if (map.getNumResults() && map.getResults().back() == lane)
      map = map.dropResult(map.getNumResults() - 1);
    if (map.isFunctionOfDim(consumer.outputLoops.back()))
      return 1;
  }

  unsigned widest = 0;
  for (Type type : op.getBlock()->getArgumentTypes()) {
    if (!isVectorizable(type))
      return 1;
    widest = std::max(widest, type.getIntOrFloatBitWidth());
  }
  auto isScalar = [](Type type) { return type.isIntOrIndexOrFloat(); };
  for (Operation &nested : op.getBlock()->without_terminator())
    if (!llvm::all_of(nested.getOperandTypes(), isScalar) ||
        !llvm::all_of(nested.getResultTypes(), isScalar) ||
        (!OpTrait::hasElementwiseMappableTraits(&nested) &&
         !matchPattern(&nested, m_Constant())))
      return 1;
  return std::max<int64_t>(1, target.vectorBits / widest);
}

/// Covers a range with whole vectors, and the rest with scalars.
void Scatter::forEachLane(Value count,
                          function_ref<void(Value, VectorType)> body) {
  Value middle = e.sub(count, e.rem(count, numLanes));
  auto lanes = VectorType::get(numLanes, e.getIndexType());
  e.loop(e.index(0), middle, numLanes, [&](Value at) { body(at, lanes); });
  e.loop(middle, count, [&](Value at) { body(at, {}); });
}

static VectorType getLanesOf(Value shaped, VectorType lanes) {
  return lanes ? lanes.clone(getElementTypeOrSelf(shaped)) : lanes;
}

/// Maps what the body reads, but for the entry and the output.
IRMapping Scatter::readInputs(ValueRange point, VectorType lanes) {
  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (llvm::is_contained(consumer.entries, input) ||
        !op.payloadUsesValueFromOperand(input))
      continue;
    Value value = input->get();
    if (!op.isScalar(input)) {
      bool varies = lanes && op.getMatchingIndexingMap(input).isFunctionOfDim(
                                 consumer.outputLoops.back());
      value = e.read(value, space.locate(*input, point),
                     varies ? getLanesOf(value, lanes) : VectorType());
    }
    mapping.map(op.getMatchingBlockArgument(input), value);
  }
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    mapping.map(index.getResult(), point[index.getDim()]);
  return mapping;
}

Value Scatter::evaluate(ValueRange point, Value entry, Value old,
                        VectorType lanes) {
  IRMapping mapping = readInputs(point, lanes);
  for (OpOperand *operand : consumer.entries)
    mapping.map(op.getMatchingBlockArgument(operand), entry);
  mapping.map(op.getRegionOutputArgs()[0], old);

  for (Operation &nested : op.getBlock()->without_terminator()) {
    if (isa<linalg::IndexOp>(nested))
      continue;
    if (!lanes || nested.getNumOperands() == 0) {
      e.clone(nested, mapping);
      continue;
    }
    for (Value operand : nested.getOperands())
      mapping.map(operand, e.splat(mapping.lookupOrDefault(operand), lanes));
    for (Value result : e.clone(nested, mapping)->getResults())
      result.setType(lanes.clone(result.getType()));
  }
  Value yielded = op.getBlock()->getTerminator()->getOperand(0);
  return e.splat(mapping.lookupOrDefault(yielded), lanes);
}

void Scatter::update(ValueRange point, Value entry, VectorType lanes) {
  Values at = locateOutput(point);
  Value old = e.read(output, at, getLanesOf(output, lanes));
  e.write(evaluate(point, entry, old, lanes), output, at);
  if (!hits)
    return;
  Value one = e.constant(e.getOneAttr(getElementTypeOrSelf(hits)));
  Value count = e.read(hits, at, getLanesOf(hits, lanes));
  e.write(e.add(count, e.splat(one, lanes)), hits, at);
}

/// Runs `loops`, with the lanes innermost if they are among them.
void Scatter::nestWithLanes(ArrayRef<unsigned> loops, const Values &point,
                            function_ref<void(ValueRange, VectorType)> body) {
  SmallVector<unsigned> outer(loops);
  llvm::erase_if(outer, [&](unsigned loop) { return isLaneLoop(loop); });
  space.nest(outer, point, [&](Values point) {
    if (outer.size() == loops.size())
      return body(point, {});
    unsigned lane = consumer.outputLoops.back();
    forEachLane(space.getExtent(lane), [&](Value at, VectorType lanes) {
      point[lane] = at;
      body(point, lanes);
    });
  });
}

/// Runs along a fibre, with every other dimension solved in `point`.
void Scatter::scatterAlong(const Fibre &fibre, Values point,
                           ArrayRef<unsigned> innerLoops) {
  const Subscript &subscript = consumer.subscripts[fibre.dim];
  bool isInnermost = subscript.isPlain() && innerLoops.empty();

  // Consecutive entries that go to consecutive elements, as in pooling.
  if (isInnermost && isLaneLoop(subscript.pivot) && !fibre.coordinates &&
      (fibre.values || view.getUniformBorder())) {
    Value count = e.max(e.sub(fibre.end, fibre.begin), e.index(0));
    forEachLane(count, [&](Value offset, VectorType lanes) {
      Value position = e.add(fibre.begin, offset);
      point[subscript.pivot] = e.add(fibre.origin[fibre.dim], position);
      Value entry = fibre.values ? e.read(fibre.values, position,
                                          getLanesOf(fibre.values, lanes))
                                 : view.getUniformBorder();
      update(point, entry, lanes);
    });
    return;
  }

  // Entries that all go to one element, as in a matrix-vector product.
  if (isInnermost && !hits && !consumer.isOutputLoop(subscript.pivot)) {
    Values at = locateOutput(point);
    Variable sum(e, e.read(output, at));
    view.forEachEntry(fibre, [&](ValueRange coordinates, Value entry) {
      point[subscript.pivot] = coordinates[fibre.dim];
      sum.set(evaluate(point, entry, sum.get(), {}));
      // The order of a sum is free, which lets LLVM keep several in flight.
      if (auto add = sum.get().getDefiningOp<arith::AddFOp>())
        add.setFastmath(add.getFastmath() | arith::FastMathFlags::reassoc);
    });
    e.write(sum.get(), output, at);
    return;
  }

  view.forEachEntry(fibre, [&](ValueRange coordinates, Value entry) {
    e.when(space.solve(fibre.dim, coordinates[fibre.dim], point), [&] {
      nestWithLanes(innerLoops, point, [&](ValueRange at, VectorType lanes) {
        update(at, entry, lanes);
      });
    });
  });
}

void Scatter::scatterFibre(const Fibre &fibre) {
  SmallVector<unsigned> taps, innerLoops;
  for (unsigned loop : consumer.freeLoops)
    (consumer.isTap(loop) ? taps : innerLoops).push_back(loop);

  // Under a dense level, most fibres may be empty.
  bool skipEmpty = !taps.empty() && fibre.coordinates;
  e.when(skipEmpty ? e.differs(fibre.begin, fibre.end) : e.always(), [&] {
    space.nest(taps, space.makePoint(), [&](Values point) {
      Value reaches = e.always();
      for (auto [dim, coordinate] : llvm::enumerate(fibre.origin))
        if (dim != fibre.dim)
          reaches = e.both(reaches, space.solve(dim, coordinate, point));
      e.when(reaches, [&] { scatterAlong(fibre, point, innerLoops); });
    });
  });
}

void Scatter::scatterEntries() {
  view.forEachKind([&](Entries kind) {
    view.forEachFibre(kind, [&](const Fibre &fibre) { scatterFibre(fibre); });
  });
}

/// An element whose window has fewer entries than places has an absent one.
void Scatter::scatterExtremum() {
  Value places = e.index(1);
  for (unsigned loop : llvm::seq(op.getNumLoops()))
    if (!consumer.isOutputLoop(loop))
      places = e.mul(places, space.getExtent(loop));
  bool fitsByte = llvm::isUInt<8>(getConstantIntValue(places).value_or(-1));
  Type counter = e.getIntegerType(fitsByte ? 8 : 64);
  Scratch counts(e, space.getExtents(consumer.outputLoops), counter);
  hits = e.clear(counts.get());

  scatterEntries();
  Value absent = e.zero(getElementTypeOrSelf(view.getValues()));
  Value full = e.createOrFold<arith::IndexCastUIOp>(counter, places);
  nestWithLanes(consumer.outputLoops, space.makePoint(),
                [&](ValueRange point, VectorType lanes) {
                  Values at = locateOutput(point);
                  Value old = e.read(output, at, getLanesOf(output, lanes));
                  Value count = e.read(hits, at, getLanesOf(hits, lanes));
                  e.write(e.select(e.below(count, e.splat(full, lanes)),
                                   evaluate(point, absent, old, lanes), old),
                          output, at);
                });
}

void Scatter::emit() {
  if (consumer.kind == Consumer::Kind::Extremum)
    return scatterExtremum();
  if (consumer.kind == Consumer::Kind::Elementwise)
    space.nest(consumer.outputLoops, space.makePoint(),
               [&](const Values &point) {
                 IRMapping mapping = readInputs(point, {});
                 e.write(cloneForAbsent(e, consumer, mapping), output,
                         locateOutput(point));
               });
  scatterEntries();
}

void sparse::emitScatter(Emitter &e, const Consumer &consumer, PaddedView &view,
                         const Target &target, Value output) {
  Scatter(e, consumer, view, target, output).emit();
}

Value sparse::emitDense(Emitter &e, PaddedView &view, RankedTensorType type) {
  Value dense = e.allocate(type, view.getSizes());
  e.clear(dense);
  view.forEachEntry([&](ValueRange at, Value value) {
    e.write(convertScalarToDtype(e, e.getLoc(), value, type.getElementType(),
                                 /*isUnsignedCast=*/false),
            dense, at);
  });
  return bufferization::ToTensorOp::create(e, type, dense, /*restrict=*/true,
                                           /*writable=*/true);
}
