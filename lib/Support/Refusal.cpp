#include "Relayout/Support/Refusal.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;
using namespace mlir::relayout;

char Refusal::ID = 0;

llvm::Error relayout::refuse(Operation *op, const Twine &cause) {
  return llvm::make_error<Refusal>(op->getLoc(), cause.str());
}

LogicalResult relayout::emitRefusal(llvm::Error error) {
  bool refused = static_cast<bool>(error);
  llvm::handleAllErrors(std::move(error), [](const Refusal &refusal) {
    emitError(refusal.getLocation(), refusal.message());
  });
  return failure(refused);
}
