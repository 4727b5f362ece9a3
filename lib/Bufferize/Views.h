#ifndef RELAYOUT_LIB_BUFFERIZE_VIEWS_H
#define RELAYOUT_LIB_BUFFERIZE_VIEWS_H

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// Upstream's buffer for a collapse of zero and a dynamic size is statically
/// empty, unlike its tensor. This makes such zeros under `root` dynamic.
void hideCollapsedZeros(RewriterBase &rewriter, Operation *root);

/// Rewrites the views under `root` that upstream creates from valid tensor ops,
/// but then rejects or crashes on, as `memref.reinterpret_cast`.
void repairViews(RewriterBase &rewriter, Operation *root);

/// Whether `op` gives the identity layout to a view that may have gaps.
/// Upstream casts whenever the static strides agree, whatever the dynamic ones.
bool hidesGaps(memref::CastOp op);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_VIEWS_H
