// Whatever the parser accepts must be consistent, and survive a round trip.

#include "Npy.h"

#include "llvm/Support/raw_ostream.h"

#include <cstdlib>

using namespace mlir::relayout::run;

static void require(bool holds) {
  if (!holds)
    std::abort();
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
  llvm::Expected<NpyArray> array = parseNpy({data, size});
  if (!array) {
    require(!llvm::toString(array.takeError()).empty());
    return 0;
  }
  int64_t bytes = array->itemBytes;
  for (int64_t extent : array->shape)
    bytes *= extent;
  require(bytes == static_cast<int64_t>(array->data.size()));

  std::string written;
  llvm::raw_string_ostream stream(written);
  writeNpy(stream, *array);
  llvm::Expected<NpyArray> again = parseNpy(written);
  require(again && again->shape == array->shape && again->data == array->data &&
          again->kind == array->kind && again->bigEndian == array->bigEndian &&
          again->fortranOrder == array->fortranOrder);
  return 0;
}
