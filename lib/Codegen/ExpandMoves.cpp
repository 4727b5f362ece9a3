#include "Relayout/Codegen/ExpandMoves.h"

#include "BufferMoves.h"
#include "Conversion.h"
#include "PlanEmitter.h"
#include "Relayout/Codegen/Target.h"
#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// Expands one move: reads its buffers' layouts, plans, and emits.
class MoveExpander {
public:
  MoveExpander(OpBuilder &builder, MoveOp move)
      : builder(builder), move(move), sizes(move.getSizes()),
        amounts(move.getAmounts()),
        exprs(builder, move.getLoc(),
              [this](const Atom &symbol) { return getSymbol(symbol); }) {}

  /// Returns the plan's summary.
  std::string expand(const Target &target);

private:
  Value getSymbol(const Atom &symbol);
  Expr addAmount(OpFoldResult value);
  Layout getLayout();
  FlatBuffer flatten(Value buffer, const Shape &shape, Shape &strides,
                     Expr *offset = nullptr);

  OpBuilder &builder;
  MoveOp move;
  SmallVector<Value> sizes, amounts;
  ExprEmitter exprs;
};
} // namespace

static int64_t getElementBytes(Value buffer) {
  Type element = cast<MemRefType>(buffer.getType()).getElementType();
  if (!isa<IntegerType, IndexType, FloatType, ComplexType, VectorType>(element))
    return 8;
  return std::max<int64_t>(DataLayout().getTypeSize(element).getKnownMinValue(),
                           1);
}

Value MoveExpander::getSymbol(const Atom &symbol) {
  if (symbol.kind == Atom::Amount)
    return amounts[symbol.id];
  if (symbol.id < sizes.size())
    return sizes[symbol.id];
  // One past the sizes is the destination's pointer, which few plans ask for.
  return memref::ExtractAlignedPointerAsIndexOp::create(builder, move.getLoc(),
                                                        move.getDest());
}

Expr MoveExpander::addAmount(OpFoldResult value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return *constant;
  amounts.push_back(cast<Value>(value));
  return Expr::amount(amounts.size() - 1);
}

/// The move's layout, with the symbols that have since become constants.
Layout MoveExpander::getLayout() {
  Layout layout = move.getLayout();
  layout.forEachExpr([&](Expr &e) {
    e = e.replace([&](const Atom &atom) -> std::optional<Expr> {
      if (atom.kind != Atom::Size && atom.kind != Atom::Amount)
        return std::nullopt;
      return getConstantIntValue(getSymbol(atom));
    });
  });
  return layout;
}

FlatBuffer MoveExpander::flatten(Value buffer, const Shape &shape,
                                 Shape &strides, Expr *offset) {
  auto type = cast<MemRefType>(buffer.getType());
  auto metadata =
      memref::ExtractStridedMetadataOp::create(builder, move.getLoc(), buffer);
  auto [knownStrides, knownOffset] = type.getStridesAndOffset();
  strides = getDenseStrides(shape);
  // The row starts at the lowest address, since an index must not be negative.
  Expr lowest, length = 1;
  for (auto [dim, stride] : llvm::enumerate(strides)) {
    if (ShapedType::isStatic(knownStrides[dim]))
      stride = knownStrides[dim];
    else if (!type.getLayout().isIdentity())
      stride = addAmount(metadata.getStrides()[dim]);
    Expr backward = type.getLayout().isIdentity() ? 0 : min(stride, 0);
    lowest += backward * (shape[dim] - 1);
    length += (stride - 2 * backward) * (shape[dim] - 1);
  }
  Expr first = ShapedType::isStatic(knownOffset)
                   ? knownOffset
                   : addAmount(metadata.getOffset());
  if (offset)
    *offset = first;

  auto fold = [&](const Expr &e) -> OpFoldResult {
    if (e.constantOr(-1) >= 0)
      return builder.getIndexAttr(e.getConstantTerm());
    return exprs.emit(e);
  };
  OpFoldResult start = fold(first + lowest), size = fold(max(length, 0));
  Value row = memref::ReinterpretCastOp::create(
      builder, move.getLoc(), metadata.getBaseBuffer(), start, size,
      OpFoldResult(builder.getIndexAttr(1)));
  return {row, 0 - lowest};
}

/// The buffer under any casts that hide what its type knew.
static Value lookThroughCasts(Value buffer) {
  while (auto cast = buffer.getDefiningOp<memref::CastOp>()) {
    if (!memref::CastOp::canFoldIntoConsumerOp(cast))
      break;
    buffer = cast.getSource();
  }
  return buffer;
}

std::string MoveExpander::expand(const Target &target) {
  Request request;
  request.layout = getLayout();
  request.target = target;
  request.sourceBytes = getElementBytes(move.getSource());
  request.destinationBytes = getElementBytes(move.getDest());
  request.converts = !move.getConversion().empty();
  request.hasVectors = hasVectorForm(move);
  request.mayMaskLanes = !getElementTypeOrSelf(move.getSource()).isBF16() &&
                         !getElementTypeOrSelf(move.getDest()).isBF16();

  Expr offset;
  PlanOperands operands{
      flatten(lookThroughCasts(move.getSource()), request.layout.sourceShape,
              request.sourceStrides),
      flatten(lookThroughCasts(move.getDest()), request.layout.shape,
              request.destinationStrides, &offset),
      move.getFills(),
      request.converts ? &move.getConversion().front() : nullptr};
  request.destinationAddress =
      Expr::size(sizes.size()) + offset * request.destinationBytes;

  Plan plan = makePlan(request);
  emitPlan(builder, move.getLoc(), exprs, operands, plan.body);
  return plan.summary;
}

static llvm::Error check(Operation *op, const ExpandOptions &options) {
  if (std::optional<std::string> fault =
          findTargetFault(options.applyTo(getTarget(op))))
    return refuse(op, *fault);
  auto move = dyn_cast<MoveOp>(op);
  if (!move)
    return llvm::Error::success();
  if (move.getResult())
    return refuse(op, "the move is still on tensors; bufferize it first");
  for (Value buffer : {move.getSource(), move.getDest()})
    if (!cast<MemRefType>(buffer.getType()).isStrided())
      return refuse(op, "a buffer's layout map is not strided");
  return llvm::Error::success();
}

llvm::Error relayout::expandMoves(RewriterBase &rewriter, Operation *root,
                                  const ExpandOptions &options) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op != root && (isa<MoveOp>(op) || isBufferMove(op)))
      ops.push_back(op);
  });
  for (Operation *op : ops)
    if (llvm::Error error = check(op, options))
      return error;

  OpBuilder::InsertionGuard guard(rewriter);
  for (Operation *op : ops) {
    auto move =
        isa<MoveOp>(op) ? cast<MoveOp>(op) : replaceWithMove(rewriter, op);
    expandBF16Ops(move);
    rewriter.setInsertionPoint(move);
    std::string summary =
        MoveExpander(rewriter, move).expand(options.applyTo(getTarget(move)));
    if (options.printPlan) {
      std::string layout;
      llvm::raw_string_ostream(layout) << move.getLayout();
      InFlightDiagnostic remark = emitRemark(move.getLoc())
                                  << layout << ": " << summary;
      if (std::optional<StringRef> reason = move.getSplitReason())
        remark << "; not fused with its producer: " << *reason;
    }
    rewriter.eraseOp(move);
  }
  return llvm::Error::success();
}
