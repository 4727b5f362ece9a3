// Each module is lowered as a scratch copy, which then replaces its contents.
// So a refusal changes nothing, listeners hear of every erased op, and no pass
// sees a transform script, which may be the one that is running.

#include "Relayout/ToLLVM/ToLLVM.h"

#include "Relayout/Support/Refusal.h"
#include "Steps.h"
#include "mlir/Dialect/Bufferization/Pipelines/Passes.h"
#include "mlir/Dialect/Bufferization/Transforms/Passes.h"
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

static bool usesTensors(Operation *op) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  if (auto function = dyn_cast<FunctionOpInterface>(op))
    return hasTensor(function.getArgumentTypes()) ||
           hasTensor(function.getResultTypes());
  return hasTensor(op->getResultTypes());
}

static bool needsLowering(Operation *op) {
  return !llvm::is_contained({"builtin", "llvm", "omp"},
                             op->getName().getDialectNamespace());
}

/// Turns the first error that a failing `step` emits into a refusal.
static llvm::Error runStep(ModuleOp module,
                           function_ref<LogicalResult()> step) {
  std::optional<Location> location;
  std::string cause = "a conversion failed";
  ScopedDiagnosticHandler handler(
      module.getContext(), [&](Diagnostic &diagnostic) {
        if (diagnostic.getSeverity() != DiagnosticSeverity::Error)
          return failure();
        if (!location) {
          location = diagnostic.getLocation();
          cause = diagnostic.str();
        }
        return success();
      });
  if (succeeded(step()))
    return llvm::Error::success();
  return llvm::make_error<Refusal>(location.value_or(module.getLoc()),
                                   "cannot lower to LLVM: " + cause);
}

static llvm::Error bufferize(ModuleOp module) {
  bufferization::OneShotBufferizePassOptions options;
  options.bufferizeFunctionBoundaries = true;
  options.functionBoundaryTypeConversion =
      bufferization::LayoutMapOption::IdentityLayoutMap;
  PassManager passes(module->getName());
  passes.addPass(bufferization::createEmptyTensorEliminationPass());
  passes.addPass(bufferization::createOneShotBufferizePass(options));
  bufferization::buildBufferDeallocationPipeline(passes, {});
  return runStep(module, [&] { return passes.run(module); });
}

static llvm::Error lowerScratch(ModuleOp module, Threading threading) {
  if (findFirst(module, usesTensors))
    if (llvm::Error error = bufferize(module))
      return error;
  if (llvm::Error error = runStep(module, [&] {
        return success(succeeded(lowerForalls(module, threading)) &&
                       succeeded(convertToLLVMDialect(module)) &&
                       succeeded(verify(module)));
      }))
    return error;
  if (Operation *left = findFirst(module, needsLowering))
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
