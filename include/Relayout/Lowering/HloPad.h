// StableHLO's and MHLO's pads. They are matched by name, so they may be
// registered ops or unregistered ones in generic form.

#ifndef RELAYOUT_LOWERING_HLOPAD_H
#define RELAYOUT_LOWERING_HLOPAD_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// Whether `op` is the `pad` or `dynamic_pad` of `stablehlo` or `mhlo`.
bool isHloPad(Operation *op);

/// Rewrites each dense HLO pad under `root`, itself included. Interior padding
/// becomes a strided insertion into a filled tensor, and edge padding a
/// `tensor.pad`. Its amounts may be negative, and upstream's folder gets those
/// wrong: lower or fuse it before anything folds.
///
/// Refuses, and changes nothing, if any of the pads is malformed.
llvm::Error lowerHloPads(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_LOWERING_HLOPAD_H
