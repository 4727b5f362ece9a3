// What the transform ops share in calling the plain rewriter functions.

#ifndef RELAYOUT_LIB_TRANSFORMOPS_ADAPTERS_H
#define RELAYOUT_LIB_TRANSFORMOPS_ADAPTERS_H

#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

namespace mlir::relayout {

/// Ends a rewrite. A refusal becomes a silenceable failure at the refused
/// payload op, and leaves the results of `transformOp` empty.
DiagnosedSilenceableFailure
conclude(Operation *transformOp, transform::TransformResults &results,
         transform::TransformState &state,
         llvm::Error error = llvm::Error::success());

/// The payload of `handle` with repeats dropped.
SmallVector<Operation *> getUniquePayload(transform::TransformState &state,
                                          Value handle);

/// Calls `rewrite` on each op of `handle`, up to the first refusal.
DiagnosedSilenceableFailure
rewriteEach(Operation *transformOp, transform::TransformResults &results,
            transform::TransformState &state, Value handle,
            function_ref<llvm::Error(Operation *)> rewrite);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_TRANSFORMOPS_ADAPTERS_H
