// Ops on buffers that are a move in all but name.

#ifndef RELAYOUT_LIB_CODEGEN_BUFFERMOVES_H
#define RELAYOUT_LIB_CODEGEN_BUFFERMOVES_H

#include "Relayout/IR/RelayoutOps.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// Whether `op` is such an op, and its stock lowering is slow.
bool isBufferMove(Operation *op);

MoveOp replaceWithMove(RewriterBase &rewriter, Operation *op);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_CODEGEN_BUFFERMOVES_H
