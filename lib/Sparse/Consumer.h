// Recognises, by indexing maps and body, the linalg ops that can be computed
// from the entries of one operand alone.

#ifndef RELAYOUT_LIB_SPARSE_CONSUMER_H
#define RELAYOUT_LIB_SPARSE_CONSUMER_H

#include "PaddedView.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace mlir::relayout::sparse {

/// How the loops index one dimension of the padded operand:
/// `stride * pivot + sum(dilation * tap) + offset`. Given a coordinate and the
/// taps, this is solved for the pivot, which no other dimension uses.
struct Subscript {
  struct Tap {
    unsigned loop;
    int64_t dilation;
  };

  unsigned pivot;
  int64_t stride;
  SmallVector<Tap> taps;
  int64_t offset;

  /// Whether the coordinate is the pivot itself.
  bool isPlain() const { return stride == 1 && taps.empty() && offset == 0; }
};

struct Consumer {
  /// What an absent entry does to the output.
  enum class Kind : uint8_t {
    /// Nothing: `out += term`, and the term vanishes with the entry.
    Sum,
    /// It takes part, but once is enough: `out = max(out, f(entry))`.
    Extremum,
    /// It decides one element, which nothing else touches.
    Elementwise
  };

  linalg::LinalgOp op;
  Kind kind;
  /// The operands that are the padded tensor. They share one indexing map.
  SmallVector<OpOperand *> entries;
  /// By dimension of the padded tensor.
  SmallVector<Subscript> subscripts;
  /// The loop of each dimension of the output.
  SmallVector<unsigned> outputLoops;
  /// The loops that are no pivot.
  SmallVector<unsigned> freeLoops;

  bool isOutputLoop(unsigned loop) const {
    return llvm::is_contained(outputLoops, loop);
  }
  bool isTap(unsigned loop) const;
};

std::optional<Consumer> matchConsumer(linalg::LinalgOp op, Value padded);

/// Whether folding could leave `op` returning its operand `input` as it is.
bool mayFoldToInput(linalg::LinalgOp op, OpOperand &input);

/// Clones the body of `op` for an entry that is absent, so that it annihilates
/// products. `mapping` has the other arguments. Returns what is yielded.
Value cloneForAbsent(Emitter &e, const Consumer &consumer, IRMapping &mapping);

/// Whether vectors of `type` are laid out in memory as arrays of it are.
inline bool isVectorizable(Type type) {
  return type.isIntOrFloat() && type.getIntOrFloatBitWidth() >= 8 &&
         type.getIntOrFloatBitWidth() <= 64 &&
         llvm::isPowerOf2_32(type.getIntOrFloatBitWidth());
}

/// The loops of a consumer in emitted code. A point has one value a loop.
class IterationSpace {
public:
  IterationSpace(Emitter &e, const Consumer &consumer, const PaddedView &view);

  Value getExtent(unsigned loop) const { return extents[loop]; }
  Values getExtents(ArrayRef<unsigned> loops) const {
    return pick(extents, loops);
  }
  Values makePoint() const { return Values(extents.size()); }

  /// Runs `loops` over their extents, with the rest of `point` as it is.
  void nest(ArrayRef<unsigned> loops, Values point,
            function_ref<void(Values)> body);
  /// Sets the pivot of `dim` in `point` to where it reads `coordinate`, and
  /// returns whether there is such a place.
  Value solve(unsigned dim, Value coordinate, Values &point);
  /// The indices at which `operand` is accessed at `point`.
  Values locate(OpOperand &operand, ValueRange point);

private:
  Emitter &e;
  const Consumer &consumer;
  Values extents;
};

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_CONSUMER_H
