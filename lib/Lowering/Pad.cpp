#include "Relayout/Lowering/Lowering.h"
#include "Relayout/Lowering/PadRegion.h"
#include "TensorBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// The part of a pad's source that survives, and where it goes.
struct Interior {
  Indices resultSizes, sourceOffsets, resultOffsets, sizes;
  bool crops = false;
  /// It is known to hold no elements.
  bool isEmpty = false;
  /// It is known that something is added or removed.
  bool changesSource = false;
};
} // namespace

/// Whether a slice at `offset` is known to start past a dimension's end.
static bool startsPastEnd(OpFoldResult offset, int64_t size) {
  return ShapedType::isStatic(size) &&
         getConstantIntValue(offset).value_or(0) >= size;
}

static Interior getInterior(TensorBuilder &b, tensor::PadOp op,
                            bool assumeNonNegative) {
  auto mayCrop = [&](OpFoldResult amount) {
    return !(assumeNonNegative && isa<Value>(amount)) &&
           !isProvablyNonNegative(amount);
  };
  Indices lows = op.getMixedLowPad(), highs = op.getMixedHighPad();
  (void)foldDynamicIndexList(lows);
  (void)foldDynamicIndexList(highs);
  AffineExpr zero = b.getAffineConstantExpr(0);
  AffineExpr first = b.operand(0), second = b.operand(1), third = b.operand(2);

  Interior interior;
  for (auto [size, low, high, staticSize, staticResultSize] : llvm::zip_equal(
           b.getSizes(op.getSource()), lows, highs,
           op.getSourceType().getShape(), op.getResultType().getShape())) {
    OpFoldResult resultSize =
        ShapedType::isStatic(staticResultSize)
            ? b.getIndexAttr(staticResultSize)
            : b.apply(first + second + third, {size, low, high});
    OpFoldResult from = b.getIndexAttr(0), to = low, kept = size;
    bool cropsLow = mayCrop(low), cropsHigh = mayCrop(high);
    if (cropsLow) {
      from = b.min({first, second}, {b.max({-first, zero}, low), size});
      to = b.max({first, zero}, low);
    }
    // Even an empty slice must start within bounds.
    if (cropsHigh && !isZeroInteger(to))
      to = b.min({first, second}, {to, resultSize});
    if (cropsLow || cropsHigh) {
      kept =
          b.min({first, second}, {b.apply(first - second, {size, from}),
                                  b.apply(first - second, {resultSize, to})});
      interior.crops = true;
    }
    interior.isEmpty |= isZeroInteger(kept) ||
                        startsPastEnd(from, staticSize) ||
                        startsPastEnd(to, staticResultSize);
    interior.changesSource |= getConstantIntValue(low).value_or(0) != 0 ||
                              getConstantIntValue(high).value_or(0) != 0;
    interior.resultSizes.push_back(resultSize);
    interior.sourceOffsets.push_back(from);
    interior.resultOffsets.push_back(to);
    interior.sizes.push_back(kept);
  }
  return interior;
}

/// Moves the pad's region before `anchor`, so that handles into it stay valid.
static Value inlineRegion(RewriterBase &rewriter, tensor::PadOp op,
                          Block *block, Block::iterator anchor,
                          ValueRange indices) {
  Block &body = op.getRegion().front();
  for (auto [argument, index] : llvm::zip(body.getArguments(), indices))
    rewriter.replaceAllUsesWith(argument, index);
  for (Operation &inner : llvm::make_early_inc_range(body.without_terminator()))
    rewriter.moveOpBefore(&inner, block, anchor);
  return body.getTerminator()->getOperand(0);
}

/// Evaluates the region on the border only: inside, it may read out of bounds.
static Operation *buildVaryingFill(RewriterBase &rewriter, TensorBuilder &b,
                                   tensor::PadOp op, const Interior &interior,
                                   Value dest) {
  auto toValues = [&](ArrayRef<OpFoldResult> indices) {
    return getValueOrCreateConstantIndexOp(b, b.getLoc(), indices);
  };
  SmallVector<Value> starts = toValues(interior.resultOffsets);
  SmallVector<Value> sizes = toValues(interior.sizes);
  Type type = op.getResultType().getElementType();
  return b.buildFromIndices(dest, [&](ArrayRef<Value> indices) {
    Value onBorder = arith::ConstantIntOp::create(b, 0, 1);
    for (auto [index, start, size] : llvm::zip_equal(indices, starts, sizes)) {
      // Unsigned, so an index before the start is outside too.
      Value outside = arith::CmpIOp::create(
          b, arith::CmpIPredicate::uge,
          b.createOrFold<arith::SubIOp>(index, start), size);
      onBorder = b.createOrFold<arith::OrIOp>(outside, onBorder);
    }
    // LLVM would widen a bf16 that leaves a branch, and so quiet a NaN.
    Type carried = type.isBF16() ? b.getI16Type() : type;
    auto bitcast = [&](Type to, Value value) -> Value {
      return type == carried ? value : arith::BitcastOp::create(b, to, value);
    };
    auto branch =
        scf::IfOp::create(b, carried, onBorder, /*withElseRegion=*/true);
    Block *border = branch.thenBlock();
    b.setInsertionPointToEnd(border);
    Value value = inlineRegion(rewriter, op, border, border->end(), indices);
    scf::YieldOp::create(b, bitcast(carried, value));
    b.setInsertionPointToEnd(branch.elseBlock());
    scf::YieldOp::create(b, b.buildFiller(carried));
    b.setInsertionPointAfter(branch);
    return bitcast(type, branch.getResult(0));
  });
}

LoweredPad relayout::lowerPad(RewriterBase &rewriter, tensor::PadOp op,
                              bool assumeNonNegative) {
  TensorBuilder b(rewriter, op);
  Interior interior = getInterior(b, op, assumeNonNegative);
  RankedTensorType type = op.getResultType();
  SmallVector<Value> sizes = b.getDynamicSizes(type, interior.resultSizes);
  // An insertion that covers everything folds to its source, which would break
  // the promise of `nofold`. A copy into an allocation does not.
  bool mustCopy = op.getNofold() && !interior.changesSource;
  Value dest =
      mustCopy
          ? bufferization::AllocTensorOp::create(b, type, sizes).getResult()
          : tensor::EmptyOp::create(b, type, sizes).getResult();

  LoweredPad lowered;
  if (hasUniformValue(op))
    lowered.fill = linalg::FillOp::create(
        b, inlineRegion(rewriter, op, op->getBlock(), op->getIterator(), {}),
        dest);
  else
    lowered.fill = buildVaryingFill(rewriter, b, op, interior, dest);
  Value filled = lowered.fill->getResult(0);
  if (interior.isEmpty || isKnownEmpty(op.getSource())) {
    rewriter.replaceOp(op, filled);
    return lowered;
  }

  Indices strides = b.repeat(1, type.getRank());
  Value kept = op.getSource();
  if (interior.crops)
    kept = tensor::ExtractSliceOp::create(b, kept, interior.sourceOffsets,
                                          interior.sizes, strides);
  if (mustCopy) {
    Value window = tensor::ExtractSliceOp::create(
        b, filled, interior.resultOffsets, interior.sizes, strides);
    kept = linalg::CopyOp::create(b, kept, window).getResult(0);
  }
  lowered.insert = tensor::InsertSliceOp::create(
      b, kept, filled, interior.resultOffsets, interior.sizes, strides);
  rewriter.replaceOp(op, lowered.insert);
  return lowered;
}
