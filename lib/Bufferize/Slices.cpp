#include "Slices.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::relayout;

static bool isAmbiguous(OffsetSizeAndStrideOpInterface op,
                        RankedTensorType slice) {
  return !op.hasUnitStride() && llvm::is_contained(slice.getShape(), 1) &&
         slice.getShape().size() < op.getStaticSizes().size();
}

static RankedTensorType dropUnitDims(RankedTensorType type) {
  return type.clone(llvm::filter_to_vector(
      type.getShape(), [](int64_t size) { return size != 1; }));
}

static void disambiguate(RewriterBase &rewriter, tensor::ExtractSliceOp op) {
  RankedTensorType type = op.getType();
  if (!isAmbiguous(op, type))
    return;
  // Each unit dimension joins the group of the next other one, or the last.
  RankedTensorType squeezed = dropUnitDims(type);
  SmallVector<ReassociationIndices> groups(squeezed.getRank());
  size_t group = 0;
  for (auto [dim, size] : llvm::enumerate(type.getShape())) {
    if (!groups.empty())
      groups[std::min(group, groups.size() - 1)].push_back(
          static_cast<int64_t>(dim));
    group += size != 1;
  }
  Value slice = tensor::ExtractSliceOp::create(
      rewriter, op.getLoc(), squeezed, op.getSource(), op.getMixedOffsets(),
      op.getMixedSizes(), op.getMixedStrides());
  rewriter.replaceOpWithNewOp<tensor::ExpandShapeOp>(op, type, slice, groups);
}

static void disambiguate(RewriterBase &rewriter, tensor::InsertSliceOp op) {
  if (!isAmbiguous(op, op.getSourceType()))
    return;
  Value squeezed = tensor::createCanonicalRankReducingExtractSliceOp(
      rewriter, op.getLoc(), op.getSource(), dropUnitDims(op.getSourceType()));
  rewriter.modifyOpInPlace(op, [&] { op.getSourceMutable().set(squeezed); });
}

void relayout::disambiguateSlices(RewriterBase &rewriter, Operation *root) {
  root->walk([&](Operation *op) {
    rewriter.setInsertionPoint(op);
    if (auto extract = dyn_cast<tensor::ExtractSliceOp>(op))
      disambiguate(rewriter, extract);
    else if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      disambiguate(rewriter, insert);
  });
}
