#include "Relayout/TransformOps/ToLLVMOps.h"

#include "Adapters.h"
#include "Relayout/ToLLVM/ToLLVM.h"

using namespace mlir;
using namespace mlir::relayout;

DiagnosedSilenceableFailure
LowerToLLVMOp::apply(transform::TransformRewriter &rewriter,
                     transform::TransformResults &results,
                     transform::TransformState &state) {
  Threading threading = getOpenmp() ? Threading::OpenMP : Threading::Sequential;
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return lowerToLLVM(rewriter, root, threading);
  });
}

#define GET_OP_CLASSES
#include "Relayout/TransformOps/ToLLVMOps.cpp.inc"
