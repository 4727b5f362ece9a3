#include "Relayout/Lowering/Expansion.h"

#include "TensorBuilder.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::relayout;

bool relayout::canLowerExpansion(ShapedType result,
                                 ArrayRef<ReassociationIndices> groups) {
  return llvm::all_of(groups, [&](ArrayRef<int64_t> group) {
    ArrayRef<int64_t> sizes = result.getShape().slice(group[0], group.size());
    return ShapedType::isStaticShape(sizes) ||
           llvm::count_if(sizes, [](int64_t size) { return size <= 0; }) == 1;
  });
}

void relayout::replaceUnlowerableExpansions(RewriterBase &rewriter,
                                            Operation *root) {
  root->walk([&](memref::ExpandShapeOp op) {
    MemRefType type = op.getResultType();
    SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
    if (canLowerExpansion(type, groups))
      return;
    TensorBuilder b(rewriter, op);
    auto source = memref::ExtractStridedMetadataOp::create(b, op.getSrc());
    auto [staticStrides, staticOffset] = type.getStridesAndOffset();
    auto preferStatic = [&](int64_t known, OpFoldResult computed) {
      return ShapedType::isStatic(known) ? b.getIndexAttr(known) : computed;
    };
    Indices sizes = op.getMixedOutputShape(), strides(sizes.size());
    for (auto [group, outer] : llvm::zip_equal(groups, source.getStrides())) {
      OpFoldResult stride = outer;
      for (int64_t dim : llvm::reverse(group)) {
        strides[dim] = preferStatic(staticStrides[dim], stride);
        if (dim != group.front())
          stride = b.apply(b.operand(0) * b.operand(1), {stride, sizes[dim]});
      }
    }
    rewriter.replaceOp(op, memref::ReinterpretCastOp::create(
                               b, type, source.getBaseBuffer(),
                               preferStatic(staticOffset, source.getOffset()),
                               sizes, strides));
  });
}
