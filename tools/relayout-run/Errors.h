#ifndef RELAYOUT_TOOLS_RUN_ERRORS_H
#define RELAYOUT_TOOLS_RUN_ERRORS_H

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::relayout::run {

/// An error with a message in the format of `llvm::formatv`.
template <typename... Values>
llvm::Error fail(const char *format, Values &&...values) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Values>(values)...).str());
}

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_ERRORS_H
