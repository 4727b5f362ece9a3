#include "Relayout/Layout/Ranges.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <numeric>

using namespace mlir;
using namespace mlir::relayout;

static std::optional<Interval>
getAtomRange(const Atom &atom, ArrayRef<Expr> extents,
             function_ref<bool(unsigned)> varies) {
  if (atom.kind == Atom::Axis)
    return Interval{0, extents[atom.id] - 1};
  if (atom.kind != Atom::FloorDiv || atom.rhs().usesAnyAxis())
    return std::nullopt;
  std::optional<Interval> range = getRange(atom.lhs(), extents, varies);
  if (!range)
    return std::nullopt;
  return Interval{floorDiv(range->low, atom.rhs()),
                  floorDiv(range->high, atom.rhs())};
}

std::optional<Interval>
relayout::getRange(const Expr &e, ArrayRef<Expr> extents,
                   function_ref<bool(unsigned)> varies) {
  auto isVarying = [&](const Atom &factor) {
    return Expr(factor).anyAtom([&](const Atom &atom) {
      return atom.kind == Atom::Axis && varies(atom.id);
    });
  };
  Interval sum{e.getConstantTerm(), e.getConstantTerm()};
  for (const Term &term : e.getTerms()) {
    Term scale{1, {}};
    SmallVector<Atom, 1> varying;
    for (const Atom &factor : term.factors)
      (isVarying(factor) ? static_cast<SmallVectorImpl<Atom> &>(varying)
                         : scale.factors)
          .push_back(factor);
    Interval range{1, 1};
    if (!varying.empty()) {
      std::optional<Interval> known =
          getAtomRange(varying.front(), extents, varies);
      if (!known || varying.size() > 1 || !isNonNegative(Expr(scale)))
        return std::nullopt;
      range = std::move(*known);
    }
    if (term.coefficient < 0)
      std::swap(range.low, range.high);
    scale.coefficient = term.coefficient;
    sum.low += range.low * Expr(scale);
    sum.high += range.high * Expr(scale);
  }
  return sum;
}

static std::optional<Interval> getFullRange(const Expr &e,
                                            ArrayRef<Expr> extents) {
  return getRange(e, extents, [](unsigned) { return true; });
}

bool relayout::isAlwaysNonNegative(const Expr &e, ArrayRef<Expr> extents) {
  if (isNonNegative(e))
    return true;
  std::optional<Interval> range = getFullRange(e, extents);
  return range && isNonNegative(range->low);
}

static bool isAlwaysBelow(const Expr &e, const Expr &limit,
                          ArrayRef<Expr> extents) {
  return isAlwaysNonNegative(e, extents) &&
         isAlwaysNonNegative(limit - 1 - e, extents);
}

/// floorDiv(g * a + r, g * b) is floorDiv(a, b) when r stays in [0, g).
static std::optional<Expr> cancelCommonFactor(const Expr &dividend,
                                              int64_t divisor,
                                              ArrayRef<Expr> extents) {
  for (const Term &candidate : dividend.getTerms()) {
    int64_t common = std::gcd(candidate.coefficient, divisor);
    if (common == 1)
      continue;
    Expr rest = llvm::mod(dividend.getConstantTerm(), common);
    for (const Term &term : dividend.getTerms())
      if (term.coefficient % common != 0)
        rest += Expr(term);
    if (isAlwaysBelow(rest, common, extents))
      return floorDiv(floorDiv(dividend - rest, common), divisor / common);
  }
  return std::nullopt;
}

static std::optional<Expr> simplifyAtom(const Atom &atom,
                                        ArrayRef<Expr> extents) {
  if (atom.kind == Atom::Axis && extents[atom.id] == 1)
    return Expr(0);
  if (atom.kind != Atom::FloorDiv || !atom.lhs().usesAnyAxis())
    return std::nullopt;
  if (isAlwaysBelow(atom.lhs(), atom.rhs(), extents))
    return Expr(0);
  std::optional<Interval> range = getFullRange(Expr(atom), extents);
  if (range && range->low == range->high)
    return range->low;
  if (std::optional<int64_t> divisor = atom.rhs().getConstant())
    return cancelCommonFactor(atom.lhs(), *divisor, extents);
  return std::nullopt;
}

Expr relayout::simplify(const Expr &e, ArrayRef<Expr> extents) {
  Expr current = e;
  while (true) {
    Expr next = current.replace(
        [&](const Atom &atom) { return simplifyAtom(atom, extents); });
    if (next == current)
      return current;
    current = std::move(next);
  }
}
