#include "Relayout/Passes/Passes.h"
#include "Relayout/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir::relayout;

// Registers the passes as well, so that one flag loads everything.
extern "C" LLVM_ATTRIBUTE_WEAK mlir::DialectPluginLibraryInfo
mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Relayout", RELAYOUT_VERSION,
          [](mlir::DialectRegistry *registry) {
            registerRelayout(*registry);
            registerRelayoutPasses();
          }};
}

extern "C" LLVM_ATTRIBUTE_WEAK mlir::PassPluginLibraryInfo
mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Relayout", RELAYOUT_VERSION,
          registerRelayoutPasses};
}
