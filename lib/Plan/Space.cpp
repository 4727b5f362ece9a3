#include "Relayout/Plan/Space.h"

#include "Relayout/Layout/Ranges.h"
#include "Tuning.h"
#include "llvm/ADT/STLExtras.h"

#include <numeric>
#include <set>

using namespace mlir;
using namespace mlir::relayout;

Space::Space(const Layout &layout, ArrayRef<Expr> sourceStrides,
             ArrayRef<Expr> destinationStrides)
    : extents(layout.shape),
      axes(llvm::to_vector(llvm::seq<unsigned>(extents.size()))),
      source(relayout::linearize(layout.source, sourceStrides)),
      destination(
          relayout::linearize(getAxes(extents.size()), destinationStrides)),
      guards(layout.guards) {}

unsigned Space::addIndex(Expr extent) {
  extents.push_back(std::move(extent));
  return extents.size() - 1;
}

void Space::replace(const Atom &atom, const Expr &value) {
  source = source.replace(atom, value);
  destination = destination.replace(atom, value);
  for (Guard &guard : guards)
    guard.index = guard.index.replace(atom, value);
}

void Space::replaceAxis(unsigned axis, const Expr &value) {
  replace(Atom{Atom::Axis, axis, {}}, value);
}

void Space::bind(unsigned axis) { llvm::erase(axes, axis); }

void Space::assumeFailed(size_t guard) {
  content = guards[guard].outside;
  source = 0;
  guards.truncate(guard);
  while (!guards.empty() && guards.back().outside == content)
    guards.pop_back();
}

bool Space::isLinear(unsigned axis) const {
  return source.getStride(axis) &&
         llvm::all_of(guards, [&](const Guard &guard) {
           std::optional<Expr> step = guard.index.getStride(axis);
           return step && (isNonNegative(*step) || isNonNegative(0 - *step));
         });
}

bool Space::usesFreeAxis(const Expr &e) const {
  return llvm::any_of(axes, [&](unsigned axis) { return e.uses(axis); });
}

bool Space::isEmpty() const {
  return (content == kKeep && guards.empty()) ||
         llvm::any_of(axes, [&](unsigned axis) {
           return extents[axis].constantOr(1) <= 0;
         });
}

void Space::simplify() {
  source = relayout::simplify(source, extents);
  destination = relayout::simplify(destination, extents);
  simplifyGuards(guards, extents);
  llvm::erase_if(axes, [&](unsigned axis) { return extents[axis] == 1; });
}

unsigned Space::split(unsigned axis, const Expr &period, const Expr &shift) {
  Expr extent = extents[axis];
  unsigned inner = addIndex(period);
  axes.push_back(inner);
  extents[axis] = ceilDiv(extent + shift, period);
  Expr whole = Expr::axis(axis) * period + Expr::axis(inner) - shift;
  replaceAxis(axis, whole);
  guards.insert(guards.begin(), {whole, extent, kKeep});
  simplify();
  return inner;
}

SmallVector<Atom> Space::getDivisions() const {
  SmallVector<Atom> divisions;
  auto collect = [&](const Atom &atom) {
    if (atom.kind == Atom::FloorDiv && usesFreeAxis(atom.lhs()))
      divisions.push_back(atom);
  };
  source.forEachAtom(collect);
  for (const Guard &guard : guards)
    guard.index.forEachAtom(collect);
  return divisions;
}

size_t Space::countDivisions() const {
  std::set<Expr, ExprOrder> distinct;
  for (const Atom &division : getDivisions())
    distinct.emplace(division);
  return distinct.size();
}

/// After how many steps of `step` a multiple of `divisor` has been added.
static std::optional<Expr> getPeriod(const Expr &step, const Expr &divisor) {
  if (std::optional<Expr> exact = divideExactly(divisor, step))
    return exact;
  if (!step.isConstant() || !divisor.isConstant())
    return std::nullopt;
  int64_t period = divisor.getConstantTerm() /
                   std::gcd(step.getConstantTerm(), divisor.getConstantTerm());
  return period <= kMaxUnrolledTrips ? std::optional<Expr>(period)
                                     : std::nullopt;
}

bool Space::splitForDivision(const Atom &division) {
  const Expr &dividend = division.lhs();
  for (unsigned axis : axes) {
    std::optional<Expr> step = dividend.getStride(axis);
    if (!step || *step == 0)
      continue;
    std::optional<Expr> period = getPeriod(*step, division.rhs());
    if (!period || *period == 1)
      continue;
    // Starting the split where the quotient changes removes the division.
    Expr rest = dividend.replaceAxis(axis, 0);
    if (*step == 1 && !rest.usesAnyAxis()) {
      split(axis, *period, mod(rest, *period));
      return true;
    }
    if (isNonNegative(*period - extents[axis]))
      continue;
    bool aligns = step->isConstant() && *step * *period == division.rhs();
    Space after = *this;
    after.split(axis, *period,
                aligns ? mod(floorDiv(rest.getConstantTerm(), *step), *period)
                       : 0);
    // Run-time periods may not shrink the axis, and could take turns for ever.
    if (!period->isConstant() && after.countDivisions() >= countDivisions())
      continue;
    *this = std::move(after);
    return true;
  }
  return false;
}

bool Space::merge(unsigned outer, unsigned inner) {
  const Expr &run = extents[inner];
  auto continues = [&](const Expr &e) {
    std::optional<Expr> small = e.getStride(inner), big = e.getStride(outer);
    return small && big && *small * run == *big;
  };
  if (!continues(destination) || !continues(source))
    return false;
  SmallVector<Guard, 2> merged = guards;
  for (Guard &guard : merged) {
    if (continues(guard.index))
      continue;
    if (guard.index.uses(inner) || guard.index.getStride(outer) != Expr(1))
      return false;
    // A bound on whole runs is a bound on their elements.
    guard.index = guard.index * run + Expr::axis(inner);
    guard.limit *= run;
  }
  guards = std::move(merged);
  replaceAxis(outer, 0);
  extents[inner] = run * extents[outer];
  bind(outer);
  return true;
}

void Space::normalize() {
  simplify();
  for (int splits = 0; splits < kMaxSplits; ++splits)
    if (llvm::none_of(getDivisions(), [&](const Atom &division) {
          return splitForDivision(division);
        }))
      break;

  auto mergeOnePair = [&] {
    for (unsigned outer : axes)
      for (unsigned inner : axes)
        if (outer != inner && merge(outer, inner))
          return true;
    return false;
  };
  while (mergeOnePair()) {
  }
  simplify();
}

void Space::clip(int64_t shortest) {
  // After a guard that fills, what lies past the end may still be written.
  for (size_t next = 0;
       next < guards.size() && guards[next].outside == kKeep;) {
    const Guard &guard = guards[next];
    const unsigned *axis =
        llvm::find_if(axes, [&](unsigned a) { return guard.index.uses(a); });
    Expr start = axis == axes.end() ? 0 : guard.index - Expr::axis(*axis);
    if (axis == axes.end() || usesFreeAxis(start) ||
        extents[*axis].constantOr(INT64_MAX) <= shortest ||
        !isAlwaysNonNegative(start, extents)) {
      ++next;
      continue;
    }
    extents[*axis] = max(min(extents[*axis], guard.limit - start), 0);
    guards.erase(guards.begin() + next);
  }
  // An axis that is left with one index gets no loop.
  simplify();
}

std::optional<Space> Space::peel(unsigned axis) {
  for (auto [number, guard] : llvm::enumerate(guards)) {
    int64_t step = guard.index.getStride(axis).value_or(0).constantOr(0);
    auto completesStep = [&, &index = guard.index](unsigned inner) {
      return extents[inner] == step &&
             index == Expr::axis(axis) * step + Expr::axis(inner);
    };
    if (guard.limit.isConstant() || llvm::none_of(axes, completesStep))
      continue;
    Expr whole = min(max(floorDiv(guard.limit, step), 0), extents[axis]);
    Space rest = *this;
    rest.bind(axis);
    extents[axis] = whole;
    guards.erase(guards.begin() + number);
    return rest;
  }
  return std::nullopt;
}

void Space::linearize(unsigned axis) {
  Expr trips = 1;
  for (int rewrites = 0; rewrites < kMaxQuotientAxes; ++rewrites) {
    SmallVector<Atom> divisions = getDivisions();
    const Atom *division = llvm::find_if(
        divisions, [&](const Atom &atom) { return atom.lhs().uses(axis); });
    if (division == divisions.end())
      return;
    const Expr &dividend = division->lhs(), &divisor = division->rhs();
    std::optional<Expr> step = dividend.getStride(axis);
    if (!step || !isNonNegative(*step))
      return;
    // More quotients than elements would make the work quadratic.
    Expr quotients = ceilDiv(*step * (extents[axis] - 1), divisor) + 1;
    trips *= quotients;
    bool isCoarser =
        rewrites == 0 && (*step == 1 || isNonNegative(divisor - *step));
    if (!isCoarser && !isNonNegative(extents[axis] - trips))
      return;
    unsigned carry = addIndex(quotients);
    axes.push_back(carry);
    Expr quotient =
        floorDiv(dividend.replaceAxis(axis, 0), divisor) + Expr::axis(carry);
    replace(*division, quotient);
    guards.insert(guards.begin(),
                  {dividend - quotient * divisor, divisor, kKeep});
    simplify();
  }
}
