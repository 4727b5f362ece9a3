#ifndef RELAYOUT_PASSES_UPSTREAMMODELS_H
#define RELAYOUT_PASSES_UPSTREAMMODELS_H

#include "mlir/IR/DialectRegistry.h"

namespace mlir::relayout {

/// Adds the interface models of upstream ops that Relayout relies on, for hosts
/// that do not call `registerAllDialects`. `registerRelayout` includes them.
void registerUpstreamModels(DialectRegistry &registry);

} // namespace mlir::relayout

#endif // RELAYOUT_PASSES_UPSTREAMMODELS_H
