#include "Border.h"
#include "Chain.h"
#include "Relayout/Fusion/Fusion.h"
#include "Relayout/Lowering/PadRegion.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace mlir::relayout;

/// The destination-style ops that write the source of `pad` one over the other,
/// for no other user, the last first.
static SmallVector<DestinationStyleOpInterface>
getWriters(tensor::PadOp pad, const Buffers &buffers) {
  SmallVector<DestinationStyleOpInterface> writers;
  Value value = pad.getSource();
  while (auto writer = value.getDefiningOp<DestinationStyleOpInterface>()) {
    if (writer->getNumResults() != 1 || !value.hasOneUse() ||
        !isMemoryEffectFree(writer) || !buffers.canSink(writer, pad))
      break;
    writers.push_back(writer);
    value = writer.getDpsInits()[0];
  }
  return writers;
}

/// Whether the source is a slice of the result. It is not if it may be cropped,
/// or is empty and starts at the end.
static bool hasInterior(tensor::PadOp pad) {
  ArrayRef<int64_t> sizes = pad.getSourceType().getShape();
  return llvm::all_of(pad.getMixedLowPad(), isProvablyNonNegative) &&
         llvm::all_of(pad.getMixedHighPad(), isProvablyNonNegative) &&
         verifyInBoundsSlice(pad.getResultType().getShape(), pad.getStaticLow(),
                             sizes, SmallVector<int64_t>(sizes.size(), 1))
             .isValid;
}

static bool fusesWithNeighbour(tensor::PadOp pad, const Buffers &buffers) {
  Symbols symbols;
  auto joinsProducer = [&](Operation *op) {
    std::optional<Link> link = matchLink(op, symbols);
    if (!link || link->background)
      return false;
    std::optional<Link> producer =
        Chain(std::move(*link)).matchProducer(symbols, buffers);
    return producer && (op == pad || producer->op == pad);
  };
  return joinsProducer(pad) ||
         (pad->hasOneUse() && joinsProducer(*pad->user_begin()));
}

static bool readsInit(DestinationStyleOpInterface writer) {
  OpOperand *init = writer.getDpsInitOperand(0);
  if (init->get().getDefiningOp<tensor::EmptyOp>() ||
      isa<linalg::PackOp, linalg::UnPackOp>(writer))
    return false;
  auto structured = dyn_cast<linalg::LinalgOp>(writer.getOperation());
  return !structured || structured.payloadUsesValueFromOperand(init) ||
         !structured.getMatchingIndexingMap(init).isPermutation();
}

static Value writeInPlace(RewriterBase &rewriter, tensor::PadOp pad,
                          ArrayRef<DestinationStyleOpInterface> writers,
                          const Buffers &buffers) {
  Location location = pad.getLoc();
  Symbols symbols;
  Value padded = buffers.takeDestination(rewriter, pad);
  if (!padded)
    padded = symbols.emitEmpty(rewriter, location, pad.getResultType(),
                               symbols.getShape(pad));

  RankedTensorType type = pad.getSourceType();
  SmallVector<OpFoldResult> offsets = pad.getMixedLowPad();
  SmallVector<OpFoldResult> sizes =
      symbols.emit(rewriter, location, symbols.getShape(pad.getSource()));
  for (auto [dim, size] : llvm::enumerate(sizes))
    if (type.isDynamicDim(dim))
      size = getValueOrCreateConstantIndexOp(rewriter, location, size);
  SmallVector<OpFoldResult> strides(sizes.size(), rewriter.getIndexAttr(1));
  Value interior = tensor::ExtractSliceOp::create(
      rewriter, location, type, padded, offsets, sizes, strides);

  DestinationStyleOpInterface first = writers.back();
  OpOperand *init = first.getDpsInitOperand(0);
  Value start = interior;
  if (OpFoldResult uniform = getUniformValue(init->get());
      isa_and_present<Value>(uniform) && readsInit(first))
    start = linalg::FillOp::create(rewriter, location, cast<Value>(uniform),
                                   interior)
                .getResult(0);
  else if (readsInit(first))
    start = linalg::CopyOp::create(rewriter, location, init->get(), interior)
                .getResult(0);
  rewriter.modifyOpInPlace(first, [&] { init->set(start); });
  for (DestinationStyleOpInterface writer : llvm::reverse(writers))
    rewriter.moveOpBefore(writer, rewriter.getInsertionBlock(),
                          rewriter.getInsertionPoint());

  padded = tensor::InsertSliceOp::create(rewriter, location, pad.getSource(),
                                         padded, offsets, sizes, strides);
  return emitBorder(rewriter, pad, padded);
}

void relayout::padInPlace(RewriterBase &rewriter, Operation *root,
                          bool unlessFusable) {
  OpBuilder::InsertionGuard guard(rewriter);
  for (Operation *scope : getDenseScopes(root)) {
    resolveDims(rewriter, scope, llvm::IsaPred<DestinationStyleOpInterface>);
    ChainWalk walk(rewriter, scope);
    Buffers buffers(scope);
    for (Operation *op : walk.getCandidates()) {
      auto pad = walk.isErased(op) ? nullptr : dyn_cast<tensor::PadOp>(op);
      if (!pad || pad.getSourceType().getEncoding() || !hasInterior(pad) ||
          (unlessFusable && fusesWithNeighbour(pad, buffers)))
        continue;
      SmallVector<DestinationStyleOpInterface> writers =
          getWriters(pad, buffers);
      if (!writers.empty())
        walk.replace(pad, writeInPlace(rewriter, pad, writers, buffers));
    }
  }
}
