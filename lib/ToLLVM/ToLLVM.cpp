// Each module is lowered as a scratch copy, which then replaces its contents.
// So a refusal changes nothing, listeners hear of every erased op, and no pass
// sees a transform script, which may be the one that is running.

#include "Relayout/ToLLVM/ToLLVM.h"

#include "Relayout/Bufferize/Bufferize.h"
#include "Relayout/Support/FirstError.h"
#include "Steps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"

using namespace mlir;
using namespace mlir::relayout;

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

static bool needsLowering(Operation *op) {
  return !llvm::is_contained({"builtin", "llvm", "omp"},
                             op->getName().getDialectNamespace());
}

/// Arithmetic on whole tensors does not bufferize until it is a linalg op.
static LogicalResult convertTensorArithmetic(ModuleOp module) {
  if (!findFirst(module, [](Operation *op) {
        return OpTrait::hasElementwiseMappableTraits(op) &&
               llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
      }))
    return success();
  PassManager passes(module->getName());
  passes.addPass(createConvertElementwiseToLinalgPass());
  return passes.run(module);
}

static llvm::Error lowerScratch(ModuleOp module, Threading threading) {
  if (holdsSparseTensors(module))
    return refuse(module, "a module with sparse tensors is taken to LLVM by "
                          "--sparsifier");
  StringRef prefix = "cannot lower to LLVM: ";
  if (llvm::Error error = refuseWithFirstError(
          module, prefix, [&] { return convertTensorArithmetic(module); }))
    return error;
  IRRewriter rewriter(module.getContext());
  if (llvm::Error error = bufferizeModule(rewriter, module))
    return error;
  if (llvm::Error error = refuseWithFirstError(module, prefix, [&] {
        return success(succeeded(lowerForalls(module, threading)) &&
                       succeeded(convertToLLVMDialect(module)) &&
                       succeeded(verify(module)));
      }))
    return error;
  // The casts around an op that remains are not the cause.
  Operation *left = findFirst(module, [](Operation *op) {
    return needsLowering(op) &&
           !isa<bufferization::ToTensorOp, bufferization::ToBufferOp>(op);
  });
  if (!left)
    left = findFirst(module, needsLowering);
  if (left)
    return refuse(left, "'" + left->getName().getStringRef() +
                            "' has no lowering to LLVM");
  return llvm::Error::success();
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
  }
  return llvm::Error::success();
}
