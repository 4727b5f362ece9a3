#include "Lifetime.h"

#include "Consumer.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/CallInterfaces.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

/// Whether `use` is known only to read, and to keep nothing but in its results.
static bool onlyReads(OpOperand &use) {
  Operation *user = use.getOwner();
  if (user->hasTrait<OpTrait::IsTerminator>() ||
      isa<sparse_tensor::CompressOp, sparse_tensor::ExpandOp>(user))
    return false;
  if (auto writer = dyn_cast<DestinationStyleOpInterface>(user))
    return !writer.isDpsInit(&use);
  return isa<memref::LoadOp, memref::DimOp, memref::CastOp, memref::SubViewOp>(
             user) ||
         isa_and_present<tensor::TensorDialect, vector::VectorDialect,
                         sparse_tensor::SparseTensorDialect>(
             user->getDialect());
}

/// Whether the results of a reader have storage of their own, even once folded.
static bool copies(OpOperand &use) {
  Operation *user = use.getOwner();
  if (auto op = dyn_cast<linalg::LinalgOp>(user))
    return !mayFoldToInput(op, use);
  if (auto convert = dyn_cast<sparse_tensor::ConvertOp>(user))
    return convert.getSource().getType().getEncoding() !=
           convert.getType().getEncoding();
  if (auto pad = dyn_cast<tensor::PadOp>(user))
    return pad.getSourceType().getShape() != pad.getType().getShape() &&
           !(pad.hasZeroLowPad() && pad.hasZeroHighPad());
  return isa<sparse_tensor::ConcatenateOp,
             bufferization::MaterializeInDestinationOp>(user);
}

namespace {
/// Follows a tensor through its aliases, and into the functions it is given to.
class UseWalker {
public:
  explicit UseWalker(SymbolTableCollection &symbols) : symbols(symbols) {}

  /// Calls `visit` on each use of an alias, with whether that use only borrows.
  void walk(Value tensor, function_ref<void(Operation *, bool)> visit) {
    if (!seen.insert(tensor).second)
      return;
    for (OpOperand &use : tensor.getUses()) {
      Operation *user = use.getOwner();
      if (auto call = dyn_cast<CallOpInterface>(user)) {
        visit(user, isBorrowed(call, use));
        continue;
      }
      bool reads = onlyReads(use);
      visit(user, reads);
      if (reads && !copies(use))
        for (Value result : user->getResults())
          if (isa<TensorType, BaseMemRefType>(result.getType()))
            walk(result, visit);
    }
  }

private:
  bool isBorrowed(CallOpInterface call, OpOperand &use) {
    auto callee = dyn_cast_if_present<CallableOpInterface>(
        call.resolveCallableInTable(&symbols));
    Region *body = callee ? callee.getCallableRegion() : nullptr;
    if (!body || body->empty())
      return false;
    Value argument = body->getArgument(
        use.getOperandNumber() - call.getArgOperands().getBeginOperandIndex());
    walk(argument, [&](Operation *, bool borrows) {
      if (!borrows)
        taken.insert(argument);
    });
    return !taken.contains(argument);
  }

  SymbolTableCollection &symbols;
  DenseSet<Value> seen, taken;
};
} // namespace

ArrayRef<Operation *> TensorEnds::getEnds(Value tensor) {
  while (isa_and_present<tensor::CastOp, sparse_tensor::ReinterpretMapOp>(
      tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  auto [entry, isNew] = ends.try_emplace(tensor);
  SmallVector<Operation *> &found = entry->second;
  if (isNew)
    UseWalker(symbols).walk(tensor, [&](Operation *user, bool borrows) {
      if (!borrows)
        found.push_back(user);
    });
  return found;
}

bool TensorEnds::mayEndBetween(Value tensor, Operation *from,
                               ArrayRef<Operation *> readers) {
  Block *block = from->getBlock();
  auto mayPrecede = [&](Operation *end, Operation *reader) {
    end = block->findAncestorOpInBlock(*end);
    reader = block->findAncestorOpInBlock(*reader);
    if (end && end->isBeforeInBlock(from))
      return false;
    return !reader || (end && !reader->isBeforeInBlock(end));
  };
  return llvm::any_of(getEnds(tensor), [&](Operation *end) {
    return llvm::any_of(
        readers, [&](Operation *reader) { return mayPrecede(end, reader); });
  });
}

void sparse::freeIfLocal(RewriterBase &rewriter, Value tensor,
                         SymbolTableCollection &symbols) {
  Block *block = tensor.getParentBlock();
  bool isLocal = true;
  UseWalker(symbols).walk(tensor, [&](Operation *user, bool borrows) {
    isLocal &= borrows && block->findAncestorOpInBlock(*user);
    // The sparsifier may fuse a reader into its own users, and read there.
    if (isa<linalg::LinalgOp>(user))
      for (Operation *next : user->getUsers())
        isLocal &=
            !isa<linalg::LinalgOp>(next) || block->findAncestorOpInBlock(*next);
  });
  if (!isLocal)
    return;
  OpBuilder::InsertionGuard guard(rewriter);
  if (block->mightHaveTerminator())
    rewriter.setInsertionPoint(block->getTerminator());
  else
    rewriter.setInsertionPointToEnd(block);
  bufferization::DeallocTensorOp::create(rewriter, tensor.getLoc(), tensor);
}
