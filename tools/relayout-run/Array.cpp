#include "Array.h"

#include "Errors.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <cmath>
#include <unistd.h>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::run;

/// The type of an element's parts: a complex number has two, others one.
static Type getPartType(Type elementType) {
  auto complex = dyn_cast<ComplexType>(elementType);
  return complex ? complex.getElementType() : elementType;
}

static unsigned getBitWidth(Type part) {
  return part.isIndex() ? 64 : part.getIntOrFloatBitWidth();
}

int64_t run::getStorageBytes(Type elementType) {
  Type part = getPartType(elementType);
  if (!part.isIntOrIndexOrFloat() || getBitWidth(part) > 64)
    return 0;
  auto bytes = static_cast<int64_t>(
      llvm::PowerOf2Ceil(llvm::divideCeil(getBitWidth(part), 8)));
  return part == elementType ? bytes : 2 * bytes;
}

namespace {
/// Reads and writes the real numbers in an array's bytes.
struct Parts {
  explicit Parts(const Array &array)
      : type(getPartType(array.elementType)), width(getBitWidth(type)),
        bytes(getStorageBytes(type)),
        count(static_cast<int64_t>(array.bytes.size()) / bytes) {
    if (auto floatType = dyn_cast<FloatType>(type))
      semantics = &floatType.getFloatSemantics();
  }

  uint64_t load(const Array &array, int64_t i) const {
    uint64_t bits = 0;
    std::memcpy(&bits, &array.bytes[i * bytes], bytes);
    return bits & llvm::maskTrailingOnes<uint64_t>(width);
  }

  void store(Array &array, int64_t i, uint64_t bits) const {
    bits &= llvm::maskTrailingOnes<uint64_t>(width);
    std::memcpy(&array.bytes[i * bytes], &bits, bytes);
  }

  double decode(uint64_t bits) const {
    if (semantics == &APFloat::IEEEsingle())
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return APFloat(*semantics, APInt(width, bits)).convertToDouble();
  }

  uint64_t encode(double value) const {
    if (semantics == &APFloat::IEEEsingle())
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    APFloat converted(value);
    bool losesInfo = false;
    converted.convert(*semantics, APFloat::rmNearestTiesToEven, &losesInfo);
    return converted.bitcastToAPInt().getZExtValue();
  }

  std::string describe(uint64_t bits) const {
    if (!semantics)
      return std::to_string(width == 1 ? static_cast<int64_t>(bits)
                                       : llvm::SignExtend64(bits, width));
    std::string text;
    llvm::raw_string_ostream(text) << llvm::format("%.9g", decode(bits))
                                   << llvm::formatv(" ({0:x})", bits);
    return text;
  }

  Type type;
  unsigned width;
  int64_t bytes;
  int64_t count;
  /// Null for integers.
  const llvm::fltSemantics *semantics = nullptr;
};
} // namespace

static std::string describeShape(ArrayRef<int64_t> shape) {
  return llvm::formatv("[{0}]", llvm::iterator_range(shape));
}

llvm::Expected<Array> Array::zeros(Type elementType, ArrayRef<int64_t> shape) {
  auto bytes = static_cast<uint64_t>(getStorageBytes(elementType));
  for (int64_t size : shape)
    bytes = llvm::SaturatingMultiply(bytes, static_cast<uint64_t>(size));
  if (bytes / sysconf(_SC_PAGESIZE) >
      static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)))
    return fail("an array of shape {0} does not fit in this machine's memory",
                describeShape(shape));
  return Array{elementType, llvm::to_vector(shape), std::vector<char>(bytes)};
}

static char getNpyKind(Type elementType) {
  auto isNative = [](Type type) {
    return isa<Float16Type, Float32Type, Float64Type>(type);
  };
  if (elementType.isInteger(1))
    return 'b';
  if (elementType.isIntOrIndex())
    return elementType.isUnsignedInteger() ? 'u' : 'i';
  if (isNative(elementType))
    return 'f';
  Type part = getPartType(elementType);
  return isNative(part) && !part.isF16() ? 'c' : 'V';
}

/// Signless integers take either sign. Types that NumPy lacks are saved by
/// ml_dtypes as raw bytes or one-byte floats, and by hand as unsigned integers.
static bool acceptsKind(Type elementType, char kind) {
  StringRef accepted;
  if (elementType.isIntOrIndex())
    accepted = getBitWidth(elementType) < 8 ? "iuV" : "iu";
  else if (getNpyKind(elementType) == 'V')
    accepted = getStorageBytes(elementType) == 1 ? "uf" : "u";
  return kind == getNpyKind(elementType) || accepted.contains(kind);
}

llvm::Expected<Array> Array::fromNpy(Type elementType, const NpyArray &file) {
  if (file.itemBytes != getStorageBytes(elementType) ||
      !acceptsKind(elementType, file.kind))
    return fail("its dtype is '{0}{1}', but {2} needs '{3}{4}'", file.kind,
                file.itemBytes, elementType, getNpyKind(elementType),
                getStorageBytes(elementType));
  llvm::Expected<Array> array = zeros(elementType, file.shape);
  if (!array)
    return array;

  SmallVector<int64_t> strides(file.shape.size());
  int64_t stride = 1;
  for (size_t i = 0, rank = strides.size(); i < rank; ++i) {
    size_t dim = file.fortranOrder ? i : rank - 1 - i;
    strides[dim] = stride;
    stride *= file.shape[dim];
  }
  array->gather(file.data.begin(), strides);

  Parts parts(*array);
  if (file.bigEndian)
    for (auto part = array->bytes.begin(); part != array->bytes.end();
         part += parts.bytes)
      std::reverse(part, part + parts.bytes);
  // LLVM takes the unused bits of a narrow integer to be zero.
  if (parts.width != 8 * parts.bytes)
    for (int64_t i = 0; i < parts.count; ++i)
      parts.store(*array, i, parts.load(*array, i));
  return array;
}

llvm::Expected<Array> Array::fromText(Type elementType, StringRef text) {
  Array array = llvm::cantFail(zeros(elementType, {}));
  Parts parts(array);
  double real = 0;
  int64_t integer = 0;
  if (parts.semantics && !text.empty() && llvm::to_float(text, real))
    parts.store(array, 0, parts.encode(real));
  else if (!parts.semantics && !text.getAsInteger(10, integer) &&
           (llvm::isIntN(parts.width, integer) ||
            llvm::isUIntN(parts.width, integer)))
    parts.store(array, 0, integer);
  else
    return fail("'{0}' is not a value of type {1}", text, elementType);
  return array;
}

NpyArray Array::toNpy() const {
  NpyArray file;
  file.kind = getNpyKind(elementType);
  file.itemBytes = getStorageBytes(elementType);
  file.shape = shape;
  file.data = StringRef(bytes.data(), bytes.size());
  return file;
}

void Array::randomize(std::mt19937_64 &random, double density) {
  Parts parts(*this);
  auto uniform = [&] { return static_cast<double>(random() >> 11) * 0x1p-53; };
  for (int64_t i = 0; i < parts.count; ++i)
    if (density >= 1 || uniform() < density)
      parts.store(*this, i,
                  parts.semantics ? parts.encode(2 * uniform() - 1) : random());
}

/// Calls `visit` with the offset and length, in elements, of each contiguous
/// run, in row-major order.
static void forEachRun(ArrayRef<int64_t> shape, ArrayRef<int64_t> strides,
                       function_ref<void(int64_t, int64_t)> visit) {
  if (llvm::is_contained(shape, 0))
    return;
  int64_t offset = 0, length = 1;
  while (!shape.empty() && strides[shape.size() - 1] == length)
    length *= shape.consume_back();
  SmallVector<int64_t> index(shape.size());
  for (size_t dim = 1; dim != 0;) {
    visit(offset, length);
    for (dim = shape.size(); dim != 0; --dim) {
      offset += strides[dim - 1];
      if (++index[dim - 1] < shape[dim - 1])
        break;
      offset -= strides[dim - 1] * std::exchange(index[dim - 1], 0);
    }
  }
}

void Array::gather(const char *first, ArrayRef<int64_t> strides) {
  int64_t size = getStorageBytes(elementType);
  char *next = bytes.data();
  forEachRun(shape, strides, [&](int64_t offset, int64_t length) {
    next = std::copy_n(first + offset * size, length * size, next);
  });
}

void Array::scatter(char *first, ArrayRef<int64_t> strides) const {
  int64_t size = getStorageBytes(elementType);
  const char *next = bytes.data();
  forEachRun(shape, strides, [&](int64_t offset, int64_t length) {
    std::copy_n(next, length * size, first + offset * size);
    next += length * size;
  });
}

std::optional<std::string> run::findMismatch(const Array &actual,
                                             const Array &expected,
                                             double tolerance) {
  if (actual.shape != expected.shape)
    return "its shape is " + describeShape(actual.shape) + ", not " +
           describeShape(expected.shape);
  if (actual.bytes == expected.bytes)
    return std::nullopt;

  Parts parts(expected);
  bool isExact = !parts.semantics || tolerance == 0;
  double largest = 0;
  for (int64_t i = 0; !isExact && i < parts.count; ++i)
    if (double value = parts.decode(parts.load(expected, i));
        std::isfinite(value))
      largest = std::max(largest, std::abs(value));
  auto isClose = [&](double a, double b) {
    return std::abs(a - b) <= tolerance * largest ||
           (std::isnan(a) && std::isnan(b));
  };

  int64_t wrong = 0, first = 0;
  for (int64_t i = 0; i < parts.count; ++i) {
    uint64_t a = parts.load(actual, i), b = parts.load(expected, i);
    if (a == b || (!isExact && isClose(parts.decode(a), parts.decode(b))))
      continue;
    if (wrong++ == 0)
      first = i;
  }
  if (wrong == 0)
    return std::nullopt;

  SmallVector<int64_t> index(expected.shape);
  int64_t rest = first * parts.bytes / getStorageBytes(expected.elementType);
  for (int64_t &size : llvm::reverse(index))
    size = std::exchange(rest, rest / size) % size;
  return llvm::formatv("{0} of {1} values differ; at {2} it is {3}, not {4}",
                       wrong, parts.count, describeShape(index),
                       parts.describe(parts.load(actual, first)),
                       parts.describe(parts.load(expected, first)))
      .str();
}
