// Compiles one function with a sequence, checks it against a naive lowering,
// and times it beside memcpy. docs/relayout-run.md is the manual.

#include "Arguments.h"
#include "Errors.h"
#include "Execution.h"
#include "Payload.h"
#include "Reference.h"
#include "Relayout/Bufferize/Bufferize.h"
#include "Relayout/Passes/Passes.h"
#include "Relayout/Registration.h"
#include "Report.h"
#include "Timing.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/OpenMP/OpenMPToLLVMIRTranslation.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/WithColor.h"

#include <cmath>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::run;
namespace cl = llvm::cl;

enum ExitCode { Matched = 0, Mismatched = 1, Failed = 2 };

static constexpr int64_t shortCopyBytes = 2048;

static cl::OptionCategory category("Options");

template <typename Option, typename... Modifiers>
static Option flag(StringRef name, StringRef value, StringRef help,
                   const Modifiers &...modifiers) {
  return Option(name, cl::value_desc(value), cl::desc(help), cl::cat(category),
                modifiers...);
}

using Text = cl::opt<std::string>;
using Texts = cl::list<std::string>;

static Text inputPath(cl::Positional, cl::desc("<input.mlir, or - for stdin>"),
                      cl::Required, cl::cat(category));
static auto functionName = flag<Text>(
    "function", "name", "The function to run (default: the only public one)");
static auto sequences =
    flag<Texts>("sequence", "name[,name...]",
                "Sequences to apply in a row; repeat the flag to compare "
                "(default: relayout_cpu; for sparse tensors, "
                "relayout_sparse,relayout_lower)");
static auto libraries =
    flag<Texts>("library", "path", "A file or folder of further sequences");
static auto openMP =
    flag<cl::opt<bool>>("openmp", "", "Run scf.forall on OpenMP threads");
static auto shapes = flag<Texts>("shape", "position=AxB...",
                                 "The sizes of an argument to generate");
static auto files =
    flag<Texts>("input", "position=file.npy", "The contents of an argument");
static auto values =
    flag<Texts>("value", "position=number", "The value of a scalar argument");
static auto seed = flag<cl::opt<unsigned>>(
    "seed", "n", "The seed of generated arguments (default: 0)");
static auto density = flag<cl::opt<double>>(
    "density", "share",
    "The nonzero share of generated sparse arguments (default: 0.1)",
    cl::init(0.1));
static auto tolerance = flag<cl::opt<double>>(
    "tolerance", "share",
    "The error allowed, as a share of an output's largest magnitude (default: "
    "0, unless the function adds floats or is sparse)");
static auto skipCheck =
    flag<cl::opt<bool>>("no-check", "", "Do not run the naive lowering");
static auto seconds = flag<cl::opt<double>>(
    "seconds", "s", "How long to time for (default: 0.5)", cl::init(0.5));
static auto outputFolder = flag<Text>(
    "output-dir", "folder", "Save the first sequence's outputs there, as .npy");
static auto sharedLibraries =
    flag<Texts>("shared-libs", "path", "A library that the function calls");
static auto printsJSON = flag<cl::opt<bool>>("json", "", "Report as JSON");

static llvm::Expected<std::unique_ptr<Program>> load(ModuleOp lowered,
                                                     const Payload &payload,
                                                     FunctionType type,
                                                     bool optimize) {
  if (!Frame::fits(lowered, payload.name, type))
    return fail("lowering changed the signature of @{0}", payload.name);
  return Program::compile(lowered, sharedLibraries, optimize);
}

static bool hasRunTimeSizes(FunctionType type) {
  return llvm::any_of(type.getInputs(), [](Type input) {
    auto shaped = dyn_cast<ShapedType>(input);
    return shaped ? !shaped.hasStaticShape() : input.isIntOrIndex();
  });
}

static llvm::Expected<std::vector<Output>>
runReference(const Payload &payload, ArrayRef<Array> arguments) {
  OwningOpRef<ModuleOp> module = payload.module.get().clone();
  if (failed(lowerNaively(*module, hasRunTimeSizes(payload.type))))
    return fail("the naive lowering failed; --no-check runs without it");
  FunctionType type = payload.type.clone(
      llvm::map_to_vector(payload.type.getInputs(), getDenseType),
      llvm::map_to_vector(payload.type.getResults(), getDenseType));
  auto program = load(*module, payload, type, /*optimize=*/false);
  if (!program)
    return program.takeError();
  auto execution =
      Execution::start(std::move(*program), payload.name, type, arguments);
  if (!execution)
    return execution.takeError();
  (*execution)->reclaimLeaks();
  return std::move((*execution)->outputs);
}

/// Sums may be reordered and fused, which may cost a third of the digits.
static double getTolerance(const Payload &payload, Type elementType) {
  if (auto complex = dyn_cast<ComplexType>(elementType))
    elementType = complex.getElementType();
  auto floatType = dyn_cast<FloatType>(elementType);
  if (tolerance.getNumOccurrences() || !floatType || !payload.allowsRounding())
    return tolerance;
  return std::exp2(-2.0 / 3 * floatType.getFPMantissaWidth());
}

static llvm::Error save(ArrayRef<Output> outputs) {
  if (std::error_code code = llvm::sys::fs::create_directories(outputFolder))
    return llvm::createFileError(outputFolder, code);
  for (const Output &output : outputs)
    if (llvm::Error error = llvm::writeToOutput(
            outputFolder + "/" + output.name + ".npy", [&](raw_ostream &os) {
              writeNpy(os, output.value.toNpy());
              return llvm::Error::success();
            }))
      return error;
  return llvm::Error::success();
}

/// Compiles and runs one `--sequence`, and fills in its row but for the time.
static llvm::Expected<std::unique_ptr<Execution>>
runSequence(const Payload &payload, ArrayRef<Array> arguments,
            ArrayRef<Output> expected, Measurement &row) {
  Stopwatch compiling;
  SmallVector<StringRef> names;
  for (StringRef name : llvm::split(row.sequence, ','))
    names.push_back(name.ltrim('@'));
  auto lowered =
      payload.lower(names, openMP ? Threading::OpenMP : Threading::Sequential);
  if (!lowered)
    return lowered.takeError();
  auto program = load(**lowered, payload, payload.type, /*optimize=*/true);
  if (!program)
    return program.takeError();
  // Machine code is made at the first look-up.
  if (llvm::Error error = (*program)->lookup(payload.name).takeError())
    return error;
  row.compileSeconds = compiling.getSeconds();

  auto execution = Execution::start(std::move(*program), payload.name,
                                    payload.type, arguments);
  if (!execution)
    return execution;
  // The sparsifier frees no dense temporary, and timing would pile them up.
  if (holdsSparseTensors(*payload.module))
    (*execution)->reclaimLeaks();
  row.allocatedBytes = (*execution)->allocatedBytes;
  row.leakedBytes = (*execution)->leakedBytes;
  for (auto [actual, wanted] : llvm::zip((*execution)->outputs, expected))
    if (std::optional<std::string> mismatch =
            findMismatch(actual.value, wanted.value,
                         getTolerance(payload, wanted.value.elementType)))
      row.mismatches.push_back(actual.name + ": " + *mismatch);
  return execution;
}

static llvm::Expected<Report> measure(const Payload &payload) {
  if (!(density >= 0 && density <= 1))
    return fail("--density must lie between 0 and 1");
  if (!(tolerance >= 0 && seconds >= 0))
    return fail("--tolerance and --seconds must not be negative");
  if (sequences.empty())
    sequences.push_back(payload.getDefaultSequences());

  Progress progress;
  progress.setStep("preparing the arguments");
  auto arguments = makeArguments(payload.type.getInputs(),
                                 {shapes, files, values, seed, density});
  if (!arguments)
    return arguments.takeError();

  progress.setStep("running the naive lowering (--no-check skips it)");
  llvm::Expected<std::vector<Output>> expected =
      skipCheck ? std::vector<Output>() : runReference(payload, *arguments);
  if (!expected)
    return expected.takeError();

  Report report;
  report.function = payload.name;
  report.isChecked = !skipCheck;
  std::vector<std::unique_ptr<Execution>> executions;
  std::vector<std::function<void()>> jobs;
  for (const std::string &sequence : sequences) {
    progress.setStep("compiling and checking " + sequence);
    Measurement &row = report.measurements.emplace_back();
    row.sequence = sequence;
    auto execution = runSequence(payload, *arguments, *expected, row);
    if (!execution)
      return execution.takeError();
    jobs.emplace_back([started = execution->get()] { started->repeat(); });
    executions.push_back(std::move(*execution));
  }

  for (const Output &output : executions.front()->outputs)
    if (output.isWritten)
      report.writtenBytes += static_cast<int64_t>(output.value.bytes.size());
  if (!outputFolder.empty())
    if (llvm::Error error = save(executions.front()->outputs))
      return error;

  progress.setStep("timing");
  // On some processors, the C library's way with long copies is the slower one.
  for (int64_t pieceBytes : {report.writtenBytes, shortCopyBytes})
    jobs.push_back(makeMemcpyJob(report.writtenBytes, pieceBytes));
  std::vector<double> times = timeInTurns(jobs, seconds);
  for (auto [row, time] : llvm::zip(report.measurements, times))
    row.seconds = time;
  report.memcpySeconds = *llvm::min_element(ArrayRef(times).take_back(2));
  return report;
}

static llvm::Expected<Report> runFile(MLIRContext &context) {
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(inputPath, &problem);
  if (!file)
    return fail("{0}", problem);
  auto sources = std::make_shared<llvm::SourceMgr>();
  sources->AddNewSourceBuffer(std::move(file), SMLoc());
  SourceMgrDiagnosticHandler diagnostics(*sources, &context);
  OwningOpRef<ModuleOp> source = parseSourceFile<ModuleOp>(sources, &context);
  if (!source)
    return fail("'{0}' is not valid MLIR", inputPath.getValue());
  auto payload =
      Payload::extract(*source, StringRef(functionName).ltrim('@'), libraries);
  if (!payload)
    return payload.takeError();
  return measure(*payload);
}

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::HideUnrelatedOptions(category);
  if (!cl::ParseCommandLineOptions(
          argc, argv, "Checks and times a function after a Relayout sequence\n",
          &llvm::errs()))
    return Failed;

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  registerAllPasses();
  registerBuiltinDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerOpenMPDialectTranslation(registry);
  registerRelayout(registry);
  registerRelayoutPasses();
  MLIRContext context(registry);
  // HLO pads come in generic form.
  context.allowUnregisteredDialects();
  context.printOpOnDiagnostic(false);

  llvm::Expected<Report> report = runFile(context);
  if (!report) {
    llvm::WithColor::error() << llvm::toString(report.takeError()) << "\n";
    return Failed;
  }
  if (printsJSON)
    report->printJSON(llvm::outs());
  else
    report->printTable(llvm::outs());
  bool allMatch =
      llvm::all_of(report->measurements, [](const Measurement &row) {
        return row.mismatches.empty();
      });
  return allMatch ? Matched : Mismatched;
}
