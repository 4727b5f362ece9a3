#include "Relayout/Bufferize/Bufferize.h"

#include "ControlFlow.h"
#include "Deallocation.h"
#include "Relayout/Support/FirstError.h"
#include "Views.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/Bufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Bufferization/Transforms/Transforms.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::relayout;

/// Whether `test` holds for an op under `root`, outside nested modules.
static bool holds(Operation *root, function_ref<bool(Operation *)> test) {
  return root
      ->walk<WalkOrder::PreOrder>([&](Operation *op) {
        if (op != root && isa<ModuleOp>(op))
          return WalkResult::skip();
        return test(op) ? WalkResult::interrupt() : WalkResult::advance();
      })
      .wasInterrupted();
}

bool relayout::holdsSparseTensors(Operation *root) {
  return holds(root, [](Operation *op) {
    if (auto function = dyn_cast<FunctionOpInterface>(op))
      return sparse_tensor::hasAnySparseType(function.getArgumentTypes()) ||
             sparse_tensor::hasAnySparseType(function.getResultTypes());
    return sparse_tensor::hasAnySparseOperandOrResult(op);
  });
}

/// The casts that bufferization leaves around an op that it does not know. The
/// analysis would reject the one, and copy the other on each run.
static bool bordersOnUnknownOp(Operation *op) {
  if (auto toTensor = dyn_cast<ToTensorOp>(op))
    return !toTensor.getRestrict();
  auto toBuffer = dyn_cast<ToBufferOp>(op);
  Operation *producer =
      toBuffer ? toBuffer.getTensor().getDefiningOp() : nullptr;
  return producer && !isa<BufferizableOpInterface>(producer);
}

/// Upstream would change the function's type, but not the value's.
static bool reportTensorFunctionValue(Operation *op) {
  auto constant = dyn_cast<func::ConstantOp>(op);
  if (!constant ||
      !constant.getType()
           .walk([](TensorType) { return WalkResult::interrupt(); })
           .wasInterrupted())
    return false;
  op->emitError("a function on tensors is used as a value");
  return true;
}

static void markOwned(Operation *allocation) {
  allocation->setAttr(kOwnedMark, UnitAttr::get(allocation->getContext()));
}

namespace {
/// Bufferizes one module, without those nested in it. It listens to its own
/// rewrites, to keep track of the buffers that it allocated.
class ModuleBufferizer : public RewriterBase::ForwardingListener {
public:
  ModuleBufferizer(ModuleOp module, OpBuilder::Listener *listener);

  LogicalResult run();

  using ForwardingListener::notifyOperationReplaced;
  void notifyOperationReplaced(Operation *op, Operation *newOp) override {
    notifyOperationReplaced(op, ValueRange(newOp->getResults()));
  }
  void notifyOperationReplaced(Operation *op, ValueRange values) override;

private:
  bool needsBufferizing(Operation *op) const {
    return analysisOptions.dynCastBufferizableOp(op) && hasTensorSemantics(op);
  }
  LogicalResult eliminateEmpties();
  LogicalResult bufferize(ArrayRef<Operation *> symbols);
  void cleanUp(func::FuncOp function);
  void forwardArgumentsAndCleanUp(func::FuncOp function, SymbolTable &symbols,
                                  DenseSet<Operation *> &visited);

  ModuleOp module;
  IRRewriter rewriter;
  OneShotBufferizationOptions options;
  OneShotBufferizationOptions analysisOptions;

  TensorResults functions;
  FrozenRewritePatternSet patterns;
};
} // namespace

ModuleBufferizer::ModuleBufferizer(ModuleOp module,
                                   OpBuilder::Listener *listener)
    : ForwardingListener(listener), module(module),
      rewriter(module.getContext(), this) {
  options.bufferizeFunctionBoundaries = true;
  options.setFunctionBoundaryTypeConversion(LayoutMapOption::IdentityLayoutMap);
  options.bufferAlignment = kAlignment;
  options.allowUnknownOps = true;
  options.allowReturnAllocsFromLoops = true;
  options.allocationFn = [](OpBuilder &builder, Location location,
                            MemRefType type, ValueRange sizes,
                            unsigned alignment) -> FailureOr<Value> {
    auto allocation = memref::AllocOp::create(
        builder, location, type, sizes, builder.getI64IntegerAttr(alignment));
    markOwned(allocation);
    return allocation.getResult();
  };
  analysisOptions = options;
  analysisOptions.opFilter.denyOperation(bordersOnUnknownOp);
}

void ModuleBufferizer::notifyOperationReplaced(Operation *op,
                                               ValueRange values) {
  // Sizes that turn out to be constant give a more static allocation, cast
  // back.
  if (op->hasAttr(kOwnedMark))
    if (auto cast = values.front().getDefiningOp<memref::CastOp>())
      if (auto refined = cast.getSource().getDefiningOp<memref::AllocOp>())
        markOwned(refined);
  ForwardingListener::notifyOperationReplaced(op, values);
}

LogicalResult ModuleBufferizer::eliminateEmpties() {
  OneShotAnalysisState analysis(module, analysisOptions);
  if (failed(analyzeModuleOp(module, analysis)))
    return failure();
  for (func::FuncOp function : llvm::make_first_range(functions))
    if (failed(eliminateEmptyTensors(rewriter, function, analysis)))
      return failure();
  return success();
}

/// Upstream's module driver goes through functions in hash order, which would
/// make the names and order of globals differ from run to run.
LogicalResult ModuleBufferizer::bufferize(ArrayRef<Operation *> symbols) {
  for (Operation *symbol : symbols) {
    hideCollapsedZeros(rewriter, symbol);
    splitDoubleEdges(rewriter, symbol);
  }
  BufferizationState state;
  OneShotAnalysisState analysis(module, analysisOptions);
  if (failed(analyzeModuleOp(module, analysis)))
    return failure();
  MissedCopies missed(symbols, analysis);
  for (func::FuncOp function : llvm::make_first_range(functions))
    if (failed(insertTensorCopies(function, analysis, state)))
      return failure();
  if (failed(missed.insert(rewriter, state)))
    return failure();

  for (Operation *symbol : symbols) {
    // Upstream takes no listener, so report beforehand what it will erase.
    DenseSet<Operation *> ownCasts;
    symbol->walk([&](Operation *op) {
      if (isa<memref::CastOp>(op))
        ownCasts.insert(op);
      if (needsBufferizing(op) && !isa<func::FuncOp, func::ReturnOp>(op))
        notifyOperationErased(op);
    });
    // Only functions were analyzed.
    options.copyBeforeWrite = !isa<func::FuncOp>(symbol);
    if (failed(bufferizeOp(symbol, options, state)))
      return failure();
    repairViews(rewriter, symbol);
    symbol->walk([&](memref::CastOp cast) {
      if (!ownCasts.contains(cast) && hidesGaps(cast)) {
        rewriter.setInsertionPoint(cast);
        Value copy = buildCopy(rewriter, cast.getSource(), cast.getType());
        markOwned(copy.getDefiningOp());
        rewriter.replaceOp(cast, copy);
      }
    });
  }
  removeBufferizationAttributesInModule(module);
  return success();
}

static FrozenRewritePatternSet getCanonicalizations(MLIRContext *context) {
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName name : context->getRegisteredOperations())
    name.getCanonicalizationPatterns(patterns, context);
  return patterns;
}

/// A copy of a view onto itself only folds once both views are one value.
void ModuleBufferizer::cleanUp(func::FuncOp function) {
  auto config =
      GreedyRewriteConfig()
          .setListener(this)
          .setUseTopDownTraversal()
          .setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  auto canonicalize = [&] {
    // Patterns that stop short of a fixed point still leave valid IR.
    (void)applyPatternsGreedily(function, patterns, config);
    repairViews(rewriter, function);
  };
  canonicalize();
  DominanceInfo dominance;
  bool changed = false;
  eliminateCommonSubExpressions(rewriter, dominance, function, &changed);
  if (changed)
    canonicalize();
}

/// A call that returns one of its operands would hide that from the clean-up,
/// and leave a copy of a buffer onto itself. Callees come first.
void ModuleBufferizer::forwardArgumentsAndCleanUp(
    func::FuncOp function, SymbolTable &symbols,
    DenseSet<Operation *> &visited) {
  if (!visited.insert(function).second)
    return;
  function.walk([&](func::CallOp call) {
    auto callee = symbols.lookup<func::FuncOp>(call.getCallee());
    if (!functions.contains(callee))
      return;
    forwardArgumentsAndCleanUp(callee, symbols, visited);
    if (!callee.getBody().hasOneBlock())
      return;
    for (auto [result, returned] :
         llvm::zip(call.getResults(), callee.front().back().getOperands()))
      if (auto argument = dyn_cast<BlockArgument>(returned))
        rewriter.replaceAllUsesWith(result,
                                    call.getOperand(argument.getArgNumber()));
  });
  cleanUp(function);
}

LogicalResult ModuleBufferizer::run() {
  SmallVector<Operation *> symbols;
  for (Operation &op : module.getOps()) {
    if (op.hasTrait<OpTrait::SymbolTable>() || !isa<SymbolOpInterface>(op) ||
        !holds(&op, [&](Operation *inner) { return needsBufferizing(inner); }))
      continue;
    symbols.push_back(&op);
    if (auto function = dyn_cast<func::FuncOp>(op)) {
      llvm::BitVector &wereTensors = functions[function];
      for (Type type : function.getResultTypes())
        wereTensors.push_back(isa<TensorType>(type));
    }
  }
  if (symbols.empty())
    return success();
  if (holds(module, reportTensorFunctionValue))
    return failure();
  if (failed(eliminateEmpties()) || failed(bufferize(symbols)))
    return failure();

  patterns = getCanonicalizations(module.getContext());
  SymbolTable table(module);
  DenseSet<Operation *> visited;
  for (func::FuncOp function : llvm::make_first_range(functions))
    forwardArgumentsAndCleanUp(function, table, visited);
  BufferFlow flow(module, functions);
  for (func::FuncOp function : llvm::make_first_range(functions))
    if (freeOwnedBuffers(rewriter, function, flow))
      cleanUp(function);
  return success();
}

llvm::Error relayout::bufferizeModule(RewriterBase &rewriter, Operation *root) {
  if (!isa<ModuleOp>(root))
    return refuse(root, "only a module can be bufferized, because the "
                        "signatures of its functions change");
  MLIRContext *context = root->getContext();
  context->loadDialect<arith::ArithDialect, BufferizationDialect,
                       cf::ControlFlowDialect, memref::MemRefDialect,
                       scf::SCFDialect>();

  return refuseWithFirstError(root, "cannot bufferize: ", [&] {
    WalkResult walk = root->walk([&](ModuleOp module) -> WalkResult {
      if (holdsSparseTensors(module))
        return success();
      return ModuleBufferizer(module, rewriter.getListener()).run();
    });
    root->walk([](memref::AllocOp op) { op->removeAttr(kOwnedMark); });
    return failure(walk.wasInterrupted());
  });
}
