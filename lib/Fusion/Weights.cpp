#include "Weights.h"

#include "Relayout/Support/Refusal.h"
#include "ScalarProgram.h"
#include "mlir/IR/AsmState.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::relayout;

Element relayout::toElement(const APInt &bits) {
  Element element(llvm::divideCeil(bits.getBitWidth(), 8));
  llvm::StoreIntToMemory(bits, reinterpret_cast<uint8_t *>(element.data()),
                         element.size());
  return element;
}

APInt relayout::fromElement(ArrayRef<char> element, unsigned bitWidth) {
  APInt bits(8 * element.size(), 0);
  llvm::LoadIntFromMemory(
      bits, reinterpret_cast<const uint8_t *>(element.data()), element.size());
  return bits.trunc(bitWidth);
}

std::optional<Element> relayout::getComplexElement(Value constant) {
  ArrayAttr parts;
  if (!matchPattern(constant, m_Constant(&parts)))
    return std::nullopt;
  Element element;
  for (Attribute part : parts)
    element.append(toElement(
        isa<FloatAttr>(part) ? cast<FloatAttr>(part).getValue().bitcastToAPInt()
                             : cast<IntegerAttr>(part).getValue()));
  return element;
}

int64_t relayout::getStorageBytes(Type element) {
  if (auto complex = dyn_cast<ComplexType>(element))
    return complex.getElementType().isInteger(1)
               ? 0
               : 2 * getStorageBytes(complex.getElementType());
  return element.isIntOrIndexOrFloat()
             ? llvm::divideCeil(getBitWidth(element), 8)
             : 0;
}

static ElementsAttr makeInline(RankedTensorType type, ArrayRef<char> data) {
  if (!type.getElementType().isInteger(1))
    return DenseElementsAttr::getFromRawBuffer(type, data);
  return DenseElementsAttr::get(
      type, ArrayRef<bool>(llvm::map_to_vector(
                data, [](char byte) { return (byte & 1) != 0; })));
}

ElementsAttr relayout::makeSplat(RankedTensorType type,
                                 ArrayRef<char> element) {
  return makeInline(type, type.getNumElements() ? element : ArrayRef<char>());
}

static uint64_t getExpectedBytes(ShapedType type) {
  uint64_t bytes = getStorageBytes(type.getElementType());
  for (int64_t size : type.getShape())
    bytes = llvm::SaturatingMultiply<uint64_t>(bytes, size);
  return bytes;
}

llvm::Error relayout::checkResourceSize(arith::ConstantOp constant) {
  auto resource = dyn_cast<DenseResourceElementsAttr>(constant.getValue());
  if (!resource || !resource.getRawHandle().getBlob() ||
      !getStorageBytes(resource.getType().getElementType()))
    return llvm::Error::success();
  uint64_t has = resource.getData().size();
  uint64_t needs = getExpectedBytes(resource.getType());
  if (has == needs)
    return llvm::Error::success();
  return refuse(constant, "resource '" + resource.getRawHandle().getKey() +
                              "' holds " + Twine(has) +
                              " bytes, but its type needs " + Twine(needs));
}

std::optional<Weights> Weights::match(Value value) {
  Weights weights;
  if (!matchPattern(value, m_Constant(&weights.attribute)) ||
      !getStorageBytes(weights.getElementType()))
    return std::nullopt;
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(weights.attribute)) {
    weights.data = resource.getData();
    if (!resource.getRawHandle().getBlob() ||
        weights.data.size() != getExpectedBytes(resource.getType()))
      return std::nullopt;
    return weights;
  }
  auto dense = dyn_cast<DenseElementsAttr>(weights.attribute);
  if (!dense)
    return std::nullopt;
  weights.data = dense.getRawData();
  if (weights.getElementType().isInteger(1)) {
    auto values = dense.getValues<bool>();
    weights.booleans.emplace(values.begin(), dense.isSplat()
                                                 ? std::next(values.begin())
                                                 : values.end());
  }
  return weights;
}

bool Weights::isSplat() const { return isa<SplatElementsAttr>(attribute); }

ElementsAttr
Weights::makeLike(RankedTensorType type,
                  function_ref<LogicalResult(char *)> write) const {
  constexpr size_t kAlignment = 64;
  AsmResourceBlob blob =
      HeapAsmResourceBlob::allocate(getExpectedBytes(type), kAlignment);
  if (failed(write(blob.getMutableData().data())))
    return {};
  auto resource = dyn_cast<DenseResourceElementsAttr>(attribute);
  // LLVM cannot translate a resource that is empty or has no dimension.
  if (!resource || type.getRank() == 0 || type.getNumElements() == 0)
    return makeInline(type, blob.getData());
  return DenseResourceElementsAttr::get(
      type, (resource.getRawHandle().getKey() + "_relayout").str(),
      std::move(blob));
}
