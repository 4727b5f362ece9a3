#include "Buffers.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "mlir/Interfaces/ViewLikeInterface.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::relayout;

/// The allocation or function argument that `buffer` views, or null. Two of
/// them do not alias where one is wrapped, as `restrict` promises.
static Value getAllocation(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  if (auto argument = dyn_cast<BlockArgument>(buffer)) {
    Block *block = argument.getOwner();
    return block->isEntryBlock() &&
                   isa<FunctionOpInterface>(block->getParentOp())
               ? buffer
               : Value();
  }
  return isa<memref::AllocOp, memref::AllocaOp>(buffer.getDefiningOp())
             ? buffer
             : Value();
}

Buffers::Buffers(Operation *root) {
  root->walk([&](ToTensorOp op) {
    if (Value allocation = getAllocation(op.getBuffer()))
      wrappers[allocation].push_back(op);
    else
      wrapsUnknownBuffer = true;
  });
  if (wrappers.empty() && !wrapsUnknownBuffer)
    return;
  root->walk([&](Block *block) {
    int64_t writes = 0;
    for (Operation &op : *block) {
      writesBefore[&op] = writes;
      writes += mayChangeTensors(&op);
    }
  });
}

bool Buffers::mayBeWrapped(Value buffer) const {
  Value allocation = buffer ? getAllocation(buffer) : Value();
  return !allocation || wrapsUnknownBuffer || wrappers.contains(allocation);
}

bool Buffers::mayChangeTensors(Operation *op) const {
  auto effects = getEffectsRecursively(op);
  return !effects || llvm::any_of(*effects, [&](const auto &effect) {
    return isa<MemoryEffects::Write, MemoryEffects::Free>(effect.getEffect()) &&
           mayBeWrapped(effect.getValue());
  });
}

bool Buffers::canSink(Operation *op, Operation *later) const {
  return op->getBlock() == later->getBlock() &&
         writesBefore.lookup(op) == writesBefore.lookup(later);
}

Value Buffers::takeBuffer(RewriterBase &rewriter,
                          MaterializeInDestinationOp copy) const {
  Value buffer = copy.getDest();
  if (copy.getRestrict() || !mayBeWrapped(buffer)) {
    rewriter.modifyOpInPlace(copy, [&] { copy.setRestrict(false); });
    return ToTensorOp::create(
        rewriter, copy.getLoc(),
        memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true, /*writeable=*/true);
  }
  // Through its own wrapper, bufferization sees any conflict with a read.
  auto found = wrappers.find(getAllocation(buffer));
  if (found == wrappers.end() || found->second.size() != 1)
    return {};
  ToTensorOp wrapper = found->second.front();
  bool fits = wrapper.getBuffer() == buffer && wrapper.getWritable() &&
              wrapper->getBlock() == copy->getBlock() &&
              wrapper->isBeforeInBlock(copy);
  return fits ? wrapper.getResult() : Value();
}

template <typename Insert>
static Value takeSlice(RewriterBase &rewriter, Insert insert) {
  return tensor::ExtractSliceOp::create(
      rewriter, insert.getLoc(), insert.getSourceType(), insert.getDest(),
      insert.getMixedOffsets(), insert.getMixedSizes(),
      insert.getMixedStrides());
}

Value Buffers::takeDestination(RewriterBase &rewriter, Operation *op) const {
  Value destination;
  OpOperand *use = op->hasOneUse() ? &*op->use_begin() : nullptr;
  if (use && use->getOperandNumber() == 0) {
    Operation *user = use->getOwner();
    auto shared = dyn_cast<tensor::ParallelInsertSliceOp>(user);
    Operation *place = shared ? user->getParentOp() : user;
    rewriter.setInsertionPoint(place);
    auto copy = dyn_cast<MaterializeInDestinationOp>(user);
    if (!canSink(op, place))
      destination = {};
    else if (shared)
      destination = takeSlice(rewriter, shared);
    else if (auto insert = dyn_cast<tensor::InsertSliceOp>(user))
      destination = takeSlice(rewriter, insert);
    else if (copy && isa<RankedTensorType>(copy.getDest().getType()))
      destination = copy.getDest();
    else if (copy && isa<MemRefType>(copy.getDest().getType()))
      destination = takeBuffer(rewriter, copy);
  }
  if (!destination)
    rewriter.setInsertionPoint(op);
  return destination;
}
