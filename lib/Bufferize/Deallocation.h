#ifndef RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H
#define RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H

#include "BufferFlow.h"

namespace mlir::relayout {

/// Frees or hands over each buffer that `flow` says `function` owns. Returns
/// whether there was any. Leaves conditions for the canonicalizer to fold.
bool freeOwnedBuffers(RewriterBase &rewriter, func::FuncOp function,
                      BufferFlow &flow);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H
