#include "Adapters.h"

#include "mlir/IR/Verifier.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::relayout;

DiagnosedSilenceableFailure
relayout::conclude(Operation *transformOp, transform::TransformResults &results,
                   transform::TransformState &state, llvm::Error error) {
  // MLIR is mostly built without assertions, so the tests ask for this.
  if (!error)
    return std::getenv("RELAYOUT_VERIFY_EACH") &&
                   failed(verify(state.getTopLevel()))
               ? DiagnosedSilenceableFailure::definiteFailure()
               : DiagnosedSilenceableFailure::success();
  results.setRemainingToEmpty(
      cast<transform::TransformOpInterface>(transformOp));
  SmallVector<Diagnostic> diagnostics;
  llvm::handleAllErrors(std::move(error), [&](const Refusal &refusal) {
    Diagnostic &diagnostic = diagnostics.emplace_back(
        refusal.getLocation(), DiagnosticSeverity::Error);
    diagnostic << refusal.message();
    diagnostic.attachNote(transformOp->getLoc())
        << "refused by " << transformOp->getName().getStringRef();
  });
  return DiagnosedSilenceableFailure::silenceableFailure(
      std::move(diagnostics));
}

SmallVector<Operation *>
relayout::getUniquePayload(transform::TransformState &state, Value handle) {
  SetVector<Operation *> ops;
  for (Operation *op : state.getPayloadOps(handle))
    ops.insert(op);
  return ops.takeVector();
}

DiagnosedSilenceableFailure
relayout::rewriteEach(Operation *transformOp,
                      transform::TransformResults &results,
                      transform::TransformState &state, Value handle,
                      function_ref<llvm::Error(Operation *)> rewrite) {
  for (Operation *op : getUniquePayload(state, handle))
    if (llvm::Error error = rewrite(op))
      return conclude(transformOp, results, state, std::move(error));
  return conclude(transformOp, results, state);
}
