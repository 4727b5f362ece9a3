#include "Relayout/Passes/Library.h"

#include "mlir/Dialect/Transform/IR/TransformOps.h"
#include "mlir/Dialect/Transform/IR/Utils.h"
#include "mlir/Dialect/Transform/Transforms/TransformInterpreterUtils.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
struct Script {
  StringLiteral name;
  StringLiteral text;
};
} // namespace

static constexpr Script scripts[] = {
#include "Relayout/Passes/Scripts.inc"
};

static void dropDefinitions(ModuleOp script) {
  for (auto sequence : llvm::make_early_inc_range(
           script.getOps<transform::NamedSequenceOp>())) {
    if (sequence.isPrivate()) {
      sequence.erase();
      continue;
    }
    sequence.eraseBody();
    sequence.setPrivate();
  }
}

LogicalResult relayout::importLibrary(ModuleOp schedule, bool declareOnly) {
  MLIRContext *context = schedule.getContext();
  schedule->setAttr(transform::TransformDialect::kWithNamedSequenceAttrName,
                    UnitAttr::get(context));
  for (const Script &script : scripts) {
    OwningOpRef<ModuleOp> parsed = parseSourceString<ModuleOp>(
        script.text, ParserConfig(context), script.name);
    if (!parsed)
      return failure();
    if (declareOnly)
      dropDefinitions(*parsed);
    InFlightDiagnostic merged =
        transform::detail::mergeSymbolsInto(schedule, std::move(parsed));
    if (failed(merged))
      return failure();
  }
  return success();
}

OwningOpRef<ModuleOp> relayout::parseLibrary(MLIRContext *context) {
  OwningOpRef<ModuleOp> library = ModuleOp::create(UnknownLoc::get(context));
  if (failed(importLibrary(*library)))
    return nullptr;
  return library;
}

LogicalResult relayout::applySequence(Operation *root, StringRef name,
                                      ModuleOp library) {
  if (!library) {
    OwningOpRef<ModuleOp> builtIn = parseLibrary(root->getContext());
    return builtIn ? applySequence(root, name, *builtIn) : failure();
  }
  auto sequence = library.lookupSymbol<transform::NamedSequenceOp>(name);
  if (!sequence || sequence.isExternal())
    return emitError(root->getLoc()) << "there is no sequence @" << name;
  if (sequence.getNumArguments() != 1)
    return emitError(sequence.getLoc())
           << "@" << name << " must take one handle, to run on a module";
  return transform::applyTransformNamedSequence(root, sequence, library,
                                                transform::TransformOptions());
}
