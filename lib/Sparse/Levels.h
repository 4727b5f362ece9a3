// How the levels of a sparse encoding divide up the dimensions.

#ifndef RELAYOUT_LIB_SPARSE_LEVELS_H
#define RELAYOUT_LIB_SPARSE_LEVELS_H

#include "Emitter.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"

namespace mlir::relayout::sparse {

/// A level holds a whole dimension, the number of a block of it, or the place
/// within that block.
struct Level {
  enum class Part : uint8_t { Whole, Block, WithinBlock };

  sparse_tensor::LevelType type;
  unsigned dim;
  Part part;
  int64_t blockSize;

  bool isDense() const { return isDenseLT(type); }
  /// Whether this level picks out a range of coordinates for each parent.
  bool hasPositions() const { return isWithPosLT(type); }
  /// What a step along this level adds to the dimension's coordinate.
  int64_t getScale() const { return part == Part::Block ? blockSize : 1; }
  Value getCoordinate(Emitter &e, ValueRange dimCoordinates) const;
  Value getSize(Emitter &e, ValueRange dimSizes) const;
};

using Levels = SmallVector<Level>;

/// The levels of a sparse tensor type, if its map only permutes and blocks.
std::optional<Levels> getLevels(RankedTensorType type);

inline bool isSparse(Type type) {
  return static_cast<bool>(sparse_tensor::getSparseTensorEncoding(type));
}

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_LEVELS_H
