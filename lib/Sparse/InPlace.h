// Kernels work on memrefs. Bufferization finds the type of a tensor that scf
// ops carry by following every path through them, so a kernel on tensors would
// take it time that is exponential in the number of branches.

#ifndef RELAYOUT_LIB_SPARSE_INPLACE_H
#define RELAYOUT_LIB_SPARSE_INPLACE_H

#include "Emitter.h"

namespace mlir::relayout::sparse {

/// Has `body` update a buffer that holds `tensor`, and returns the new tensor.
/// Like any destination, `tensor` is copied only if it is read again. `opaque`
/// is an index that is never negative, and that no pass can evaluate.
Value updateInPlace(Emitter &e, Value tensor, Value opaque,
                    function_ref<void(Value)> body);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_INPLACE_H
