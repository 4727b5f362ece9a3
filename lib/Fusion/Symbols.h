#ifndef RELAYOUT_LIB_FUSION_SYMBOLS_H
#define RELAYOUT_LIB_FUSION_SYMBOLS_H

#include "Relayout/Layout/Layout.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// Names the run-time values of a chain. A tensor's size is traced to where it
/// was decided, so that equal sizes get one name, and so that asking for one
/// does not keep a fused op alive. Only `emit` changes the IR.
class Symbols {
public:
  Expr getSize(OpFoldResult size);
  Expr getAmount(OpFoldResult amount);
  Shape getSizes(ArrayRef<OpFoldResult> values);
  Shape getAmounts(ArrayRef<OpFoldResult> values);
  Expr getDim(Value tensor, int64_t dim);
  Shape getShape(Value tensor);

  OpFoldResult emit(OpBuilder &builder, Location location, const Expr &e);
  SmallVector<OpFoldResult> emit(OpBuilder &builder, Location location,
                                 ArrayRef<Expr> exprs);
  /// A new tensor of the type of `like`, of `shape`.
  Value emitEmpty(OpBuilder &builder, Location location, RankedTensorType like,
                  const Shape &shape);

private:
  /// An index value, or with a dimension, that size of a tensor.
  using Key = std::pair<Value, int64_t>;
  static constexpr int64_t kItself = -1;

  Expr getPaddedDim(Value padded, int64_t dim);
  Value emitSymbol(OpBuilder &builder, Location location, const Atom &symbol);
  Atom name(Atom::Kind kind, Key key);

  SmallVector<Key> keys;
};

/// Replaces `tensor.dim` of what `isFusable` ops make by sizes known earlier.
void resolveDims(RewriterBase &rewriter, Operation *root,
                 function_ref<bool(Operation *)> isFusable);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_SYMBOLS_H
