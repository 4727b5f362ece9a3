#ifndef RELAYOUT_SUPPORT_REFUSAL_H
#define RELAYOUT_SUPPORT_REFUSAL_H

#include "mlir/IR/Location.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::relayout {

/// Why an op cannot be transformed. Whoever returns one has changed nothing.
class Refusal : public llvm::ErrorInfo<Refusal> {
public:
  Refusal(Location location, std::string cause)
      : location(location), cause(std::move(cause)) {}

  Location getLocation() const { return location; }
  void log(raw_ostream &os) const override { os << cause; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static char ID; // NOLINT(readability-identifier-naming): ErrorInfo's name.

private:
  Location location;
  std::string cause;
};

/// A refusal that points at `op`.
llvm::Error refuse(Operation *op, const Twine &cause);

/// Emits a refusal as an error at its op. Succeeds if there is none.
LogicalResult emitRefusal(llvm::Error error);

} // namespace mlir::relayout

#endif // RELAYOUT_SUPPORT_REFUSAL_H
