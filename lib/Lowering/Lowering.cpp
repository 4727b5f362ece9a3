#include "Relayout/Lowering/Lowering.h"

#include "Relayout/Lowering/HloPad.h"
#include "Relayout/Support/Refusal.h"
#include "TensorBuilder.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"

using namespace mlir;
using namespace mlir::relayout;

llvm::Error relayout::checkLowerable(Operation *op) {
  if (sparse_tensor::hasAnySparseOperandOrResult(op))
    return refuse(op, isa<tensor::PadOp>(op)
                          ? "this pad is sparse; remove it with "
                            "transform.relayout.pad_fold_into_sparse"
                          : "a sparse tensor cannot be packed or unpacked; "
                            "convert it to a dense one first");
  if (getElementTypeOrSelf(op->getOperand(0)) !=
      getElementTypeOrSelf(op->getResult(0)))
    return refuse(op, "the source and the result differ in element type");
  return llvm::Error::success();
}

/// The dense ops of the given kinds under `root`, if all can be lowered.
template <typename... Kinds>
static llvm::Expected<SmallVector<Operation *>> collect(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isa<Kinds...>(op) && !sparse_tensor::hasAnySparseOperandOrResult(op))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (llvm::Error error = checkLowerable(op))
      return error;
  return ops;
}

static void lowerFully(RewriterBase &rewriter, linalg::PackOp op) {
  PackOptions options;
  options.alwaysPad = false;
  if (tensor::PadOp pad = lowerPack(rewriter, op, options).pad)
    lowerPad(rewriter, pad, /*assumeNonNegative=*/true);
}

static void lowerFully(RewriterBase &rewriter, tensor::PadOp op) {
  if (!op.getNofold() && op.hasZeroLowPad() && op.hasZeroHighPad())
    return rewriter.replaceOp(
        op, TensorBuilder(rewriter, op).castTo(op.getType(), op.getSource()));
  lowerPad(rewriter, op);
}

template <typename... Kinds>
static llvm::Error lowerAll(RewriterBase &rewriter, Operation *root) {
  llvm::Expected<SmallVector<Operation *>> ops = collect<Kinds...>(root);
  if (!ops)
    return ops.takeError();
  for (Operation *op : *ops) {
    if (auto pack = dyn_cast<linalg::PackOp>(op))
      lowerFully(rewriter, pack);
    else if (auto pad = dyn_cast<tensor::PadOp>(op))
      lowerFully(rewriter, pad);
    else
      // A loop that yields a slice in place of its destination does not
      // bufferize.
      lowerUnPack(rewriter, cast<linalg::UnPackOp>(op),
                  /*unpadLikeAsExtractSlice=*/false);
  }
  return llvm::Error::success();
}

llvm::Error relayout::lowerPacks(RewriterBase &rewriter, Operation *root) {
  return lowerAll<linalg::PackOp, linalg::UnPackOp>(rewriter, root);
}

llvm::Error relayout::lowerPads(RewriterBase &rewriter, Operation *root) {
  return lowerAll<tensor::PadOp>(rewriter, root);
}

llvm::Error relayout::lowerLayoutOps(RewriterBase &rewriter, Operation *root) {
  if (llvm::Error error =
          collect<linalg::PackOp, linalg::UnPackOp, tensor::PadOp>(root)
              .takeError())
    return error;
  if (llvm::Error error = lowerHloPads(rewriter, root))
    return error;
  return lowerAll<linalg::PackOp, linalg::UnPackOp, tensor::PadOp>(rewriter,
                                                                   root);
}
