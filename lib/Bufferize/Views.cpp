#include "Views.h"

#include "Relayout/Lowering/Expansion.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/ViewLikeInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// Spells a view out as an offset, sizes and strides.
class ViewBuilder {
public:
  ViewBuilder(RewriterBase &rewriter, Operation *view)
      : rewriter(rewriter), view(view) {
    rewriter.setInsertionPoint(view);
    source = memref::ExtractStridedMetadataOp::create(rewriter, view->getLoc(),
                                                      view->getOperand(0));
    offset = source.getOffset();
  }

  Value toValue(OpFoldResult index) {
    return getValueOrCreateConstantIndexOp(rewriter, view->getLoc(), index);
  }
  template <typename Op>
  Value combine(OpFoldResult lhs, OpFoldResult rhs) {
    Value left = toValue(lhs);
    return rewriter.createOrFold<Op>(view->getLoc(), left, toValue(rhs));
  }

  /// Replaces the view. What its type knows takes the place of computed values.
  void finish() {
    auto type = cast<MemRefType>(view->getResult(0).getType());
    auto [knownStrides, knownOffset] = type.getStridesAndOffset();
    auto choose = [&](int64_t known, OpFoldResult &computed) {
      computed = ShapedType::isStatic(known)
                     ? OpFoldResult(rewriter.getIndexAttr(known))
                     : toValue(computed);
    };
    choose(knownOffset, offset);
    for (int64_t dim = 0; dim < type.getRank(); ++dim) {
      choose(type.getDimSize(dim), sizes[dim]);
      choose(knownStrides[dim], strides[dim]);
    }
    rewriter.replaceOpWithNewOp<memref::ReinterpretCastOp>(
        view, type, source.getBaseBuffer(), offset, sizes, strides);
  }

  memref::ExtractStridedMetadataOp source;
  OpFoldResult offset;
  SmallVector<OpFoldResult> sizes, strides;

private:
  RewriterBase &rewriter;
  Operation *view;
};
} // namespace

/// Upstream tells dropped dimensions by their strides. That fails if the slice
/// changes them, or if they may be equal and a size that stays may be one.
static bool mayDropAnother(memref::SubViewOp op) {
  SmallVector<int64_t> strides = op.getSourceType().getStridesAndOffset().first;
  bool mayBeEqual = llvm::any_of(strides, [&](int64_t stride) {
    return ShapedType::isDynamic(stride) || llvm::count(strides, stride) > 1;
  });
  auto mayBeOne = [](int64_t size) {
    return size == 1 || ShapedType::isDynamic(size);
  };
  return !op.hasUnitStride() ||
         (mayBeEqual && llvm::any_of(op.getType().getShape(), mayBeOne));
}

static void repair(RewriterBase &rewriter, memref::SubViewOp op) {
  std::optional<llvm::SmallDenseSet<unsigned>> dropped =
      computeRankReductionMask(op.getStaticSizes(), op.getType().getShape());
  bool isAmbiguous = dropped && !dropped->empty() && mayDropAnother(op);
  // An empty slice may turn out to start at the end of its source.
  bool startsAtEnd =
      !verifyInBoundsSlice(op.getSourceType().getShape(), op.getStaticOffsets(),
                           op.getStaticSizes(), op.getStaticStrides())
           .isValid;
  if (!dropped || !(isAmbiguous || startsAtEnd))
    return;
  ViewBuilder b(rewriter, op);
  for (const auto &[dim, start, size, step, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedSizes(),
                       op.getMixedStrides(), b.source.getStrides())) {
    b.offset = b.combine<arith::AddIOp>(
        b.offset, b.combine<arith::MulIOp>(start, stride));
    if (dropped->contains(dim))
      continue;
    b.sizes.push_back(size);
    b.strides.push_back(b.combine<arith::MulIOp>(step, stride));
  }
  b.finish();
}

static void repair(RewriterBase &rewriter, memref::ExpandShapeOp op) {
  SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
  if (canLowerExpansion(op.getResultType(), groups))
    return;
  ViewBuilder b(rewriter, op);
  b.sizes = op.getMixedOutputShape();
  b.strides.resize(b.sizes.size());
  for (auto [group, stride] : llvm::zip_equal(groups, b.source.getStrides())) {
    b.strides[group.back()] = stride;
    for (int64_t dim = group.back(); dim > group.front(); --dim)
      b.strides[dim - 1] =
          b.combine<arith::MulIOp>(b.strides[dim], b.sizes[dim]);
  }
  b.finish();
}

/// Upstream infers that zero times a dynamic size is zero, and its verifier
/// then demands a dynamic size.
static void repair(RewriterBase &rewriter, memref::CollapseShapeOp op) {
  ArrayRef<int64_t> shape = op.getSrcType().getShape();
  if (!llvm::is_contained(shape, 0) || ShapedType::isStaticShape(shape))
    return;
  ViewBuilder b(rewriter, op);
  for (ArrayRef<int64_t> group : op.getReassociationIndices()) {
    OpFoldResult size = rewriter.getIndexAttr(1);
    for (int64_t dim : group)
      size = b.combine<arith::MulIOp>(size, b.source.getSizes()[dim]);
    b.sizes.push_back(size);
    b.strides.push_back(b.source.getStrides()[group.back()]);
  }
  b.finish();
}

void relayout::hideCollapsedZeros(RewriterBase &rewriter, Operation *root) {
  root->walk([&](tensor::CollapseShapeOp op) {
    SmallVector<int64_t> shape(op.getSrcType().getShape());
    for (auto [group, size] : llvm::zip_equal(op.getReassociationIndices(),
                                              op.getResultType().getShape()))
      for (int64_t dim : group)
        if (shape[dim] == 0 && ShapedType::isDynamic(size))
          shape[dim] = ShapedType::kDynamic;
    if (op.getSrcType().getShape() == ArrayRef(shape))
      return;
    rewriter.setInsertionPoint(op);
    Value source = tensor::CastOp::create(
        rewriter, op.getLoc(), op.getSrcType().clone(shape), op.getSrc());
    rewriter.modifyOpInPlace(op, [&] { op.getSrcMutable().assign(source); });
  });
}

void relayout::repairViews(RewriterBase &rewriter, Operation *root) {
  root->walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<memref::SubViewOp, memref::ExpandShapeOp,
              memref::CollapseShapeOp>(
            [&](auto view) { repair(rewriter, view); });
  });
}

bool relayout::hidesGaps(memref::CastOp op) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || !type.getLayout().isIdentity() ||
      ShapedType::isStaticShape(type.getStridesAndOffset().first))
    return false;
  for (; op; op = op.getSource().getDefiningOp<memref::CastOp>()) {
    auto source = dyn_cast<MemRefType>(op.getSource().getType());
    if (!source || source.getLayout().isIdentity())
      return false;
  }
  return true;
}
