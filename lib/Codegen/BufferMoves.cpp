#include "BufferMoves.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::relayout;

static bool isView(Value buffer) {
  return !cast<MemRefType>(buffer.getType()).getLayout().isIdentity();
}

bool relayout::isBufferMove(Operation *op) {
  if (!isa<linalg::TransposeOp, linalg::CopyOp, linalg::FillOp, memref::CopyOp>(
          op) ||
      op->getNumOperands() != 2)
    return false;
  Value source = op->getOperand(0), dest = op->getOperand(1);
  auto to = dyn_cast<MemRefType>(dest.getType());
  if (!to || !to.isStrided() || to.getRank() > kMaxRank)
    return false;
  if (isa<linalg::FillOp>(op))
    return source.getType() == to.getElementType() && isView(dest);
  auto from = dyn_cast<MemRefType>(source.getType());
  if (!from || !from.isStrided() || source == dest ||
      from.getElementType() != to.getElementType())
    return false;
  // Between identity layouts, a memref.copy lowers to memcpy.
  return !isa<memref::CopyOp>(op) || isView(source) || isView(dest);
}

MoveOp relayout::replaceWithMove(RewriterBase &rewriter, Operation *op) {
  rewriter.setInsertionPoint(op);
  Value source = op->getOperand(0), dest = op->getOperand(1), fill;
  if (isa<linalg::FillOp>(op))
    fill = std::exchange(source, dest);

  SmallVector<Value> sizes;
  Shape shape;
  for (OpFoldResult size :
       memref::getMixedSizes(rewriter, op->getLoc(), source)) {
    if (std::optional<int64_t> constant = getConstantIntValue(size)) {
      shape.push_back(*constant);
      continue;
    }
    shape.push_back(Expr::size(sizes.size()));
    sizes.push_back(cast<Value>(size));
  }

  Layout layout = Layout::identity(shape);
  if (auto transpose = dyn_cast<linalg::TransposeOp>(op))
    layout = Layout::transpose(shape, transpose.getPermutation());
  // A fill is a move whose guard never holds.
  if (fill)
    layout.guards.push_back({0, 0, 0});
  auto move =
      MoveOp::create(rewriter, op->getLoc(), source, dest, layout, sizes,
                     ValueRange(), fill ? ValueRange(fill) : ValueRange());
  rewriter.eraseOp(op);
  return move;
}
