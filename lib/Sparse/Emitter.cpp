#include "Emitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::relayout::sparse;

/// A cache line, so that no vector of a scratch buffer straddles two.
static constexpr int64_t kScratchAlignment = 64;

Emitter::Emitter(RewriterBase &rewriter, Operation *before)
    : ImplicitLocOpBuilder(before->getLoc(), before, rewriter.getListener()),
      rewriter(rewriter), end(before) {
  first = anchor = arith::ConstantOp::create(*this, getIndexAttr(0));
  constants[getIndexAttr(0)] = anchor->getResult(0);
}

Value Emitter::finish(Value result) {
  SmallVector<Operation *> emitted;
  for (Operation *op = first; op != end; op = op->getNextNode())
    op->walk<WalkOrder::PreOrder>(
        [&](Operation *nested) { emitted.push_back(nested); });
  for (Operation *op : llvm::reverse(emitted))
    if (op != result.getDefiningOp() && isOpTriviallyDead(op))
      rewriter.eraseOp(op);
  return result;
}

Value Emitter::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    InsertionGuard guard(*this);
    setInsertionPoint(anchor);
    known = arith::ConstantOp::create(*this, value);
    if (first == anchor)
      first = known.getDefiningOp();
  }
  return known;
}

Value Emitter::index(OpFoldResult value) {
  if (std::optional<int64_t> known = getConstantIntValue(value))
    return index(*known);
  return cast<Value>(value);
}

Value relayout::sparse::createZero(OpBuilder &builder, Location loc,
                                   Type type) {
  auto complexType = dyn_cast<ComplexType>(type);
  if (!complexType)
    return arith::ConstantOp::create(builder, loc, builder.getZeroAttr(type));
  Attribute part = builder.getZeroAttr(complexType.getElementType());
  return complex::ConstantOp::create(builder, loc, type,
                                     builder.getArrayAttr({part, part}));
}

Value Emitter::zero(Type type) {
  TypedAttr value = getZeroAttr(type);
  return value ? constant(value) : createZero(*this, getLoc(), type);
}

Value Emitter::size(Value shaped, unsigned dim) {
  auto type = cast<ShapedType>(shaped.getType());
  if (!type.isDynamicDim(dim))
    return index(type.getDimSize(dim));
  if (isa<TensorType>(type))
    return tensor::DimOp::create(*this, shaped, index(dim));
  return memref::DimOp::create(*this, shaped, index(dim));
}

/// Builds `Op`, or what it folds to.
template <typename Op>
Value Emitter::fold(Value a, Value b) {
  Value value = createOrFold<Op>(a, b);
  TypedAttr known;
  return matchPattern(value, m_Constant(&known)) ? constant(known) : value;
}

Value Emitter::add(Value a, Value b) { return fold<arith::AddIOp>(a, b); }
Value Emitter::sub(Value a, Value b) { return fold<arith::SubIOp>(a, b); }
Value Emitter::mul(Value a, Value b) { return fold<arith::MulIOp>(a, b); }
Value Emitter::min(Value a, Value b) { return fold<arith::MinSIOp>(a, b); }
Value Emitter::max(Value a, Value b) { return fold<arith::MaxSIOp>(a, b); }
Value Emitter::both(Value a, Value b) { return fold<arith::AndIOp>(a, b); }
Value Emitter::either(Value a, Value b) { return fold<arith::OrIOp>(a, b); }

Value Emitter::div(Value a, int64_t b) {
  return fold<arith::DivUIOp>(a, index(b));
}

Value Emitter::rem(Value a, int64_t b) {
  return fold<arith::RemUIOp>(a, index(b));
}

Value Emitter::below(Value a, Value b) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ult, a, b);
}

Value Emitter::equal(Value a, Value b) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
}

Value Emitter::differs(Value a, Value b) {
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::ne, a, b);
}

Value Emitter::select(Value condition, Value a, Value b) {
  return createOrFold<arith::SelectOp>(condition, a, b);
}

Value Emitter::read(Value shaped, ValueRange at, VectorType type, bool clip) {
  if (type) {
    bool inBounds = !clip;
    return vector::TransferReadOp::create(*this, type, shaped, at,
                                          zero(type.getElementType()),
                                          ArrayRef(inBounds));
  }
  if (isa<TensorType>(shaped.getType()))
    return tensor::ExtractOp::create(*this, shaped, at);
  return memref::LoadOp::create(*this, shaped, at);
}

void Emitter::write(Value value, Value buffer, ValueRange at, bool clip) {
  bool inBounds = !clip;
  if (value.getType() == getElementTypeOrSelf(buffer))
    memref::StoreOp::create(*this, value, buffer, at);
  else
    vector::TransferWriteOp::create(*this, value, buffer, at,
                                    ArrayRef(inBounds));
}

Value Emitter::readIndex(Value buffer, ValueRange at) {
  Value value = read(buffer, at);
  if (value.getType().isIndex())
    return value;
  return arith::IndexCastUIOp::create(*this, getIndexType(), value);
}

void Emitter::writeIndex(Value value, Value buffer, ValueRange at) {
  Type type = getElementTypeOrSelf(buffer);
  if (!type.isIndex())
    value = arith::IndexCastUIOp::create(*this, type, value);
  write(value, buffer, at);
}

Value Emitter::splat(Value value, VectorType like) {
  if (!like || isa<VectorType>(value.getType()))
    return value;
  return vector::BroadcastOp::create(*this, like.clone(value.getType()), value);
}

Values relayout::sparse::getDynamicSizes(ShapedType type, ValueRange sizes) {
  Values dynamicSizes;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      dynamicSizes.push_back(size);
  return dynamicSizes;
}

Value Emitter::allocate(ValueRange sizes, Type elementType) {
  SmallVector<int64_t> shape =
      decomposeMixedValues(getAsOpFoldResult(sizes)).first;
  return allocate(MemRefType::get(shape, elementType), sizes);
}

Value Emitter::allocate(ShapedType like, ValueRange sizes) {
  return memref::AllocOp::create(
      *this, MemRefType::get(like.getShape(), like.getElementType()),
      getDynamicSizes(like, sizes), getI64IntegerAttr(kScratchAlignment));
}

Value Emitter::clear(Value buffer) {
  linalg::FillOp::create(*this, zero(getElementTypeOrSelf(buffer)), buffer);
  return buffer;
}

void Emitter::check(Value condition, const Twine &message) {
  if (!matchPattern(condition, m_One()))
    cf::AssertOp::create(*this, condition, message.str());
}

Values Emitter::readVariables() const {
  return llvm::map_to_vector(
      variables, [](Variable *variable) { return variable->get(); });
}

// The body is built first, to learn which variables the loop must carry.
void Emitter::loop(Value begin, Value end, int64_t step,
                   function_ref<void(Value)> body) {
  std::optional<int64_t> from = getConstantIntValue(begin);
  std::optional<int64_t> to = getConstantIntValue(end);
  if (from && to && *to - *from <= step) {
    if (*to > *from)
      body(begin);
    return;
  }

  Values outside = readVariables();
  Region region;
  Block &block = region.emplaceBlock();
  Value iv = block.addArgument(getIndexType(), getLoc());
  for (Variable *variable : variables)
    variable->set(block.addArgument(variable->get().getType(), getLoc()));
  Values inside = readVariables();
  SmallVector<unsigned> changed;
  {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&block);
    body(iv);
    Values after = readVariables();
    changed = llvm::filter_to_vector(
        llvm::seq<unsigned>(after.size()),
        [&](unsigned i) { return after[i] != inside[i]; });
    scf::YieldOp::create(*this, pick(after, changed));
  }

  Values initial;
  for (auto [i, variable] : llvm::enumerate(variables)) {
    if (llvm::is_contained(changed, i)) {
      initial.push_back(outside[i]);
      continue;
    }
    inside[i].replaceAllUsesWith(outside[i]);
    block.eraseArgument(cast<BlockArgument>(inside[i]).getArgNumber());
    variable->set(outside[i]);
  }
  auto op = scf::ForOp::create(*this, begin, end, index(step), initial,
                               [](OpBuilder &, Location, Value, ValueRange) {});
  op.getRegion().takeBody(region);
  for (auto [i, result] : llvm::zip_equal(changed, op.getResults()))
    variables[i]->set(result);
}

void Emitter::shortLoop(Value begin, Value end,
                        function_ref<void(Value)> body) {
  loop(begin, end, body);
  auto op = dyn_cast<scf::ForOp>(*std::prev(getInsertionPoint()));
  if (!op)
    return;
  auto unroll = LLVM::LoopUnrollAttr::get(
      context, /*disable=*/getBoolAttr(true), {}, {}, {}, {}, {}, {});
  op->setAttr("loop_annotation", LLVM::LoopAnnotationAttr::get(
                                     context, {}, {}, {}, unroll, {}, {}, {},
                                     {}, {}, {}, {}, {}, {}, {}, {}));
}

void Emitter::nest(ValueRange ends, function_ref<void(ValueRange)> body) {
  if (ends.empty())
    return body({});
  nest(ends.drop_back(), [&](ValueRange outer) {
    loop(ends.back(), [&](Value iv) {
      Values ivs(outer);
      ivs.push_back(iv);
      body(ivs);
    });
  });
}

void Emitter::when(Value condition, function_ref<void()> body,
                   function_ref<void()> otherwise) {
  if (std::optional<int64_t> known = getConstantIntValue(condition)) {
    if (function_ref<void()> taken = *known ? body : otherwise)
      taken();
    return;
  }

  Values before = readVariables();
  std::array<Region, 2> regions;
  std::array<Values, 2> after;
  for (auto [side, emit] : llvm::enumerate(std::array{body, otherwise})) {
    InsertionGuard guard(*this);
    setInsertionPointToStart(&regions[side].emplaceBlock());
    if (emit)
      emit();
    after[side] = readVariables();
    for (auto [variable, value] : llvm::zip_equal(variables, before))
      variable->set(value);
  }

  auto changed = llvm::filter_to_vector(
      llvm::seq<unsigned>(before.size()), [&](unsigned i) {
        return after[0][i] != before[i] || after[1][i] != before[i];
      });
  auto op =
      scf::IfOp::create(*this, ValueRange(pick(before, changed)).getTypes(),
                        condition, /*addThenBlock=*/false,
                        /*addElseBlock=*/false);
  InsertionGuard guard(*this);
  for (unsigned side : llvm::seq(otherwise || !changed.empty() ? 2 : 1)) {
    op->getRegion(side).takeBody(regions[side]);
    setInsertionPointToEnd(&op->getRegion(side).front());
    scf::YieldOp::create(*this, pick(after[side], changed));
  }
  for (auto [i, result] : llvm::zip_equal(changed, op.getResults()))
    variables[i]->set(result);
}

Scratch::~Scratch() { memref::DeallocOp::create(emitter, buffer); }

Buckets::Buckets(Emitter &emitter, Value numKeys)
    : emitter(emitter), numKeys(numKeys),
      counters(emitter, numKeys, emitter.getIndexType()) {
  emitter.clear(counters.get());
}

Value Buckets::accumulate() {
  Variable total(emitter, emitter.index(0));
  emitter.loop(numKeys, [&](Value key) {
    Value count = emitter.read(counters.get(), key);
    emitter.write(total.get(), counters.get(), key);
    total.set(emitter.add(total.get(), count));
  });
  return total.get();
}

Value Buckets::claim(Value key) {
  Value place = emitter.read(counters.get(), key);
  emitter.write(emitter.add(place, 1), counters.get(), key);
  return place;
}
