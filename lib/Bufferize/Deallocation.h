#ifndef RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H
#define RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H

#include "BufferFlow.h"

namespace mlir::relayout {

/// Of every buffer that we allocate, in bytes: a cache line.
constexpr int kAlignment = 64;

/// Copies `buffer` into a new one of `copyType`, which has the identity layout.
Value buildCopy(OpBuilder &builder, Value buffer, Type copyType);

/// Frees or hands over each buffer that `flow` says `function` owns. Returns
/// whether there was any. Leaves conditions for the canonicalizer to fold.
bool freeOwnedBuffers(RewriterBase &rewriter, func::FuncOp function,
                      BufferFlow &flow);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_DEALLOCATION_H
