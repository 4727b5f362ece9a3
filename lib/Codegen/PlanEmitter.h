#ifndef RELAYOUT_LIB_CODEGEN_PLANEMITTER_H
#define RELAYOUT_LIB_CODEGEN_PLANEMITTER_H

#include "Relayout/IR/ExprEmitter.h"
#include "Relayout/Plan/Plan.h"

namespace mlir::relayout {

/// A buffer seen as one row of elements.
struct FlatBuffer {
  Value row;
  /// Where the plan's offset zero lies in the row.
  Expr origin;
};

/// The values that the steps of a plan refer to.
struct PlanOperands {
  FlatBuffer source, destination;
  ValueRange fills;
  Block *conversion;
};

/// Emits `nodes` as scf, vector and memref ops. Cannot fail.
void emitPlan(OpBuilder &builder, Location location, ExprEmitter &exprs,
              const PlanOperands &operands, const Nodes &nodes);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_CODEGEN_PLANEMITTER_H
