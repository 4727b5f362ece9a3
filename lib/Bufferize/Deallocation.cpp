// Frees the buffers that bufferization allocated, and no others.
//
// Each buffer has one owner at a time: a value, with a flag that says whether
// it owns anything on this run. The owner is freed after the last use of any of
// its aliases. If that use is a terminator, the value that receives the buffer
// becomes the owner, so block arguments and region results that may receive one
// get a flag beside them. Addresses are compared only where it is not known at
// compile time which operand carries the buffer.
//
// Upstream's deallocation would also free the payload's own buffers, clone
// returned arguments, and reject ops with unknown effects.

#include "Deallocation.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
struct Owner {
  Value buffer;
  /// Null if the buffer is always owned.
  Value flag;
  /// The values that arrive together with `buffer`, and so may borrow from it.
  SmallVector<Value> group;
};

/// Where an owner's life ends on some paths.
struct Release {
  Value buffer;
  Value flag;
  /// The op before which it ends.
  Operation *before;
  /// The operands of that op, a terminator, that may take the buffer along.
  SmallVector<unsigned> heirs;
};

class Deallocator {
public:
  Deallocator(RewriterBase &rewriter, func::FuncOp function, BufferFlow &flow)
      : rewriter(rewriter), function(function), flow(flow) {}

  void run(ArrayRef<Value> buffers);

private:
  void splitEdges();
  void addFlags(Block &block);
  void addFlags(Operation *op);
  void addOwners(ValueRange values, ValueRange flags);
  SmallVector<Value> getUnsetFlags(Operation *user, ValueRange values);
  void planReleases(const Owner &owner, DominanceInfo &dominance);
  void emit(const Release &release);
  void handOver(Operation *terminator, unsigned operand, Value flag);
  void copyBorrowedResults(func::ReturnOp op);
  Value getBool(Location location, bool value) {
    return arith::ConstantIntOp::create(rewriter, location, value, 1);
  }

  RewriterBase &rewriter;
  func::FuncOp function;
  BufferFlow &flow;
  DenseSet<Value> mayBeOwned;
  SmallVector<Owner> owners;
  SmallVector<Release> releases;
  /// For operands of `func.return`, which has no room for flags.
  DenseMap<OpOperand *, Value> returnFlags;
};
} // namespace

static bool isBuffer(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

static SmallVector<Value> getBuffers(ValueRange values) {
  return llvm::filter_to_vector(values, isBuffer);
}

/// Gives each edge its own `cf.br`, before which buffers can be freed.
void Deallocator::splitEdges() {
  SmallVector<BranchOpInterface> branches;
  function.walk([&](BranchOpInterface branch) {
    if (!isa<cf::BranchOp>(branch))
      branches.push_back(branch);
  });
  for (BranchOpInterface branch : branches) {
    for (unsigned edge = 0; edge < branch->getNumSuccessors(); ++edge) {
      Block *target = branch->getSuccessor(edge);
      SuccessorOperands operands = branch.getSuccessorOperands(edge);
      Block *middle = rewriter.createBlock(target);
      SmallVector<Value> passed;
      for (BlockArgument produced : target->getArguments().take_front(
               operands.getProducedOperandCount()))
        passed.push_back(
            middle->addArgument(produced.getType(), produced.getLoc()));
      llvm::append_range(passed, operands.getForwardedOperands());
      cf::BranchOp::create(rewriter, branch.getLoc(), target, passed);
      rewriter.modifyOpInPlace(branch, [&] {
        operands.getMutableForwardedOperands().clear();
        branch->setSuccessor(middle, edge);
      });
    }
  }
}

SmallVector<Value> Deallocator::getUnsetFlags(Operation *user,
                                              ValueRange values) {
  rewriter.setInsertionPoint(user);
  return SmallVector<Value>(llvm::count_if(values, isBuffer),
                            getBool(user->getLoc(), false));
}

void Deallocator::addOwners(ValueRange values, ValueRange flags) {
  SmallVector<Value> buffers = getBuffers(values);
  SmallVector<Value> group = llvm::filter_to_vector(
      buffers, [&](Value buffer) { return mayBeOwned.contains(buffer); });
  for (auto [buffer, flag] : llvm::zip_equal(buffers, flags))
    if (mayBeOwned.contains(buffer))
      owners.push_back({buffer, flag, group});
}

/// Flags go last: one for each memref, in the same order.
void Deallocator::addFlags(Block &block) {
  SmallVector<Value> buffers = getBuffers(block.getArguments());
  SmallVector<Value> flags;
  for (Value buffer : buffers)
    flags.push_back(block.addArgument(rewriter.getI1Type(), buffer.getLoc()));
  addOwners(buffers, flags);
  for (Block *predecessor : block.getPredecessors()) {
    Operation *branch = predecessor->getTerminator();
    branch->insertOperands(branch->getNumOperands(),
                           getUnsetFlags(branch, buffers));
  }
}

void Deallocator::addFlags(Operation *op) {
  for (Region &region : op->getRegions()) {
    if (!region.empty())
      addFlags(region.front());
    for (Block &block : region) {
      Operation *exit = block.getTerminator();
      if (block.hasNoSuccessors())
        exit->insertOperands(exit->getNumOperands(),
                             getUnsetFlags(exit, exit->getOperands()));
    }
  }
  // A loop only borrows its initial values.
  SmallVector<Value> unset = getUnsetFlags(op, op->getOperands());
  unsigned count = op->getNumResults();
  SmallVector<Type> types(op->getResultTypes());
  types.append(llvm::count_if(op->getResults(), isBuffer),
               rewriter.getI1Type());
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), types,
                       op->getAttrs());
  state.addOperands(unset);
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *wider = rewriter.create(state);
  // Only `affine.for` counts its operands, and its initial values come last.
  if (auto loop = dyn_cast<affine::AffineForOp>(wider))
    loop.getProperties().operandSegmentSizes.back() +=
        static_cast<int32_t>(unset.size());

  ValueRange results = wider->getResults().take_front(count);
  for (auto [before, after] : llvm::zip_equal(op->getResults(), results))
    if (mayBeOwned.erase(before))
      mayBeOwned.insert(after);
  rewriter.replaceOp(op, results);
  addOwners(results, wider->getResults().drop_front(count));
}

void Deallocator::planReleases(const Owner &owner, DominanceInfo &dominance) {
  Block *home = Value(owner.buffer).getParentBlock();
  Aliases aliases = flow.follow(owner.group);

  DenseMap<Block *, Operation *> lastUses;
  lastUses[home] = owner.buffer.getDefiningOp();
  SetVector<Block *> liveIn;
  for (Value alias : aliases.values) {
    for (Operation *user : alias.getUsers()) {
      Operation *use = home->getParent()->findAncestorOpInRegion(*user);
      Block *block = use->getBlock();
      Operation *&last = lastUses[block];
      if (!last || last->isBeforeInBlock(use))
        last = use;
      // Elsewhere, a block argument has taken the buffer over.
      if (block != home && dominance.properlyDominates(home, block))
        liveIn.insert(block);
    }
  }
  for (size_t next = 0; next < liveIn.size(); ++next)
    for (Block *predecessor : liveIn[next]->getPredecessors())
      if (predecessor != home)
        liveIn.insert(predecessor);

  SetVector<Block *> holders;
  holders.insert(home);
  for (size_t next = 0; next < holders.size(); ++next) {
    Block *block = holders[next];
    if (llvm::any_of(block->getSuccessors(),
                     [&](Block *after) { return liveIn.contains(after); })) {
      holders.insert_range(block->getSuccessors());
      continue;
    }
    Operation *last = lastUses.lookup(block);
    Release release{owner.buffer, owner.flag, &block->front(), {}};
    if (last)
      release.before = last->getNextNode() ? last->getNextNode() : last;
    if (release.before == last)
      for (OpOperand &operand : last->getOpOperands())
        if (aliases.values.contains(operand.get()))
          release.heirs.push_back(operand.getOperandNumber());
    releases.push_back(std::move(release));
  }
}

void Deallocator::handOver(Operation *terminator, unsigned operand,
                           Value flag) {
  auto merge = [&](Value earlier) {
    return rewriter.createOrFold<arith::OrIOp>(flag.getLoc(), earlier, flag);
  };
  if (isa<func::ReturnOp>(terminator)) {
    Value &slot = returnFlags[&terminator->getOpOperand(operand)];
    slot = slot ? merge(slot) : flag;
    return;
  }
  unsigned slot =
      terminator->getNumOperands() -
      llvm::count_if(terminator->getOperands().drop_front(operand), isBuffer);
  terminator->setOperand(slot, merge(terminator->getOperand(slot)));
}

static Value skipViews(Value buffer) {
  while (auto view = buffer.getDefiningOp<ViewLikeOpInterface>())
    buffer = view.getViewSource();
  return buffer;
}

static void buildFree(OpBuilder &builder, Location location, Value buffer) {
  auto type = dyn_cast<MemRefType>(buffer.getType());
  if (type && !type.getLayout().isIdentity())
    buffer = memref::ExtractStridedMetadataOp::create(builder, location, buffer)
                 .getBaseBuffer();
  memref::DeallocOp::create(builder, location, buffer);
}

void Deallocator::emit(const Release &release) {
  Location location = release.buffer.getLoc();
  rewriter.setInsertionPoint(release.before);
  if (!release.flag && release.heirs.empty())
    return buildFree(rewriter, location, release.buffer);

  auto getAddress = [&](Value buffer) -> Value {
    return memref::ExtractAlignedPointerAsIndexOp::create(rewriter, location,
                                                          buffer);
  };
  Value owned = release.flag ? release.flag : getBool(location, true);
  for (unsigned heir : release.heirs) {
    Value passed = release.before->getOperand(heir);
    if (skipViews(passed) == release.buffer)
      return handOver(release.before, heir, owned);
    Value ours = getAddress(release.buffer);
    Value same = arith::CmpIOp::create(
        rewriter, location, arith::CmpIPredicate::eq, ours, getAddress(passed));
    Value taken = rewriter.createOrFold<arith::AndIOp>(location, same, owned);
    handOver(release.before, heir, taken);
    owned = arith::XOrIOp::create(rewriter, location, owned, taken);
  }
  auto branch = scf::IfOp::create(rewriter, location, owned);
  rewriter.setInsertionPointToStart(branch.thenBlock());
  buildFree(rewriter, location, release.buffer);
}

Value relayout::buildCopy(OpBuilder &builder, Value buffer, Type copyType) {
  Location location = buffer.getLoc();
  auto type = dyn_cast<MemRefType>(copyType);
  if (!type)
    return bufferization::CloneOp::create(builder, location, buffer);
  SmallVector<Value> sizes;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    if (type.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(builder, location, buffer, dim));
  Value copy = memref::AllocOp::create(builder, location, type, sizes,
                                       builder.getI64IntegerAttr(kAlignment));
  memref::CopyOp::create(builder, location, buffer, copy);
  return copy;
}

/// Callers free some results on every call, so those must always be new.
void Deallocator::copyBorrowedResults(func::ReturnOp op) {
  for (OpOperand &result : op->getOpOperands()) {
    if (!flow.returnsNewBuffer(function, result.getOperandNumber()))
      continue;
    Value flag = returnFlags.lookup(&result);
    if (flag && matchPattern(flag, m_One()))
      continue;
    rewriter.setInsertionPoint(op);
    auto branch = scf::IfOp::create(
        rewriter, op.getLoc(), flag ? flag : getBool(op.getLoc(), false),
        [&](OpBuilder &builder, Location location) {
          scf::YieldOp::create(builder, location, result.get());
        },
        [&](OpBuilder &builder, Location location) {
          scf::YieldOp::create(
              builder, location,
              buildCopy(builder, result.get(), result.get().getType()));
        });
    rewriter.modifyOpInPlace(op, [&] { result.set(branch.getResult(0)); });
  }
}

void Deallocator::run(ArrayRef<Value> buffers) {
  splitEdges();
  mayBeOwned.insert_range(flow.getReach(function, buffers));
  for (Value buffer : buffers)
    owners.push_back({buffer, nullptr, {buffer}});

  auto mayReceive = [&](ValueRange values) {
    return llvm::any_of(values, [&](Value value) {
      return isBuffer(value) && mayBeOwned.contains(value);
    });
  };
  function.walk([&](Operation *op) {
    bool receives = mayReceive(op->getResults());
    for (Region &region : op->getRegions()) {
      receives |= mayReceive(region.getArguments());
      for (Block &block : region)
        if (!block.isEntryBlock() && mayReceive(block.getArguments()))
          addFlags(block);
    }
    if (receives && canCarryOwnership(op))
      addFlags(op);
  });

  // What is emitted uses the buffers too, so all planning comes first.
  DominanceInfo dominance(function);
  for (const Owner &owner : owners)
    planReleases(owner, dominance);
  for (const Release &release : releases)
    emit(release);
  for (Block &block : function.getBody())
    if (auto op = dyn_cast<func::ReturnOp>(block.back()))
      copyBorrowedResults(op);
}

bool relayout::freeOwnedBuffers(RewriterBase &rewriter, func::FuncOp function,
                                BufferFlow &flow) {
  SmallVector<Value> buffers = flow.getOwnedBuffers(function);
  if (buffers.empty())
    return false;
  OpBuilder::InsertionGuard guard(rewriter);
  Deallocator(rewriter, function, flow).run(buffers);
  return true;
}
