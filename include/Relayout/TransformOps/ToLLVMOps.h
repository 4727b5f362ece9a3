#ifndef RELAYOUT_TRANSFORMOPS_TOLLVMOPS_H
#define RELAYOUT_TRANSFORMOPS_TOLLVMOPS_H

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "Relayout/TransformOps/ToLLVMOps.h.inc"

#endif // RELAYOUT_TRANSFORMOPS_TOLLVMOPS_H
