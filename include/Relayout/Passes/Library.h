// The named sequences of transform-scripts/, compiled into the binary.

#ifndef RELAYOUT_PASSES_LIBRARY_H
#define RELAYOUT_PASSES_LIBRARY_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace mlir::relayout {

/// One module with every sequence. Null, after an error, if `context` lacks
/// `registerRelayout`.
OwningOpRef<ModuleOp> parseLibrary(MLIRContext *context);

/// Defines every sequence in `schedule`, in place of any declaration of it, or
/// only declares each public one.
LogicalResult importLibrary(ModuleOp schedule, bool declareOnly = false);

/// Runs the sequence `name` on `root`, and emits an error if it fails. It is
/// looked up in `library`, or else in `parseLibrary`'s module.
LogicalResult applySequence(Operation *root, StringRef name,
                            ModuleOp library = nullptr);

} // namespace mlir::relayout

#endif // RELAYOUT_PASSES_LIBRARY_H
