#include "Relayout/Layout/Tiling.h"
#include "Relayout/Lowering/Expansion.h"
#include "Relayout/Lowering/Lowering.h"
#include "TensorBuilder.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::relayout;

/// Whether `packed` is a single tile whose dimensions are in their plain order.
static bool isOneTileInOrder(RankedTensorType packed,
                             ArrayRef<int64_t> innerDimsPos) {
  return isIdentityPermutation(innerDimsPos) &&
         llvm::all_of(packed.getShape().drop_back(innerDimsPos.size()),
                      [](int64_t size) { return size == 1; });
}

static bool differsByUnitDims(ArrayRef<int64_t> longer,
                              ArrayRef<int64_t> shorter) {
  return computeRankReductionMask(longer, shorter).has_value();
}

/// The type of `packed` with each tile's dimension after its outer one.
static RankedTensorType getSplitType(RankedTensorType packed,
                                     const Tiling &tiling) {
  return RankedTensorType::get(
      applyPermutation(packed.getShape(), tiling.unpackOrder),
      packed.getElementType());
}

static bool mayNeedPadding(linalg::PackOp op, ArrayRef<OpFoldResult> high) {
  return op.getPaddingValue() && !llvm::all_of(high, isZeroInteger);
}

/// Does the work of an expansion and a transpose, one element at a time.
static Operation *buildGather(TensorBuilder &b, Value padded, Value dest,
                              const Tiling &tiling,
                              ArrayRef<OpFoldResult> splitSizes) {
  return b.buildFromIndices(dest, [&](ArrayRef<Value> packed) -> Value {
    SmallVector<Value> split = applyPermutation(packed, tiling.unpackOrder);
    Indices plain;
    for (ArrayRef<int64_t> group : tiling.groups) {
      plain.push_back(split[group[0]]);
      if (group.size() == 2)
        plain.back() =
            b.apply(b.operand(0) * b.operand(1) + b.operand(2),
                    {plain.back(), splitSizes[group[1]], split[group[1]]});
    }
    return tensor::ExtractOp::create(
        b, padded, getValueOrCreateConstantIndexOp(b, b.getLoc(), plain));
  });
}

LoweredPack relayout::lowerPack(RewriterBase &rewriter, linalg::PackOp op,
                                PackOptions options) {
  TensorBuilder b(rewriter, op);
  auto packedType = cast<RankedTensorType>(op.getDest().getType());
  auto plainType = cast<RankedTensorType>(op.getSource().getType());
  int64_t rank = plainType.getRank();
  Tiling tiling(rank, op.getInnerDimsPos(), op.getOuterDimsPerm());
  RankedTensorType splitType = getSplitType(packedType, tiling);
  RankedTensorType paddedType = plainType.clone(
      tensor::CollapseShapeOp::inferCollapsedType(splitType, tiling.groups)
          .getShape());

  Indices packedSizes = b.getSizes(op.getDest());
  Indices splitSizes = applyPermutation(packedSizes, tiling.unpackOrder);
  Indices high = b.repeat(0, rank);
  for (int64_t dim : op.getInnerDimsPos()) {
    if (!options.alwaysPad && !op.getPaddingValue())
      break;
    ArrayRef<int64_t> group = tiling.groups[dim];
    high[dim] =
        b.apply(b.operand(0) * b.operand(1) - b.operand(2),
                {splitSizes[group[0]], splitSizes[group[1]],
                 tensor::getMixedSize(b, b.getLoc(), op.getSource(), dim)});
  }

  LoweredPack lowered;
  Value padded = op.getSource();
  if (options.alwaysPad || mayNeedPadding(op, high)) {
    Value value = op.getPaddingValue();
    padded = lowered.pad =
        b.buildPad(paddedType, padded, b.repeat(0, rank), high,
                   value ? value : b.buildFiller(plainType.getElementType()));
  }
  padded = b.castTo(paddedType, padded);

  // There is no transpose of rank 0.
  if ((options.padLikeAsInsertSlice || rank == 0) &&
      isOneTileInOrder(packedType, op.getInnerDimsPos()) &&
      differsByUnitDims(packedType.getShape(), paddedType.getShape())) {
    rewriter.replaceOp(op, tensor::InsertSliceOp::create(
                               b, padded, op.getDest(),
                               b.repeat(0, packedSizes.size()), packedSizes,
                               b.repeat(1, packedSizes.size())));
    return lowered;
  }
  if (!canLowerExpansion(splitType, tiling.groups)) {
    rewriter.replaceOp(
        op, buildGather(b, padded, op.getDest(), tiling, splitSizes));
    return lowered;
  }
  lowered.expand = tensor::ExpandShapeOp::create(b, splitType, padded,
                                                 tiling.groups, splitSizes);
  lowered.transpose = linalg::TransposeOp::create(
      b, lowered.expand, op.getDest(), tiling.packOrder);
  rewriter.replaceOp(op, lowered.transpose);
  return lowered;
}

/// The slice of its source that `op` amounts to, or null if it is none.
static tensor::ExtractSliceOp buildUnpad(TensorBuilder &b,
                                         linalg::UnPackOp op) {
  auto packedType = cast<RankedTensorType>(op.getSource().getType());
  auto plainType = cast<RankedTensorType>(op.getDest().getType());
  if (!isOneTileInOrder(packedType, op.getInnerDimsPos()))
    return nullptr;
  size_t tileRank = op.getInnerDimsPos().size();
  SmallVector<int64_t> shape(plainType.getRank(), 1);
  llvm::append_range(shape, plainType.getShape().take_front(tileRank));
  if (!differsByUnitDims(shape, plainType.getShape()))
    return nullptr;

  Indices sizes = b.repeat(1, plainType.getRank());
  sizes.append(b.getSizes(op.getDest()));
  sizes.truncate(shape.size());
  return tensor::ExtractSliceOp::create(b, plainType, op.getSource(),
                                        b.repeat(0, sizes.size()), sizes,
                                        b.repeat(1, sizes.size()));
}

LoweredUnPack relayout::lowerUnPack(RewriterBase &rewriter, linalg::UnPackOp op,
                                    bool unpadLikeAsExtractSlice) {
  LoweredUnPack lowered;
  if (isKnownEmpty(op.getSource()) || isKnownEmpty(op.getDest())) {
    rewriter.replaceOp(op, op.getDest());
    return lowered;
  }
  TensorBuilder b(rewriter, op);
  if (unpadLikeAsExtractSlice)
    lowered.slice = buildUnpad(b, op);
  if (lowered.slice) {
    rewriter.replaceOp(op, lowered.slice);
    return lowered;
  }

  int64_t rank = op.getDestRank();
  if (rank == 0) {
    rewriter.replaceOp(op,
                       linalg::CopyOp::create(b, op.getSource(), op.getDest()));
    return lowered;
  }
  Tiling tiling(rank, op.getInnerDimsPos(), op.getOuterDimsPerm());
  lowered.empty = tensor::EmptyOp::create(
      b, applyPermutation(b.getSizes(op.getSource()), tiling.unpackOrder),
      getElementTypeOrSelf(op.getSource()));
  lowered.transpose = linalg::TransposeOp::create(
      b, op.getSource(), lowered.empty, tiling.unpackOrder);
  lowered.collapse = tensor::CollapseShapeOp::create(
      b, lowered.transpose->getResult(0), tiling.groups);
  lowered.slice = tensor::ExtractSliceOp::create(
      b, lowered.collapse, b.repeat(0, rank), b.getSizes(op.getDest()),
      b.repeat(1, rank));
  rewriter.replaceOp(
      op, linalg::CopyOp::create(b, lowered.slice.getResult(), op.getDest()));
  return lowered;
}
