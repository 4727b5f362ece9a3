#include "Relayout/IR/RelayoutOps.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace mlir::relayout;

#define GET_OP_CLASSES
#include "Relayout/IR/RelayoutOps.cpp.inc"

static AffineExpr toAffine(const Expr &e, unsigned numSizes,
                           MLIRContext *context) {
  auto convertAtom = [&](const Atom &atom) {
    if (atom.kind == Atom::Axis)
      return getAffineDimExpr(atom.id, context);
    if (atom.isVariable())
      return getAffineSymbolExpr(
          atom.kind == Atom::Size ? atom.id : numSizes + atom.id, context);
    assert(atom.kind == Atom::FloorDiv && "a layout has no min or max");
    return toAffine(atom.lhs(), numSizes, context)
        .floorDiv(toAffine(atom.rhs(), numSizes, context));
  };
  AffineExpr sum = getAffineConstantExpr(0, context);
  for (const Term &term : e.getTerms()) {
    AffineExpr value = getAffineConstantExpr(1, context);
    for (const Atom &atom : term.factors)
      value = value * convertAtom(atom);
    sum = sum + value * term.coefficient;
  }
  return sum + e.getConstantTerm();
}

static Expr fromAffine(AffineExpr e, unsigned numSizes) {
  if (auto constant = dyn_cast<AffineConstantExpr>(e))
    return constant.getValue();
  if (auto dim = dyn_cast<AffineDimExpr>(e))
    return Expr::axis(dim.getPosition());
  if (auto symbol = dyn_cast<AffineSymbolExpr>(e)) {
    unsigned position = symbol.getPosition();
    return position < numSizes ? Expr::size(position)
                               : Expr::amount(position - numSizes);
  }
  Expr lhs = fromAffine(cast<AffineBinaryOpExpr>(e).getLHS(), numSizes);
  Expr rhs = fromAffine(cast<AffineBinaryOpExpr>(e).getRHS(), numSizes);
  switch (e.getKind()) {
  case AffineExprKind::Add:
    return lhs + rhs;
  case AffineExprKind::Mul:
    return lhs * rhs;
  case AffineExprKind::Mod:
    return mod(lhs, rhs);
  case AffineExprKind::CeilDiv:
    return ceilDiv(lhs, rhs);
  default:
    return floorDiv(lhs, rhs);
  }
}

void MoveOp::build(OpBuilder &builder, OperationState &state, Value source,
                   Value dest, const Layout &layout, ValueRange sizes,
                   ValueRange amounts, ValueRange fills) {
  auto toMap = [&](ArrayRef<Expr> results, unsigned numDims) {
    return AffineMap::get(numDims, sizes.size() + amounts.size(),
                          llvm::map_to_vector(results,
                                              [&](const Expr &e) {
                                                return toAffine(
                                                    e, sizes.size(),
                                                    builder.getContext());
                                              }),
                          builder.getContext());
  };
  Shape guards, limits;
  SmallVector<int32_t> outside;
  for (const Guard &guard : layout.guards) {
    guards.push_back(guard.index);
    limits.push_back(guard.limit);
    outside.push_back(guard.outside);
  }
  unsigned rank = layout.shape.size();
  build(builder, state, dyn_cast<RankedTensorType>(dest.getType()), source,
        dest, sizes, amounts, fills, toMap(layout.sourceShape, 0),
        toMap(layout.shape, 0), toMap(layout.source, rank), toMap(guards, rank),
        toMap(limits, 0), outside, StringAttr());
}

Layout MoveOp::getLayout() {
  auto fromMap = [&](AffineMap map) {
    return llvm::map_to_vector<4>(map.getResults(), [&](AffineExpr e) {
      return fromAffine(e, getSizes().size());
    });
  };
  Layout layout{fromMap(getSourceShape()),
                fromMap(getShape()),
                fromMap(getIndices()),
                {}};
  for (auto [index, limit, outside] : llvm::zip_equal(
           fromMap(getGuards()), fromMap(getLimits()), getOutside()))
    layout.guards.push_back({index, limit, outside});
  return layout;
}

void MoveOp::getEffects(
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  if (getResult())
    return;
  effects.emplace_back(MemoryEffects::Read::get(), &getSourceMutable());
  effects.emplace_back(MemoryEffects::Write::get(), &getDestMutable());
}

static LogicalResult verifyMaps(MoveOp move) {
  size_t from = cast<ShapedType>(move.getSource().getType()).getRank();
  size_t to = cast<ShapedType>(move.getDest().getType()).getRank();
  size_t guards = move.getOutside().size();
  size_t symbols = move.getSizes().size() + move.getAmounts().size();
  auto check = [&](StringRef name, AffineMap map, size_t dims,
                   size_t results) -> bool {
    if (map.getNumDims() == dims && map.getNumSymbols() == symbols &&
        map.getNumResults() == results)
      return true;
    move.emitOpError() << "needs `" << name << "` to have " << dims
                       << " dimensions, " << symbols << " symbols and "
                       << results << " results";
    return false;
  };
  return success(check("source_shape", move.getSourceShape(), 0, from) &&
                 check("shape", move.getShape(), 0, to) &&
                 check("indices", move.getIndices(), to, from) &&
                 check("guards", move.getGuards(), to, guards) &&
                 check("limits", move.getLimits(), 0, guards));
}

static LogicalResult verifyConversion(MoveOp move) {
  Type from = cast<ShapedType>(move.getSource().getType()).getElementType();
  Type to = cast<ShapedType>(move.getDest().getType()).getElementType();
  if (move.getConversion().empty()) {
    if (from != to)
      return move.emitOpError("needs a conversion to change the element type");
    return success();
  }
  Block &body = move.getConversion().front();
  auto yield = body.empty() ? YieldOp() : dyn_cast<YieldOp>(body.back());
  if (!llvm::equal(body.getArgumentTypes(), ArrayRef(from)) || !yield ||
      yield->getOperandTypes() != TypeRange(to))
    return move.emitOpError("needs a conversion from ") << from << " to " << to;
  if (!llvm::all_of(body, [](Operation &op) { return isPure(&op); }))
    return move.emitOpError("needs a conversion of pure ops");
  return success();
}

LogicalResult MoveOp::verify() {
  auto dest = cast<ShapedType>(getDest().getType());
  if (isa<MemRefType>(dest) != isa<MemRefType>(getSource().getType()))
    return emitOpError("needs two tensors or two buffers");
  if (llvm::any_of(getFills().getTypes(),
                   [&](Type type) { return type != dest.getElementType(); }))
    return emitOpError("needs fills of the destination's element type");
  for (int64_t outside : getOutside())
    if (outside < kKeep || outside >= static_cast<int64_t>(getFills().size()))
      return emitOpError("has no fill number ") << outside;
  return success(succeeded(verifyMaps(*this)) &&
                 succeeded(verifyConversion(*this)));
}
