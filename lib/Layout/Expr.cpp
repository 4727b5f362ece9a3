#include "Relayout/Layout/Expr.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::relayout;

// Arithmetic wraps, as it does in the emitted code.
static int64_t wrappingAdd(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) + b);
}

static int64_t wrappingMul(int64_t a, int64_t b) {
  return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
}

template <typename T>
static int compareValues(T a, T b) {
  return (a > b) - (a < b);
}

static int compareFactors(ArrayRef<Atom> a, ArrayRef<Atom> b) {
  for (auto [x, y] : llvm::zip(a, b))
    if (int order = compare(x, y))
      return order;
  return compareValues(a.size(), b.size());
}

int relayout::compare(const Atom &a, const Atom &b) {
  if (a.kind != b.kind)
    return compareValues(a.kind, b.kind);
  if (a.operands == b.operands)
    return compareValues(a.id, b.id);
  if (a.operands->atoms != b.operands->atoms)
    return compareValues(a.operands->atoms, b.operands->atoms);
  int order = compare(a.lhs(), b.lhs());
  return order ? order : compare(a.rhs(), b.rhs());
}

int relayout::compare(const Expr &a, const Expr &b) {
  if (a.getTerms().size() != b.getTerms().size())
    return compareValues(a.getTerms().size(), b.getTerms().size());
  for (auto [x, y] : llvm::zip(a.getTerms(), b.getTerms())) {
    if (int order = compareFactors(x.factors, y.factors))
      return order;
    if (x.coefficient != y.coefficient)
      return compareValues(x.coefficient, y.coefficient);
  }
  return compareValues(a.getConstantTerm(), b.getConstantTerm());
}

Expr::Expr(Atom atom) { terms.push_back({1, {std::move(atom)}}); }

Expr::Expr(Term term) { add(std::move(term)); }

void Expr::add(Term term) {
  if (term.coefficient == 0)
    return;
  if (term.factors.empty()) {
    constant = wrappingAdd(constant, term.coefficient);
    return;
  }
  auto place = llvm::partition_point(terms, [&](const Term &other) {
    return compareFactors(other.factors, term.factors) < 0;
  });
  if (place == terms.end() || compareFactors(place->factors, term.factors)) {
    terms.insert(place, std::move(term));
    return;
  }
  place->coefficient = wrappingAdd(place->coefficient, term.coefficient);
  if (place->coefficient == 0)
    terms.erase(place);
}

Expr &Expr::operator+=(const Expr &other) {
  assert(this != &other && "adding an expression to itself in place");
  for (const Term &term : other.terms)
    add(term);
  constant = wrappingAdd(constant, other.constant);
  return *this;
}

Expr &Expr::operator-=(const Expr &other) { return *this += other * -1; }

Expr &Expr::operator*=(const Expr &other) {
  Expr result(wrappingMul(constant, other.constant));
  for (const Term &term : other.terms)
    if (constant)
      result.add({wrappingMul(constant, term.coefficient), term.factors});
  for (const Term &term : terms) {
    if (other.constant)
      result.add({wrappingMul(term.coefficient, other.constant), term.factors});
    for (const Term &right : other.terms) {
      Term both{wrappingMul(term.coefficient, right.coefficient), {}};
      std::ranges::merge(
          term.factors, right.factors, std::back_inserter(both.factors),
          [](const Atom &a, const Atom &b) { return compare(a, b) < 0; });
      result.add(std::move(both));
    }
  }
  return *this = std::move(result);
}

std::optional<int64_t> Expr::getConstant() const {
  return isConstant() ? std::optional(constant) : std::nullopt;
}

const Atom *Expr::getAtom() const {
  bool isAtom = constant == 0 && terms.size() == 1 &&
                terms[0].coefficient == 1 && terms[0].factors.size() == 1;
  return isAtom ? terms[0].factors.data() : nullptr;
}

static bool anyWithin(const Atom &atom, function_ref<bool(const Atom &)> test) {
  if (!atom.isVariable() &&
      (atom.lhs().anyAtom(test) || atom.rhs().anyAtom(test)))
    return true;
  return test(atom);
}

bool Expr::anyAtom(function_ref<bool(const Atom &)> test) const {
  for (const Term &term : terms)
    for (const Atom &atom : term.factors)
      if (anyWithin(atom, test))
        return true;
  return false;
}

void Expr::forEachAtom(function_ref<void(const Atom &)> visit) const {
  anyAtom([&](const Atom &atom) {
    visit(atom);
    return false;
  });
}

bool Expr::uses(unsigned axis) const {
  return anyAtom([&](const Atom &atom) {
    return atom.kind == Atom::Axis && atom.id == axis;
  });
}

bool Expr::usesAnyAxis() const {
  return anyAtom([](const Atom &atom) { return atom.kind == Atom::Axis; });
}

std::optional<Expr> Expr::getStride(unsigned axis) const {
  auto isAxis = [&](const Atom &atom) {
    return atom.kind == Atom::Axis && atom.id == axis;
  };
  Expr stride;
  for (const Term &term : terms) {
    if (llvm::none_of(term.factors, [&](const Atom &atom) {
          return anyWithin(atom, isAxis);
        }))
      continue;
    Term rest = term;
    auto *place = llvm::find_if(rest.factors, isAxis);
    if (place == rest.factors.end())
      return std::nullopt;
    rest.factors.erase(place);
    stride.add(std::move(rest));
  }
  return stride.usesAnyAxis() ? std::nullopt : std::optional(stride);
}

int64_t Expr::countAtoms() const {
  int64_t atoms = 0;
  for (const Term &term : terms)
    for (const Atom &atom : term.factors)
      atoms += atom.isVariable() ? 1 : atom.operands->atoms;
  return atoms;
}

static Expr makeOperation(Atom::Kind kind, const Expr &lhs, const Expr &rhs) {
  bool left = isNonNegative(lhs);
  bool right = kind == Atom::FloorDiv || isNonNegative(rhs);
  Operands operands{lhs, rhs, 1 + lhs.countAtoms() + rhs.countAtoms(),
                    kind == Atom::Max ? left || right : left && right};
  return Expr(
      Atom{kind, 0, std::make_shared<const Operands>(std::move(operands))});
}

/// The value of `atom` after the replacement, if that changes it.
static std::optional<Expr>
replaceAtom(const Atom &atom,
            function_ref<std::optional<Expr>(const Atom &)> replacement) {
  if (atom.isVariable())
    return replacement(atom);
  Expr lhs = atom.lhs().replace(replacement);
  Expr rhs = atom.rhs().replace(replacement);
  if (lhs == atom.lhs() && rhs == atom.rhs())
    return replacement(atom);
  if (atom.kind == Atom::FloorDiv)
    return floorDiv(lhs, rhs);
  return atom.kind == Atom::Min ? min(lhs, rhs) : max(lhs, rhs);
}

Expr Expr::replace(
    function_ref<std::optional<Expr>(const Atom &)> replacement) const {
  Expr result(constant);
  for (const Term &term : terms) {
    Term kept{term.coefficient, {}};
    std::optional<Expr> changed;
    for (const Atom &atom : term.factors) {
      std::optional<Expr> value = replaceAtom(atom, replacement);
      if (!value)
        kept.factors.push_back(atom);
      else
        changed = changed ? *changed * *value : std::move(*value);
    }
    if (changed)
      result += Expr(std::move(kept)) * *changed;
    else
      result.add(std::move(kept));
  }
  return result;
}

Expr Expr::replace(const Atom &atom, const Expr &value) const {
  return replace([&](const Atom &other) {
    return compare(atom, other) ? std::nullopt : std::optional(value);
  });
}

Expr Expr::replaceAxis(unsigned axis, const Expr &value) const {
  return replace(Atom{Atom::Axis, axis, {}}, value);
}

int64_t Expr::evaluate(function_ref<int64_t(const Atom &)> variable) const {
  auto valueOf = [&](const Atom &atom) {
    if (atom.isVariable())
      return variable(atom);
    int64_t a = atom.lhs().evaluate(variable);
    int64_t b = atom.rhs().evaluate(variable);
    if (atom.kind == Atom::FloorDiv)
      return llvm::divideFloorSigned(a, std::max<int64_t>(b, 1));
    return atom.kind == Atom::Min ? std::min(a, b) : std::max(a, b);
  };
  int64_t sum = constant;
  for (const Term &term : terms) {
    int64_t value = term.coefficient;
    for (const Atom &atom : term.factors)
      value = wrappingMul(value, valueOf(atom));
    sum = wrappingAdd(sum, value);
  }
  return sum;
}

static std::optional<Term> divideTerm(Term term, const Term &divisor) {
  if (divisor.coefficient <= 0 || term.coefficient % divisor.coefficient != 0)
    return std::nullopt;
  term.coefficient /= divisor.coefficient;
  for (const Atom &atom : divisor.factors) {
    auto *place = llvm::find_if(
        term.factors, [&](const Atom &other) { return !compare(atom, other); });
    if (place == term.factors.end())
      return std::nullopt;
    term.factors.erase(place);
  }
  return term;
}

static size_t countTerms(const Expr &e) {
  return e.getTerms().size() + (e.getConstantTerm() != 0);
}

/// Writes `a` as `quotient * b + rest`, taking each multiple of `b` that `a`
/// spells out in full.
static std::pair<Expr, Expr> takeMultiples(const Expr &a, const Expr &b) {
  Term leading{b.getConstantTerm(), {}};
  for (const Term &term : b.getTerms())
    if (term.factors.size() > leading.factors.size())
      leading = term;
  Expr quotient, rest = a;
  if (int64_t scale = b.constantOr(0); scale > 0) {
    quotient = llvm::divideFloorSigned(a.getConstantTerm(), scale);
    rest -= quotient * scale;
  }
  for (const Term &term : a.getTerms()) {
    std::optional<Term> part = divideTerm(term, leading);
    if (!part)
      continue;
    Expr smaller = rest - Expr(*part) * b;
    if (countTerms(smaller) + countTerms(b) > countTerms(rest))
      continue;
    quotient += Expr(std::move(*part));
    rest = std::move(smaller);
  }
  return {quotient, rest};
}

std::optional<Expr> relayout::divideExactly(const Expr &a, const Expr &b) {
  auto [quotient, rest] = takeMultiples(a, b);
  return rest == 0 && b != 0 ? std::optional(quotient) : std::nullopt;
}

Expr relayout::floorDiv(const Expr &a, const Expr &b) {
  // Only an index into an empty tensor divides by zero, and none is used.
  if (b.constantOr(1) <= 0)
    return 0;
  auto [quotient, rest] = takeMultiples(a, b);
  if (rest == 0 || (rest.isConstant() && b.isConstant()))
    return quotient;
  if (const Atom *inner = rest.getAtom();
      inner && inner->kind == Atom::FloorDiv)
    return quotient + floorDiv(inner->lhs(), inner->rhs() * b);
  return quotient + makeOperation(Atom::FloorDiv, rest, b);
}

Expr relayout::ceilDiv(const Expr &a, const Expr &b) {
  std::optional<Expr> exact = divideExactly(a, b);
  return exact ? *exact : floorDiv(a + b - 1, b);
}

Expr relayout::mod(const Expr &a, const Expr &b) {
  return a - floorDiv(a, b) * b;
}

/// Whether `a <= b` follows from the signs of terms and the shape of min and
/// max, looking at most `depth` levels into them.
static bool isAtMost(const Expr &a, const Expr &b, int depth = 3) {
  if (isNonNegative(b - a))
    return true;
  if (depth-- == 0)
    return false;
  if (const Atom *atom = a.getAtom(); atom && atom->kind == Atom::Min)
    return isAtMost(atom->lhs(), b, depth) || isAtMost(atom->rhs(), b, depth);
  if (const Atom *atom = b.getAtom(); atom && atom->kind == Atom::Max)
    return isAtMost(a, atom->lhs(), depth) || isAtMost(a, atom->rhs(), depth);
  return false;
}

Expr relayout::min(const Expr &a, const Expr &b) {
  if (isAtMost(a, b))
    return a;
  return isAtMost(b, a) ? b : makeOperation(Atom::Min, a, b);
}

Expr relayout::max(const Expr &a, const Expr &b) {
  if (isAtMost(b, a))
    return a;
  return isAtMost(a, b) ? b : makeOperation(Atom::Max, a, b);
}

Expr relayout::product(ArrayRef<Expr> factors) {
  Expr result = 1;
  for (const Expr &factor : factors)
    result *= factor;
  return result;
}

static bool isNonNegativeAtom(const Atom &atom) {
  return atom.isVariable() ? atom.kind != Atom::Amount
                           : atom.operands->isNonNegative;
}

bool relayout::isNonNegative(const Expr &e) {
  return e.getConstantTerm() >= 0 &&
         llvm::all_of(e.getTerms(), [](const Term &term) {
           return term.coefficient > 0 &&
                  llvm::all_of(term.factors, isNonNegativeAtom);
         });
}

static void print(raw_ostream &os, const Atom &atom) {
  static constexpr const char *kNames[] = {"n",        "a",   "i",
                                           "floordiv", "min", "max"};
  os << kNames[atom.kind];
  if (atom.isVariable())
    os << atom.id;
  else
    os << '(' << atom.lhs() << ", " << atom.rhs() << ')';
}

raw_ostream &relayout::operator<<(raw_ostream &os, const Expr &e) {
  if (e.isConstant())
    return os << e.getConstantTerm();
  llvm::interleave(
      e.getTerms(), os,
      [&](const Term &term) {
        if (term.coefficient != 1)
          os << term.coefficient << '*';
        llvm::interleave(
            term.factors, os, [&](const Atom &atom) { print(os, atom); }, "*");
      },
      " + ");
  if (e.getConstantTerm())
    os << " + " << e.getConstantTerm();
  return os;
}
