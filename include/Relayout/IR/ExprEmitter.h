#ifndef RELAYOUT_IR_EXPREMITTER_H
#define RELAYOUT_IR_EXPREMITTER_H

#include "Relayout/Layout/Expr.h"
#include "mlir/IR/Builders.h"

#include <functional>
#include <map>

namespace mlir::relayout {

/// Emits expressions as index arithmetic. Each value is computed once, outside
/// every loop that it does not depend on, since `llc` alone hoists little.
class ExprEmitter {
public:
  /// `getSymbol` gives the value of a Size or an Amount.
  ExprEmitter(OpBuilder &builder, Location location,
              std::function<Value(const Atom &)> getSymbol)
      : builder(builder), location(location), getSymbol(std::move(getSymbol)),
        scopes(1) {}

  Value emit(const Expr &e) { return get(e).value; }

  /// Runs `body` with the builder in `block`, a region of an op just created,
  /// whose arguments are `axes`.
  void within(Block *block, ArrayRef<unsigned> axes, function_ref<void()> body);

  /// Runs `body` without hoisting past the current block, for code that may
  /// well not run at all.
  void confine(function_ref<void()> body);

  /// Runs `create` with the builder outside every such block.
  Value outside(function_ref<Value()> create) { return at(0, create); }

private:
  struct Known {
    Value value;
    /// How far out it may be used: no further than the axes that it reads.
    size_t depth;
  };
  struct Scope {
    Operation *owner = nullptr;
    bool isLoop = false;
    std::vector<Expr> defined;
  };

  Known get(const Expr &e);
  Known getAtom(const Expr &e, const Atom &atom);
  template <typename Op>
  Known combine(const Expr &whole, const Expr &lhs, const Expr &rhs);
  size_t getDepth(const Expr &e);
  Value at(size_t scope, function_ref<Value()> create);
  Known define(const Expr &e, Known known, size_t scope);

  OpBuilder &builder;
  Location location;
  std::function<Value(const Atom &)> getSymbol;
  std::vector<Scope> scopes;
  std::optional<size_t> confinedTo;
  std::map<Expr, Known, ExprOrder> values;
};

} // namespace mlir::relayout

#endif // RELAYOUT_IR_EXPREMITTER_H
