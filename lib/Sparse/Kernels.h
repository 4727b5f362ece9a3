// The code that replaces a use of a padded sparse tensor. Nothing here fails.

#ifndef RELAYOUT_LIB_SPARSE_KERNELS_H
#define RELAYOUT_LIB_SPARSE_KERNELS_H

#include "Consumer.h"
#include "Relayout/Codegen/Target.h"

namespace mlir::relayout::sparse {

/// Runs the body of any consumer once for each entry and each place it reaches.
Value emitScatter(Emitter &e, const Consumer &consumer, PaddedView &view,
                  const Target &target);

/// A register-tiled kernel for convolutions and matrix products. Emits nothing
/// and returns null if `consumer` is neither.
Value emitContraction(Emitter &e, const Consumer &consumer, PaddedView &view,
                      const Target &target);

/// The padded tensor as a dense one: a fill and a scatter.
Value emitDense(Emitter &e, PaddedView &view, RankedTensorType type);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_KERNELS_H
