#include "Consumer.h"

#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

/// Each entry tries every tap, so a window this many times longer than the
/// output, as in global pooling, swaps roles with it.
static constexpr int64_t kLongWindow = 4;

bool Consumer::isTap(unsigned loop) const {
  return llvm::any_of(subscripts, [&](const Subscript &subscript) {
    return llvm::any_of(subscript.taps,
                        [&](Subscript::Tap tap) { return tap.loop == loop; });
  });
}

//===----------------------------------------------------------------------===//
// Indexing maps
//===----------------------------------------------------------------------===//

/// Adds `scale * expr` to `terms`: a factor for each loop, then the constant.
static bool addLinear(AffineExpr expr, int64_t scale,
                      MutableArrayRef<int64_t> terms) {
  if (auto dim = dyn_cast<AffineDimExpr>(expr)) {
    terms[dim.getPosition()] += scale;
    return true;
  }
  if (auto constant = dyn_cast<AffineConstantExpr>(expr)) {
    terms.back() += scale * constant.getValue();
    return true;
  }
  auto binary = dyn_cast<AffineBinaryOpExpr>(expr);
  if (expr.getKind() == AffineExprKind::Add)
    return addLinear(binary.getLHS(), scale, terms) &&
           addLinear(binary.getRHS(), scale, terms);
  if (expr.getKind() != AffineExprKind::Mul)
    return false;
  auto factor = dyn_cast<AffineConstantExpr>(binary.getRHS());
  return factor && addLinear(binary.getLHS(), scale * factor.getValue(), terms);
}

static std::optional<Subscript> matchSubscript(Consumer &consumer,
                                               AffineMap map, unsigned dim) {
  SmallVector<int64_t> terms(map.getNumDims() + 1);
  if (!addLinear(map.getResult(dim), 1, terms))
    return std::nullopt;

  SmallVector<int64_t> extents = consumer.op.getStaticLoopRanges();
  auto merit = [&](unsigned loop) {
    bool isOutput = consumer.isOutputLoop(loop);
    if (ShapedType::isDynamic(extents[loop]))
      return isOutput ? std::numeric_limits<int64_t>::max() : 0;
    return isOutput ? extents[loop] : extents[loop] / (kLongWindow + 1);
  };
  AffineMap others = map.dropResult(dim);
  std::optional<unsigned> pivot;
  for (unsigned loop : llvm::seq(map.getNumDims()))
    if (terms[loop] > 0 && !others.isFunctionOfDim(loop) &&
        (!pivot || merit(loop) > merit(*pivot)))
      pivot = loop;
  if (!pivot)
    return std::nullopt;

  Subscript subscript{*pivot, terms[*pivot], {}, terms.back()};
  for (unsigned loop : llvm::seq(map.getNumDims()))
    if (terms[loop] && loop != *pivot)
      subscript.taps.push_back({loop, terms[loop]});
  return subscript;
}

static bool matchMaps(Consumer &consumer) {
  linalg::LinalgOp op = consumer.op;
  AffineMap output = op.getMatchingIndexingMap(op.getDpsInitOperand(0));
  if (!output.isProjectedPermutation())
    return false;
  for (unsigned dim : llvm::seq(output.getNumResults()))
    consumer.outputLoops.push_back(output.getDimPosition(dim));

  AffineMap map = op.getMatchingIndexingMap(consumer.entries.front());
  for (OpOperand *entry : consumer.entries)
    if (op.isDpsInit(entry) || op.getMatchingIndexingMap(entry) != map)
      return false;
  consumer.freeLoops = llvm::to_vector(llvm::seq(op.getNumLoops()));
  for (unsigned dim : llvm::seq(map.getNumResults())) {
    std::optional<Subscript> subscript = matchSubscript(consumer, map, dim);
    if (!subscript)
      return false;
    llvm::erase(consumer.freeLoops, subscript->pivot);
    consumer.subscripts.push_back(std::move(*subscript));
  }
  return true;
}

//===----------------------------------------------------------------------===//
// Bodies
//===----------------------------------------------------------------------===//

static Value getYielded(linalg::LinalgOp op) {
  return op.getBlock()->getTerminator()->getOperand(0);
}

/// Clones the body of `op`, folding as it goes. `absent` starts with the
/// arguments that are absent entries and gains the values that vanish with
/// them.
static void foldBody(OpBuilder &builder, linalg::LinalgOp op,
                     IRMapping &mapping, DenseSet<Value> &absent) {
  for (Value argument : op.getBlock()->getArguments())
    if (absent.contains(argument))
      mapping.map(argument,
                  createZero(builder, op.getLoc(), argument.getType()));
  auto isAbsent = [&](Value value) { return absent.contains(value); };

  for (Operation &original : op.getBlock()->without_terminator()) {
    if (original.getNumResults() == 1 &&
        mapping.contains(original.getResult(0)))
      continue;
    bool readsAbsent = llvm::any_of(original.getOperands(), isAbsent);
    if (readsAbsent && isa<arith::MulFOp, complex::MulOp>(original)) {
      Value product = original.getResult(0);
      mapping.map(product, createZero(builder, op.getLoc(), product.getType()));
      absent.insert(product);
      continue;
    }
    Operation *clone = builder.clone(original, mapping);
    Values folded;
    if (failed(builder.tryFold(clone, folded)) || folded.empty())
      continue;
    mapping.map(original.getResults(), folded);
    for (auto [result, value] : llvm::zip(original.getResults(), folded))
      if (readsAbsent && (matchPattern(value, m_Zero()) ||
                          matchPattern(value, m_AnyZeroFloat())))
        absent.insert(result);
  }
}

/// Runs `foldBody` in a block of its own, with constant operands filled in, and
/// returns whether what it yields is the argument of `operand`.
static bool foldBodyAside(linalg::LinalgOp op, DenseSet<Value> &absent,
                          OpOperand &operand) {
  Block aside;
  OpBuilder builder(op.getContext());
  builder.setInsertionPointToStart(&aside);
  IRMapping mapping;
  for (OpOperand *input : op.getDpsInputOperands()) {
    Value value = input->get();
    if (auto fill = value.getDefiningOp<linalg::FillOp>())
      value = fill.value();
    Attribute constant;
    if (!matchPattern(value, m_Constant(&constant)))
      continue;
    if (auto splat = dyn_cast<SplatElementsAttr>(constant))
      constant = splat.getSplatValue<Attribute>();
    Value argument = op.getMatchingBlockArgument(input);
    if (auto scalar = arith::ConstantOp::materialize(
            builder, constant, argument.getType(), op.getLoc()))
      mapping.map(argument, scalar.getResult());
  }
  // These look for their parent when they fold.
  for (auto index : op.getBlock()->getOps<linalg::IndexOp>())
    mapping.map(index.getResult(), index.getResult());
  foldBody(builder, op, mapping, absent);
  return llvm::any_of(op.getBlock()->getTerminator()->getOperands(),
                      [&](Value yielded) {
                        return mapping.lookupOrDefault(yielded) ==
                               op.getMatchingBlockArgument(&operand);
                      });
}

bool sparse::mayFoldToInput(linalg::LinalgOp op, OpOperand &input) {
  DenseSet<Value> none;
  return op.getNumReductionLoops() == 0 && foldBodyAside(op, none, input);
}

static DenseSet<Value> getEntryArguments(const Consumer &consumer) {
  linalg::LinalgOp op = consumer.op;
  DenseSet<Value> arguments;
  for (OpOperand *entry : consumer.entries)
    arguments.insert(op.getMatchingBlockArgument(entry));
  return arguments;
}

Value sparse::cloneForAbsent(Emitter &e, const Consumer &consumer,
                             IRMapping &mapping) {
  DenseSet<Value> absent = getEntryArguments(consumer);
  foldBody(e, consumer.op, mapping, absent);
  return mapping.lookupOrDefault(getYielded(consumer.op));
}

/// Whether the body only adds to `accumulator` what vanishes with the entry.
static bool isSum(const Consumer &consumer, Value accumulator) {
  linalg::LinalgOp op = consumer.op;
  DenseSet<Value> absent = getEntryArguments(consumer);
  foldBodyAside(op, absent, *op.getDpsInitOperand(0));
  while (accumulator.hasOneUse()) {
    Operation *user = *accumulator.user_begin();
    unsigned side = accumulator.use_begin()->getOperandNumber();
    auto vanishes = [&](unsigned operand) {
      return absent.contains(user->getOperand(operand));
    };
    if (isa<linalg::YieldOp>(user))
      return true;
    bool addsNothing = false;
    if (isa<arith::AddFOp, arith::AddIOp, arith::OrIOp, arith::XOrIOp,
            complex::AddOp>(user))
      addsNothing = vanishes(1 - side);
    else if (isa<arith::SubFOp, arith::SubIOp, complex::SubOp>(user))
      addsNothing = side == 0 && vanishes(1);
    else if (isa<math::FmaOp>(user))
      addsNothing = side == 2 && (vanishes(0) || vanishes(1));
    if (!addsNothing)
      return false;
    accumulator = user->getResult(0);
  }
  return false;
}

/// Whether the body is idempotent in `accumulator`, and gives the same term
/// for every absent entry.
static bool isExtremum(const Consumer &consumer, Value accumulator) {
  linalg::LinalgOp op = consumer.op;
  Operation *combiner = getYielded(op).getDefiningOp();
  if (!accumulator.hasOneUse() || *accumulator.user_begin() != combiner ||
      !combiner->hasOneUse() || op.hasIndexSemantics())
    return false;
  for (OpOperand *input : op.getDpsInputOperands())
    if (!llvm::is_contained(consumer.entries, input) && !op.isScalar(input) &&
        op.payloadUsesValueFromOperand(input))
      return false;
  return isa<arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, arith::MaxSIOp, arith::MinSIOp, arith::MaxUIOp,
             arith::MinUIOp, arith::AndIOp, arith::OrIOp>(combiner);
}

static std::optional<Consumer::Kind> matchBody(const Consumer &consumer) {
  linalg::LinalgOp op = consumer.op;
  for (Operation &nested : op.getBlock()->without_terminator())
    if (nested.getNumRegions() || !isMemoryEffectFree(&nested))
      return std::nullopt;

  Value accumulator = op.getMatchingBlockArgument(op.getDpsInitOperand(0));
  if (isSum(consumer, accumulator))
    return Consumer::Kind::Sum;
  if (isExtremum(consumer, accumulator))
    return Consumer::Kind::Extremum;
  // The body first runs on zero everywhere, so it must not be able to trap.
  auto isSafe = [](Operation &nested) { return isSpeculatable(&nested); };
  if (accumulator.use_empty() &&
      consumer.outputLoops.size() == op.getNumLoops() &&
      llvm::all_of(op.getBlock()->without_terminator(), isSafe))
    return Consumer::Kind::Elementwise;
  return std::nullopt;
}

std::optional<Consumer> sparse::matchConsumer(linalg::LinalgOp op,
                                              Value padded) {
  if (!op.hasPureTensorSemantics() || op.getNumDpsInits() != 1)
    return std::nullopt;
  Consumer consumer{op, Consumer::Kind::Sum, {}, {}, {}, {}};
  for (OpOperand &operand : op->getOpOperands()) {
    if (operand.get() == padded)
      consumer.entries.push_back(&operand);
    else if (isSparse(operand.get().getType()))
      return std::nullopt;
  }
  if (!matchMaps(consumer))
    return std::nullopt;
  std::optional<Consumer::Kind> kind = matchBody(consumer);
  if (!kind)
    return std::nullopt;
  consumer.kind = *kind;
  return consumer;
}

//===----------------------------------------------------------------------===//
// IterationSpace
//===----------------------------------------------------------------------===//

IterationSpace::IterationSpace(Emitter &e, const Consumer &consumer,
                               const PaddedView &view)
    : e(e), consumer(consumer) {
  linalg::LinalgOp op = consumer.op;
  extents.resize(op.getNumLoops());
  for (OpOperand &operand : op->getOpOperands()) {
    bool isEntry = llvm::is_contained(consumer.entries, &operand);
    for (auto [dim, expr] :
         llvm::enumerate(op.getMatchingIndexingMap(&operand).getResults())) {
      auto loop = dyn_cast<AffineDimExpr>(expr);
      if (!loop)
        continue;
      Value &extent = extents[loop.getPosition()];
      if (!extent || !getConstantIntValue(extent))
        extent = isEntry ? view.getSizes()[dim] : e.size(operand.get(), dim);
    }
  }
}

void IterationSpace::nest(ArrayRef<unsigned> loops, Values point,
                          function_ref<void(Values)> body) {
  e.nest(getExtents(loops), [&](ValueRange ivs) {
    for (auto [loop, iv] : llvm::zip_equal(loops, ivs))
      point[loop] = iv;
    body(point);
  });
}

Value IterationSpace::solve(unsigned dim, Value coordinate, Values &point) {
  const Subscript &subscript = consumer.subscripts[dim];
  Value rest = e.add(coordinate, -subscript.offset);
  for (Subscript::Tap tap : subscript.taps)
    rest = e.sub(rest, e.mul(point[tap.loop], tap.dilation));
  point[subscript.pivot] = e.div(rest, subscript.stride);
  if (subscript.isPlain())
    return e.always();
  // Taken as unsigned, a negative `rest` is past every extent.
  Value divides = e.equal(e.rem(rest, subscript.stride), e.index(0));
  return e.both(divides,
                e.below(point[subscript.pivot], extents[subscript.pivot]));
}

Values IterationSpace::locate(OpOperand &operand, ValueRange point) {
  linalg::LinalgOp op = consumer.op;
  return llvm::map_to_vector(
      op.getMatchingIndexingMap(&operand).getResults(), [&](AffineExpr expr) {
        return affine::expandAffineExpr(e, e.getLoc(), expr, point, {});
      });
}
