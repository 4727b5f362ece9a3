// A builder for loop nests that reads like the imperative code it stands for.

#ifndef RELAYOUT_LIB_SPARSE_EMITTER_H
#define RELAYOUT_LIB_SPARSE_EMITTER_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/PatternMatch.h"

namespace mlir::relayout::sparse {

using Values = SmallVector<Value>;
class Variable;

inline Values pick(ValueRange values, ArrayRef<unsigned> places) {
  return llvm::map_to_vector(places, [&](unsigned at) { return values[at]; });
}

/// Those of `sizes` that `type` leaves open.
Values getDynamicSizes(ShapedType type, ValueRange sizes);

/// A zero of any element type, complex ones included.
Value createZero(OpBuilder &builder, Location loc, Type type);

/// Emits before one op. Index arithmetic on constants folds as it is built.
class Emitter : public ImplicitLocOpBuilder {
public:
  Emitter(RewriterBase &rewriter, Operation *before);

  /// Erases what was emitted and is unused, but for `result`, and returns that.
  Value finish(Value result);

  Value constant(TypedAttr value);
  Value index(int64_t value) { return constant(getIndexAttr(value)); }
  Value index(OpFoldResult value);
  Value zero(Type type);
  Value size(Value shaped, unsigned dim);

  Value add(Value a, Value b);
  Value add(Value a, int64_t b) { return add(a, index(b)); }
  Value sub(Value a, Value b);
  Value mul(Value a, Value b);
  Value mul(Value a, int64_t b) { return mul(a, index(b)); }
  Value min(Value a, Value b);
  Value max(Value a, Value b);
  /// Division, remainder and `below` take their operands as unsigned.
  Value div(Value a, int64_t b);
  Value rem(Value a, int64_t b);
  Value below(Value a, Value b);
  Value equal(Value a, Value b);
  Value differs(Value a, Value b);
  Value both(Value a, Value b);
  Value either(Value a, Value b);
  Value select(Value condition, Value a, Value b);
  Value always() { return constant(getBoolAttr(true)); }
  Value never() { return constant(getBoolAttr(false)); }

  /// Reads one element of a tensor or memref, or a vector along its last
  /// dimension. With `clip`, the vector may run past the end.
  Value read(Value shaped, ValueRange at, VectorType type = {},
             bool clip = false);
  /// Writes an element or a vector to a memref.
  void write(Value value, Value buffer, ValueRange at, bool clip = false);
  /// The same for unsigned integers of any width, as indices.
  Value readIndex(Value buffer, ValueRange at);
  void writeIndex(Value value, Value buffer, ValueRange at);
  /// `value` in every lane of a vector as long as `like`, if there is one.
  Value splat(Value value, VectorType like);

  Value allocate(ValueRange sizes, Type elementType);
  /// The same, static only where `like` is.
  Value allocate(ShapedType like, ValueRange sizes);
  /// Fills `buffer` with zeros, and returns it.
  Value clear(Value buffer);
  void check(Value condition, const Twine &message);

  void loop(Value begin, Value end, int64_t step,
            function_ref<void(Value)> body);
  void loop(Value begin, Value end, function_ref<void(Value)> body) {
    loop(begin, end, 1, body);
  }
  void loop(Value end, function_ref<void(Value)> body) {
    loop(index(0), end, body);
  }
  /// A loop over a few steps whose number depends on the data. LLVM is told not
  /// to unroll it, which would only add branches that are hard to predict.
  void shortLoop(Value begin, Value end, function_ref<void(Value)> body);
  void nest(ValueRange ends, function_ref<void(ValueRange)> body);
  void when(Value condition, function_ref<void()> body,
            function_ref<void()> otherwise = nullptr);

private:
  friend class Variable;

  Values readVariables() const;
  template <typename Op>
  Value fold(Value a, Value b);

  RewriterBase &rewriter;
  Operation *end;
  /// The first op emitted. Constants go before it.
  Operation *anchor;
  Operation *first;
  DenseMap<Attribute, Value> constants;
  SmallVector<Variable *> variables;
};

/// A value that can be assigned inside `loop` and `when`, which carry it.
class Variable {
public:
  Variable(Emitter &emitter, Value initial) : emitter(emitter), value(initial) {
    emitter.variables.push_back(this);
  }
  Variable(const Variable &) = delete;
  Variable &operator=(const Variable &) = delete;
  ~Variable() { llvm::erase(emitter.variables, this); }

  Value get() const { return value; }
  void set(Value next) { value = next; }
  /// Adds one to an index, and returns what it was.
  Value increment() { return std::exchange(value, emitter.add(value, 1)); }
  /// Adds one to an index if `condition` holds, without a branch.
  void incrementIf(Value condition) {
    value = emitter.add(
        value, emitter.select(condition, emitter.index(1), emitter.index(0)));
  }

private:
  Emitter &emitter;
  Value value;
};

/// A buffer that the emitted code frees where this object goes out of scope.
class Scratch {
public:
  Scratch(Emitter &emitter, ValueRange sizes, Type elementType)
      : emitter(emitter), buffer(emitter.allocate(sizes, elementType)) {}
  Scratch(const Scratch &) = delete;
  Scratch &operator=(const Scratch &) = delete;
  ~Scratch();

  Value get() const { return buffer; }

private:
  Emitter &emitter;
  Value buffer;
};

/// The counters of a stable counting sort: `count` each item, `accumulate`,
/// then `claim` a place for each item in the same order.
class Buckets {
public:
  Buckets(Emitter &emitter, Value numKeys);

  void count(Value key) { claim(key); }
  /// Returns the number of items.
  Value accumulate();
  Value claim(Value key);
  /// After every claim, the place that follows the items of `key`.
  Value getEnd(Value key) { return emitter.read(counters.get(), key); }

private:
  Emitter &emitter;
  Value numKeys;
  Scratch counters;
};

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_EMITTER_H
