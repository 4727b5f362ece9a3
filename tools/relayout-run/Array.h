#ifndef RELAYOUT_TOOLS_RUN_ARRAY_H
#define RELAYOUT_TOOLS_RUN_ARRAY_H

#include "Npy.h"
#include "mlir/IR/BuiltinTypes.h"

#include <random>

namespace mlir::relayout::run {

/// The bytes that an element takes in a buffer, or 0 if `Array` cannot hold it.
int64_t getStorageBytes(Type elementType);

/// A value that goes into or comes out of a function, in row-major order. A
/// scalar has rank 0.
struct Array {
  Type elementType;
  SmallVector<int64_t> shape;
  std::vector<char> bytes;

  static llvm::Expected<Array> zeros(Type elementType, ArrayRef<int64_t> shape);
  static llvm::Expected<Array> fromNpy(Type elementType, const NpyArray &file);
  /// Reads a number, as an array of rank 0.
  static llvm::Expected<Array> fromText(Type elementType, StringRef text);

  NpyArray toNpy() const;

  /// Draws about a share `density` of the elements, and leaves the others.
  /// Integers take any value; floats lie in [-1, 1].
  void randomize(std::mt19937_64 &random, double density);

  /// Copy from and to elements at `first`, with strides in elements.
  void gather(const char *first, ArrayRef<int64_t> strides);
  void scatter(char *first, ArrayRef<int64_t> strides) const;
};

/// Describes how `actual` differs from `expected`, if it does. Floats may be
/// off by `tolerance` times the largest finite magnitude in `expected`; with
/// 0, every bit counts.
std::optional<std::string>
findMismatch(const Array &actual, const Array &expected, double tolerance);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_ARRAY_H
