// A padded sparse tensor that is never materialized. Its elements are of three
// kinds: the source's stored entries, shifted by the low amounts; the border,
// which holds the pad value; and absent entries. A border of +0 is absent too.

#ifndef RELAYOUT_LIB_SPARSE_PADDEDVIEW_H
#define RELAYOUT_LIB_SPARSE_PADDEDVIEW_H

#include "Levels.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::relayout::sparse {

/// A sparse tensor, and the pad to apply to it, if any.
struct Padded {
  Value source;
  tensor::PadOp pad;
};

/// Whether `pad` may put anything but +0 around its source.
bool hasBorder(tensor::PadOp pad);

/// The size of a dimension of the result of `pad`.
Value getPaddedSize(Emitter &e, tensor::PadOp pad, unsigned dim);

enum class Entries : uint8_t { Stored, Border };

/// A run of entries that differ along one dimension only.
struct Fibre {
  /// Padded coordinates. The one at `dim` is what is added to an entry's own.
  Values origin;
  unsigned dim;
  /// The entries' positions in the arrays below.
  Value begin, end;
  /// Null if the entries are consecutive: a position is then a coordinate.
  Value coordinates;
  /// Null in the border.
  Value values;
};

class PaddedView {
public:
  using EntryFn = function_ref<void(ValueRange coordinates, Value value)>;

  PaddedView(Emitter &e, Padded padded);

  const Levels &getLevels() const { return levels; }
  ValueRange getSizes() const { return sizes; }
  Value getLow(unsigned dim) const { return low[dim]; }
  /// The padded coordinates that the source covers, as begin and end.
  std::pair<Value, Value> getInterior(unsigned dim) const {
    return {interiorBegin[dim], interiorEnd[dim]};
  }
  /// Whether a stored entry may lie outside the interior of `dim`.
  bool mayCrop(unsigned dim) const { return crops[dim]; }
  Value getValues() const { return values; }
  /// The coordinates of the last level; null if it is dense.
  Value getLastCoordinates() const { return coordinates.back(); }

  /// Calls `body` for the stored entries, and for the border unless it is +0.
  void forEachKind(function_ref<void(Entries)> body);
  /// Stored fibres come in storage order, border fibres in no particular one.
  void forEachFibre(Entries kind, function_ref<void(const Fibre &)> body);
  void forEachEntry(const Fibre &fibre, EntryFn body);
  void forEachEntry(Entries kind, EntryFn body);
  void forEachEntry(EntryFn body);

  /// The pad value, if it is the same everywhere. Null otherwise.
  Value getUniformBorder() const { return uniformBorder; }

private:
  void walkLevel(unsigned number, Value parent, Values origin,
                 function_ref<void(const Fibre &)> body);
  void walkBorder(function_ref<void(const Fibre &)> body);
  void whenInside(unsigned dim, Value coordinate, function_ref<void()> body);
  Value evaluateBorder(ValueRange at);

  Emitter &e;
  tensor::PadOp pad;
  Levels levels;
  /// By dimension.
  Values sourceSizes, sizes, low, interiorBegin, interiorEnd;
  SmallVector<bool> crops;
  /// By level; null where a level has no such array.
  Values positions, coordinates;
  Value values;
  Value uniformBorder;
};

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_PADDEDVIEW_H
