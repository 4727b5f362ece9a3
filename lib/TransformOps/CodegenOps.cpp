#include "Relayout/TransformOps/CodegenOps.h"

#include "Adapters.h"

using namespace mlir;
using namespace mlir::relayout;

#define GET_OP_CLASSES
#include "Relayout/TransformOps/CodegenOps.cpp.inc"
