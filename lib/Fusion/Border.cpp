#include "Border.h"

#include "Relayout/Lowering/PadRegion.h"
#include "Symbols.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::relayout;

/// Evaluates the region of `pad` on `slab`, which starts at `offsets`.
static Value emitRegion(OpBuilder &builder, tensor::PadOp pad, Value slab,
                        ArrayRef<OpFoldResult> offsets) {
  auto emitBody = [&](OpBuilder &inner, Location location, ValueRange) {
    SmallVector<Value> indices;
    for (auto [dim, offset] : llvm::enumerate(offsets))
      indices.push_back(arith::AddIOp::create(
          inner, location, linalg::IndexOp::create(inner, location, dim),
          getValueOrCreateConstantIndexOp(inner, location, offset)));
    linalg::YieldOp::create(inner, location,
                            buildPadValue(inner, pad, indices));
  };
  return linalg::GenericOp::create(
             builder, pad.getLoc(), slab.getType(), ValueRange(), slab,
             builder.getMultiDimIdentityMap(offsets.size()),
             SmallVector<utils::IteratorType>(offsets.size(),
                                              utils::IteratorType::parallel),
             emitBody)
      .getResult(0);
}

Value relayout::emitBorder(OpBuilder &builder, tensor::PadOp pad,
                           Value padded) {
  Location location = pad.getLoc();
  Symbols symbols;
  Shape source = symbols.getShape(pad.getSource());
  Shape low = symbols.getAmounts(pad.getMixedLowPad());
  // What is still to be covered, from the whole result down to the interior.
  Shape sizes = symbols.getShape(pad), offsets(sizes.size());
  Value uniform = hasUniformValue(pad) ? buildPadValue(builder, pad) : Value();
  SmallVector<OpFoldResult> strides(sizes.size(), builder.getIndexAttr(1));

  auto emitSlab = [&] {
    if (llvm::is_contained(sizes, Expr(0)))
      return;
    SmallVector<OpFoldResult> at = symbols.emit(builder, location, offsets);
    SmallVector<OpFoldResult> extents = symbols.emit(builder, location, sizes);
    Value slab = tensor::ExtractSliceOp::create(builder, location, padded, at,
                                                extents, strides);
    slab = uniform ? linalg::FillOp::create(builder, location, uniform, slab)
                         .getResult(0)
                   : emitRegion(builder, pad, slab, at);
    padded = tensor::InsertSliceOp::create(builder, location, slab, padded, at,
                                           extents, strides);
  };
  for (size_t dim : llvm::seq(sizes.size())) {
    Expr whole = sizes[dim];
    Expr begin = min(max(low[dim], 0), whole);
    Expr end = min(max(low[dim] + source[dim], begin), whole);
    for (const auto &[from, to] :
         {std::pair(Expr(0), begin), std::pair(end, whole)}) {
      offsets[dim] = from;
      sizes[dim] = to - from;
      emitSlab();
    }
    offsets[dim] = begin;
    sizes[dim] = end - begin;
  }
  return padded;
}
