#include "BufferFlow.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

using namespace mlir;
using namespace mlir::relayout;

bool relayout::canCarryOwnership(Operation *op) {
  return isa<scf::IfOp, scf::ForOp, scf::WhileOp, scf::IndexSwitchOp,
             scf::ExecuteRegionOp, affine::AffineIfOp, affine::AffineForOp,
             memref::AllocaScopeOp>(op);
}

/// Adds the values that `use` is forwarded to at a branch point of `op`.
static void followRegionBranch(Operation *op, RegionBranchPoint point,
                               OpOperand &use, Aliases &aliases) {
  RegionBranchSuccessorMapping mapping;
  cast<RegionBranchOpInterface>(op).getSuccessorOperandInputMapping(mapping,
                                                                    point);
  aliases.values.insert_range(mapping.lookup(&use));
}

/// Adds the `values` that are not plain numbers.
static void addReferences(ValueRange values, Aliases &aliases) {
  for (Value value : values)
    if (!value.getType().isIntOrIndexOrFloat() &&
        !isa<ComplexType, VectorType>(value.getType()))
      aliases.values.insert(value);
}

/// Adds what an op that we know nothing special about may derive from `use`.
static void followOpaque(OpOperand &use, Aliases &aliases) {
  Operation *op = use.getOwner();
  addReferences(op->getResults(), aliases);
  for (Region &region : op->getRegions())
    addReferences(region.getArguments(), aliases);
  // An integer among the aliases is the buffer's address.
  if (use.get().getType().isIntOrIndex() ||
      isa<memref::ExtractAlignedPointerAsIndexOp>(op))
    for (Value result : op->getResults())
      if (result.getType().isIntOrIndex())
        aliases.values.insert(result);
}

static bool freesOrStores(OpOperand &use) {
  Operation *op = use.getOwner();
  if (isa<memref::StoreOp, affine::AffineStoreOp>(op))
    return use.getOperandNumber() == 0;
  return hasEffect<MemoryEffects::Free>(op, use.get());
}

BufferFlow::BufferFlow(ModuleOp module, const TensorResults &tensorResults)
    : symbols(module) {
  SetVector<func::FuncOp> pending;
  DenseMap<Operation *, SmallVector<func::FuncOp>> callers;
  for (auto function : module.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    summaries.try_emplace(function);
    pending.insert(function);
    function.walk([&](func::CallOp call) {
      callers[symbols.lookup(call.getCallee())].push_back(function);
    });
  }
  while (!pending.empty()) {
    std::vector<func::FuncOp> round(pending.begin(), pending.end());
    pending.clear();
    for (func::FuncOp function : round)
      if (summarize(function, tensorResults.lookup(function)))
        pending.insert_range(callers[function]);
  }
}

bool BufferFlow::summarize(func::FuncOp function,
                           const llvm::BitVector &wereTensors) {
  auto getReturned = [&](const SetVector<Value> &values) {
    SmallVector<unsigned> results;
    for (Value value : values)
      for (OpOperand &use : value.getUses())
        if (isa<func::ReturnOp>(use.getOwner()))
          results.push_back(use.getOperandNumber());
    return results;
  };

  Summary &summary = summaries[function];
  size_t before = summary.size();
  for (BlockArgument argument : function.getArguments()) {
    if (!isa<BaseMemRefType>(argument.getType()))
      continue;
    Aliases aliases = follow(argument);
    if (aliases.escapes)
      summary.escapingArguments.insert(argument.getArgNumber());
    for (unsigned result : getReturned(aliases.values))
      summary.argumentsToResults.insert({argument.getArgNumber(), result});
  }
  if (wereTensors.any())
    for (unsigned result :
         getReturned(getReach(function, getOwnedBuffers(function))))
      if (wereTensors[result])
        summary.newResults.insert(result);
  return summary.size() != before;
}

const BufferFlow::Summary *BufferFlow::getCalleeSummary(Operation *op) {
  auto call = dyn_cast<func::CallOp>(op);
  if (!call)
    return nullptr;
  auto found = summaries.find(symbols.lookup(call.getCallee()));
  return found == summaries.end() ? nullptr : &found->second;
}

bool BufferFlow::returnsNewBuffer(func::FuncOp function, unsigned result) {
  return summaries[function].newResults.contains(result);
}

SmallVector<Value> BufferFlow::getOwnedBuffers(func::FuncOp function) {
  SmallVector<Value> buffers;
  function.walk([&](Operation *op) {
    const Summary *callee = getCalleeSummary(op);
    for (OpResult result : op->getResults()) {
      bool isNew = callee
                       ? callee->newResults.contains(result.getResultNumber())
                       : op->hasAttr(kOwnedMark);
      if (isNew && !followIn(function.getBody(), result).escapes)
        buffers.push_back(result);
    }
  });
  return buffers;
}

SetVector<Value> BufferFlow::getReach(func::FuncOp function,
                                      ValueRange buffers) {
  return followIn(function.getBody(), buffers).values;
}

Aliases BufferFlow::follow(ValueRange roots) {
  return followIn(*roots.front().getParentRegion(), roots);
}

Aliases BufferFlow::followIn(Region &scope, ValueRange roots) {
  Aliases aliases;
  aliases.values.insert_range(roots);
  for (size_t next = 0; next < aliases.values.size(); ++next) {
    Value value = aliases.values[next];
    for (OpOperand &use : value.getUses())
      followUse(use, scope, aliases);
  }
  return aliases;
}

void BufferFlow::followUse(OpOperand &use, Region &scope, Aliases &aliases) {
  Operation *op = use.getOwner();
  // A region may run later, for as long as its op's result (a token) is in use.
  for (Region *region = op->getParentRegion(); region != &scope;
       region = region->getParentRegion())
    if (!canCarryOwnership(region->getParentOp()))
      addReferences(region->getParentOp()->getResults(), aliases);
  if (op->mightHaveTrait<OpTrait::IsTerminator>() && !op->getNextNode())
    return followTerminator(use, scope, aliases);
  if (canCarryOwnership(op))
    return followRegionBranch(op, RegionBranchPoint::parent(), use, aliases);

  const Summary *callee = getCalleeSummary(op);
  if (!callee || !isa<BaseMemRefType>(use.get().getType())) {
    aliases.escapes |= freesOrStores(use);
    return followOpaque(use, aliases);
  }
  unsigned argument = use.getOperandNumber();
  aliases.escapes |= callee->escapingArguments.contains(argument);
  for (OpResult result : op->getResults()) {
    unsigned number = result.getResultNumber();
    if (!callee->newResults.contains(number) &&
        callee->argumentsToResults.contains({argument, number}))
      aliases.values.insert(result);
  }
}

void BufferFlow::followTerminator(OpOperand &use, Region &scope,
                                  Aliases &aliases) {
  Operation *op = use.getOwner();
  Operation *parent = op->getParentOp();
  // Ownership only travels beside a memref.
  if (!isa<BaseMemRefType>(use.get().getType())) {
    aliases.escapes = true;
  } else if (auto branch = dyn_cast<BranchOpInterface>(op)) {
    if (auto argument =
            branch.getSuccessorBlockArgument(use.getOperandNumber()))
      aliases.values.insert(*argument);
  } else if (auto exit = dyn_cast<RegionBranchTerminatorOpInterface>(op);
             exit && canCarryOwnership(parent)) {
    if (op->getParentRegion() != &scope)
      followRegionBranch(parent, exit, use, aliases);
  } else {
    aliases.escapes |= !isa<func::ReturnOp>(op);
  }
}
