#include "Relayout/Codegen/Target.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/TargetParser/Host.h"

#include <unistd.h>

using namespace mlir;
using namespace mlir::relayout;

static Target detectHost() {
  Target host;
  llvm::StringMap<bool> features = llvm::sys::getHostCPUFeatures();
  if (features.lookup("avx512bw"))
    host.vectorBits = 512;
  else if (features.lookup("avx2"))
    host.vectorBits = 256;
#ifdef _SC_LEVEL1_DCACHE_SIZE
  auto read = [](int name, int64_t &bytes) {
    if (int64_t size = sysconf(name); size > 0)
      bytes = size;
  };
  read(_SC_LEVEL1_DCACHE_SIZE, host.l1Bytes);
  read(_SC_LEVEL2_CACHE_SIZE, host.l2Bytes);
  // On a chiplet CPU this is the sum over all dies; a core reaches only one.
  int64_t reachable = host.llcBytes;
  read(_SC_LEVEL3_CACHE_SIZE, host.llcBytes);
  host.llcBytes = std::min(host.llcBytes, reachable);
#endif
  return host;
}

static Attribute lookUp(Attribute table, StringRef key) {
  auto query = dyn_cast_if_present<DLTIQueryInterface>(table);
  if (!query)
    return {};
  return query.query(StringAttr::get(table.getContext(), key))
      .value_or(Attribute());
}

static void readFromDLTI(Operation *op, StringRef key, int64_t &field) {
  for (; op; op = op->getParentOp())
    for (NamedAttribute named : op->getDiscardableAttrs())
      for (Attribute table :
           {lookUp(named.getValue(), "CPU"), named.getValue()})
        if (auto value = dyn_cast_if_present<IntegerAttr>(lookUp(table, key))) {
          field = static_cast<int64_t>(value.getValue().getLimitedValue());
          return;
        }
}

Target relayout::getTarget(Operation *op) {
  static const Target host = detectHost();
  Target target = host;
  readFromDLTI(op, "max_vector_op_width", target.vectorBits);
  readFromDLTI(op, "L1_cache_size_in_bytes", target.l1Bytes);
  readFromDLTI(op, "L2_cache_size_in_bytes", target.l2Bytes);
  readFromDLTI(op, "L3_cache_size_in_bytes", target.llcBytes);
  return target;
}

std::optional<std::string> relayout::findTargetFault(const Target &target) {
  if (!llvm::is_contained({64, 128, 256, 512, 1024, 2048}, target.vectorBits))
    return llvm::formatv("the vector width must be a power of two from 64 to "
                         "2048 bits, not {0}",
                         target.vectorBits);
  for (int64_t bytes : {target.l1Bytes, target.l2Bytes, target.llcBytes})
    if (bytes <= 0)
      return llvm::formatv("a cache size must be positive, not {0}", bytes);
  return std::nullopt;
}
