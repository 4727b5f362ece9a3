#ifndef RELAYOUT_TOOLS_RUN_ARGUMENTS_H
#define RELAYOUT_TOOLS_RUN_ARGUMENTS_H

#include "Array.h"

namespace mlir::relayout::run {

/// What the user says about the arguments. Each entry reads `POSITION=TEXT`.
struct ArgumentOptions {
  ArrayRef<std::string> shapes;
  ArrayRef<std::string> files;
  ArrayRef<std::string> values;
  uint64_t seed;
  /// The share of a generated sparse tensor's elements that are not zero.
  double density;
};

/// One array for each of `types`: the given one, or else a random one.
llvm::Expected<std::vector<Array>>
makeArguments(TypeRange types, const ArgumentOptions &options);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_ARGUMENTS_H
