// A file is a magic string, a version, the length of the header, the header
// and the elements. The header is a Python literal such as
//   {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }

#include "Npy.h"

#include "Errors.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/EndianStream.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;
using namespace mlir::relayout::run;

static constexpr StringLiteral magic = "\x93NUMPY";
static constexpr size_t dataAlignment = 64;

static bool consumeToken(StringRef &text, StringRef token) {
  text = text.ltrim();
  return text.consume_front(token);
}

static std::optional<StringRef> consumeString(StringRef &text) {
  for (StringRef quote : {"'", "\""}) {
    if (!consumeToken(text, quote))
      continue;
    size_t end = text.find(quote);
    if (end == StringRef::npos)
      break;
    StringRef contents = text.take_front(end);
    text = text.drop_front(end + 1);
    return contents;
  }
  return std::nullopt;
}

/// Keeps a damaged file's bytes out of the terminal.
static std::string excerpt(StringRef text) {
  std::string escaped;
  raw_string_ostream(escaped).write_escaped(text.rtrim().take_front(24));
  return escaped;
}

static Error expected(StringRef what, StringRef text) {
  return fail("malformed header: expected {0} at \"{1}\"", what, excerpt(text));
}

static Error parseDescr(StringRef &text, NpyArray &array) {
  if (consumeToken(text, "["))
    return fail("it holds records, not numbers");
  std::optional<StringRef> descr = consumeString(text);
  if (!descr)
    return expected("a dtype", text);
  StringRef type = descr->ltrim("<>|=");
  if (type.starts_with("O"))
    return fail("it holds pickled Python objects, not numbers");
  if (type.empty() || !StringRef("biufcV").contains(type.front()) ||
      type.drop_front().getAsInteger(10, array.itemBytes) ||
      array.itemBytes <= 0)
    return fail("its dtype '{0}' is not a number type", excerpt(*descr));
  array.kind = type.front();
  array.bigEndian = descr->starts_with(">");
  return Error::success();
}

static Error parseOrder(StringRef &text, NpyArray &array) {
  array.fortranOrder = consumeToken(text, "True");
  if (!array.fortranOrder && !consumeToken(text, "False"))
    return expected("True or False", text);
  return Error::success();
}

static Error parseShape(StringRef &text, NpyArray &array) {
  if (!consumeToken(text, "("))
    return expected("a shape", text);
  while (!consumeToken(text, ")")) {
    int64_t size = 0;
    if (text.starts_with("-") || text.consumeInteger(10, size))
      return expected("a size from 0 to 2^63 - 1", text);
    text.consume_front("L"); // As Python 2 wrote it.
    array.shape.push_back(size);
    if (!consumeToken(text, ",") && !text.starts_with(")"))
      return expected("',' or ')'", text);
  }
  return Error::success();
}

static Error parseHeader(StringRef text, NpyArray &array) {
  using FieldParser = Error (*)(StringRef &, NpyArray &);
  StringMap<FieldParser> missing = {{"descr", parseDescr},
                                    {"fortran_order", parseOrder},
                                    {"shape", parseShape}};
  if (!consumeToken(text, "{"))
    return expected("'{'", text);
  while (!consumeToken(text, "}")) {
    std::optional<StringRef> key = consumeString(text);
    if (!key || !consumeToken(text, ":"))
      return expected("a key and ':'", text);
    FieldParser parseField = missing.lookup(*key);
    if (!parseField)
      return fail("malformed header: the key '{0}' is unknown or repeated",
                  excerpt(*key));
    missing.erase(*key);
    if (Error error = parseField(text, array))
      return error;
    if (!consumeToken(text, ",") && !text.starts_with("}"))
      return expected("',' or '}'", text);
  }
  if (!missing.empty())
    return fail("malformed header: it lacks '{0}'", missing.begin()->getKey());
  return Error::success();
}

Expected<NpyArray> mlir::relayout::run::parseNpy(StringRef file) {
  if (file.empty())
    return fail("the file is empty");
  if (file.starts_with("PK"))
    return fail("it is a zip archive, such as .npz; save one array with "
                "numpy.save");
  if (!file.consume_front(magic))
    return fail("it is not a .npy file: it does not start with \\x93NUMPY");

  auto truncatedHeader = [] { return fail("it is cut off inside its header"); };
  if (file.size() < 2 + sizeof(uint32_t))
    return truncatedHeader();
  unsigned major = file.bytes_begin()[0], minor = file.bytes_begin()[1];
  if (major < 1 || major > 3 || minor != 0)
    return fail("its format version is {0}.{1}, not 1.0, 2.0 or 3.0", major,
                minor);
  file = file.drop_front(2);
  size_t headerBytes = major == 1 ? support::endian::read16le(file.data())
                                  : support::endian::read32le(file.data());
  file = file.drop_front(major == 1 ? sizeof(uint16_t) : sizeof(uint32_t));
  if (file.size() < headerBytes)
    return truncatedHeader();

  NpyArray array;
  if (Error error = parseHeader(file.take_front(headerBytes), array))
    return error;
  array.data = file.drop_front(headerBytes);

  int64_t bytes = array.itemBytes;
  for (int64_t size : array.shape)
    if (MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return fail("its size in bytes overflows 64 bits");
  if (is_contained(array.shape, 0))
    bytes = 0;
  auto present = static_cast<int64_t>(array.data.size());
  if (present != bytes)
    return fail("it is {0}: its header announces {1} bytes of data, and {2} "
                "follow",
                present < bytes ? "cut off" : "too long", bytes, present);
  return array;
}

void mlir::relayout::run::writeNpy(raw_ostream &os, const NpyArray &array) {
  std::string header = formatv(
      "{{'descr': '{0}{1}{2}', 'fortran_order': {3}, 'shape': ({4}{5}), }",
      array.bigEndian ? '>' : '<', array.kind, array.itemBytes,
      array.fortranOrder ? "True" : "False", iterator_range(array.shape),
      array.shape.size() == 1 ? "," : "");
  size_t prefixBytes = magic.size() + 2 + sizeof(uint16_t);
  header.resize(alignTo(prefixBytes + header.size() + 1, dataAlignment) -
                    prefixBytes,
                ' ');
  header.back() = '\n';
  os << magic << '\1' << '\0';
  support::endian::write<uint16_t>(os, header.size(), endianness::little);
  os << header << array.data;
}
