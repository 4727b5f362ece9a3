#ifndef RELAYOUT_LIB_FUSION_LINK_H
#define RELAYOUT_LIB_FUSION_LINK_H

#include "Symbols.h"

namespace mlir::relayout {

/// One op of a chain, in the common form.
struct Link {
  /// The number that a link's own layout gives its fill.
  static constexpr Content kOwnFill = 0;

  Operation *op = nullptr;
  Value input;
  Layout layout;
  /// The scalar or attribute that fills; none for a pad, whose region does.
  OpFoldResult fill = {};
  /// The tensor that the op writes over, if it has one.
  Value init = {};
  /// For an insertion, the tensor that shows where the layout keeps.
  Value background = {};
  /// Whether bufferization would have the op rearrange data. A view does not,
  /// and an elementwise op is not ours to rewrite.
  bool moves = false;
  /// Whether the op is a linalg op whose body changes each element.
  bool converts = false;
  /// Whether the op's result must exist in memory.
  bool endsChain = false;
};

std::optional<Link> matchLink(Operation *op, Symbols &symbols);
bool isLink(Operation *op);

/// The one value that all elements of `tensor` are known to have, or null.
OpFoldResult getUniformValue(Value tensor);

/// The fill of `link`, before any later conversion.
Value emitFill(OpBuilder &builder, const Link &link);
/// Clones the body of a converting `link` for one `element`.
Value emitConversion(OpBuilder &builder, const Link &link, Value element);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_LINK_H
