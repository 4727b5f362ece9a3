// The code that replaces a use of a padded sparse tensor. Nothing here fails.

#ifndef RELAYOUT_LIB_SPARSE_KERNELS_H
#define RELAYOUT_LIB_SPARSE_KERNELS_H

#include "Contraction.h"
#include "Relayout/Codegen/Target.h"

namespace mlir::relayout::sparse {

/// Runs the body of any consumer once for each entry and each place it reaches.
/// `output` is a memref that holds the consumer's destination.
void emitScatter(Emitter &e, const Consumer &consumer, PaddedView &view,
                 const Target &target, Value output);

/// A register-tiled kernel for convolutions and matrix products.
void emitContraction(Emitter &e, const Consumer &consumer,
                     const Contraction &contraction, PaddedView &view,
                     const Target &target, Value output);

/// The padded tensor as a dense one: a fill and a scatter.
Value emitDense(Emitter &e, PaddedView &view, RankedTensorType type);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_KERNELS_H
