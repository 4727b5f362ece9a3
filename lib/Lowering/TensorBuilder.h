#ifndef RELAYOUT_LIB_LOWERING_TENSORBUILDER_H
#define RELAYOUT_LIB_LOWERING_TENSORBUILDER_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/BuiltinTypes.h"

namespace mlir::relayout {

using Indices = SmallVector<OpFoldResult>;

/// Builds tensors and folded index arithmetic just before one op.
class TensorBuilder : public ImplicitLocOpBuilder {
public:
  TensorBuilder(OpBuilder &parent, Operation *before)
      : ImplicitLocOpBuilder(before->getLoc(), before, parent.getListener()) {}

  /// The symbol that stands for an operand of `apply`, `min` or `max`.
  AffineExpr operand(unsigned position) {
    return getAffineSymbolExpr(position);
  }
  OpFoldResult apply(AffineExpr expression, ArrayRef<OpFoldResult> operands);
  OpFoldResult min(ArrayRef<AffineExpr> expressions,
                   ArrayRef<OpFoldResult> operands);
  OpFoldResult max(ArrayRef<AffineExpr> expressions,
                   ArrayRef<OpFoldResult> operands);
  Indices repeat(int64_t value, size_t count) {
    return Indices(count, getIndexAttr(value));
  }

  Indices getSizes(Value tensor);
  /// The `sizes` of the dimensions that are dynamic in `type`, as values.
  SmallVector<Value> getDynamicSizes(RankedTensorType type,
                                     ArrayRef<OpFoldResult> sizes);
  Value castTo(Type type, Value tensor);
  /// A value for elements that nobody reads: zero, if `type` has one.
  Value buildFiller(Type type);
  /// A `linalg.generic` that overwrites `dest`. `element` builds its body.
  Operation *buildFromIndices(Value dest,
                              function_ref<Value(ArrayRef<Value>)> element);
  /// A `tensor.pad`, never folded, as static as `wanted` and the amounts allow.
  tensor::PadOp buildPad(RankedTensorType wanted, Value source,
                         ArrayRef<OpFoldResult> low,
                         ArrayRef<OpFoldResult> high, Value value);
};

/// Whether `tensor` is seen to have no elements. Slices of such a tensor do not
/// verify, at the latest once canonicalization has made its type static.
bool isKnownEmpty(Value tensor);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_LOWERING_TENSORBUILDER_H
