// Each module is lowered as a scratch copy, which then replaces its contents.
// So a refusal changes nothing, listeners hear of every erased op, and no pass
// sees a transform script, which may be the one that is running.

#include "Relayout/ToLLVM/ToLLVM.h"

#include "Relayout/Bufferize/Bufferize.h"
#include "Relayout/Support/FirstError.h"
#include "Steps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/TargetParser/Host.h"

using namespace mlir;
using namespace mlir::relayout;

static constexpr StringLiteral causePrefix = "cannot lower to LLVM: ";

/// The ops of `module` other than nested modules and transform scripts.
static SmallVector<Operation *> getOwnPayload(ModuleOp module) {
  SmallVector<Operation *> payload;
  for (Operation &op : module.getOps())
    if (!isa<ModuleOp>(op) && op.getName().getDialectNamespace() != "transform")
      payload.push_back(&op);
  return payload;
}

static Operation *findFirst(Operation *root,
                            function_ref<bool(Operation *)> matches) {
  Operation *found = nullptr;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!matches(op))
      return WalkResult::advance();
    found = op;
    return WalkResult::interrupt();
  });
  return found;
}

static bool hasTensor(TypeRange types) {
  return llvm::any_of(types, llvm::IsaPred<TensorType>);
}

static bool needsLowering(Operation *op) {
  return !llvm::is_contained({"builtin", "llvm", "omp"},
                             op->getName().getDialectNamespace());
}

/// Arithmetic on whole tensors does not bufferize until it is a linalg op.
static LogicalResult convertTensorArithmetic(ModuleOp module) {
  if (!findFirst(module, [](Operation *op) {
        return OpTrait::hasElementwiseMappableTraits(op) &&
               hasTensor(op->getResultTypes());
      }))
    return success();
  PassManager passes(module->getName());
  passes.addPass(createConvertElementwiseToLinalgPass());
  return passes.run(module);
}

static llvm::Error bufferize(ModuleOp module) {
  if (holdsSparseTensors(module))
    return refuse(module, "a module with sparse tensors is taken to LLVM by "
                          "--sparsifier");
  if (llvm::Error error = refuseWithFirstError(
          module, causePrefix, [&] { return convertTensorArithmetic(module); }))
    return error;
  IRRewriter rewriter(module.getContext());
  if (llvm::Error error = bufferizeModule(rewriter, module))
    return error;

  // The casts around an op that is left on tensors are not the cause.
  Operation *left = findFirst(module, [](Operation *op) {
    return !isa<bufferization::ToTensorOp, bufferization::ToBufferOp>(op) &&
           (hasTensor(op->getOperandTypes()) ||
            hasTensor(op->getResultTypes()));
  });
  if (!left)
    return llvm::Error::success();
  return refuse(left, "'" + left->getName().getStringRef() +
                          "' does not bufferize; lower it first, a layout op "
                          "with @relayout_lower or @relayout_cpu");
}

/// x86 takes a bf16 from one block to the next as f32, which quiets a NaN. So
/// the loops of a fill get its bits instead.
static void storeBF16AsBits(ModuleOp module) {
  module.walk([](LLVM::StoreOp store) {
    Value value = store.getValue();
    if (!value.getType().isBF16() ||
        value.getParentBlock() == store->getBlock() ||
        value.getDefiningOp<LLVM::InvokeOp>())
      return;
    OpBuilder builder(store);
    builder.setInsertionPointAfterValue(value);
    store.getValueMutable().assign(builder.createOrFold<LLVM::BitcastOp>(
        store.getLoc(), builder.getI16Type(), value));
  });
}

static llvm::Error lowerScratch(ModuleOp module, Threading threading) {
  if (llvm::Error error = bufferize(module))
    return error;
  if (llvm::Error error = refuseWithFirstError(module, causePrefix, [&] {
        return success(succeeded(lowerForalls(module, threading)) &&
                       succeeded(convertToLLVMDialect(module)) &&
                       succeeded(verify(module)));
      }))
    return error;
  if (Operation *left = findFirst(module, needsLowering))
    return refuse(left, "'" + left->getName().getStringRef() +
                            "' has no lowering to LLVM");
  storeBF16AsBits(module);
  return llvm::Error::success();
}

/// Without a triple, `llc` assumes that there is no C library, and turns each
/// `memcpy` into a loop over bytes.
static void setTargetTriple(RewriterBase &rewriter, ModuleOp module) {
  StringRef name = LLVM::LLVMDialect::getTargetTripleAttrName();
  Attribute triple;
  for (Operation *op = module; op && !triple; op = op->getParentOp())
    triple = op->getAttr(name);
  if (!triple)
    triple = rewriter.getStringAttr(llvm::sys::getDefaultTargetTriple());
  rewriter.modifyOpInPlace(module, [&] { module->setAttr(name, triple); });
}

llvm::Error relayout::lowerToLLVM(RewriterBase &rewriter, Operation *root,
                                  Threading threading) {
  if (!isa<ModuleOp>(root))
    return refuse(root, "lowering to LLVM takes a whole module, not '" +
                            root->getName().getStringRef() + "'");
  SmallVector<ModuleOp> pending = {cast<ModuleOp>(root)};
  SmallVector<std::pair<ModuleOp, OwningOpRef<ModuleOp>>> lowered;
  while (!pending.empty()) {
    ModuleOp module = pending.pop_back_val();
    llvm::append_range(pending, module.getOps<ModuleOp>());
    SmallVector<Operation *> payload = getOwnPayload(module);
    if (llvm::none_of(payload, [](Operation *op) {
          return findFirst(op, needsLowering);
        }))
      continue;

    OwningOpRef<ModuleOp> scratch = module.cloneWithoutRegions();
    OpBuilder builder =
        OpBuilder::atBlockEnd(&scratch->getBodyRegion().emplaceBlock());
    for (Operation *op : payload) {
      if (op->getNumResults() != 0)
        return refuse(op, "only ops inside functions can be lowered to LLVM");
      builder.clone(*op);
    }
    if (llvm::Error error = lowerScratch(*scratch, threading))
      return error;
    lowered.emplace_back(module, std::move(scratch));
  }

  for (auto &[module, scratch] : lowered) {
    for (Operation *op : getOwnPayload(module))
      rewriter.eraseOp(op);
    rewriter.inlineBlockBefore(scratch->getBody(), module.getBody(),
                               module.getBody()->begin());
    setTargetTriple(rewriter, module);
  }
  return llvm::Error::success();
}
