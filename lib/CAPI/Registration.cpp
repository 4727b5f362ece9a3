#include "Relayout-c/Registration.h"

#include "Relayout/Passes/Passes.h"
#include "Relayout/Registration.h"
#include "mlir/CAPI/IR.h"

void mlirRelayoutRegisterExtension(MlirDialectRegistry registry) {
  mlir::relayout::registerRelayout(*unwrap(registry));
}

void mlirRelayoutRegisterPasses() { mlir::relayout::registerRelayoutPasses(); }
