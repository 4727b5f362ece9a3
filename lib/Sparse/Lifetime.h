// The sparsifier frees nothing by itself: a tensor lives until somebody's
// `bufferization.dealloc_tensor`.

#ifndef RELAYOUT_LIB_SPARSE_LIFETIME_H
#define RELAYOUT_LIB_SPARSE_LIFETIME_H

#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/SymbolTable.h"

namespace mlir::relayout::sparse {

/// Finds where tensors may be freed or overwritten. The IR must not change
/// while it is in use.
class TensorEnds {
public:
  /// Whether `tensor`, which `from` reads, may end before one of `readers`
  /// does.
  bool mayEndBetween(Value tensor, Operation *from,
                     ArrayRef<Operation *> readers);

private:
  ArrayRef<Operation *> getEnds(Value tensor);

  SymbolTableCollection symbols;
  DenseMap<Value, SmallVector<Operation *>> ends;
};

/// Frees a new tensor at the end of its block, unless the program frees it or
/// may hand it on.
void freeIfLocal(RewriterBase &rewriter, Value tensor,
                 SymbolTableCollection &symbols);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_LIFETIME_H
