#include "Relayout/TransformOps/CodegenOps.h"

#include "Adapters.h"
#include "Relayout/Codegen/ExpandMoves.h"
#include "Relayout/Codegen/Target.h"
#include "Relayout/Fusion/Fusion.h"

using namespace mlir;
using namespace mlir::relayout;
using transform::TransformResults;
using transform::TransformRewriter;
using transform::TransformState;

#define GET_OP_CLASSES
#include "Relayout/TransformOps/CodegenOps.cpp.inc"

DiagnosedSilenceableFailure FoldConstantsOp::apply(TransformRewriter &rewriter,
                                                   TransformResults &results,
                                                   TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return foldConstants(rewriter, root,
                         static_cast<int64_t>(getMaxGrowthBytes().value_or(
                             kDefaultMaxGrowthBytes)));
  });
}

DiagnosedSilenceableFailure PadInPlaceOp::apply(TransformRewriter &rewriter,
                                                TransformResults &results,
                                                TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    padInPlace(rewriter, root, getUnlessFusable());
    return llvm::Error::success();
  });
}

DiagnosedSilenceableFailure FuseChainsOp::apply(TransformRewriter &rewriter,
                                                TransformResults &results,
                                                TransformState &state) {
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return fuseChains(rewriter, root);
  });
}

namespace {
/// One tuning choice of `expand_moves`, and the two ways to give it.
struct Choice {
  StringRef name;
  IntegerAttr attribute;
  Value param;
  std::optional<int64_t> ExpandOptions::*option;
};
} // namespace

static std::array<Choice, 4> getChoices(ExpandMovesOp op) {
  return {{{"vector_bits", op.getVectorBitsAttr(), op.getVectorBitsParam(),
            &ExpandOptions::vectorBits},
           {"l1_bytes", op.getL1BytesAttr(), op.getL1BytesParam(),
            &ExpandOptions::l1Bytes},
           {"l2_bytes", op.getL2BytesAttr(), op.getL2BytesParam(),
            &ExpandOptions::l2Bytes},
           {"llc_bytes", op.getLlcBytesAttr(), op.getLlcBytesParam(),
            &ExpandOptions::llcBytes}}};
}

static ExpandOptions getAttributeOptions(ExpandMovesOp op) {
  ExpandOptions options;
  options.printPlan = op.getPrintPlan();
  for (const Choice &choice : getChoices(op))
    if (choice.attribute)
      options.*choice.option = choice.attribute.getInt();
  return options;
}

LogicalResult ExpandMovesOp::verify() {
  for (const Choice &choice : getChoices(*this))
    if (choice.attribute && choice.param)
      return emitOpError() << "has both an attribute and a param for "
                           << choice.name;
  if (std::optional<std::string> fault =
          findTargetFault(getAttributeOptions(*this).applyTo(Target())))
    return emitOpError(*fault);
  return success();
}

DiagnosedSilenceableFailure ExpandMovesOp::apply(TransformRewriter &rewriter,
                                                 TransformResults &results,
                                                 TransformState &state) {
  ExpandOptions options = getAttributeOptions(*this);
  for (const Choice &choice : getChoices(*this)) {
    if (!choice.param)
      continue;
    ArrayRef<Attribute> values = state.getParams(choice.param);
    auto value =
        values.size() == 1 ? dyn_cast<IntegerAttr>(values[0]) : nullptr;
    if (!value)
      return emitSilenceableError()
             << "the param for " << choice.name << " must hold one integer";
    options.*choice.option = value.getValue().trySExtValue().value_or(-1);
  }
  return rewriteEach(*this, results, state, getRoot(), [&](Operation *root) {
    return expandMoves(rewriter, root, options);
  });
}
