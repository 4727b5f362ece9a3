// Rewrites on tensors that make layout ops, and their temporaries, disappear.
// None of them folds a pad, so all are safe on pads with negative amounts.

#ifndef RELAYOUT_FUSION_FUSION_H
#define RELAYOUT_FUSION_FUSION_H

#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// Replaces each chain of layout ops and elementwise conversions under `root`
/// by one `relayout.move`, or by its source if it amounts to the identity. Ops
/// above `kMaxRank`, and modules that hold sparse tensors, are left alone.
/// Refuses a layout op whose size in bytes overflows 64 bits.
llvm::Error fuseChains(RewriterBase &rewriter, Operation *root);

/// Makes the destination-style producer of each pad's source write into the
/// interior of the padded tensor, and fills only the border. With
/// `unlessFusable`, a pad that `fuseChains` would merge with a neighbour stays.
void padInPlace(RewriterBase &rewriter, Operation *root,
                bool unlessFusable = false);

/// How many bytes larger than its source a folded constant may always be.
constexpr int64_t kDefaultMaxGrowthBytes = 1 << 20;

/// Evaluates each chain that starts at a constant into one constant of the same
/// kind, unless that is both more than twice as large as the source and more
/// than `maxGrowthBytes` larger. Refuses a resource whose data has the wrong
/// size; one with no data is left alone.
llvm::Error foldConstants(RewriterBase &rewriter, Operation *root,
                          int64_t maxGrowthBytes = kDefaultMaxGrowthBytes);

} // namespace mlir::relayout

#endif // RELAYOUT_FUSION_FUSION_H
