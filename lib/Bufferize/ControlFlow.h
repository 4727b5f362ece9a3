#ifndef RELAYOUT_LIB_BUFFERIZE_CONTROLFLOW_H
#define RELAYOUT_LIB_BUFFERIZE_CONTROLFLOW_H

#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::relayout {

/// Of two edges from one branch to one block, upstream converts only the first.
/// This gives the second a block of its own, everywhere under `root`.
void splitDoubleEdges(RewriterBase &rewriter, Operation *root);

/// The copies that upstream's analysis misses. It takes what a loop yields or a
/// function returns to be a new buffer, and so lets later ops overwrite it,
/// though it may be a constant or still be in use. It also misses a write to a
/// block's argument that comes in a later block.
class MissedCopies {
public:
  MissedCopies(ArrayRef<Operation *> symbols,
               const bufferization::OneShotAnalysisState &analysis);

  /// Call this once upstream has inserted its own copies.
  LogicalResult insert(RewriterBase &rewriter,
                       const bufferization::BufferizationState &state) const;

private:
  void followReadOnlyValues(ArrayRef<Operation *> symbols);
  void findOuterValues(scf::WhileOp loop);
  void findLateWrites(BlockArgument argument);

  const bufferization::OneShotAnalysisState &analysis;
  /// Operands to copy, with the value that each had when analyzed.
  llvm::MapVector<OpOperand *, Value> operands;
  SetVector<Value> callResults;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_BUFFERIZE_CONTROLFLOW_H
