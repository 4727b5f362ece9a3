#include "Relayout/TransformOps/SparseOps.h"

#include "Adapters.h"
#include "Relayout/Sparse/FoldPad.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"

using namespace mlir;
using namespace mlir::relayout;

#define GET_OP_CLASSES
#include "Relayout/TransformOps/SparseOps.cpp.inc"

/// Whether a `transform.foreach_match` may be what runs `op`. The interpreter
/// forbids recursion between sequences, so this ends.
static bool mayRunInWalk(Operation *op) {
  auto sequence = op->getParentOfType<transform::NamedSequenceOp>();
  if (!sequence)
    return false;
  for (auto caller :
       sequence->getBlock()->getOps<transform::NamedSequenceOp>()) {
    auto uses = SymbolTable::getSymbolUses(sequence, &caller.getBody());
    if (uses && llvm::any_of(*uses, [](const SymbolTable::SymbolUse &use) {
          return isa<transform::ForeachMatchOp>(use.getUser()) ||
                 mayRunInWalk(use.getUser());
        }))
      return true;
  }
  return false;
}

DiagnosedSilenceableFailure
PadFoldIntoSparseOp::apply(transform::TransformRewriter &rewriter,
                           transform::TransformResults &results,
                           transform::TransformState &state) {
  return conclude(*this, results, state,
                  foldSparsePads(rewriter, getUniquePayload(state, getTarget()),
                                 /*spareNextOp=*/mayRunInWalk(*this)));
}

DiagnosedSilenceableFailure
FoldSparsePadsOp::apply(transform::TransformRewriter &rewriter,
                        transform::TransformResults &results,
                        transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return foldNestedSparsePads(rewriter, root);
  });
}

DiagnosedSilenceableFailure
MatchSparsePadOp::matchOperation(Operation *current,
                                 transform::TransformResults &results,
                                 transform::TransformState &state) {
  if (isSparsePad(current))
    return DiagnosedSilenceableFailure::success();
  return emitSilenceableFailure(current, "not a pad of a sparse tensor");
}
