#ifndef RELAYOUT_CODEGEN_TARGET_H
#define RELAYOUT_CODEGEN_TARGET_H

#include "Relayout/Plan/Target.h"
#include "mlir/IR/Operation.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// The target for code at `op`. Each field comes from the "CPU" device of the
/// nearest `dlti.target_system_spec`, or from a `dlti.map`, that has it
/// (`max_vector_op_width` in bits, `L1_cache_size_in_bytes`, and likewise L2
/// and L3), else from the host.
Target getTarget(Operation *op);

/// Why code cannot be tuned for `target`, or nothing.
std::optional<std::string> findTargetFault(const Target &target);

} // namespace mlir::relayout

#endif // RELAYOUT_CODEGEN_TARGET_H
