// Lowers a pack through MLIR's C API, and prints the result.

#include "Relayout-c/Registration.h"
#include "mlir-c/Dialect/Transform.h"
#include "mlir-c/Pass.h"

#include <stdio.h>

static const char payload[] =
    "func.func @pack(%a: tensor<32x8xf32>, %b: tensor<2x8x16xf32>)"
    "    -> tensor<2x8x16xf32> {"
    "  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [16] into %b"
    "      : tensor<32x8xf32> -> tensor<2x8x16xf32>"
    "  return %0 : tensor<2x8x16xf32>"
    "}";

static void print(MlirStringRef text, void *file) {
  fwrite(text.data, 1, text.length, file);
}

int main() {
  MlirDialectRegistry registry = mlirDialectRegistryCreate();
  mlirRelayoutRegisterExtension(registry);
  mlirRelayoutRegisterPasses();
  MlirContext context = mlirContextCreateWithRegistry(registry, false);
  mlirDialectRegistryDestroy(registry);
  // This also loads the dialects that Relayout's ops work on.
  mlirDialectHandleLoadDialect(mlirGetDialectHandle__transform__(), context);

  MlirModule module =
      mlirModuleCreateParse(context, mlirStringRefCreateFromCString(payload));
  if (mlirModuleIsNull(module))
    return 1;
  MlirOperation root = mlirModuleGetOperation(module);
  MlirPassManager passes = mlirPassManagerCreate(context);
  bool succeeded =
      mlirLogicalResultIsSuccess(mlirOpPassManagerAddPipeline(
          mlirPassManagerGetAsOpPassManager(passes),
          mlirStringRefCreateFromCString("relayout-lower"), print, stderr)) &&
      mlirLogicalResultIsSuccess(mlirPassManagerRunOnOp(passes, root));
  mlirOperationPrint(root, print, stdout);

  mlirPassManagerDestroy(passes);
  mlirModuleDestroy(module);
  mlirContextDestroy(context);
  return !succeeded;
}
