// Rewrites dense packs, unpacks and pads into plain tensor and linalg ops.
//
// The functions on one op cannot fail once `checkLowerable` has accepted it.
// They replace the op, and return the ops that they created; one that was not
// needed is null.

#ifndef RELAYOUT_LOWERING_LOWERING_H
#define RELAYOUT_LOWERING_LOWERING_H

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// Refuses a pack, an unpack or a pad that has a sparse operand or result, or
/// whose element types differ.
llvm::Error checkLowerable(Operation *op);

struct PackOptions {
  /// Insert into the destination, without a transpose, if one tile holds all.
  bool padLikeAsInsertSlice = true;
  /// Create the pad even where it adds nothing, as upstream does.
  bool alwaysPad = true;
};

struct LoweredPack {
  tensor::PadOp pad;
  tensor::ExpandShapeOp expand;
  linalg::TransposeOp transpose;
};

/// Pads to whole tiles, splits each tiled dimension, and transposes.
LoweredPack lowerPack(RewriterBase &rewriter, linalg::PackOp op,
                      PackOptions options = {});

struct LoweredUnPack {
  tensor::EmptyOp empty;
  linalg::TransposeOp transpose;
  tensor::CollapseShapeOp collapse;
  tensor::ExtractSliceOp slice;
};

/// Transposes, merges each tiled dimension, trims, and copies. With
/// `unpadLikeAsExtractSlice`, a source of one tile is only sliced.
LoweredUnPack lowerUnPack(RewriterBase &rewriter, linalg::UnPackOp op,
                          bool unpadLikeAsExtractSlice = true);

struct LoweredPad {
  /// A `linalg.fill`, or a `linalg.generic` if the value varies.
  Operation *fill = nullptr;
  tensor::InsertSliceOp insert;
};

/// Fills a new tensor and inserts what the pad keeps of its source. Negative
/// amounts crop; `assumeNonNegative` promises that no run-time amount is.
LoweredPad lowerPad(RewriterBase &rewriter, tensor::PadOp op,
                    bool assumeNonNegative = false);

/// Lowers each dense pack and unpack under `root`, with the pads that packs
/// need. Every result stays tied to its destination.
llvm::Error lowerPacks(RewriterBase &rewriter, Operation *root);

/// Lowers each dense `tensor.pad` under `root`.
llvm::Error lowerPads(RewriterBase &rewriter, Operation *root);

/// What `@relayout_lower` does: `lowerHloPads`, `lowerPacks` and `lowerPads`.
llvm::Error lowerLayoutOps(RewriterBase &rewriter, Operation *root);

} // namespace mlir::relayout

#endif // RELAYOUT_LOWERING_LOWERING_H
