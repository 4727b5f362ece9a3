#include "Program.h"

#include "Heap.h"
#include "mlir/ExecutionEngine/ExecutionEngine.h"
#include "mlir/ExecutionEngine/OptUtils.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/WithColor.h"

using namespace mlir;
using namespace mlir::relayout::run;

/// A failed `cf.assert` prints its message with `puts`, then calls `abort`.
static int printAssertion(const char *message) {
  llvm::errs() << message << "\n";
  return 0;
}

[[noreturn]] static void stopAtAssertion() {
  llvm::WithColor::error() << "the function failed an assertion; do its "
                              "arguments' shapes and values fit together?\n";
  std::_Exit(2);
}

static bool usesOpenMP(ModuleOp module) {
  return module
      .walk([](Operation *op) {
        return WalkResult(
            success(op->getName().getDialectNamespace() != "omp"));
      })
      .wasInterrupted();
}

llvm::Expected<std::unique_ptr<Program>>
Program::compile(ModuleOp module, ArrayRef<std::string> sharedLibraries,
                 bool optimize) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  host->setCodeGenOptLevel(optimize ? llvm::CodeGenOptLevel::Aggressive
                                    : llvm::CodeGenOptLevel::Less);
  auto machine = host->createTargetMachine();
  if (!machine)
    return machine.takeError();

  SmallVector<StringRef> libraries(sharedLibraries);
  libraries.push_back(RELAYOUT_LLVM_LIBRARIES "/libmlir_c_runner_utils.so");
  libraries.push_back(RELAYOUT_LLVM_LIBRARIES "/libmlir_runner_utils.so");
  if (usesOpenMP(module))
    libraries.push_back(RELAYOUT_LLVM_LIBRARIES "/libomp.so");

  auto optimizer = makeOptimizingTransformer(optimize ? 3 : 0, /*sizeLevel=*/0,
                                             machine->get());
  ExecutionEngineOptions options;
  options.transformer = optimizer;
  options.sharedLibPaths = libraries;
  options.enablePerfNotificationListener = false;
  auto engine = ExecutionEngine::create(module, options, std::move(*machine));
  if (!engine)
    return engine.takeError();

  auto functions = getHeapFunctions();
  functions.emplace_back("puts", reinterpret_cast<void *>(printAssertion));
  functions.emplace_back("abort", reinterpret_cast<void *>(stopAtAssertion));
  (*engine)->registerSymbols([&](llvm::orc::MangleAndInterner mangle) {
    llvm::orc::SymbolMap symbols;
    for (auto [name, address] : functions)
      symbols[mangle(name)] = {llvm::orc::ExecutorAddr::fromPtr(address),
                               llvm::JITSymbolFlags::Exported};
    return symbols;
  });
  return std::make_unique<Program>(std::move(*engine));
}

Program::Program(std::unique_ptr<ExecutionEngine> engine)
    : engine(std::move(engine)) {}

Program::~Program() = default;

llvm::Expected<Program::Function> Program::lookup(StringRef name) const {
  return engine->lookupPacked(name);
}
