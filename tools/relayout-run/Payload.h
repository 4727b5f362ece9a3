#ifndef RELAYOUT_TOOLS_RUN_PAYLOAD_H
#define RELAYOUT_TOOLS_RUN_PAYLOAD_H

#include "Relayout/ToLLVM/ToLLVM.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::relayout::run {

/// The function to run, and the sequences that can be applied to it.
struct Payload {
  /// Picks the function `name` of `source`, or its only public one, and takes
  /// the sequences of `source`, of `libraries` and of Relayout.
  static llvm::Expected<Payload> extract(ModuleOp source, StringRef name,
                                         ArrayRef<std::string> libraries);

  /// A copy of the module in the LLVM dialect, after `sequences`. Sparse
  /// tensors are pointers there, and each has a converter function.
  llvm::Expected<OwningOpRef<ModuleOp>> lower(ArrayRef<StringRef> sequences,
                                              Threading threading) const;

  /// What `--sequence` is when it is not given.
  std::string getDefaultSequences() const;

  /// Whether results may rightly differ from the reference's: sums in rounding,
  /// and what comes from a sparse tensor in the sign of zero.
  bool allowsRounding() const;

  std::string name;
  FunctionType type;
  /// The function and what it uses.
  OwningOpRef<ModuleOp> module;
  OwningOpRef<ModuleOp> library;
};

bool isSparse(Type type);

/// `type` without a sparse encoding.
Type getDenseType(Type type);

/// The functions that make a sparse argument from a dense array, and a dense
/// array from a sparse result.
std::string getArgumentConverter(size_t position);
std::string getResultConverter(size_t position);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_PAYLOAD_H
