#include "Payload.h"

#include "Array.h"
#include "Errors.h"
#include "Relayout/Bufferize/Bufferize.h"
#include "Relayout/Passes/Library.h"
#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/IR/Utils.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::run;

bool run::isSparse(Type type) {
  return static_cast<bool>(sparse_tensor::getSparseTensorEncoding(type));
}

Type run::getDenseType(Type type) {
  return isSparse(type) ? cast<RankedTensorType>(type).dropEncoding() : type;
}

std::string run::getArgumentConverter(size_t position) {
  return "relayout_run_argument" + std::to_string(position);
}

std::string run::getResultConverter(size_t position) {
  return "relayout_run_result" + std::to_string(position);
}

static LogicalResult runPipeline(ModuleOp module, StringRef pipeline) {
  PassManager passes(module->getName());
  return success(succeeded(parsePassPipeline(pipeline, passes)) &&
                 succeeded(passes.run(module)));
}

static llvm::Expected<func::FuncOp> findFunction(ModuleOp source,
                                                 StringRef name) {
  SmallVector<func::FuncOp> matches;
  SmallVector<StringRef> names;
  source.walk([&](func::FuncOp function) {
    if (function.isExternal())
      return;
    names.push_back(function.getName());
    if (name.empty() ? function.isPublic() : function.getName() == name)
      matches.push_back(function);
  });
  if (matches.size() == 1)
    return matches.front();
  if (names.empty())
    return fail("the input defines no func.func");
  if (name.empty())
    return fail("choose a function with --function: {0}",
                llvm::iterator_range(names));
  return fail("the input has {0} functions called '{1}'; it defines {2}",
              matches.size(), name, llvm::iterator_range(names));
}

static llvm::Error checkSignature(FunctionType signature) {
  for (Type type : llvm::concat<const Type>(signature.getInputs(),
                                            signature.getResults())) {
    auto memref = dyn_cast<MemRefType>(type);
    bool isArray =
        isa<RankedTensorType>(type) || (memref && memref.isStrided());
    if (!getStorageBytes(isArray ? getElementTypeOrSelf(type) : type))
      return fail("cannot pass {0}: arguments and results must be numbers of "
                  "up to 64 bits, complex numbers, or ranked tensors or "
                  "strided memrefs of them",
                  type);
  }
  return llvm::Error::success();
}

/// Moves the sequences out of `source`, and merges them with all the others.
static OwningOpRef<ModuleOp> gatherSequences(ModuleOp source,
                                             ArrayRef<std::string> libraries) {
  OwningOpRef<ModuleOp> library;
  if (failed(transform::detail::assembleTransformLibraryFromPaths(
          source.getContext(), libraries, library)))
    return nullptr;
  WalkResult result = source.walk([&](ModuleOp module) {
    OwningOpRef<ModuleOp> schedule = library->cloneWithoutRegions();
    Block &body = schedule->getBodyRegion().emplaceBlock();
    for (auto sequence : llvm::make_early_inc_range(
             module.getOps<transform::NamedSequenceOp>()))
      sequence->moveBefore(&body, body.end());
    return WalkResult(LogicalResult(
        transform::detail::mergeSymbolsInto(*library, std::move(schedule))));
  });
  if (result.wasInterrupted() || failed(importLibrary(*library)))
    return nullptr;
  return library;
}

llvm::Expected<Payload> Payload::extract(ModuleOp source, StringRef name,
                                         ArrayRef<std::string> libraries) {
  llvm::Expected<func::FuncOp> function = findFunction(source, name);
  if (!function)
    return function.takeError();
  if (llvm::Error error = checkSignature(function->getFunctionType()))
    return error;
  for (BlockArgument argument : function->getArguments())
    if (llvm::any_of(
            argument.getUsers(),
            llvm::IsaPred<bufferization::DeallocTensorOp, memref::DeallocOp>))
      return fail("the function frees its argument {0}, so it cannot be called "
                  "repeatedly",
                  argument.getArgNumber());
  Payload payload{function->getName().str(), function->getFunctionType(),
                  nullptr, gatherSequences(source, libraries)};
  if (!payload.library)
    return fail("cannot load the sequences");

  payload.module = (*function)->getParentOfType<ModuleOp>().clone();
  for (Operation &op : llvm::make_early_inc_range(payload.module->getOps())) {
    if (auto other = dyn_cast<func::FuncOp>(op))
      other.setVisibility(other.getName() == payload.name
                              ? SymbolTable::Visibility::Public
                              : SymbolTable::Visibility::Private);
    else if (isa<ModuleOp, transform::TransformOpInterface>(op))
      op.erase();
  }
  if (failed(runPipeline(*payload.module, "symbol-dce")))
    return fail("cannot isolate @{0}", payload.name);
  return payload;
}

static void addConverter(ModuleOp module, StringRef name, Type from, Type to) {
  auto b = ImplicitLocOpBuilder::atBlockEnd(module.getLoc(), module.getBody());
  auto function = func::FuncOp::create(b, name, b.getFunctionType(from, to));
  b.setInsertionPointToStart(function.addEntryBlock());
  Value converted =
      sparse_tensor::ConvertOp::create(b, to, function.getArgument(0));
  func::ReturnOp::create(b, converted);
}

static LogicalResult sparsify(ModuleOp module, FunctionType signature) {
  for (auto [i, type] : llvm::enumerate(signature.getInputs()))
    if (isSparse(type))
      addConverter(module, getArgumentConverter(i), getDenseType(type), type);
  for (auto [i, type] : llvm::enumerate(signature.getResults()))
    if (isSparse(type))
      addConverter(module, getResultConverter(i), type, getDenseType(type));
  return runPipeline(module, "sparsifier{enable-runtime-library=true}");
}

llvm::Expected<OwningOpRef<ModuleOp>>
Payload::lower(ArrayRef<StringRef> sequences, Threading threading) const {
  OwningOpRef<ModuleOp> copy = module.get().clone();
  for (StringRef sequence : sequences)
    if (failed(applySequence(*copy, sequence, *library)) ||
        failed(verify(*copy)))
      return fail("@{0} failed", sequence);
  if (holdsSparseTensors(*copy) && failed(sparsify(*copy, type)))
    return fail("the sparsifier failed");
  IRRewriter rewriter(copy->getContext());
  if (failed(emitRefusal(lowerToLLVM(rewriter, *copy, threading))))
    return fail("cannot finish lowering after @{0}", sequences.back());
  return copy;
}

std::string Payload::getDefaultSequences() const {
  return holdsSparseTensors(*module) ? "relayout_sparse,relayout_lower"
                                     : "relayout_cpu";
}

bool Payload::allowsRounding() const {
  return holdsSparseTensors(*module) ||
         module.get()
             .walk([](Operation *op) {
               return WalkResult(
                   failure(isa<arith::AddFOp, arith::SubFOp, complex::AddOp,
                               complex::SubOp>(op)));
             })
             .wasInterrupted();
}
