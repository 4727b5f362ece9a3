#ifndef RELAYOUT_REGISTRATION_H
#define RELAYOUT_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace mlir::relayout {

/// Adds the `transform.relayout` ops, and all that they create, to `registry`.
void registerRelayout(DialectRegistry &registry);

} // namespace mlir::relayout

#endif // RELAYOUT_REGISTRATION_H
