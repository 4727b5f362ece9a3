#ifndef RELAYOUT_LIB_FUSION_BUFFERS_H
#define RELAYOUT_LIB_FUSION_BUFFERS_H

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout {

/// What tensor code that wraps buffers allows: how late a tensor may be read,
/// and where a result may be written. It describes the ops that existed when it
/// was made.
class Buffers {
public:
  explicit Buffers(Operation *root);

  /// Whether `op` may as well run just before `later`, in the same block: no op
  /// between them can change a buffer that some tensor stands for.
  bool canSink(Operation *op, Operation *later) const;

  /// If all that happens to the result of `op` is that it is copied somewhere,
  /// returns that place as a tensor, and leaves `rewriter` where it is to be
  /// written. Otherwise returns null, and leaves `rewriter` before `op`.
  Value takeDestination(RewriterBase &rewriter, Operation *op) const;

private:
  bool mayBeWrapped(Value buffer) const;
  bool mayChangeTensors(Operation *op) const;
  Value takeBuffer(RewriterBase &rewriter,
                   bufferization::MaterializeInDestinationOp copy) const;

  /// The `to_tensor` ops, by the allocation or argument that they view.
  DenseMap<Value, SmallVector<bufferization::ToTensorOp, 1>> wrappers;
  bool wrapsUnknownBuffer = false;
  /// How many ops before this one, in its block, may change a tensor.
  DenseMap<Operation *, int64_t> writesBefore;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_BUFFERS_H
