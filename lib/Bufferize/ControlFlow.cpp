#include "ControlFlow.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::relayout;

void relayout::splitDoubleEdges(RewriterBase &rewriter, Operation *root) {
  SmallVector<cf::CondBranchOp> branches;
  root->walk([&](cf::CondBranchOp branch) {
    if (branch.getTrueDest() == branch.getFalseDest() &&
        hasTensorSemantics(branch))
      branches.push_back(branch);
  });
  for (cf::CondBranchOp branch : branches) {
    Block *detour = rewriter.createBlock(branch.getFalseDest());
    cf::BranchOp::create(rewriter, branch.getLoc(), branch.getFalseDest(),
                         branch.getFalseDestOperands());
    rewriter.modifyOpInPlace(branch, [&] {
      branch.getFalseDestOperandsMutable().clear();
      branch.setSuccessor(detour, 1);
    });
  }
}

MissedCopies::MissedCopies(ArrayRef<Operation *> symbols,
                           const OneShotAnalysisState &analysis)
    : analysis(analysis) {
  followReadOnlyValues(symbols);
  for (Operation *symbol : symbols) {
    symbol->walk([&](scf::WhileOp loop) { findOuterValues(loop); });
    symbol->walk([&](Block *block) {
      if (block->getNumSuccessors())
        for (BlockArgument argument : block->getArguments())
          findLateWrites(argument);
    });
  }
}

/// A returned constant is copied only by a caller that writes to it.
void MissedCopies::followReadOnlyValues(ArrayRef<Operation *> symbols) {
  SmallVector<Value> readOnly;
  SymbolTableCollection tables;
  DenseMap<Operation *, SmallVector<func::CallOp>> calls;
  for (Operation *symbol : symbols)
    symbol->walk([&](Operation *op) {
      if (auto call = dyn_cast<func::CallOp>(op))
        calls[call.resolveCallableInTable(&tables)].push_back(call);
      if (analysis.getOptions().dynCastBufferizableOp(op))
        for (Value result : op->getResults())
          if (isa<TensorType>(result.getType()) && !analysis.isWritable(result))
            readOnly.push_back(result);
    });

  auto follow = [&](OpOperand &use) {
    Operation *user = use.getOwner(), *parent = user->getParentOp();
    if (isa<scf::YieldOp>(user) && isa<LoopLikeOpInterface>(parent))
      operands.try_emplace(&use, use.get());
    if (!isa<func::ReturnOp>(user))
      return;
    for (func::CallOp call : calls[parent]) {
      Value result = call.getResult(use.getOperandNumber());
      if (analysis.isValueWritten(result))
        callResults.insert(result);
      else
        readOnly.push_back(result);
    }
  };
  DenseSet<Value> seen;
  while (!readOnly.empty())
    if (Value value = readOnly.pop_back_val(); !seen.contains(value))
      analysis.applyOnAliases(value, [&](Value alias) {
        seen.insert(alias);
        llvm::for_each(alias.getUses(), follow);
      });
}

/// Upstream copies what `scf.for` yields from outside, but not `scf.while`.
void MissedCopies::findOuterValues(scf::WhileOp loop) {
  for (OpOperand &use : loop.getYieldOp()->getOpOperands())
    analysis.applyOnAliases(use.get(), [&](Value alias) {
      if (!loop->isAncestor(alias.getParentBlock()->getParentOp()))
        operands.try_emplace(&use, use.get());
    });
}

/// Whether `read` may run after `write`, before `block` is entered again.
static bool mayFollow(OpOperand *read, OpOperand *write, Block *block) {
  Operation *reader =
      block->getParent()->findAncestorOpInRegion(*read->getOwner());
  Operation *writer =
      block->getParent()->findAncestorOpInRegion(*write->getOwner());
  if (!reader || !writer)
    return false;
  bool isOneAccess = read == write && writer == write->getOwner();
  if (reader->getBlock() == writer->getBlock() && !isOneAccess &&
      !reader->isBeforeInBlock(writer))
    return true;
  return writer->getBlock()->isReachable(reader->getBlock(), {block});
}

void MissedCopies::findLateWrites(BlockArgument argument) {
  Block *block = argument.getOwner();
  SmallVector<OpOperand *> reads, writes;
  analysis.applyOnAliases(argument, [&](Value alias) {
    for (OpOperand &use : alias.getUses()) {
      if (block->findAncestorOpInBlock(*use.getOwner()))
        continue;
      if (analysis.bufferizesToMemoryWrite(use) && analysis.isInPlace(use))
        writes.push_back(&use);
      if (analysis.bufferizesToMemoryRead(use) &&
          analysis.findDefinitions(&use).contains(argument))
        reads.push_back(&use);
    }
  });
  for (OpOperand *write : writes)
    if (llvm::any_of(reads, [&](OpOperand *read) {
          return mayFollow(read, write, block);
        }))
      operands.try_emplace(write, write->get());
}

LogicalResult MissedCopies::insert(RewriterBase &rewriter,
                                   const BufferizationState &state) const {
  auto copyFor = [&](Value value, function_ref<bool(OpOperand &)> takesCopy) {
    FailureOr<Value> copy = allocateTensorForShapedValue(
        rewriter, value.getLoc(), value, analysis.getOptions(), state);
    if (succeeded(copy))
      rewriter.replaceUsesWithIf(value, *copy, [&](OpOperand &use) {
        return use.getOwner() != copy->getDefiningOp() && takesCopy(use);
      });
    return success(succeeded(copy));
  };
  for (auto [operand, value] : operands) {
    if (operand->get() != value)
      continue;
    rewriter.setInsertionPoint(operand->getOwner());
    if (failed(copyFor(value, [&](OpOperand &use) { return &use == operand; })))
      return failure();
  }
  for (Value result : callResults) {
    rewriter.setInsertionPointAfterValue(result);
    if (failed(copyFor(result, [](OpOperand &) { return true; })))
      return failure();
  }
  return success();
}
