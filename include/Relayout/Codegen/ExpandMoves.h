#ifndef RELAYOUT_CODEGEN_EXPANDMOVES_H
#define RELAYOUT_CODEGEN_EXPANDMOVES_H

#include "Relayout/Plan/Target.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

struct ExpandOptions {
  Target applyTo(const Target &target) const {
    return {vectorBits.value_or(target.vectorBits),
            l1Bytes.value_or(target.l1Bytes), l2Bytes.value_or(target.l2Bytes),
            llcBytes.value_or(target.llcBytes)};
  }

  /// Each overrides that field of `getTarget`.
  std::optional<int64_t> vectorBits, l1Bytes, l2Bytes, llcBytes;
  /// Emits the plan of each move as a remark.
  bool printPlan = false;
};

/// Replaces every `relayout.move` under `root` by tuned loops, and likewise the
/// ops on buffers that are one in all but name: `linalg.transpose`,
/// `linalg.copy`, and a `memref.copy` or `linalg.fill` of a strided view.
/// Refuses a move that is still on tensors.
llvm::Error expandMoves(RewriterBase &rewriter, Operation *root,
                        const ExpandOptions &options = {});

} // namespace mlir::relayout

#endif // RELAYOUT_CODEGEN_EXPANDMOVES_H
