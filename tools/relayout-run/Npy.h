// NumPy's .npy format, versions 1.0 to 3.0, for arrays of numbers.

#ifndef RELAYOUT_TOOLS_RUN_NPY_H
#define RELAYOUT_TOOLS_RUN_NPY_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout::run {

struct NpyArray {
  /// NumPy's letter: b, i, u, f, c, or V for a type that NumPy lacks.
  char kind = 'V';
  int64_t itemBytes = 0;
  bool bigEndian = false;
  bool fortranOrder = false;
  llvm::SmallVector<int64_t> shape;
  /// Exactly the bytes of the elements. Not owned.
  llvm::StringRef data;
};

/// Reads the contents of a file, into which the result points.
llvm::Expected<NpyArray> parseNpy(llvm::StringRef file);

void writeNpy(llvm::raw_ostream &os, const NpyArray &array);

} // namespace mlir::relayout::run

#endif // RELAYOUT_TOOLS_RUN_NPY_H
