// The element conversion that rides along in a move.

#ifndef RELAYOUT_LIB_CODEGEN_CONVERSION_H
#define RELAYOUT_LIB_CODEGEN_CONVERSION_H

#include "Relayout/IR/RelayoutOps.h"
#include "mlir/IR/Builders.h"

namespace mlir::relayout {

/// Whether the elements of `move`, and its conversion, have a vector form.
bool hasVectorForm(MoveOp move);

/// Whether an op of `conversion` takes an f16.
bool readsF16(Block &conversion);

/// Spells out bf16 arithmetic and casts as ops on f32 and on integers.
void expandBF16Ops(MoveOp move);

/// Applies `conversion` to an element or, with `lanes`, to a vector of them.
Value emitConversion(OpBuilder &builder, Block &conversion, Value input,
                     std::optional<int64_t> lanes);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_CODEGEN_CONVERSION_H
