#ifndef RELAYOUT_LIB_FUSION_SCALARPROGRAM_H
#define RELAYOUT_LIB_FUSION_SCALARPROGRAM_H

#include "mlir/IR/Block.h"
#include "llvm/ADT/APInt.h"

#include <functional>

namespace mlir::relayout {

/// Runs scalar arithmetic on bit patterns. Op folders cannot stand in: they
/// keep an attribute for every value, and decline to round.
class ScalarProgram {
public:
  /// The program that computes `result` from `argument`, which may be null.
  /// Fails if that takes an unknown op or a run-time value.
  static std::optional<ScalarProgram> compile(Value result, Value argument);

  APInt run(const APInt &argument);
  /// Text that is equal for equal programs.
  StringRef getListing() const { return listing; }

private:
  using Function = std::function<APInt(ArrayRef<APInt>)>;
  struct Instruction {
    Function function;
    SmallVector<size_t, 3> operands;
  };

  static Function getFunction(Operation *op);
  std::optional<size_t> add(Value value, DenseMap<Value, size_t> &slots);

  /// Slot zero is the argument; instruction `i` writes slot `i + 1`.
  SmallVector<Instruction> instructions;
  SmallVector<APInt> values;
  size_t result = 0;
  std::string listing;
};

/// The bits of an integer, index or float type.
unsigned getBitWidth(Type type);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_SCALARPROGRAM_H
