#include "InPlace.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

static Value shift(Emitter &e, Value buffer, Value distance) {
  auto parts = memref::ExtractStridedMetadataOp::create(e, buffer);
  return memref::ReinterpretCastOp::create(
      e, cast<MemRefType>(buffer.getType()), parts.getBaseBuffer(),
      e.add(parts.getOffset(), distance), parts.getConstifiedMixedSizes(),
      getAsOpFoldResult(parts.getStrides()));
}

// Passes take `to_buffer` for pure, written or not. A loop of one step, which
// they cannot tell, gives it an operand of its own, so that it is neither
// merged nor hoisted. The shift by that loop's zero keeps them from turning
// loads into reads of the old tensor.
Value sparse::updateInPlace(Emitter &e, Value tensor, Value opaque,
                            function_ref<void(Value)> body) {
  auto type = cast<RankedTensorType>(tensor.getType());
  auto update = [&](OpBuilder &, Location, Value zero, ValueRange own) {
    Value buffer = bufferization::ToBufferOp::create(
        e, bufferization::getMemRefTypeWithFullyDynamicLayout(type), own[0]);
    body(shift(e, buffer, zero));
    Value updated =
        bufferization::ToTensorOp::create(e, type, buffer, /*restrict=*/true);
    scf::YieldOp::create(
        e, bufferization::MaterializeInDestinationOp::create(e, updated, own[0])
               .getResult());
  };
  Value begin = e.index(0), end = e.add(opaque, 1), step = e.add(opaque, 2);
  return scf::ForOp::create(e, begin, end, step, tensor, update).getResult(0);
}
