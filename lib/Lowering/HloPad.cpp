#include "Relayout/Lowering/HloPad.h"

#include "Relayout/Support/Refusal.h"
#include "TensorBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// The order of a dynamic pad's operands, after the source and the value.
enum AmountKind : uint8_t { Low, High, Interior };
constexpr std::array<StringLiteral, 3> kAmountNames = {
    "edge_padding_low", "edge_padding_high", "interior_padding"};

/// The amounts of one kind, unless they are only known at run time.
using Amounts = std::optional<SmallVector<int64_t>>;

struct HloPad {
  Operation *op;
  std::array<Amounts, 3> amounts;
};
} // namespace

static bool isHloOp(Operation *op, StringRef name) {
  return op && op->getName().stripDialect() == name &&
         llvm::is_contained({"stablehlo", "mhlo"},
                            op->getName().getDialectNamespace());
}

bool relayout::isHloPad(Operation *op) {
  return isHloOp(op, "pad") || isHloOp(op, "dynamic_pad");
}

static DenseElementsAttr getConstant(Value tensor) {
  ElementsAttr constant;
  Operation *producer = tensor.getDefiningOp();
  if (isHloOp(producer, "constant"))
    constant = producer->getAttrOfType<ElementsAttr>("value");
  else
    matchPattern(tensor, m_Constant(&constant));
  if (!constant || constant.getType() != tensor.getType())
    return nullptr;
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant);
  if (!resource)
    return dyn_cast<DenseElementsAttr>(constant);
  Type type = constant.getElementType();
  bool isComplete =
      type.isIntOrFloat() &&
      8 * resource.getData().size() ==
          type.getIntOrFloatBitWidth() * static_cast<size_t>(constant.size());
  return isComplete && !type.isInteger(1)
             ? DenseElementsAttr::getFromRawBuffer(constant.getShapedType(),
                                                   resource.getData())
             : nullptr;
}

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

static llvm::Expected<Amounts> readAmounts(Operation *op, AmountKind kind,
                                           int64_t rank) {
  StringRef name = kAmountNames[kind];
  auto malformed = [&] {
    return refuse(op, llvm::formatv("'{0}' must be a list of {1} integer(s) of "
                                    "at most 64 bits, one for each dimension",
                                    name, rank));
  };
  Type type;
  Attribute attribute;
  if (isHloOp(op, "dynamic_pad")) {
    type = op->getOperand(2 + kind).getType();
    attribute = getConstant(op->getOperand(2 + kind));
  } else {
    attribute = op->getAttr(name);
    if (!attribute)
      return refuse(op, "the attribute '" + name + "' is missing");
    if (auto array = dyn_cast<DenseI64ArrayAttr>(attribute)) {
      if (array.size() != rank)
        return malformed();
      return llvm::to_vector(array.asArrayRef());
    }
    if (auto dense = dyn_cast<DenseElementsAttr>(attribute))
      type = dense.getType();
  }

  auto list = dyn_cast_if_present<RankedTensorType>(type);
  if (!list || failed(verifyCompatibleShape(list.getShape(), rank)))
    return malformed();
  auto integer = dyn_cast<IntegerType>(list.getElementType());
  if (integer ? integer.getWidth() == 1 || integer.getWidth() > 64
              : !list.getElementType().isIndex())
    return malformed();
  if (!attribute)
    return std::nullopt;
  SmallVector<int64_t> amounts;
  for (const APInt &amount : cast<DenseIntElementsAttr>(attribute)) {
    bool isUnsigned = integer && integer.isUnsigned();
    if (isUnsigned && !amount.isIntN(63))
      return refuse(op, "an amount in '" + name + "' overflows int64");
    amounts.push_back(isUnsigned ? static_cast<int64_t>(amount.getZExtValue())
                                 : amount.getSExtValue());
  }
  return amounts;
}

/// Checks one dimension against the specification, as far as it is known.
static llvm::Error checkSize(const HloPad &pad, int64_t dim, int64_t size,
                             int64_t resultSize) {
  auto get = [&](AmountKind kind) {
    return pad.amounts[kind] ? (*pad.amounts[kind])[dim] : 0;
  };
  auto refuseDim = [&](const Twine &cause) {
    return refuse(pad.op, "dimension " + Twine(dim) + " " + cause);
  };
  if (get(Interior) < 0)
    return refuseDim("has negative interior padding");
  int64_t known = ShapedType::isStatic(size) ? size : 0;
  int64_t total = 0, stride = 0;
  // The least int64 is how MLIR spells "dynamic".
  if (ShapedType::isDynamic(get(Low)) || ShapedType::isDynamic(get(High)) ||
      llvm::AddOverflow<int64_t>(get(Interior), 1, stride) ||
      llvm::MulOverflow(std::max<int64_t>(known - 1, 0), get(Interior),
                        total) ||
      llvm::AddOverflow(total, known, total) ||
      llvm::AddOverflow(total, get(Low), total) ||
      llvm::AddOverflow(total, get(High), total))
    return refuseDim("has a padded size that overflows int64");

  bool hasGaps = size > 1;
  if (ShapedType::isDynamic(size) || !pad.amounts[Low] || !pad.amounts[High] ||
      (hasGaps && !pad.amounts[Interior]))
    return llvm::Error::success();
  if (total < 0)
    return refuseDim("is cropped to the negative size " + Twine(total));
  if (ShapedType::isStatic(resultSize) && resultSize != total)
    return refuseDim("is padded to " + Twine(total) + ", but the result has " +
                     Twine(resultSize));
  return llvm::Error::success();
}

static llvm::Expected<HloPad> match(Operation *op) {
  unsigned operandCount = isHloOp(op, "pad") ? 2 : 5;
  if (op->getNumOperands() != operandCount || op->getNumResults() != 1 ||
      op->getNumRegions() != 0 || op->getNumSuccessors() != 0)
    return refuse(op, "this pad must have " + Twine(operandCount) +
                          " operands, one result and no region");
  auto source = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
  auto value = dyn_cast<RankedTensorType>(op->getOperand(1).getType());
  auto result = dyn_cast<RankedTensorType>(op->getResult(0).getType());
  if (!source || !result || source.getRank() != result.getRank())
    return refuse(op, "the operand and the result must be tensors of one rank");
  if (!value || value.getRank() != 0)
    return refuse(op, "the padding value must be a tensor of rank 0");
  if (!llvm::all_equal({source.getElementType(), value.getElementType(),
                        result.getElementType()}))
    return refuse(op, "the operand, the padding value and the result must have "
                      "one element type");

  HloPad pad{op, {}};
  for (AmountKind kind : {Low, High, Interior})
    if (llvm::Error error =
            readAmounts(op, kind, source.getRank()).moveInto(pad.amounts[kind]))
      return error;
  for (int64_t dim = 0; dim < source.getRank(); ++dim)
    if (llvm::Error error =
            checkSize(pad, dim, source.getDimSize(dim), result.getDimSize(dim)))
      return error;
  return pad;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

/// Upstream's folder crashes on a constant that is a resource.
static Value buildElement(TensorBuilder &b, Value tensor, ValueRange indices) {
  if (tensor.getDefiningOp<tensor::FromElementsOp>())
    return b.createOrFold<tensor::ExtractOp>(tensor, indices);
  return tensor::ExtractOp::create(b, tensor, indices);
}

static Value buildPadValue(TensorBuilder &b, Value tensor) {
  DenseElementsAttr constant = getConstant(tensor);
  if (constant && constant.getElementType().isSignlessIntOrIndexOrFloat())
    return arith::ConstantOp::create(
        b, cast<TypedAttr>(constant.getSplatValue<Attribute>()));
  // Unlike HLO's, upstream's constant can be bufferized.
  if (constant &&
      arith::ConstantOp::isBuildableWith(constant, constant.getType()))
    tensor = arith::ConstantOp::create(b, constant);
  return buildElement(b, tensor, {});
}

static Value buildIndex(TensorBuilder &b, Value amount) {
  auto type = dyn_cast<IntegerType>(amount.getType());
  if (!type)
    return amount;
  if (!type.isSignless())
    amount = UnrealizedConversionCastOp::create(
                 b, b.getIntegerType(type.getWidth()), amount)
                 .getResult(0);
  if (type.isUnsigned())
    return arith::IndexCastUIOp::create(b, b.getIndexType(), amount);
  return b.createOrFold<arith::IndexCastOp>(b.getIndexType(), amount);
}

static Indices buildAmounts(TensorBuilder &b, const HloPad &pad,
                            AmountKind kind, int64_t rank) {
  if (const Amounts &known = pad.amounts[kind])
    return getAsIndexOpFoldResult(b.getContext(), *known);
  Indices amounts;
  for (int64_t dim = 0; dim < rank; ++dim) {
    Value position = arith::ConstantIndexOp::create(b, dim);
    amounts.push_back(
        buildIndex(b, buildElement(b, pad.op->getOperand(2 + kind), position)));
  }
  return amounts;
}

/// Puts `gaps` elements of `value` between neighbours of `source`.
static Value buildInteriorPadding(TensorBuilder &b, Value source, Value value,
                                  ArrayRef<OpFoldResult> gaps) {
  if (llvm::all_of(gaps, isZeroInteger))
    return source;
  AffineExpr zero = b.getAffineConstantExpr(0);
  Indices sizes = b.getSizes(source), strides, spreadSizes;
  for (auto [size, gap] : llvm::zip_equal(sizes, gaps)) {
    if (isZeroInteger(gap) || getConstantIntValue(size).value_or(2) < 2) {
      strides.push_back(b.getIndexAttr(1));
      spreadSizes.push_back(size);
      continue;
    }
    // The clamp lets later rewrites prove that the stride is positive.
    strides.push_back(b.max({b.operand(0) + 1, zero + 1}, gap));
    spreadSizes.push_back(b.max({(b.operand(0) - 1) * b.operand(1) + 1, zero},
                                {size, strides.back()}));
  }
  Value empty = tensor::EmptyOp::create(b, spreadSizes, value.getType());
  Value filled = linalg::FillOp::create(b, value, empty).getResult(0);
  if (isKnownEmpty(source) || isKnownEmpty(filled))
    return filled;
  return tensor::InsertSliceOp::create(
      b, source, filled, b.repeat(0, sizes.size()), sizes, strides);
}

static void rewrite(RewriterBase &rewriter, const HloPad &pad) {
  Operation *op = pad.op;
  TensorBuilder b(rewriter, op);
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  Indices low = buildAmounts(b, pad, Low, type.getRank());
  Indices high = buildAmounts(b, pad, High, type.getRank());
  Value value = buildPadValue(b, op->getOperand(1));
  Value padded =
      buildInteriorPadding(b, op->getOperand(0), value,
                           buildAmounts(b, pad, Interior, type.getRank()));
  if (!llvm::all_of(low, isZeroInteger) || !llvm::all_of(high, isZeroInteger))
    padded = b.buildPad(type, padded, low, high, value);

  SetVector<Operation *> constants;
  for (Value operand : op->getOperands().drop_front())
    if (getConstant(operand))
      constants.insert(operand.getDefiningOp());
  rewriter.replaceOp(op, b.castTo(type, padded));
  for (Operation *constant : constants)
    if (constant->use_empty())
      rewriter.eraseOp(constant);
}

llvm::Error relayout::lowerHloPads(RewriterBase &rewriter, Operation *root) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (isHloPad(op) && !sparse_tensor::hasAnySparseOperandOrResult(op))
      ops.push_back(op);
  });
  SmallVector<HloPad, 0> pads(ops.size());
  for (auto [op, pad] : llvm::zip_equal(ops, pads))
    if (llvm::Error error = match(op).moveInto(pad))
      return error;
  for (const HloPad &pad : pads)
    rewrite(rewriter, pad);
  return llvm::Error::success();
}
