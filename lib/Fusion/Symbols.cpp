#include "Symbols.h"

#include "Relayout/IR/ExprEmitter.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"

using namespace mlir;
using namespace mlir::relayout;

Atom Symbols::name(Atom::Kind kind, Key key) {
  if (!llvm::is_contained(keys, key))
    keys.push_back(key);
  return {
      kind, static_cast<unsigned>(llvm::find(keys, key) - keys.begin()), {}};
}

/// The constant dimension that `dim` asks a ranked tensor for, if it has it.
static std::optional<int64_t> getValidIndex(tensor::DimOp dim) {
  auto type = dyn_cast<RankedTensorType>(dim.getSource().getType());
  std::optional<int64_t> index = dim.getConstantIndex();
  return type && index && *index >= 0 && *index < type.getRank() ? index
                                                                 : std::nullopt;
}

Expr Symbols::getSize(OpFoldResult size) {
  if (std::optional<int64_t> constant = getConstantIntValue(size))
    return *constant;
  if (auto dim = cast<Value>(size).getDefiningOp<tensor::DimOp>())
    if (std::optional<int64_t> index = getValidIndex(dim))
      return getDim(dim.getSource(), *index);
  return Expr(name(Atom::Size, {cast<Value>(size), kItself}));
}

Expr Symbols::getAmount(OpFoldResult amount) {
  if (std::optional<int64_t> constant = getConstantIntValue(amount))
    return *constant;
  return Expr(name(Atom::Amount, {cast<Value>(amount), kItself}));
}

Shape Symbols::getSizes(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector<4>(values,
                                [&](OpFoldResult v) { return getSize(v); });
}

Shape Symbols::getAmounts(ArrayRef<OpFoldResult> values) {
  return llvm::map_to_vector<4>(values,
                                [&](OpFoldResult v) { return getAmount(v); });
}

Expr Symbols::getPaddedDim(Value padded, int64_t dim) {
  auto pad = padded.getDefiningOp<tensor::PadOp>();
  return getDim(pad.getSource(), dim) + getAmount(pad.getMixedLowPad()[dim]) +
         getAmount(pad.getMixedHighPad()[dim]);
}

Expr Symbols::getDim(Value tensor, int64_t dim) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (!type.isDynamicDim(dim))
    return type.getDimSize(dim);
  while (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();

  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return getSize(empty.getDynamicSize(dim));
  if (auto cast = tensor.getDefiningOp<tensor::CastOp>();
      cast && cast.getSource().getType().hasRank())
    return getDim(cast.getSource(), dim);
  if (auto expand = tensor.getDefiningOp<tensor::ExpandShapeOp>())
    return getSize(expand.getMixedOutputShape()[dim]);
  if (auto slice = tensor.getDefiningOp<tensor::ExtractSliceOp>()) {
    llvm::SmallBitVector kept = ~slice.getDroppedDims();
    return getSize(
        slice.getMixedSizes()[*std::next(kept.set_bits_begin(), dim)]);
  }
  if (auto collapse = tensor.getDefiningOp<tensor::CollapseShapeOp>()) {
    Expr size = 1;
    ReassociationIndices group = collapse.getReassociationIndices()[dim];
    for (int64_t part : group)
      size *= getDim(collapse.getSrc(), part);
    return size;
  }
  // A sum that might be negative would hide that a size never is.
  if (tensor.getDefiningOp<tensor::PadOp>())
    if (Expr size = getPaddedDim(tensor, dim); isNonNegative(size))
      return size;
  return Expr(name(Atom::Size, {tensor, dim}));
}

Shape Symbols::getShape(Value tensor) {
  return llvm::map_to_vector<4>(
      llvm::seq(cast<RankedTensorType>(tensor.getType()).getRank()),
      [&](int64_t dim) { return getDim(tensor, dim); });
}

Value Symbols::emitSymbol(OpBuilder &builder, Location location,
                          const Atom &symbol) {
  auto [value, dim] = keys[symbol.id];
  if (dim == kItself)
    return value;
  if (!value.getDefiningOp<tensor::PadOp>())
    return tensor::DimOp::create(builder, location, value, dim);
  return getValueOrCreateConstantIndexOp(
      builder, location, emit(builder, location, getPaddedDim(value, dim)));
}

SmallVector<OpFoldResult> Symbols::emit(OpBuilder &builder, Location location,
                                        ArrayRef<Expr> exprs) {
  ExprEmitter emitter(builder, location, [&](const Atom &symbol) {
    return emitSymbol(builder, location, symbol);
  });
  return llvm::map_to_vector(exprs, [&](const Expr &e) -> OpFoldResult {
    if (e.isConstant())
      return builder.getIndexAttr(e.getConstantTerm());
    return emitter.emit(e);
  });
}

OpFoldResult Symbols::emit(OpBuilder &builder, Location location,
                           const Expr &e) {
  return emit(builder, location, ArrayRef(e)).front();
}

Value Symbols::emitEmpty(OpBuilder &builder, Location location,
                         RankedTensorType like, const Shape &shape) {
  Shape dynamic;
  for (auto [dim, size] : llvm::enumerate(shape))
    if (like.isDynamicDim(dim))
      dynamic.push_back(size);
  return tensor::EmptyOp::create(
      builder, location, like,
      getValueOrCreateConstantIndexOp(builder, location,
                                      emit(builder, location, dynamic)));
}

void relayout::resolveDims(RewriterBase &rewriter, Operation *root,
                           function_ref<bool(Operation *)> isFusable) {
  root->walk([&](tensor::DimOp dim) {
    Operation *producer = dim.getSource().getDefiningOp();
    std::optional<int64_t> index = getValidIndex(dim);
    if (!producer || !index || !isFusable(producer))
      return;
    Symbols symbols;
    rewriter.setInsertionPoint(dim);
    OpFoldResult size = symbols.emit(rewriter, dim.getLoc(),
                                     symbols.getDim(dim.getSource(), *index));
    rewriter.replaceOp(
        dim, getValueOrCreateConstantIndexOp(rewriter, dim.getLoc(), size));
  });
}
