#ifndef RELAYOUT_TOLLVM_TOLLVM_H
#define RELAYOUT_TOLLVM_TOLLVM_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// What runs the iterations of an `scf.forall`.
enum class Threading { Sequential, OpenMP };

/// Takes the module `root`, and the modules in it, to the LLVM dialect,
/// bufferizing first if they still hold tensors. Transform scripts in them stay
/// as they are. Refuses if an op has no lowering.
llvm::Error lowerToLLVM(RewriterBase &rewriter, Operation *root,
                        Threading threading = Threading::Sequential);

} // namespace mlir::relayout

#endif // RELAYOUT_TOLLVM_TOLLVM_H
