// The sequences as passes, for compilers that do not use the transform dialect.
// `createCPUPass`, `CPUPassOptions` and the like come from Passes.td.

#ifndef RELAYOUT_PASSES_PASSES_H
#define RELAYOUT_PASSES_PASSES_H

#include "mlir/Pass/Pass.h"

namespace mlir::relayout {

#define GEN_PASS_DECL
#include "Relayout/Passes/Passes.h.inc"

/// Makes the `relayout-*` passes available by name.
void registerRelayoutPasses();

} // namespace mlir::relayout

#endif // RELAYOUT_PASSES_PASSES_H
