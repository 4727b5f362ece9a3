#ifndef RELAYOUT_TOOLS_RUN_REFERENCE_H
#define RELAYOUT_TOOLS_RUN_REFERENCE_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::relayout::run {

/// Takes `module` to the LLVM dialect with nothing of Relayout's: sparse
/// tensors become dense, each layout op computes its result element by element,
/// and upstream's passes do the rest. With `checkSizes`, sizes that do not
/// agree fail an assertion at run time.
LogicalResult lowerNaively(ModuleOp module, bool checkSizes);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_REFERENCE_H
