#ifndef RELAYOUT_C_REGISTRATION_H
#define RELAYOUT_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

/// Adds the `transform.relayout` ops, and all that they create, to `registry`.
MLIR_CAPI_EXPORTED void
mlirRelayoutRegisterExtension(MlirDialectRegistry registry);

/// Makes the `relayout-*` passes available to `mlirParsePassPipeline`.
MLIR_CAPI_EXPORTED void mlirRelayoutRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // RELAYOUT_C_REGISTRATION_H
