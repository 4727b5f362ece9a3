#include "Relayout/IR/RelayoutOps.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::relayout;

#include "Relayout/IR/RelayoutDialect.cpp.inc"

namespace {
struct MoveBufferization
    : DstBufferizableOpInterfaceExternalModel<MoveBufferization, MoveOp> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    auto move = cast<MoveOp>(op);
    return !move.isDpsInit(&operand) ||
           llvm::is_contained(move.getOutside(), kKeep);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    auto move = cast<MoveOp>(op);
    SmallVector<Value> operands = op->getOperands();
    for (OpOperand *tensor :
         {&move.getSourceMutable(), &move.getDestMutable()}) {
      FailureOr<Value> buffer =
          getBuffer(rewriter, tensor->get(), options, state);
      if (failed(buffer))
        return failure();
      operands[tensor->getOperandNumber()] = *buffer;
    }
    auto onBuffers = MoveOp::create(rewriter, op->getLoc(), TypeRange(),
                                    operands, op->getAttrs());
    rewriter.inlineRegionBefore(move.getConversion(), onBuffers.getConversion(),
                                onBuffers.getConversion().end());
    replaceOpWithBufferizedValues(rewriter, op, onBuffers.getDest());
    return success();
  }
};
} // namespace

void RelayoutDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "Relayout/IR/RelayoutOps.cpp.inc"
      >();
  MoveOp::attachInterface<MoveBufferization>(*getContext());
}
