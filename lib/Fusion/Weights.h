// Constant tensors as plain bytes, whichever attribute holds them.

#ifndef RELAYOUT_LIB_FUSION_WEIGHTS_H
#define RELAYOUT_LIB_FUSION_WEIGHTS_H

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/Error.h"

namespace mlir::relayout {

/// The bytes of one element.
using Element = SmallVector<char, 8>;

Element toElement(const APInt &bits);
APInt fromElement(ArrayRef<char> element, unsigned bitWidth);
std::optional<Element> getComplexElement(Value constant);

/// The whole bytes that an element takes, or zero if its type is not folded.
int64_t getStorageBytes(Type element);

ElementsAttr makeSplat(RankedTensorType type, ArrayRef<char> element);

/// Refuses a resource that has data, but not as much as its type says.
llvm::Error checkResourceSize(arith::ConstantOp constant);

class Weights {
public:
  /// The data of `value`, if it is a constant that has any.
  static std::optional<Weights> match(Value value);

  Attribute getAttribute() const { return attribute; }
  Type getElementType() const { return attribute.getElementType(); }
  bool isSplat() const;
  /// All elements, or of a splat, one.
  ArrayRef<char> getData() const {
    return booleans ? ArrayRef(*booleans) : data;
  }

  /// A constant of the same kind, whose bytes `write` gives; null if it fails.
  ElementsAttr makeLike(RankedTensorType type,
                        function_ref<LogicalResult(char *)> write) const;

private:
  ElementsAttr attribute;
  ArrayRef<char> data;
  /// Inline i1 data is packed in bits, and is spread out here.
  std::optional<std::vector<char>> booleans;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_WEIGHTS_H
