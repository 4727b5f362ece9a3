#ifndef RELAYOUT_LIB_FUSION_BORDER_H
#define RELAYOUT_LIB_FUSION_BORDER_H

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::relayout {

/// Writes the border of `pad`, and nothing else, into `padded`: two slabs for
/// each dimension.
Value emitBorder(OpBuilder &builder, tensor::PadOp pad, Value padded);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_BORDER_H
