#include "Relayout/Lowering/PadRegion.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;
using namespace mlir::relayout;

/// How many values a proof may look at, which keeps long functions linear.
constexpr int kProofBudget = 24;

/// Upstream calls every `tensor.extract` pure, in bounds or not.
static bool mayReadOutOfBounds(tensor::ExtractOp op) {
  return llvm::any_of(
      llvm::zip_equal(op.getIndices(), op.getTensor().getType().getShape()),
      [](auto indexAndSize) {
        auto [index, size] = indexAndSize;
        std::optional<int64_t> known = getConstantIntValue(index);
        return !known || *known < 0 || *known >= size;
      });
}

bool relayout::hasUniformValue(tensor::PadOp op) {
  Block &body = op.getRegion().front();
  if (!llvm::all_of(body.getArguments(),
                    [](Value index) { return index.use_empty(); }))
    return false;
  return !body.walk([](Operation *inner) {
                auto read = dyn_cast<tensor::ExtractOp>(inner);
                return WalkResult(
                    failure(read ? mayReadOutOfBounds(read) : !isPure(inner)));
              })
              .wasInterrupted();
}

Value relayout::buildPadValue(OpBuilder &builder, tensor::PadOp op,
                              ValueRange indices) {
  Block &body = op.getRegion().front();
  IRMapping mapping;
  mapping.map(body.getArguments(), indices);
  for (Operation &inner : body.without_terminator())
    builder.clone(inner, mapping);
  return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
}

bool relayout::isProvablyNonNegative(OpFoldResult amount) {
  if (std::optional<int64_t> known = getConstantIntValue(amount))
    return *known >= 0;
  auto value = cast<Value>(amount);
  if (auto clamp = value.getDefiningOp<arith::MaxSIOp>())
    return llvm::any_of(clamp.getOperands(), [](Value bound) {
      return getConstantIntValue(bound).value_or(-1) >= 0;
    });
  int budget = kProofBudget;
  FailureOr<int64_t> least = ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::LB, value,
      [&](Value, std::optional<int64_t>, ValueBoundsConstraintSet &) {
        return --budget < 0;
      });
  return succeeded(least) && *least >= 0;
}
