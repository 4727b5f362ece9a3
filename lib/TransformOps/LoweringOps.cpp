#include "Relayout/TransformOps/LoweringOps.h"

#include "Adapters.h"
#include "Relayout/Bufferize/Bufferize.h"
#include "Relayout/Lowering/HloPad.h"
#include "Relayout/Lowering/Lowering.h"

#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"

using namespace mlir;
using namespace mlir::relayout;

#define GET_OP_CLASSES
#include "Relayout/TransformOps/LoweringOps.cpp.inc"

/// Checks every target, then lowers each. `lower` returns one op, or null, for
/// each result of `transformOp`.
template <typename Target>
static DiagnosedSilenceableFailure
lowerTargets(Operation *transformOp, transform::TransformResults &results,
             transform::TransformState &state,
             function_ref<SmallVector<Operation *>(Target)> lower) {
  SmallVector<Operation *> targets =
      getUniquePayload(state, transformOp->getOperand(0));
  for (Operation *op : targets) {
    llvm::Error error =
        isa<Target>(op) ? checkLowerable(op)
                        : refuse(op, "expected '" + Target::getOperationName() +
                                         "', but this is '" +
                                         op->getName().getStringRef() + "'");
    if (error)
      return conclude(transformOp, results, state, std::move(error));
  }
  SmallVector<SmallVector<Operation *>> handles(transformOp->getNumResults());
  for (Operation *op : targets)
    for (auto [handle, created] :
         llvm::zip_equal(handles, lower(cast<Target>(op))))
      if (created)
        handle.push_back(created);
  for (auto [result, handle] :
       llvm::zip_equal(transformOp->getResults(), handles))
    results.set(result, handle);
  return conclude(transformOp, results, state);
}

DiagnosedSilenceableFailure
LowerPackOp::apply(transform::TransformRewriter &rewriter,
                   transform::TransformResults &results,
                   transform::TransformState &state) {
  PackOptions options;
  options.padLikeAsInsertSlice = getLowerPadLikeWithInsertSlice();
  return lowerTargets<linalg::PackOp>(*this, results, state, [&](auto op) {
    auto [pad, expand, transpose] = lowerPack(rewriter, op, options);
    return SmallVector<Operation *>{pad, expand, transpose};
  });
}

DiagnosedSilenceableFailure
LowerUnPackOp::apply(transform::TransformRewriter &rewriter,
                     transform::TransformResults &results,
                     transform::TransformState &state) {
  return lowerTargets<linalg::UnPackOp>(*this, results, state, [&](auto op) {
    auto [empty, transpose, collapse, slice] =
        lowerUnPack(rewriter, op, getLowerUnpadLikeWithExtractSlice());
    return SmallVector<Operation *>{empty, transpose, collapse, slice};
  });
}

DiagnosedSilenceableFailure
PadAsInsertSliceOp::apply(transform::TransformRewriter &rewriter,
                          transform::TransformResults &results,
                          transform::TransformState &state) {
  return lowerTargets<tensor::PadOp>(*this, results, state, [&](auto op) {
    auto [fill, insert] = lowerPad(rewriter, op, getAssumeNonnegative());
    return SmallVector<Operation *>{fill, insert};
  });
}

DiagnosedSilenceableFailure
LowerAllPacksOp::apply(transform::TransformRewriter &rewriter,
                       transform::TransformResults &results,
                       transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return lowerPacks(rewriter, root);
  });
}

DiagnosedSilenceableFailure
LowerAllPadsOp::apply(transform::TransformRewriter &rewriter,
                      transform::TransformResults &results,
                      transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return lowerPads(rewriter, root);
  });
}

DiagnosedSilenceableFailure
LowerHloPadsOp::apply(transform::TransformRewriter &rewriter,
                      transform::TransformResults &results,
                      transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return lowerHloPads(rewriter, root);
  });
}

DiagnosedSilenceableFailure
BufferizeOp::apply(transform::TransformRewriter &rewriter,
                   transform::TransformResults &results,
                   transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return bufferizeModule(rewriter, root);
  });
}

DiagnosedSilenceableFailure
MatchDenseOp::matchOperation(Operation *current,
                             transform::TransformResults &results,
                             transform::TransformState &state) {
  if (sparse_tensor::hasAnySparseOperandOrResult(current))
    return emitSilenceableError() << "the op uses a sparse tensor";
  return DiagnosedSilenceableFailure::success();
}
