#ifndef RELAYOUT_SUPPORT_FIRSTERROR_H
#define RELAYOUT_SUPPORT_FIRSTERROR_H

#include "Relayout/Support/Refusal.h"
#include "mlir/IR/Diagnostics.h"

namespace mlir::relayout {

/// Runs upstream code that reports through diagnostics. If it fails, its first
/// error becomes a refusal that starts with `prefix`.
inline llvm::Error refuseWithFirstError(Operation *root, StringRef prefix,
                                        function_ref<LogicalResult()> step) {
  std::optional<Location> location;
  std::string cause = "no cause was given";
  ScopedDiagnosticHandler handler(
      root->getContext(), [&](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return failure();
        if (!location) {
          location = diagnostic.getLocation();
          cause = diagnostic.str();
        }
        return success();
      });
  if (succeeded(step()))
    return llvm::Error::success();
  return llvm::make_error<Refusal>(location.value_or(root->getLoc()),
                                   (prefix + cause).str());
}

} // namespace mlir::relayout

#endif // RELAYOUT_SUPPORT_FIRSTERROR_H
