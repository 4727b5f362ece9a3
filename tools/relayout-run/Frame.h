#ifndef RELAYOUT_TOOLS_RUN_FRAME_H
#define RELAYOUT_TOOLS_RUN_FRAME_H

#include "Array.h"
#include "Program.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::relayout::run {

/// The arguments and results of a compiled function, in MLIR's default calling
/// convention. An array is a memref descriptor: two pointers, an offset, the
/// sizes and the strides. A sparse tensor is one pointer.
class Frame {
public:
  Frame(Program::Function function, TypeRange resultTypes);

  /// Whether `name` in the LLVM-dialect `module` takes and returns what a
  /// function of `type` is lowered to.
  static bool fits(ModuleOp module, StringRef name, FunctionType type);

  /// Appends a copy of `value`, laid out as `type` says.
  llvm::Error push(Type type, const Array &value);
  void pushPointer(void *pointer);

  void call() { function(pointers.data()); }

  /// What the array argument at `position` holds now.
  Array readArgument(size_t position) const;
  Array readResult(size_t position) const;
  /// The sparse tensor, or the allocation behind the array, at `position`.
  void *getResultPointer(size_t position) const;

private:
  struct Slot {
    Type type;
    void *storage;
  };

  void *allocate(size_t bytes);
  void pushWords(Type type, ArrayRef<int64_t> words);

  Program::Function function;
  std::vector<std::unique_ptr<llvm::WritableMemoryBuffer>> buffers;
  SmallVector<Slot> arguments, results;
  /// To each word of the arguments, then to the results.
  SmallVector<void *> pointers;
};

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_FRAME_H
