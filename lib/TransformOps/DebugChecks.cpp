// Without NDEBUG, MLIR's headers call a check that only a build of MLIR with
// assertions contains. This file supplies it to builds against any other.

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#ifndef NDEBUG
LLVM_ATTRIBUTE_WEAK void
mlir::transform::detail::checkImplementsTransformOpInterface(
    StringRef name, MLIRContext *context) {
  assert(!name.starts_with("transform.relayout.") ||
         OperationName(name, context).hasInterface<MemoryEffectOpInterface>());
}
#endif
