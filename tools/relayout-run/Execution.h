#ifndef RELAYOUT_TOOLS_RUN_EXECUTION_H
#define RELAYOUT_TOOLS_RUN_EXECUTION_H

#include "Frame.h"

namespace mlir::relayout::run {

/// A result, or a memref argument, after the first call.
struct Output {
  /// Such as `result0` or `argument1`.
  std::string name;
  Array value;
  /// False for an argument that is as it was.
  bool isWritten;
};

/// A function that has run once, on its own copy of the arguments, and can run
/// again.
class Execution {
public:
  static llvm::Expected<std::unique_ptr<Execution>>
  start(std::unique_ptr<Program> program, StringRef name, FunctionType type,
        ArrayRef<Array> arguments);

  Execution(std::unique_ptr<Program> program, Frame frame);
  ~Execution();

  /// Calls the function and frees its results.
  void repeat();
  /// From now on, also frees what each call leaks.
  void reclaimLeaks();

  std::vector<Output> outputs;
  int64_t allocatedBytes = 0;
  /// Neither freed nor returned.
  int64_t leakedBytes = 0;

private:
  llvm::Error pushArguments(FunctionType type, ArrayRef<Array> arguments);
  llvm::Error callAndRead(FunctionType type, ArrayRef<Array> arguments);
  void freeResults();

  std::unique_ptr<Program> program;
  Frame frame;
  bool reclaimsLeaks = false;
  SmallVector<void *> leaks;
  SmallVector<void *> sparseArguments;
  /// The positions of the results that the caller must free, and how.
  SmallVector<std::pair<size_t, void (*)(void *)>> ownedResults;
};

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_EXECUTION_H
