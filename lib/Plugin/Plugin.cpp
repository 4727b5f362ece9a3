#include "Relayout/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"

extern "C" LLVM_ATTRIBUTE_WEAK mlir::DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Relayout", RELAYOUT_VERSION,
          [](mlir::DialectRegistry *registry) {
            mlir::relayout::registerRelayout(*registry);
          }};
}
