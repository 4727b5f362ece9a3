#include "Conversion.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Transforms/Passes.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::relayout;

/// A buffer gives a narrower element a whole byte, while a vector packs them.
static bool isLaidOutAsInVectors(Value buffer) {
  Type element = cast<ShapedType>(buffer.getType()).getElementType();
  return element.isIndex() ||
         (element.isIntOrFloat() &&
          llvm::is_contained({8U, 16U, 32U, 64U},
                             element.getIntOrFloatBitWidth()));
}

/// For such an op LLVM calls a library per lane on x86, and rounds the ties of
/// a vector wrongly on AArch64.
static bool roundsToBF16(Operation &op) {
  return op.getNumResults() == 1 && op.getResult(0).getType().isBF16() &&
         !isa<arith::BitcastOp, arith::ConstantOp, arith::NegFOp,
              arith::SelectOp, math::AbsFOp, math::CopySignOp>(op);
}

/// Whether rounding to f32 first leaves the bf16 result of `op` the same.
static bool mayRoundTwice(Operation &op) {
  if (isa<arith::SIToFPOp, arith::UIToFPOp>(op))
    return op.getOperand(0).getType().getIntOrFloatBitWidth() <=
           APFloat::semanticsPrecision(APFloat::IEEEsingle());
  return isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
             arith::MaximumFOp, arith::MinimumFOp, arith::MaxNumFOp,
             arith::MinNumFOp, math::CeilOp, math::FloorOp, math::RoundOp,
             math::RoundEvenOp, math::SqrtOp, math::TruncOp>(op);
}

static void computeInF32(Operation &op) {
  IRRewriter rewriter(&op);
  Type wide = rewriter.getF32Type();
  auto operands = llvm::map_to_vector(op.getOperands(), [&](Value v) -> Value {
    return v.getType().isBF16()
               ? arith::ExtFOp::create(rewriter, op.getLoc(), wide, v)
               : v;
  });
  rewriter.replaceOpWithNewOp<arith::TruncFOp>(
      &op, rewriter.getBF16Type(),
      clone(rewriter, &op, wide, operands)->getResult(0));
}

/// Other math ops become a call per lane, which unrolling would only multiply.
static bool isVectorInstruction(Operation &op) {
  if (isa<arith::ConstantOp, YieldOp>(op))
    return llvm::all_of(op.getResultTypes(), VectorType::isValidElementType);
  return op.hasTrait<OpTrait::Vectorizable>() &&
         llvm::all_of(op.getOperandTypes(), VectorType::isValidElementType) &&
         !isa<arith::RemFOp>(op) && !roundsToBF16(op) &&
         (isa<arith::ArithDialect>(op.getDialect()) ||
          isa<math::AbsFOp, math::AbsIOp, math::CeilOp, math::CopySignOp,
              math::FloorOp, math::FmaOp, math::RoundOp, math::RoundEvenOp,
              math::SqrtOp, math::TruncOp>(op));
}

bool relayout::hasVectorForm(MoveOp move) {
  return isLaidOutAsInVectors(move.getSource()) &&
         isLaidOutAsInVectors(move.getDest()) &&
         llvm::all_of(move.getConversion().getOps(), isVectorInstruction);
}

bool relayout::readsF16(Block &conversion) {
  return llvm::any_of(conversion, [](Operation &op) {
    return llvm::any_of(op.getOperandTypes(), llvm::IsaPred<Float16Type>);
  });
}

void relayout::expandBF16Ops(MoveOp move) {
  if (move.getConversion().empty())
    return;
  for (Operation &op : llvm::make_early_inc_range(move.getConversion().front()))
    if (roundsToBF16(op) && mayRoundTwice(op))
      computeInF32(op);
  RewritePatternSet patterns(move.getContext());
  arith::populateExpandBFloat16Patterns(patterns);
  walkAndApplyPatterns(move, std::move(patterns));
}

Value relayout::emitConversion(OpBuilder &builder, Block &conversion,
                               Value input, std::optional<int64_t> lanes) {
  IRMapping mapping;
  mapping.map(conversion.getArgument(0), input);
  auto isWide = [&](Value value) {
    return mapping.lookupOrDefault(value).getType() != value.getType();
  };
  auto widen = [&](Value value) -> Value {
    Value mapped = mapping.lookupOrDefault(value);
    if (!lanes || isWide(value))
      return mapped;
    return vector::BroadcastOp::create(builder, value.getLoc(),
                                       VectorType::get(*lanes, value.getType()),
                                       mapped);
  };
  for (Operation &op : conversion.without_terminator()) {
    if (!lanes || llvm::none_of(op.getOperands(), isWide)) {
      builder.clone(op, mapping);
      continue;
    }
    auto operands = llvm::map_to_vector(op.getOperands(), widen);
    auto types = llvm::map_to_vector(op.getResultTypes(), [&](Type type) {
      return Type(VectorType::get(*lanes, type));
    });
    mapping.map(op.getResults(),
                clone(builder, &op, types, operands)->getResults());
  }
  return widen(conversion.getTerminator()->getOperand(0));
}
