// Makes a sparse tensor out of entries that are in order, without letting a
// position or a coordinate wrap.

#ifndef RELAYOUT_LIB_SPARSE_STORAGE_H
#define RELAYOUT_LIB_SPARSE_STORAGE_H

#include "PaddedView.h"

namespace mlir::relayout::sparse {

struct Storage {
  RankedTensorType type;
  Levels levels;
  Values levelSizes;
};

/// Emits a walk over entries, by level coordinates. It may be called
/// repeatedly.
using EntryStream = function_ref<void(PaddedView::EntryFn)>;

/// The greatest position or coordinate of an encoding's `width`.
inline int64_t getLimit(unsigned width) {
  return width == 0 || width >= 64 ? std::numeric_limits<int64_t>::max()
                                   : (int64_t{1} << width) - 1;
}

/// A new tensor of `entries`, which come in lexicographic order.
Value emitStorage(Emitter &e, const Storage &storage, EntryStream entries);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_STORAGE_H
