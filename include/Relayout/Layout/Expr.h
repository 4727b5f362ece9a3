// Integer polynomials over loop axes and run-time values.
//
// Indices, addresses and loop bounds are all `Expr`s. They are kept in a normal
// form, so equal polynomials compare equal and layouts cancel by arithmetic
// alone: `mod(x, t)` is `x - t * floorDiv(x, t)`, so putting a tiled index back
// together, `floorDiv(x, t) * t + mod(x, t)`, is just `x`. That holds for a
// run-time `t` too, which is what AffineExpr cannot offer.
//
// Limit: a divisor is positive wherever the quotient matters.

#ifndef RELAYOUT_LAYOUT_EXPR_H
#define RELAYOUT_LAYOUT_EXPR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <memory>
#include <optional>
#include <vector>

namespace mlir::relayout {

class Expr;
struct Operands;

/// A variable, or an operation that a polynomial cannot express.
struct Atom {
  enum Kind : uint8_t {
    Size,   ///< A run-time value that is never negative.
    Amount, ///< A run-time value of either sign.
    Axis,   ///< A loop index, from zero up to its extent.
    FloorDiv,
    Min,
    Max
  };

  bool isVariable() const { return kind <= Axis; }
  const Expr &lhs() const;
  const Expr &rhs() const;

  Kind kind;
  unsigned id = 0;
  std::shared_ptr<const Operands> operands;
};

struct Term {
  int64_t coefficient;
  SmallVector<Atom, 2> factors;
};

class Expr {
public:
  Expr(int64_t constant = 0) : constant(constant) {}
  explicit Expr(Atom atom);
  explicit Expr(Term term);
  static Expr axis(unsigned id) { return Expr(Atom{Atom::Axis, id, {}}); }
  static Expr size(unsigned id) { return Expr(Atom{Atom::Size, id, {}}); }
  static Expr amount(unsigned id) { return Expr(Atom{Atom::Amount, id, {}}); }

  ArrayRef<Term> getTerms() const { return terms; }
  int64_t getConstantTerm() const { return constant; }
  bool isConstant() const { return terms.empty(); }
  std::optional<int64_t> getConstant() const;
  /// The constant, or `otherwise` if the value is only known at run time.
  int64_t constantOr(int64_t otherwise) const {
    return isConstant() ? constant : otherwise;
  }
  /// The atom, if the expression is nothing else.
  const Atom *getAtom() const;

  /// How many atoms a walk would visit.
  int64_t countAtoms() const;
  /// Whether `test` holds for any atom, at any depth.
  bool anyAtom(function_ref<bool(const Atom &)> test) const;
  /// Visits every atom, operands first.
  void forEachAtom(function_ref<void(const Atom &)> visit) const;
  bool uses(unsigned axis) const;
  bool usesAnyAxis() const;
  /// How much one step along `axis` adds, if that is the same everywhere.
  std::optional<Expr> getStride(unsigned axis) const;

  /// Rebuilds the expression, operands first, with the atoms for which
  /// `replacement` has a value replaced.
  Expr
  replace(function_ref<std::optional<Expr>(const Atom &)> replacement) const;
  Expr replace(const Atom &atom, const Expr &value) const;
  Expr replaceAxis(unsigned axis, const Expr &value) const;

  int64_t evaluate(function_ref<int64_t(const Atom &)> variable) const;

  Expr &operator+=(const Expr &other);
  Expr &operator-=(const Expr &other);
  Expr &operator*=(const Expr &other);

private:
  void add(Term term);

  std::vector<Term> terms;
  int64_t constant = 0;
};

/// Shared between expressions, so what would take a walk is kept here.
struct Operands {
  Expr lhs, rhs;
  int64_t atoms;
  bool isNonNegative;
};

inline const Expr &Atom::lhs() const { return operands->lhs; }
inline const Expr &Atom::rhs() const { return operands->rhs; }

/// Total orders: negative, zero or positive.
int compare(const Atom &a, const Atom &b);
int compare(const Expr &a, const Expr &b);

inline bool operator==(const Expr &a, const Expr &b) { return !compare(a, b); }
inline bool operator!=(const Expr &a, const Expr &b) { return !(a == b); }
inline Expr operator+(Expr a, const Expr &b) { return std::move(a += b); }
inline Expr operator-(Expr a, const Expr &b) { return std::move(a -= b); }
inline Expr operator*(Expr a, const Expr &b) { return std::move(a *= b); }

/// Orders expressions as keys, not by value.
struct ExprOrder {
  bool operator()(const Expr &a, const Expr &b) const {
    return compare(a, b) < 0;
  }
};

Expr floorDiv(const Expr &a, const Expr &b);
Expr ceilDiv(const Expr &a, const Expr &b);
Expr mod(const Expr &a, const Expr &b);
Expr min(const Expr &a, const Expr &b);
Expr max(const Expr &a, const Expr &b);
Expr product(ArrayRef<Expr> factors);

/// `a / b`, if `b` is seen to divide `a`.
std::optional<Expr> divideExactly(const Expr &a, const Expr &b);

/// Whether the signs of the terms alone show that `e >= 0`.
bool isNonNegative(const Expr &e);

raw_ostream &operator<<(raw_ostream &os, const Expr &e);

} // namespace mlir::relayout

#endif // RELAYOUT_LAYOUT_EXPR_H
