#ifndef RELAYOUT_LOWERING_PADREGION_H
#define RELAYOUT_LOWERING_PADREGION_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"

namespace mlir::relayout {

/// Whether the pad's value is the same at every index, and is safe to compute
/// once before the pad, even if the border turns out to be empty.
bool hasUniformValue(tensor::PadOp op);

/// Clones the pad's region at the insertion point and returns its value at
/// `indices`, which a uniform pad does not need. They must lie on the border:
/// elsewhere the region may read out of bounds.
Value buildPadValue(OpBuilder &builder, tensor::PadOp op,
                    ValueRange indices = {});

/// Whether a bounded search shows that the index `amount` is at least zero.
bool isProvablyNonNegative(OpFoldResult amount);

} // namespace mlir::relayout

#endif // RELAYOUT_LOWERING_PADREGION_H
