#include "PlanEmitter.h"

#include "Conversion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
class PlanEmitter {
public:
  PlanEmitter(OpBuilder &builder, Location location, ExprEmitter &exprs,
              const PlanOperands &operands)
      : builder(builder), location(location), exprs(exprs), operands(operands) {
  }

  void emit(const Nodes &nodes);

private:
  void emit(const Kernel &kernel);
  void emit(const Loop &loop);
  void emit(const Parallel &parallel);
  void emit(const Branch &branch);
  void emit(const Fence &);
  Value emitStep(const Step &step, const Kernel &kernel,
                 ArrayRef<Value> earlier);
  Value emitTest(const LaneTest &test, bool isHidden);
  Value emitTests(ArrayRef<LaneTest> tests, bool isHidden = false);
  Value emitMask(const FlatBuffer &buffer, const Step &step);
  Value getHiddenZero();
  Value load(const Step &step);
  void store(const Step &step, Value value);
  Value getFill(const Step &step);
  Value toBits(Value value);
  Value bitcast(Value value, Type element);
  Value keepAsBits(Value bits);

  Value convert(const Step &step, Value input);
  Value freeze(Value index);
  Value getIndex(const FlatBuffer &buffer, const Step &step);
  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(builder, location, std::forward<Args>(args)...);
  }

  OpBuilder &builder;
  Location location;
  ExprEmitter &exprs;
  const PlanOperands &operands;
  DenseMap<std::pair<int, int64_t>, Value> fills;
  Value hiddenZero;
  /// The row of each buffer that the kernel touched last, and its index.
  DenseMap<const FlatBuffer *, std::pair<Expr, Value>> lastRows;
};
} // namespace

static Type getElement(const FlatBuffer &buffer) {
  return cast<MemRefType>(buffer.row.getType()).getElementType();
}

void PlanEmitter::emit(const Nodes &nodes) {
  for (const Node &node : nodes)
    std::visit([&](const auto &kind) { emit(kind); },
               static_cast<const Node::variant &>(node));
}

static Attribute getLeaveAlone(Builder &builder) {
  return LLVM::LoopAnnotationAttr::get(
      builder.getContext(), /*disableNonforced=*/builder.getBoolAttr(true), {},
      {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
}

void PlanEmitter::emit(const Loop &loop) {
  auto emitLoop = [&] {
    Value begin = exprs.emit(loop.begin), end = exprs.emit(loop.end);
    auto op = create<scf::ForOp>(begin, end, exprs.emit(loop.step));
    if (loop.isEdge)
      op->setAttr("llvm.loop_annotation", getLeaveAlone(builder));
    exprs.within(op.getBody(), loop.axis, [&] { emit(loop.body); });
  };
  if (loop.isEdge)
    exprs.confine(emitLoop);
  else
    emitLoop();
}

void PlanEmitter::emit(const Parallel &parallel) {
  auto counts =
      llvm::map_to_vector(parallel.counts, [&](const Expr &e) -> OpFoldResult {
        if (e.isConstant())
          return builder.getIndexAttr(e.getConstantTerm());
        return exprs.emit(e);
      });
  auto op = create<scf::ForallOp>(counts, ValueRange(), std::nullopt);
  exprs.within(op.getBody(), parallel.axes, [&] { emit(parallel.body); });
}

void PlanEmitter::emit(const Branch &branch) {
  Value value = exprs.emit(branch.condition);
  Value holds =
      create<arith::CmpIOp>(arith::CmpIPredicate::sge, value, exprs.emit(0));
  auto op = create<scf::IfOp>(holds, !branch.otherwise.empty());
  exprs.within(op.thenBlock(), {}, [&] { emit(branch.taken); });
  if (!branch.otherwise.empty())
    exprs.within(op.elseBlock(), {}, [&] { emit(branch.otherwise); });
}

void PlanEmitter::emit(const Fence &) {
  create<LLVM::FenceOp>(LLVM::AtomicOrdering::seq_cst);
}

void PlanEmitter::emit(const Kernel &kernel) {
  SmallVector<Value> values;
  lastRows.clear();
  hiddenZero = {};
  for (const Step &step : kernel.steps)
    values.push_back(emitStep(step, kernel, values));
}

/// The same index, at no cost, but out of reach of LLVM's loop analysis.
Value PlanEmitter::freeze(Value index) {
  Value bits = create<arith::IndexCastOp>(builder.getI64Type(), index);
  return create<arith::IndexCastOp>(index.getType(),
                                    create<LLVM::FreezeOp>(bits));
}

/// Steps from one row to the next by a run-time stride. An index for each row
/// would be hoisted, and there are more rows than registers.
Value PlanEmitter::getIndex(const FlatBuffer &buffer, const Step &step) {
  Expr index = buffer.origin + step.offset;
  int64_t column = index.getConstantTerm();
  auto &[row, start] = lastRows[&buffer];
  Expr jump = index - column - row;
  if (!start || jump.usesAnyAxis())
    start = exprs.emit(index - column);
  else if (jump != 0)
    start = create<arith::AddIOp>(freeze(start), exprs.emit(jump));
  row = index - column;
  return column ? create<arith::AddIOp>(start, exprs.emit(column)) : start;
}

/// LLVM may widen a small float to shuffle it, which is slow and alters NaNs.
Value PlanEmitter::toBits(Value value) {
  auto real = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  if (!real || real.getWidth() >= 32)
    return value;
  return bitcast(value, builder.getIntegerType(real.getWidth()));
}

Value PlanEmitter::bitcast(Value value, Type element) {
  // The element may itself be a vector.
  if (value.getType() == element || getElementTypeOrSelf(value) == element)
    return value;
  auto type = dyn_cast<VectorType>(value.getType());
  return create<arith::BitcastOp>(type ? type.clone(element) : element, value);
}

/// An i16 zero that each kernel hides from LLVM anew.
Value PlanEmitter::getHiddenZero() {
  if (!hiddenZero) {
    Value zero = create<arith::ConstantIntOp>(0, 16);
    hiddenZero = create<LLVM::InlineAsmOp>(
                     zero.getType(), zero, "", "=r,0",
                     /*has_side_effects=*/true, /*is_align_stack=*/false,
                     LLVM::TailCallKind::None, nullptr, nullptr)
                     .getRes();
  }
  return hiddenZero;
}

/// x86 stores a bf16 vector lane by lane, and through f32 if it comes from
/// another block. So the cast from `bits` must neither cancel nor be hoisted.
Value PlanEmitter::keepAsBits(Value bits) {
  Value zero = getHiddenZero();
  auto type = dyn_cast<VectorType>(bits.getType());
  return create<arith::XOrIOp>(
      bits, type ? create<vector::BroadcastOp>(type, zero) : zero);
}

/// An i1 if the test is uniform, else a vector of them.
Value PlanEmitter::emitTest(const LaneTest &test, bool isHidden) {
  using arith::CmpIPredicate;
  if (test.isUniform()) {
    Value base = exprs.emit(test.base);
    return create<arith::CmpIOp>(CmpIPredicate::ult, base,
                                 exprs.emit(test.limit));
  }
  Value steps = create<arith::ConstantOp>(
      builder.getI32VectorAttr(llvm::to_vector_of<int32_t>(test.steps)));
  auto compareTo = [&](CmpIPredicate predicate, const Expr &bound) -> Value {
    Value narrow = create<arith::IndexCastOp>(
        builder.getI32Type(),
        exprs.emit(min(max(bound, INT32_MIN), INT32_MAX)));
    if (isHidden)
      narrow = create<arith::XOrIOp>(
          narrow, create<arith::ExtSIOp>(narrow.getType(), getHiddenZero()));
    return create<arith::CmpIOp>(
        predicate, steps, create<vector::BroadcastOp>(steps.getType(), narrow));
  };
  Value below = compareTo(CmpIPredicate::slt, test.limit - test.base);
  if (isNonNegative(test.base + *llvm::min_element(test.steps)))
    return below;
  return create<arith::AndIOp>(below,
                               compareTo(CmpIPredicate::sge, 0 - test.base));
}

Value PlanEmitter::emitTests(ArrayRef<LaneTest> tests, bool isHidden) {
  SmallVector<Value> results = llvm::map_to_vector(
      tests, [&](const LaneTest &test) { return emitTest(test, isHidden); });
  Type type = builder.getI1Type();
  for (Value result : results)
    if (isa<VectorType>(result.getType()))
      type = result.getType();
  Value all;
  for (Value result : results) {
    if (result.getType() != type)
      result = create<vector::BroadcastOp>(type, result);
    all = all ? create<arith::AndIOp>(all, result) : result;
  }
  return all;
}

/// For AVX2, LLVM splits a wider access, and may drop the mask of a part that
/// it knows to be all off. So it must not know.
Value PlanEmitter::emitMask(const FlatBuffer &buffer, const Step &step) {
  constexpr int64_t kUnsplitBits = 256;
  if (step.tests.empty())
    return {};
  Type element = getElement(buffer);
  int64_t bits = element.isIndex() ? IndexType::kInternalStorageBitWidth
                                   : element.getIntOrFloatBitWidth();
  return emitTests(step.tests, step.lanes * bits > kUnsplitBits);
}

Value PlanEmitter::load(const Step &step) {
  const FlatBuffer &buffer = operands.source;
  Value index = getIndex(buffer, step);
  if (step.lanes == Step::kScalar)
    return create<memref::LoadOp>(buffer.row, index);
  auto type = VectorType::get(step.lanes, getElement(buffer));
  if (step.tests.empty())
    return toBits(create<vector::LoadOp>(type, buffer.row, index));

  Value holds = emitMask(buffer, step);
  Value unread = create<arith::ConstantOp>(builder.getZeroAttr(type));
  if (isa<VectorType>(holds.getType()))
    return toBits(
        create<vector::MaskedLoadOp>(type, buffer.row, index, holds, unread));
  unread = toBits(unread);
  auto branch = create<scf::IfOp>(unread.getType(), holds, true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  create<scf::YieldOp>(toBits(create<vector::LoadOp>(type, buffer.row, index)));
  builder.setInsertionPointToStart(branch.elseBlock());
  create<scf::YieldOp>(unread);
  return branch.getResult(0);
}

void PlanEmitter::store(const Step &step, Value value) {
  const FlatBuffer &buffer = operands.destination;
  Value index = getIndex(buffer, step);
  auto getElements = [&] { return bitcast(value, getElement(buffer)); };
  if (step.lanes == Step::kScalar) {
    create<memref::StoreOp>(getElements(), buffer.row, index);
    return;
  }
  OpBuilder::InsertionGuard guard(builder);
  if (Value holds = emitMask(buffer, step)) {
    if (isa<VectorType>(holds.getType())) {
      create<vector::MaskedStoreOp>(buffer.row, index, holds, getElements());
      return;
    }
    builder.setInsertionPointToStart(
        create<scf::IfOp>(holds, false).thenBlock());
  }
  auto op = create<vector::StoreOp>(getElements(), buffer.row, index);
  if (step.kind == Step::Stream) {
    op.setNontemporal(true);
    op.setAlignment(step.alignment);
  }
}

Value PlanEmitter::getFill(const Step &step) {
  Value &splat = fills[{step.first, step.lanes}];
  if (!splat)
    splat = exprs.outside([&] {
      Value bits = operands.fills[step.first];
      if (step.lanes != Step::kScalar || bits.getType().isBF16()) {
        // x86 takes a bf16 from one block to the next as f32, and quiets it.
        OpBuilder::InsertionGuard guard(builder);
        builder.setInsertionPointAfterValue(bits);
        bits = toBits(bits);
      }
      if (step.lanes == Step::kScalar)
        return bits;
      return Value(create<vector::BroadcastOp>(
          VectorType::get(step.lanes, bits.getType()), bits));
    });
  return splat;
}

Value PlanEmitter::convert(const Step &step, Value input) {
  Block &conversion = *operands.conversion;
  if (step.lanes == Step::kScalar)
    return emitConversion(builder, conversion, input, std::nullopt);
  Value output = toBits(
      emitConversion(builder, conversion,
                     bitcast(input, getElement(operands.source)), step.lanes));
  Type element = getElementTypeOrSelf(output);
  if (step.lanes <= 4 || !element.isIntOrFloat() ||
      element.getIntOrFloatBitWidth() != 32 || !readsF16(conversion))
    return output;
  // x86 moves an interleave ahead of widening f16, which only four lanes
  // survive.
  Value real = bitcast(output, builder.getF32Type());
  auto fence = create<LLVM::CallIntrinsicOp>(
      real.getType(), builder.getStringAttr("llvm.arithmetic.fence"), real);
  return bitcast(fence.getResult(0), element);
}

/// `earlier` holds the results of the steps of `kernel` before `step`.
Value PlanEmitter::emitStep(const Step &step, const Kernel &kernel,
                            ArrayRef<Value> earlier) {
  switch (step.kind) {
  case Step::Load:
    return load(step);
  case Step::Convert:
    return convert(step, earlier[step.first]);
  case Step::Fill:
    return getFill(step);
  case Step::Shuffle:
    return create<vector::ShuffleOp>(earlier[step.first], earlier[step.second],
                                     step.mask);
  case Step::Select:
    return create<arith::SelectOp>(emitTests(step.tests), earlier[step.first],
                                   earlier[step.second]);
  case Step::Store:
  case Step::Stream: {
    Value value = earlier[step.first];
    Step::Kind origin = kernel.steps[step.first].kind;
    if (getElement(operands.destination).isBF16() &&
        (origin == Step::Fill ||
         (origin == Step::Load && step.lanes != Step::kScalar)))
      value = keepAsBits(value);
    store(step, value);
    return {};
  }
  case Step::Prefetch:
  case Step::Claim: {
    bool isWrite = step.kind == Step::Claim;
    const FlatBuffer &buffer = isWrite ? operands.destination : operands.source;
    create<memref::PrefetchOp>(buffer.row, getIndex(buffer, step), isWrite,
                               /*localityHint=*/3, /*isDataCache=*/true);
    return {};
  }
  }
  llvm_unreachable("every kind is handled");
}

void relayout::emitPlan(OpBuilder &builder, Location location,
                        ExprEmitter &exprs, const PlanOperands &operands,
                        const Nodes &nodes) {
  PlanEmitter(builder, location, exprs, operands).emit(nodes);
}
