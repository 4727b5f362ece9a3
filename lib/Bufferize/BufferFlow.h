// Where a buffer may go once it is allocated, within and across functions.
//
// Upstream's view-flow analysis lets every result of a call alias every
// operand. That cannot tell a function that returns its destination from one
// that returns a new buffer, which is what decides who frees it.

#ifndef RELAYOUT_LIB_BUFFERIZE_BUFFERFLOW_H
#define RELAYOUT_LIB_BUFFERIZE_BUFFERFLOW_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/SymbolTable.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

namespace mlir::relayout {

/// Marks the `memref.alloc` ops that bufferization created, until they are
/// freed. Unlike a set of ops, it survives patterns that clone a loop's body.
constexpr StringLiteral kOwnedMark = "relayout.owned";

/// The functions that were bufferized, and which of their results were tensors.
using TensorResults = llvm::MapVector<func::FuncOp, llvm::BitVector>;

/// The values through which a buffer may be reached.
struct Aliases {
  SetVector<Value> values;
  /// The payload frees the buffer itself, or puts it where we cannot follow.
  bool escapes = false;
};

/// Whether `op` can take one more result, region argument and yielded value.
bool canCarryOwnership(Operation *op);

class BufferFlow {
public:
  BufferFlow(ModuleOp module, const TensorResults &tensorResults);

  /// Follows `roots`, which are defined in one region, up to its exits.
  Aliases follow(ValueRange roots);

  /// The buffers that `function` has to free or hand over: our allocations,
  /// and the new buffers that its calls return.
  SmallVector<Value> getOwnedBuffers(func::FuncOp function);

  /// Every value in `function` that may be one of `buffers`.
  SetVector<Value> getReach(func::FuncOp function, ValueRange buffers);

  bool returnsNewBuffer(func::FuncOp function, unsigned result);

private:
  /// What a caller needs to know. It only grows while it is being computed.
  struct Summary {
    DenseSet<unsigned> newResults;
    DenseSet<unsigned> escapingArguments;
    DenseSet<std::pair<unsigned, unsigned>> argumentsToResults;

    size_t size() const {
      return newResults.size() + escapingArguments.size() +
             argumentsToResults.size();
    }
  };

  Aliases followIn(Region &scope, ValueRange roots);
  void followUse(OpOperand &use, Region &scope, Aliases &aliases);
  void followTerminator(OpOperand &use, Region &scope, Aliases &aliases);
  const Summary *getCalleeSummary(Operation *op);
  /// Returns whether the summary grew.
  bool summarize(func::FuncOp function, const llvm::BitVector &wereTensors);

  SymbolTable symbols;
  DenseMap<Operation *, Summary> summaries;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_BUFFERFLOW_H
