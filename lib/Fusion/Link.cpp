// One small function for each op that can stand in a chain.

#include "Link.h"

#include "Relayout/Lowering/PadRegion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::relayout;

/// The body is cloned for each vector of a tile.
static constexpr size_t kMaxConversionOps = 24;

OpFoldResult relayout::getUniformValue(Value tensor) {
  Type element = cast<ShapedType>(tensor.getType()).getElementType();
  if (auto fill = tensor.getDefiningOp<linalg::FillOp>())
    if (fill.value().getType() == element)
      return fill.value();
  if (auto splat = tensor.getDefiningOp<tensor::SplatOp>())
    return splat.getInput();
  SplatElementsAttr constant;
  if (element.isIntOrIndexOrFloat() &&
      matchPattern(tensor, m_Constant(&constant)))
    return constant.getSplatValue<Attribute>();
  return {};
}

static Value emitScalar(OpBuilder &builder, Location location,
                        OpFoldResult scalar) {
  if (auto value = dyn_cast<Value>(scalar))
    return value;
  return arith::ConstantOp::create(builder, location,
                                   cast<TypedAttr>(cast<Attribute>(scalar)));
}

template <typename Op>
static Tiling getTiling(Op op, int64_t plainRank) {
  return {plainRank, op.getInnerDimsPos(), op.getOuterDimsPerm()};
}

/// The shape of `packed`, with the tile sizes as `op` gives them.
template <typename Op>
static Shape getPackedShape(Op op, Value packed, Symbols &symbols) {
  Shape shape = symbols.getShape(packed);
  Shape tiles = symbols.getSizes(op.getMixedTiles());
  for (auto [size, tile] :
       llvm::zip(llvm::reverse(shape), llvm::reverse(tiles)))
    if (tile.isConstant())
      size = tile;
  return shape;
}

static std::optional<Link> match(linalg::PackOp op, Symbols &symbols) {
  Value padding = op.getPaddingValue();
  Shape from = symbols.getShape(op.getSource());
  Shape to = getPackedShape(op, op.getDest(), symbols);
  Tiling tiling = getTiling(op, op.getSourceRank());
  // A dimension that is not really tiled keeps its size; saying so lets it
  // merge with its neighbours, and spares it a guard.
  for (auto [size, group] : llvm::zip_equal(from, tiling.groups)) {
    Expr &outer = to[tiling.unpackOrder[group.front()]];
    if (!outer.isConstant() &&
        (group.size() == 1 || to[tiling.unpackOrder[group.back()]] == 1))
      outer = size;
  }
  Link link{
      op, op.getSource(),
      Layout::pack(from, to, tiling,
                   padding ? std::optional(Link::kOwnFill) : std::nullopt)};
  link.fill = padding;
  link.init = op.getDest();
  link.moves = true;
  return link;
}

static std::optional<Link> match(linalg::UnPackOp op, Symbols &symbols) {
  Shape from = getPackedShape(op, op.getSource(), symbols);
  Shape to = symbols.getShape(op.getDest());
  Tiling tiling = getTiling(op, op.getDestRank());
  for (auto [size, group] : llvm::zip_equal(to, tiling.groups))
    if (group.size() == 1 && !size.isConstant())
      size = from[tiling.unpackOrder[group.front()]];
  Link link{op, op.getSource(), Layout::unpack(from, to, tiling)};
  link.init = op.getDest();
  link.moves = true;
  return link;
}

static std::optional<Link> match(tensor::PadOp op, Symbols &symbols) {
  bool isUniform = hasUniformValue(op);
  Shape from = symbols.getShape(op.getSource());
  Link link{op, op.getSource(),
            Layout::embed(from, symbols.getShape(op),
                          symbols.getAmounts(op.getMixedLowPad()),
                          Shape(from.size(), 1),
                          isUniform ? Link::kOwnFill : kKeep)};
  link.moves = true;
  link.endsChain = op.getNofold() || link.layout.keepsDestination();
  return link;
}

/// Drops the unit dimensions `dropped` of `shape`.
static Layout dropDims(const Shape &shape,
                       const llvm::SmallBitVector &dropped) {
  Layout layout{shape, {}, Shape(shape.size()), {}};
  llvm::SmallBitVector kept = ~dropped;
  for (unsigned dim : kept.set_bits()) {
    layout.source[dim] = Expr::axis(layout.shape.size());
    layout.shape.push_back(shape[dim]);
  }
  return layout;
}

static std::optional<Link> match(tensor::ExtractSliceOp op, Symbols &symbols) {
  Layout slice = Layout::slice(symbols.getShape(op.getSource()),
                               symbols.getAmounts(op.getMixedOffsets()),
                               symbols.getSizes(op.getMixedSizes()),
                               symbols.getAmounts(op.getMixedStrides()));
  return Link{op, op.getSource(),
              dropDims(slice.shape, op.getDroppedDims()).after(slice)};
}

static bool isPositive(OpFoldResult value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant > 0;
  return ValueBoundsConstraintSet::computeConstantBound(
             presburger::BoundType::LB, value)
             .value_or(0) > 0;
}

static std::optional<Link> match(tensor::InsertSliceOp op, Symbols &symbols) {
  if (!llvm::all_of(op.getMixedStrides(), isPositive))
    return std::nullopt;
  Shape sizes = symbols.getSizes(op.getMixedSizes());
  Layout widen{{}, sizes, {}, {}};
  llvm::SmallBitVector kept = ~op.getDroppedDims();
  for (unsigned dim : kept.set_bits()) {
    widen.sourceShape.push_back(sizes[dim]);
    widen.source.push_back(Expr::axis(dim));
  }
  OpFoldResult fill = getUniformValue(op.getDest());
  Link link{op, op.getSource(),
            Layout::embed(sizes, symbols.getShape(op.getDest()),
                          symbols.getAmounts(op.getMixedOffsets()),
                          symbols.getSizes(op.getMixedStrides()),
                          fill ? Link::kOwnFill : kKeep)
                .after(widen)};
  link.fill = fill;
  link.moves = static_cast<bool>(fill);
  if (!fill)
    link.background = op.getDest();
  else if (auto filler = op.getDest().getDefiningOp<linalg::FillOp>();
           filler && filler->hasOneUse())
    link.init = filler.output();
  return link;
}

static std::optional<Link> match(tensor::CollapseShapeOp op, Symbols &symbols) {
  return Link{op, op.getSrc(),
              Layout::collapse(symbols.getShape(op.getSrc()),
                               op.getReassociationIndices())};
}

static std::optional<Link> match(tensor::ExpandShapeOp op, Symbols &symbols) {
  return Link{op, op.getSrc(),
              Layout::expand(symbols.getShape(op.getSrc()),
                             symbols.getShape(op),
                             op.getReassociationIndices())};
}

static std::optional<Link> match(tensor::CastOp op, Symbols &symbols) {
  return Link{op, op.getSource(), Layout::identity(symbols.getShape(op))};
}

/// The one input of `op` whose elements differ, however often it is given.
static OpOperand *getVaryingInput(linalg::LinalgOp op) {
  OpOperand *varying = nullptr;
  for (OpOperand *input : op.getDpsInputOperands()) {
    if (!isa<TensorType>(input->get().getType()) ||
        (op.getNumDpsInputs() > 1 && getUniformValue(input->get())))
      continue;
    if (varying && (varying->get() != input->get() ||
                    op.getMatchingIndexingMap(varying) !=
                        op.getMatchingIndexingMap(input)))
      return nullptr;
    varying = input;
  }
  return varying;
}

/// A transpose, a copy, or an elementwise op, however it is spelled.
static std::optional<Link> match(linalg::LinalgOp op, Symbols &symbols) {
  OpOperand *input = getVaryingInput(op);
  OpOperand *init = op.getDpsInitOperand(0);
  Block &body = *op.getBlock();
  auto isSimple = [](Operation &inner) {
    return inner.getNumRegions() == 0 && isPure(&inner);
  };
  if (!input || op.getNumParallelLoops() != op.getNumLoops() ||
      op.hasIndexSemantics() || op.payloadUsesValueFromOperand(init) ||
      body.getOperations().size() > kMaxConversionOps ||
      !llvm::all_of(body, isSimple))
    return std::nullopt;
  AffineMap reads = op.getMatchingIndexingMap(input);
  AffineMap writes = op.getMatchingIndexingMap(init);
  if (!reads.isPermutation() || !writes.isPermutation())
    return std::nullopt;

  auto permutation =
      llvm::map_to_vector(writes.getResults(), [&](AffineExpr e) {
        return static_cast<int64_t>(reads.getResultPosition(e).value_or(0));
      });
  Link link{op, input->get(),
            Layout::transpose(symbols.getShape(input->get()), permutation)};
  for (auto [size, written] :
       llvm::zip(link.layout.shape, symbols.getShape(init->get())))
    if (written.isConstant())
      size = written;
  link.init = init->get();
  link.converts =
      body.getTerminator()->getOperand(0) != op.getMatchingBlockArgument(input);
  link.moves = reads != writes || !link.converts;
  return link;
}

static bool isWithinLimits(Type type) {
  if (!isa<TensorType, BaseMemRefType>(type))
    return true;
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && tensor.getRank() <= kMaxRank &&
         !sparse_tensor::getSparseTensorEncoding(tensor);
}

std::optional<Link> relayout::matchLink(Operation *op, Symbols &symbols) {
  if (op->getNumResults() != 1 ||
      !isa<TensorType>(op->getResult(0).getType()) ||
      !isWithinLimits(op->getResult(0).getType()) ||
      !llvm::all_of(op->getOperandTypes(), isWithinLimits))
    return std::nullopt;
  return TypeSwitch<Operation *, std::optional<Link>>(op)
      .Case<linalg::PackOp, linalg::UnPackOp, tensor::PadOp,
            tensor::ExtractSliceOp, tensor::InsertSliceOp,
            tensor::CollapseShapeOp, tensor::ExpandShapeOp, tensor::CastOp,
            linalg::LinalgOp>([&](auto kind) { return match(kind, symbols); })
      .Default([](Operation *) { return std::nullopt; });
}

bool relayout::isLink(Operation *op) {
  Symbols symbols;
  return matchLink(op, symbols).has_value();
}

Value relayout::emitFill(OpBuilder &builder, const Link &link) {
  if (auto pad = dyn_cast<tensor::PadOp>(link.op))
    return buildPadValue(builder, pad);
  return emitScalar(builder, link.op->getLoc(), link.fill);
}

Value relayout::emitConversion(OpBuilder &builder, const Link &link,
                               Value element) {
  auto op = cast<linalg::LinalgOp>(link.op);
  IRMapping mapping;
  for (OpOperand *operand : op.getDpsInputOperands()) {
    Value value = operand->get();
    if (value == link.input)
      value = element;
    else if (isa<TensorType>(value.getType()))
      value = emitScalar(builder, op.getLoc(), getUniformValue(value));
    mapping.map(op.getMatchingBlockArgument(operand), value);
  }
  for (Operation &inner : op.getBlock()->without_terminator())
    builder.clone(inner, mapping);
  return mapping.lookupOrDefault(op.getBlock()->getTerminator()->getOperand(0));
}
