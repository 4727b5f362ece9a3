// Each layout op is written down as its definition reads: a `tensor.generate`
// that asks, for one element of the result, where it comes from.

#include "Reference.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensor.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
using Values = SmallVector<Value>;

/// Where the source lies along one dimension of a pad's result.
struct Placement {
  Value low, high, step;
};

class NaiveLowering : ImplicitLocOpBuilder {
public:
  explicit NaiveLowering(Operation *op)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op) {}

  Value lower(linalg::PackOp pack) {
    SmallVector<int64_t> order = getOuterOrder(pack, pack.getSourceRank());
    Values tiles = materialize(pack.getMixedTiles());
    checkTiles(pack.getSource(), pack.getDest(), order, pack.getInnerDimsPos(),
               tiles);
    Values sizes = getSizes(pack.getSource());
    return generate(getSizes(pack.getDest()), [&](ValueRange at) {
      Values from(order.size());
      for (auto [outer, dim] : llvm::enumerate(order))
        from[dim] = at[outer];
      Value inside = constant(getBoolAttr(true));
      for (auto [i, dim] : llvm::enumerate(pack.getInnerDimsPos())) {
        from[dim] = add(mul(from[dim], tiles[i]), at[order.size() + i]);
        inside = both(inside, isBelow(from[dim], sizes[dim]));
      }
      return readOr(inside, pack.getSource(), from, [&]() -> Value {
        if (Value padding = pack.getPaddingValue())
          return padding;
        require(inside, "a tile does not divide its dimension, and there is "
                        "no padding value");
        return read(pack.getDest(), at);
      });
    });
  }

  Value lower(linalg::UnPackOp unpack) {
    SmallVector<int64_t> order = getOuterOrder(unpack, unpack.getDestRank());
    Values tiles = materialize(unpack.getMixedTiles());
    checkTiles(unpack.getDest(), unpack.getSource(), order,
               unpack.getInnerDimsPos(), tiles);
    return generate(getSizes(unpack.getDest()), [&](ValueRange at) {
      Values outer(at), inner, from;
      for (auto [dim, tile] : llvm::zip(unpack.getInnerDimsPos(), tiles)) {
        outer[dim] = create<arith::DivSIOp>(at[dim], tile);
        inner.push_back(create<arith::RemSIOp>(at[dim], tile));
      }
      for (int64_t dim : order)
        from.push_back(outer[dim]);
      from.append(inner);
      return read(unpack.getSource(), from);
    });
  }

  Value lower(tensor::PadOp pad) {
    SmallVector<Placement> placements;
    for (auto [low, high] : llvm::zip(materialize(pad.getMixedLowPad()),
                                      materialize(pad.getMixedHighPad())))
      placements.push_back({low, high, index(1)});
    return generatePad(pad.getSource(), placements, [&](ValueRange at) {
      Block &body = pad.getRegion().front();
      IRMapping mapping;
      mapping.map(body.getArguments(), at);
      for (Operation &nested : body.without_terminator())
        clone(nested, mapping);
      return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
    });
  }

  /// Null if the op is malformed.
  Value lowerHLOPad() {
    if (op->getNumOperands() < 2 || op->getNumResults() != 1)
      return nullptr;
    auto source = dyn_cast<RankedTensorType>(op->getOperand(0).getType());
    if (!source)
      return nullptr;
    Values low = getHLOAmounts("edge_padding_low", 2, source.getRank());
    Values high = getHLOAmounts("edge_padding_high", 3, source.getRank());
    Values gaps = getHLOAmounts("interior_padding", 4, source.getRank());
    SmallVector<Placement> placements;
    for (auto [before, after, gap] : llvm::zip(low, high, gaps))
      placements.push_back({before, after, add(gap, index(1))});
    if (static_cast<int64_t>(placements.size()) != source.getRank())
      return nullptr;
    return generatePad(op->getOperand(0), placements,
                       [&](ValueRange) { return read(op->getOperand(1), {}); });
  }

private:
  Value constant(TypedAttr value) { return create<arith::ConstantOp>(value); }
  Value index(int64_t value) { return constant(getIndexAttr(value)); }
  Value add(Value a, Value b) { return create<arith::AddIOp>(a, b); }
  Value sub(Value a, Value b) { return create<arith::SubIOp>(a, b); }
  Value mul(Value a, Value b) { return create<arith::MulIOp>(a, b); }
  Value both(Value a, Value b) { return create<arith::AndIOp>(a, b); }
  Value isEqual(Value a, Value b) {
    return create<arith::CmpIOp>(arith::CmpIPredicate::eq, a, b);
  }
  /// Whether 0 <= a < b.
  Value isBelow(Value a, Value b) {
    return create<arith::CmpIOp>(arith::CmpIPredicate::ult, a, b);
  }
  Value read(Value tensor, ValueRange at) {
    return create<tensor::ExtractOp>(tensor, at);
  }
  Values materialize(ArrayRef<OpFoldResult> values) {
    return getValueOrCreateConstantIndexOp(*this, getLoc(), values);
  }
  Values getSizes(Value tensor) {
    return materialize(tensor::getMixedSizes(*this, getLoc(), tensor));
  }

  template <typename OpTy, typename... Arguments>
  OpTy create(Arguments &&...arguments) {
    return OpTy::create(*this, getLoc(), std::forward<Arguments>(arguments)...);
  }

  template <typename OpTy>
  static SmallVector<int64_t> getOuterOrder(OpTy op, int64_t rank) {
    if (op.getOuterDimsPerm().empty())
      return llvm::to_vector(llvm::seq(rank));
    return llvm::to_vector(op.getOuterDimsPerm());
  }

  void require(Value condition, StringRef problem) {
    std::string message;
    llvm::raw_string_ostream(message)
        << op->getName() << " at " << getLoc() << ": " << problem;
    create<cf::AssertOp>(condition, message);
  }

  void checkTiles(Value plain, Value packed, ArrayRef<int64_t> order,
                  ArrayRef<int64_t> tiledDims, ValueRange tiles) {
    Values counts = getSizes(plain), actual = getSizes(packed), needed;
    for (auto [dim, tile] : llvm::zip(tiledDims, tiles)) {
      require(create<arith::CmpIOp>(arith::CmpIPredicate::sgt, tile, index(0)),
              "a tile size is not positive");
      counts[dim] =
          create<arith::DivSIOp>(add(counts[dim], sub(tile, index(1))), tile);
    }
    for (int64_t dim : order)
      needed.push_back(counts[dim]);
    llvm::append_range(needed, tiles);
    for (auto [a, b] : llvm::zip(actual, needed))
      require(isEqual(a, b), "the packed shape does not fit the unpacked one");
  }

  Value generate(ValueRange sizes, function_ref<Value(ValueRange)> element) {
    auto type = cast<RankedTensorType>(op->getResult(0).getType());
    Values dynamicSizes;
    for (auto [dim, size] : llvm::enumerate(sizes))
      if (type.isDynamicDim(dim))
        dynamicSizes.push_back(size);
    return create<tensor::GenerateOp>(
        type, dynamicSizes, [&](OpBuilder &, Location, ValueRange at) {
          create<tensor::YieldOp>(element(at));
        });
  }

  Value readOr(Value inside, Value tensor, ValueRange at,
               function_ref<Value()> otherwise) {
    return create<scf::IfOp>(
               inside,
               [&](OpBuilder &, Location) {
                 create<scf::YieldOp>(read(tensor, at));
               },
               [&](OpBuilder &, Location) {
                 create<scf::YieldOp>(otherwise());
               })
        .getResult(0);
  }

  Value generatePad(Value source, ArrayRef<Placement> placements,
                    function_ref<Value(ValueRange)> padding) {
    Values spans, sizes;
    for (auto [size, place] : llvm::zip(getSizes(source), placements)) {
      spans.push_back(create<arith::MaxSIOp>(
          add(mul(sub(size, index(1)), place.step), index(1)), index(0)));
      sizes.push_back(add(add(place.low, spans.back()), place.high));
      require(create<arith::CmpIOp>(arith::CmpIPredicate::sge, sizes.back(),
                                    index(0)),
              "a size of the result is negative");
    }
    return generate(sizes, [&](ValueRange at) {
      Value inside = constant(getBoolAttr(true));
      Values from;
      for (auto [position, span, place] : llvm::zip(at, spans, placements)) {
        Value shifted = sub(position, place.low);
        from.push_back(create<arith::DivSIOp>(shifted, place.step));
        inside = both(inside, isBelow(shifted, span));
        inside = both(inside, isEqual(mul(from.back(), place.step), shifted));
      }
      return readOr(inside, source, from, [&] { return padding(at); });
    });
  }

  /// From the operand `position` if the op has it, else from an attribute.
  Values getHLOAmounts(StringRef name, unsigned position, int64_t rank) {
    Values amounts;
    if (position < op->getNumOperands()) {
      for (int64_t dim = 0; dim < rank; ++dim)
        amounts.push_back(getValueOrCreateCastToIndexLike(
            *this, getLoc(), getIndexType(),
            read(op->getOperand(position), index(dim))));
      return amounts;
    }
    Attribute attribute = op->getAttr(name);
    if (auto properties =
            dyn_cast_if_present<DictionaryAttr>(op->getPropertiesAsAttribute());
        properties && !attribute)
      attribute = properties.get(name);
    if (auto array = dyn_cast_if_present<DenseI64ArrayAttr>(attribute))
      for (int64_t amount : array.asArrayRef())
        amounts.push_back(index(amount));
    if (auto dense = dyn_cast_if_present<DenseIntElementsAttr>(attribute))
      for (const APInt &amount : dense)
        amounts.push_back(index(amount.getSExtValue()));
    return amounts;
  }

  Operation *op;
};
} // namespace

static void makeDense(ModuleOp module) {
  AttrTypeReplacer replacer;
  replacer.addReplacement([](RankedTensorType type) -> Type {
    return sparse_tensor::getSparseTensorEncoding(type) ? type.dropEncoding()
                                                        : type;
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  // What was a conversion's own tensor is now a view of its source.
  module.walk([](bufferization::DeallocTensorOp op) { op.erase(); });
  IRRewriter rewriter(module.getContext());
  module.walk([&](sparse_tensor::ConvertOp convert) {
    rewriter.setInsertionPoint(convert);
    rewriter.replaceOpWithNewOp<tensor::CastOp>(convert, convert.getType(),
                                                convert.getSource());
  });
}

static LogicalResult lowerLayoutOps(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) {
    NaiveLowering naive(op);
    Value lowered;
    if (auto pack = dyn_cast<linalg::PackOp>(op))
      lowered = naive.lower(pack);
    else if (auto unpack = dyn_cast<linalg::UnPackOp>(op))
      lowered = naive.lower(unpack);
    else if (auto pad = dyn_cast<tensor::PadOp>(op))
      lowered = naive.lower(pad);
    else if (llvm::is_contained({"stablehlo.pad", "stablehlo.dynamic_pad",
                                 "mhlo.pad", "mhlo.dynamic_pad"},
                                op->getName().getStringRef()))
      lowered = naive.lowerHLOPad();
    else
      return WalkResult::advance();
    if (!lowered)
      return WalkResult(op->emitOpError("is malformed"));
    op->getResult(0).replaceAllUsesWith(lowered);
    op->erase();
    return WalkResult::advance();
  });
  return failure(result.wasInterrupted());
}

LogicalResult run::lowerNaively(ModuleOp module, bool checkSizes) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, cf::ControlFlowDialect,
                    scf::SCFDialect, tensor::TensorDialect>();
  makeDense(module);
  // Ops that only take sparse tensors have no dense counterpart.
  if (failed(verify(module)) || failed(lowerLayoutOps(module)))
    return failure();

  std::string pipeline =
      "convert-elementwise-to-linalg,"
      "one-shot-bufferize{bufferize-function-boundaries "
      "allow-return-allocs-from-loops "
      "function-boundary-type-conversion=identity-layout-map},"
      "convert-bufferization-to-memref,";
  if (checkSizes)
    pipeline += "generate-runtime-verification,";
  pipeline += "convert-linalg-to-loops,scf-forall-to-for,"
              "func.func(lower-vector-multi-reduction,lower-vector-mask),"
              "convert-vector-to-scf{full-unroll},expand-strided-metadata,"
              "lower-affine,convert-complex-to-standard,convert-math-to-funcs,"
              "convert-math-to-llvm{approximate-log1p=false},"
              "convert-math-to-libm,convert-vector-to-llvm,convert-scf-to-cf,"
              "convert-to-llvm,reconcile-unrealized-casts";
  PassManager passes(module->getName());
  return success(succeeded(parsePassPipeline(pipeline, passes)) &&
                 succeeded(passes.run(module)));
}
