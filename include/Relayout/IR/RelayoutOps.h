#ifndef RELAYOUT_IR_RELAYOUTOPS_H
#define RELAYOUT_IR_RELAYOUTOPS_H

#include "Relayout/Layout/Layout.h"
#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "Relayout/IR/RelayoutDialect.h.inc"

#define GET_OP_CLASSES
#include "Relayout/IR/RelayoutOps.h.inc"

#endif // RELAYOUT_IR_RELAYOUTOPS_H
