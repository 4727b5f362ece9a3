#ifndef RELAYOUT_TRANSFORMOPS_SPARSEOPS_H
#define RELAYOUT_TRANSFORMOPS_SPARSEOPS_H

#include "mlir/Dialect/Transform/IR/TransformDialect.h"
#include "mlir/Dialect/Transform/IR/TransformTypes.h"
#include "mlir/Dialect/Transform/Interfaces/MatchInterfaces.h"
#include "mlir/Dialect/Transform/Interfaces/TransformInterfaces.h"

#define GET_OP_CLASSES
#include "Relayout/TransformOps/SparseOps.h.inc"

#endif // RELAYOUT_TRANSFORMOPS_SPARSEOPS_H
