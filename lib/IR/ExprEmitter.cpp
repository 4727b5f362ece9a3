#include "Relayout/IR/ExprEmitter.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::relayout;

void ExprEmitter::within(Block *block, ArrayRef<unsigned> axes,
                         function_ref<void()> body) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(block->getTerminator());
  size_t depth = scopes.size();
  scopes.push_back({block->getParentOp(), !axes.empty(), {}});
  for (auto [axis, index] : llvm::zip_equal(axes, block->getArguments()))
    define(Expr::axis(axis), {index, depth}, depth);
  body();
  for (const Expr &e : scopes.back().defined)
    values.erase(e);
  scopes.pop_back();
}

void ExprEmitter::confine(function_ref<void()> body) {
  llvm::SaveAndRestore<std::optional<size_t>> restore(
      confinedTo, confinedTo.value_or(scopes.size() - 1));
  body();
}

Value ExprEmitter::at(size_t scope, function_ref<Value()> create) {
  OpBuilder::InsertionGuard guard(builder);
  if (scope + 1 < scopes.size())
    builder.setInsertionPoint(scopes[scope + 1].owner);
  return create();
}

ExprEmitter::Known ExprEmitter::define(const Expr &e, Known known,
                                       size_t scope) {
  values.emplace(e, known);
  scopes[scope].defined.push_back(e);
  return known;
}

size_t ExprEmitter::getDepth(const Expr &e) {
  size_t depth = 0;
  e.forEachAtom([&](const Atom &atom) {
    if (atom.kind == Atom::Axis)
      depth = std::max(depth, values.at(Expr(atom)).depth);
  });
  return depth;
}

template <typename Op>
ExprEmitter::Known ExprEmitter::combine(const Expr &whole, const Expr &lhs,
                                        const Expr &rhs) {
  Known a = get(lhs), b = get(rhs);
  size_t depth = std::max({a.depth, b.depth, confinedTo.value_or(0)}),
         scope = depth;
  // Leaving a branch would only run the op more often.
  while (scope + 1 < scopes.size() && !scopes[scope + 1].isLoop)
    ++scope;
  Value value = at(scope, [&]() -> Value {
    return Op::create(builder, location, a.value, b.value);
  });
  return define(whole, {value, depth}, scope);
}

ExprEmitter::Known ExprEmitter::getAtom(const Expr &e, const Atom &atom) {
  if (atom.isVariable())
    return define(e, {outside([&] { return getSymbol(atom); }), 0}, 0);
  if (atom.kind == Atom::Min)
    return combine<arith::MinSIOp>(e, atom.lhs(), atom.rhs());
  if (atom.kind == Atom::Max)
    return combine<arith::MaxSIOp>(e, atom.lhs(), atom.rhs());
  if (int64_t divisor = atom.rhs().constantOr(0); llvm::isPowerOf2_64(divisor))
    return combine<arith::ShRSIOp>(e, atom.lhs(), llvm::Log2_64(divisor));
  // The quotient may be computed where it is not used, so it must not trap.
  Expr divisor = max(atom.rhs(), 1);
  return isNonNegative(atom.lhs())
             ? combine<arith::DivUIOp>(e, atom.lhs(), divisor)
             : combine<arith::FloorDivSIOp>(e, atom.lhs(), divisor);
}

ExprEmitter::Known ExprEmitter::get(const Expr &e) {
  if (auto known = values.find(e); known != values.end())
    return known->second;
  if (e.isConstant()) {
    Value constant = outside([&]() -> Value {
      return arith::ConstantIndexOp::create(builder, location,
                                            e.getConstantTerm());
    });
    return define(e, {constant, 0}, 0);
  }
  if (const Atom *atom = e.getAtom())
    return getAtom(e, *atom);
  // The constant goes last, where it folds into an addressing mode.
  if (int64_t constant = e.getConstantTerm())
    return combine<arith::AddIOp>(e, e - constant, constant);

  // So does the part that changes most often, which lets the rest be hoisted.
  auto getDeepest = [&](auto parts) {
    return Expr(*llvm::max_element(parts, [&](const auto &a, const auto &b) {
      return getDepth(Expr(a)) < getDepth(Expr(b));
    }));
  };
  if (e.getTerms().size() > 1) {
    Expr last = getDeepest(e.getTerms());
    return combine<arith::AddIOp>(e, e - last, last);
  }
  Term rest = e.getTerms().front();
  Expr last = getDeepest(ArrayRef(rest.factors));
  rest.factors.erase(llvm::find_if(
      rest.factors, [&](const Atom &atom) { return Expr(atom) == last; }));
  return combine<arith::MulIOp>(e, last, Expr(rest));
}
