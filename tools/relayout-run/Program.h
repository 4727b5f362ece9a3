#ifndef RELAYOUT_TOOLS_RUN_PROGRAM_H
#define RELAYOUT_TOOLS_RUN_PROGRAM_H

#include "mlir/IR/BuiltinOps.h"
#include "llvm/Support/Error.h"

namespace mlir {
class ExecutionEngine;
} // namespace mlir

namespace mlir::relayout::run {

/// An LLVM-dialect module, compiled for this machine and loaded.
class Program {
public:
  /// Takes a pointer to each argument, then one to room for the results.
  using Function = void (*)(void **);

  /// Links `sharedLibraries`, and the runtime libraries that `module` needs.
  static llvm::Expected<std::unique_ptr<Program>>
  compile(ModuleOp module, ArrayRef<std::string> sharedLibraries,
          bool optimize);

  explicit Program(std::unique_ptr<ExecutionEngine> engine);
  ~Program();

  llvm::Expected<Function> lookup(StringRef name) const;

private:
  std::unique_ptr<ExecutionEngine> engine;
};

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_PROGRAM_H
