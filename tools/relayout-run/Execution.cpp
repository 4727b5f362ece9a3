#include "Execution.h"

#include "Heap.h"
#include "Payload.h"
#include "llvm/Support/DynamicLibrary.h"

using namespace mlir;
using namespace mlir::relayout::run;

static void freeSparse(void *tensor) {
  static auto *const fromRuntime = reinterpret_cast<void (*)(void *)>(
      llvm::sys::DynamicLibrary::SearchForAddressOfSymbol("delSparseTensor"));
  fromRuntime(tensor);
}

Execution::Execution(std::unique_ptr<Program> program, Frame frame)
    : program(std::move(program)), frame(std::move(frame)) {}

Execution::~Execution() { llvm::for_each(sparseArguments, freeSparse); }

llvm::Expected<std::unique_ptr<Execution>>
Execution::start(std::unique_ptr<Program> program, StringRef name,
                 FunctionType type, ArrayRef<Array> arguments) {
  llvm::Expected<Program::Function> function = program->lookup(name);
  if (!function)
    return function.takeError();
  auto execution = std::make_unique<Execution>(
      std::move(program), Frame(*function, type.getResults()));
  if (llvm::Error error = execution->pushArguments(type, arguments))
    return error;
  if (llvm::Error error = execution->callAndRead(type, arguments))
    return error;
  return execution;
}

llvm::Error Execution::pushArguments(FunctionType type,
                                     ArrayRef<Array> arguments) {
  for (const auto &[i, input, value] :
       llvm::enumerate(type.getInputs(), arguments)) {
    if (!isSparse(input)) {
      if (llvm::Error error = frame.push(input, value))
        return error;
      continue;
    }
    auto converter = program->lookup(getArgumentConverter(i));
    if (!converter)
      return converter.takeError();
    Frame conversion(*converter, input);
    if (llvm::Error error = conversion.push(getDenseType(input), value))
      return error;
    conversion.call();
    sparseArguments.push_back(conversion.getResultPointer(0));
    frame.pushPointer(sparseArguments.back());
  }
  return llvm::Error::success();
}

static llvm::Expected<Array> densify(const Program &program, size_t position,
                                     Type type, void *tensor) {
  auto converter = program.lookup(getResultConverter(position));
  if (!converter)
    return converter.takeError();
  Frame conversion(*converter, getDenseType(type));
  conversion.pushPointer(tensor);
  conversion.call();
  Array dense = conversion.readResult(0);
  std::free(conversion.getResultPointer(0));
  return dense;
}

llvm::Error Execution::callAndRead(FunctionType type,
                                   ArrayRef<Array> arguments) {
  HeapUse heap = watchHeap([&] { frame.call(); }, /*dirty=*/true);
  SmallPtrSet<void *, 4> seen(llvm::from_range, sparseArguments);
  for (auto [i, result] : llvm::enumerate(type.getResults())) {
    void *pointer =
        isa<ShapedType>(result) ? frame.getResultPointer(i) : nullptr;
    llvm::Expected<Array> value = isSparse(result)
                                      ? densify(*program, i, result, pointer)
                                      : frame.readResult(i);
    if (!value)
      return value.takeError();
    outputs.push_back({"result" + std::to_string(i), std::move(*value), true});
    if (isSparse(result) && seen.insert(pointer).second)
      ownedResults.emplace_back(i, freeSparse);
    else if (heap.live.erase(pointer))
      ownedResults.emplace_back(i, std::free);
  }
  for (auto [i, input] : llvm::enumerate(type.getInputs())) {
    if (!isa<MemRefType>(input))
      continue;
    Array value = frame.readArgument(i);
    bool isWritten = value.bytes != arguments[i].bytes;
    outputs.push_back(
        {"argument" + std::to_string(i), std::move(value), isWritten});
  }
  allocatedBytes = heap.allocatedBytes;
  leakedBytes = llvm::sum_of(llvm::make_second_range(heap.live));
  llvm::append_range(leaks, llvm::make_first_range(heap.live));
  freeResults();
  return llvm::Error::success();
}

void Execution::freeResults() {
  for (auto [position, release] : ownedResults)
    release(frame.getResultPointer(position));
}

void Execution::reclaimLeaks() {
  reclaimsLeaks = !leaks.empty();
  llvm::for_each(std::exchange(leaks, {}), std::free);
}

void Execution::repeat() {
  if (!reclaimsLeaks) {
    frame.call();
    freeResults();
    return;
  }
  HeapUse heap = watchHeap([&] { frame.call(); }, /*dirty=*/false);
  for (size_t position : llvm::make_first_range(ownedResults))
    heap.live.erase(frame.getResultPointer(position));
  freeResults();
  llvm::for_each(llvm::make_first_range(heap.live), std::free);
}
