#include "Relayout/TransformOps/LoweringOps.h"

#include "Adapters.h"
#include "Relayout/Bufferize/Bufferize.h"

using namespace mlir;
using namespace mlir::relayout;

#define GET_OP_CLASSES
#include "Relayout/TransformOps/LoweringOps.cpp.inc"

DiagnosedSilenceableFailure
BufferizeOp::apply(transform::TransformRewriter &rewriter,
                   transform::TransformResults &results,
                   transform::TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return bufferizeModule(rewriter, root);
  });
}
