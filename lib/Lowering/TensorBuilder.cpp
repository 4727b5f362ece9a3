#include "TensorBuilder.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/UB/IR/UBOps.h"

using namespace mlir;
using namespace mlir::relayout;

// Upstream's helpers compose with the ops that define the operands, and along
// a chain of ops each expression would then contain all earlier ones.
template <typename Op>
static OpFoldResult buildAffine(TensorBuilder &builder,
                                ArrayRef<AffineExpr> expressions,
                                ArrayRef<OpFoldResult> operands) {
  SmallVector<Value> values;
  Indices folded = llvm::map_to_vector(operands, [](OpFoldResult operand) {
    auto value = dyn_cast<Value>(operand);
    return value ? getAsOpFoldResult(value) : operand;
  });
  AffineMap map = foldAttributesIntoMap(
      builder,
      AffineMap::get(0, operands.size(), expressions, builder.getContext()),
      folded, values);
  affine::canonicalizeMapAndOperands(&map, &values);
  map = simplifyAffineMap(map);
  if (map.isConstant()) {
    SmallVector<int64_t> results = map.getConstantResults();
    return builder.getIndexAttr(std::is_same_v<Op, affine::AffineMinOp>
                                    ? *llvm::min_element(results)
                                    : *llvm::max_element(results));
  }
  return builder.createOrFold<Op>(map, values);
}

OpFoldResult TensorBuilder::apply(AffineExpr expression,
                                  ArrayRef<OpFoldResult> operands) {
  return buildAffine<affine::AffineApplyOp>(*this, expression, operands);
}

OpFoldResult TensorBuilder::min(ArrayRef<AffineExpr> expressions,
                                ArrayRef<OpFoldResult> operands) {
  return buildAffine<affine::AffineMinOp>(*this, expressions, operands);
}

OpFoldResult TensorBuilder::max(ArrayRef<AffineExpr> expressions,
                                ArrayRef<OpFoldResult> operands) {
  return buildAffine<affine::AffineMaxOp>(*this, expressions, operands);
}

Indices TensorBuilder::getSizes(Value tensor) {
  return tensor::getMixedSizes(*this, getLoc(), tensor);
}

SmallVector<Value>
TensorBuilder::getDynamicSizes(RankedTensorType type,
                               ArrayRef<OpFoldResult> sizes) {
  SmallVector<Value> values;
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      values.push_back(getValueOrCreateConstantIndexOp(*this, getLoc(), size));
  return values;
}

Value TensorBuilder::castTo(Type type, Value tensor) {
  if (tensor.getType() == type)
    return tensor;
  return tensor::CastOp::create(*this, type, tensor);
}

Value TensorBuilder::buildFiller(Type type) {
  if (auto pair = dyn_cast<ComplexType>(type)) {
    Attribute part = getZeroAttr(pair.getElementType());
    return complex::ConstantOp::create(*this, type, getArrayAttr({part, part}));
  }
  if (getElementTypeOrSelf(type).isSignlessIntOrIndexOrFloat())
    return arith::ConstantOp::create(*this, getZeroAttr(type));
  return ub::PoisonOp::create(*this, type);
}

Operation *
TensorBuilder::buildFromIndices(Value dest,
                                function_ref<Value(ArrayRef<Value>)> element) {
  auto type = cast<RankedTensorType>(dest.getType());
  auto op = linalg::GenericOp::create(
      *this, type, ValueRange(), dest, getMultiDimIdentityMap(type.getRank()),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel));
  InsertionGuard guard(*this);
  Block *body =
      createBlock(&op.getRegion(), {}, type.getElementType(), getLoc());
  SmallVector<Value> indices;
  for (int64_t dim = 0; dim < type.getRank(); ++dim)
    indices.push_back(linalg::IndexOp::create(*this, dim));
  Value value = element(indices);
  setInsertionPointToEnd(body);
  linalg::YieldOp::create(*this, value);
  return op;
}

tensor::PadOp TensorBuilder::buildPad(RankedTensorType wanted, Value source,
                                      ArrayRef<OpFoldResult> low,
                                      ArrayRef<OpFoldResult> high,
                                      Value value) {
  auto pad =
      tensor::PadOp::create(*this, wanted, source, low, high, value, false);
  // The verifier accepts a more static type than it infers, but no less.
  RankedTensorType inferred =
      tensor::PadOp::inferResultType(pad.getSourceType(), pad.getStaticLow(),
                                     pad.getStaticHigh(), wanted.getShape());
  pad.getResult().setType(wanted.clone(inferred.getShape()));
  return pad;
}

/// `budget` bounds the number of tensors that are looked at.
static bool searchForEmptiness(Value tensor, int &budget) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || type.hasStaticShape() || llvm::is_contained(type.getShape(), 0))
    return type && llvm::is_contained(type.getShape(), 0);
  Operation *op = tensor.getDefiningOp();
  if (!op || --budget < 0)
    return false;
  if (auto empty = dyn_cast<tensor::EmptyOp>(op))
    return llvm::any_of(empty.getMixedSizes(), isZeroInteger);
  if (auto slice = dyn_cast<tensor::ExtractSliceOp>(op);
      slice && llvm::any_of(slice.getMixedSizes(), isZeroInteger))
    return true;
  if (isa<tensor::CastOp, tensor::ExpandShapeOp, tensor::CollapseShapeOp,
          tensor::ExtractSliceOp>(op) &&
      searchForEmptiness(op->getOperand(0), budget))
    return true;
  if (auto loops = dyn_cast<linalg::LinalgOp>(op);
      loops && llvm::all_of(loops.getIndexingMapsArray(),
                            [](AffineMap map) { return map.isPermutation(); }))
    return llvm::any_of(op->getOperands(), [&](Value operand) {
      return searchForEmptiness(operand, budget);
    });
  auto writer = dyn_cast<DestinationStyleOpInterface>(op);
  return writer &&
         searchForEmptiness(
             writer.getTiedOpOperand(cast<OpResult>(tensor))->get(), budget);
}

bool relayout::isKnownEmpty(Value tensor) {
  int budget = 16;
  return searchForEmptiness(tensor, budget);
}
