// The steps of lowerToLLVM. Each works on a scratch copy of one module.

#ifndef RELAYOUT_LIB_TOLLVM_STEPS_H
#define RELAYOUT_LIB_TOLLVM_STEPS_H

#include "Relayout/ToLLVM/ToLLVM.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::relayout {

/// Replaces every `scf.forall` with `scf.for` loops or, if it is outermost and
/// `threading` says so, with an OpenMP loop.
LogicalResult lowerForalls(ModuleOp module, Threading threading);

/// Runs upstream's conversions on a module without tensors or `scf.forall`.
/// Ops that have no conversion remain.
LogicalResult convertToLLVMDialect(ModuleOp module);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_TOLLVM_STEPS_H
