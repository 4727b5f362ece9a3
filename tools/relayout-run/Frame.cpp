#include "Frame.h"

#include "Errors.h"
#include "Payload.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::relayout::run;

static constexpr llvm::Align cacheLine = llvm::Align::Constant<64>();
static constexpr size_t wordBytes = sizeof(int64_t);
/// The two pointers and the offset.
static constexpr size_t descriptorHeadWords = 3;

static size_t getWordCount(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !isSparse(type) ? descriptorHeadWords + 2 * shaped.getRank()
                                   : 1;
}

/// How many numbers and pointers a value of an LLVM type is made of.
static size_t countLeaves(Type type) {
  if (auto array = dyn_cast<LLVM::LLVMArrayType>(type))
    return array.getNumElements() * countLeaves(array.getElementType());
  auto record = dyn_cast<LLVM::LLVMStructType>(type);
  if (!record)
    return isa<LLVM::LLVMVoidType>(type) ? 0 : 1;
  return llvm::sum_of(llvm::map_range(record.getBody(), countLeaves));
}

bool Frame::fits(ModuleOp module, StringRef name, FunctionType type) {
  auto lowered = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  auto countResultLeaves = [](Type result) {
    return isa<ComplexType>(result) ? 2 : getWordCount(result);
  };
  return lowered &&
         lowered.getNumArguments() ==
             llvm::sum_of(llvm::map_range(type.getInputs(), getWordCount)) &&
         countLeaves(lowered.getFunctionType().getReturnType()) ==
             llvm::sum_of(
                 llvm::map_range(type.getResults(), countResultLeaves));
}

void *Frame::allocate(size_t bytes) {
  buffers.push_back(
      llvm::WritableMemoryBuffer::getNewUninitMemBuffer(bytes, "", cacheLine));
  return buffers.back() ? buffers.back()->getBufferStart() : nullptr;
}

Frame::Frame(Program::Function function, TypeRange resultTypes)
    : function(function) {
  // The results are the fields of one C struct.
  SmallVector<size_t> offsets;
  size_t end = 0;
  for (Type type : resultTypes) {
    bool isScalar = !isa<ShapedType>(type);
    size_t bytes =
        isScalar ? getStorageBytes(type) : getWordCount(type) * wordBytes;
    size_t alignment = isa<ComplexType>(type) ? bytes / 2 : bytes;
    offsets.push_back(llvm::alignTo(end, std::min(alignment, wordBytes)));
    end = offsets.back() + bytes;
  }
  auto *record = static_cast<char *>(allocate(llvm::alignTo(end, wordBytes)));
  for (auto [type, offset] : llvm::zip(resultTypes, offsets))
    results.push_back({type, record + offset});
  pointers.push_back(record);
}

void Frame::pushWords(Type type, ArrayRef<int64_t> words) {
  auto *storage = static_cast<int64_t *>(allocate(words.size() * wordBytes));
  llvm::copy(words, storage);
  arguments.push_back({type, storage});
  for (size_t i = 0; i < words.size(); ++i)
    pointers.insert(pointers.end() - 1, storage + i);
}

void Frame::pushPointer(void *pointer) {
  pushWords(nullptr, reinterpret_cast<intptr_t>(pointer));
}

llvm::Error Frame::push(Type type, const Array &value) {
  if (!isa<ShapedType>(type)) {
    arguments.push_back({type, allocate(value.bytes.size())});
    value.scatter(static_cast<char *>(arguments.back().storage), {});
    pointers.insert(pointers.end() - 1, arguments.back().storage);
    return llvm::Error::success();
  }

  SmallVector<int64_t> strides(value.shape.size(), ShapedType::kDynamic);
  int64_t offset = 0;
  if (auto memref = dyn_cast<MemRefType>(type))
    std::tie(strides, offset) = memref.getStridesAndOffset();
  if (ShapedType::isDynamic(offset))
    offset = 0;
  // Static strides are kept, and each dynamic one steps over all inside it.
  int64_t lowest = 0, highest = 0;
  auto cover = [&](int64_t size, int64_t stride) {
    int64_t reach = 0;
    int64_t &bound = stride < 0 ? lowest : highest;
    return !llvm::MulOverflow(std::max<int64_t>(size - 1, 0), stride, reach) &&
           !llvm::AddOverflow(bound, reach, bound) && llvm::isInt<48>(bound);
  };
  bool isAddressable = true;
  for (auto [size, stride] : llvm::zip(value.shape, strides))
    if (ShapedType::isStatic(stride))
      isAddressable = isAddressable && cover(size, stride);
  for (auto [size, stride] : llvm::reverse(llvm::zip(value.shape, strides)))
    if (isAddressable && ShapedType::isDynamic(stride)) {
      stride = highest - lowest + 1;
      isAddressable = cover(size, stride);
    }

  int64_t elementBytes = getStorageBytes(value.elementType);
  char *base = nullptr;
  int64_t before = 0;
  if (isAddressable && llvm::isInt<48>(offset)) {
    before = std::max<int64_t>(-(offset + lowest), 0);
    base = static_cast<char *>(
        allocate((before + offset + highest + 1) * elementBytes));
  }
  if (!base)
    return fail("there is no memory for an argument of type {0}", type);
  base += before * elementBytes;
  value.scatter(base + offset * elementBytes, strides);

  auto address = reinterpret_cast<intptr_t>(base);
  SmallVector<int64_t> words = {address, address, offset};
  llvm::append_range(words, value.shape);
  llvm::append_range(words, strides);
  pushWords(type, words);
  return llvm::Error::success();
}

static Array read(Type type, const void *storage) {
  Type elementType = getElementTypeOrSelf(type);
  const auto *first = static_cast<const char *>(storage);
  ArrayRef<int64_t> sizes, strides;
  if (auto shaped = dyn_cast<ShapedType>(type)) {
    ArrayRef words(static_cast<const int64_t *>(storage), getWordCount(type));
    sizes = words.slice(descriptorHeadWords, shaped.getRank());
    strides = words.take_back(shaped.getRank());
    first = static_cast<char *const *>(storage)[1] +
            words[2] * getStorageBytes(elementType);
  }
  Array array =
      llvm::ExitOnError("error: ", 2)(Array::zeros(elementType, sizes));
  array.gather(first, strides);
  return array;
}

Array Frame::readArgument(size_t position) const {
  return read(arguments[position].type, arguments[position].storage);
}

Array Frame::readResult(size_t position) const {
  return read(results[position].type, results[position].storage);
}

void *Frame::getResultPointer(size_t position) const {
  return *static_cast<void **>(results[position].storage);
}
