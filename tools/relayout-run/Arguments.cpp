#include "Arguments.h"

#include "Errors.h"
#include "Payload.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::run;

namespace {
/// The flag that speaks of one argument, if any does.
struct Setting {
  StringRef flag;
  StringRef text;
};
} // namespace

static llvm::Expected<SmallVector<Setting>>
collectSettings(size_t argumentCount, const ArgumentOptions &options) {
  SmallVector<Setting> settings(argumentCount);
  for (auto [flag, entries] : {std::pair("--shape", options.shapes),
                               std::pair("--input", options.files),
                               std::pair("--value", options.values)}) {
    for (StringRef entry : entries) {
      auto [key, text] = entry.split('=');
      size_t position = 0;
      if (key.getAsInteger(10, position) || text.empty())
        return fail("{0} {1}: start with the argument's position, as in {0} "
                    "0={1}",
                    flag, entry);
      if (position >= argumentCount)
        return fail("{0} {1}: the function has {2} arguments, counted from 0",
                    flag, entry, argumentCount);
      if (!settings[position].flag.empty())
        return fail("{0} {1}: argument {2} is set twice", flag, entry,
                    position);
      settings[position] = {flag, text};
    }
  }
  return settings;
}

static ArrayRef<int64_t> getShape(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.getShape() : ArrayRef<int64_t>();
}

static llvm::Error checkShape(Type type, ArrayRef<int64_t> shape) {
  if (succeeded(verifyCompatibleShape(getShape(type), shape)))
    return llvm::Error::success();
  return fail("the shape [{0}] does not fit", llvm::iterator_range(shape));
}

static llvm::Expected<Array> parseFile(Type type, StringRef path) {
  auto contents = llvm::MemoryBuffer::getFile(path);
  if (!contents)
    return llvm::errorCodeToError(contents.getError());
  llvm::Expected<NpyArray> file = parseNpy((*contents)->getBuffer());
  if (!file)
    return file.takeError();
  if (llvm::Error error = checkShape(type, file->shape))
    return error;
  return Array::fromNpy(getElementTypeOrSelf(type), *file);
}

static llvm::Expected<SmallVector<int64_t>> parseShape(Type type,
                                                       StringRef text) {
  SmallVector<int64_t> shape;
  for (StringRef size : llvm::split(text, 'x'))
    if (size.getAsInteger(10, shape.emplace_back()) || shape.back() < 0)
      return fail("'{0}' is not a shape such as 128x64", text);
  if (llvm::Error error = checkShape(type, shape))
    return error;
  return shape;
}

static llvm::Expected<Array> makeArgument(Type type, size_t position,
                                          Setting setting,
                                          const ArgumentOptions &options) {
  if (setting.flag == "--input") {
    llvm::Expected<Array> array = parseFile(type, setting.text);
    if (!array)
      return llvm::createFileError(setting.text, array.takeError());
    return array;
  }
  if (setting.flag == "--value") {
    if (isa<ShapedType>(type))
      return fail("--value is for scalars; use --shape or --input");
    return Array::fromText(type, setting.text);
  }

  llvm::Expected<SmallVector<int64_t>> shape =
      setting.flag == "--shape" ? parseShape(type, setting.text)
                                : SmallVector<int64_t>(getShape(type));
  if (!shape)
    return shape.takeError();
  if (ShapedType::isDynamicShape(*shape))
    return fail(
        "give its sizes with --shape {0}=AxB... or --input {0}=FILE.npy",
        position);
  // A random index is almost never a valid size or position.
  if (type.isIndex())
    return fail("give its value with --value {0}=N", position);

  llvm::Expected<Array> array =
      Array::zeros(getElementTypeOrSelf(type), *shape);
  std::seed_seq seeds{options.seed, static_cast<uint64_t>(position)};
  std::mt19937_64 random(seeds);
  if (array)
    array->randomize(random, isSparse(type) ? options.density : 1);
  return array;
}

llvm::Expected<std::vector<Array>>
run::makeArguments(TypeRange types, const ArgumentOptions &options) {
  auto settings = collectSettings(types.size(), options);
  if (!settings)
    return settings.takeError();
  std::vector<Array> arguments;
  for (auto [position, type, setting] : llvm::enumerate(types, *settings)) {
    llvm::Expected<Array> array =
        makeArgument(type, position, setting, options);
    if (!array)
      return fail("argument {0} ({1}): {2}", position, type,
                  llvm::toString(array.takeError()));
    arguments.push_back(std::move(*array));
  }
  return arguments;
}
