#include "Relayout/Sparse/FoldPad.h"

#include "Build.h"
#include "InPlace.h"
#include "Kernels.h"
#include "Lifetime.h"
#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

/// Each level is a loop, and a nest far deeper than any real one compiles
/// slowly.
static constexpr int64_t kMaxRank = 32;

namespace {
/// The users of a sparse pad, by what each needs.
struct Uses {
  /// Casts that only change what is static. Their users count as the pad's.
  SmallVector<Operation *> casts;
  SmallVector<Operation *> frees;
  SmallVector<tensor::DimOp> sizes;
  /// Users that get by with the entries, each with the operand that it reads.
  SmallVector<OpOperand *> readers;
  /// Whether some other user needs the tensor itself.
  bool needsTensor = false;
};

struct Plan {
  tensor::PadOp pad;
  /// Whether readers must use a tensor that is built where the pad is.
  bool needsSnapshot;
};

class PadFolder {
public:
  /// `spared`, if any, is left as dead code where it would be erased.
  PadFolder(RewriterBase &rewriter, SymbolTableCollection &symbols, Plan plan,
            Operation *spared)
      : rewriter(rewriter), symbols(symbols), pad(plan.pad),
        needsSnapshot(plan.needsSnapshot), spared(spared) {}

  void run();

private:
  Value sparsifySource();
  Value foldUses();
  void foldIfCrop(Operation *op);
  void foldReader(OpOperand &use, Padded padded);
  Value emitDenseBefore(Operation *op, Padded padded, RankedTensorType type);
  void retire(Operation *op, ValueRange replacement);

  RewriterBase &rewriter;
  SymbolTableCollection &symbols;
  tensor::PadOp pad;
  bool needsSnapshot;
  Operation *spared;
};
} // namespace

//===----------------------------------------------------------------------===//
// Matching
//===----------------------------------------------------------------------===//

/// Whether `op` is an ordinary dense computation once `padded` is dense.
static bool isDenseButFor(linalg::LinalgOp op, Value padded) {
  AffineMap map;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isSparse(operand.get().getType()))
      continue;
    AffineMap own = op.getMatchingIndexingMap(&operand);
    if (operand.get() != padded || op.isDpsInit(&operand) ||
        (map && map != own))
      return false;
    map = own;
  }
  // A semiring op tells absent entries from zeros.
  return llvm::none_of(*op.getBlock(), [](Operation &nested) {
    return isa_and_present<sparse_tensor::SparseTensorDialect>(
        nested.getDialect());
  });
}

static void collectUses(Value padded, Uses &uses) {
  DenseSet<Operation *> seen;
  for (OpOperand &use : padded.getUses()) {
    Operation *user = use.getOwner();
    if (!seen.insert(user).second)
      continue;
    auto size = dyn_cast<tensor::DimOp>(user);
    auto structured = dyn_cast<linalg::LinalgOp>(user);
    auto getEncoding = sparse_tensor::getSparseTensorEncoding;
    if (isa<tensor::CastOp>(user) && getEncoding(user->getResultTypes()[0]) ==
                                         getEncoding(padded.getType())) {
      uses.casts.push_back(user);
      collectUses(user->getResult(0), uses);
    } else if (isa<bufferization::DeallocTensorOp>(user)) {
      uses.frees.push_back(user);
    } else if (size &&
               static_cast<uint64_t>(size.getConstantIndex().value_or(-1)) <
                   size.getSource().getType().getShape().size()) {
      uses.sizes.push_back(size);
    } else if ((structured && isDenseButFor(structured, padded)) ||
               (isa<sparse_tensor::ConvertOp>(user) &&
                !isSparse(user->getResultTypes()[0]))) {
      uses.readers.push_back(&use);
    } else {
      uses.needsTensor = true;
    }
  }
}

/// A reader evaluates the source and the region where it stands, which is only
/// right if neither can have changed since the pad.
static bool canDefer(tensor::PadOp pad, const Uses &uses, TensorEnds &ends) {
  auto readers = llvm::map_to_vector(
      uses.readers, [](OpOperand *use) { return use->getOwner(); });
  return llvm::all_of(llvm::make_pointer_range(*pad.getBody()),
                      isMemoryEffectFree) &&
         !(isSparse(pad.getSourceType()) &&
           ends.mayEndBetween(pad.getSource(), pad, readers));
}

static llvm::Error checkEncoding(Operation *pad, RankedTensorType type) {
  auto encoding = sparse_tensor::getSparseTensorEncoding(type);
  if (!encoding)
    return llvm::Error::success();
  if (encoding.isSlice())
    return refuse(pad, "a slice of a sparse tensor cannot be padded; convert "
                       "it to a whole tensor first");
  if (encoding.getBatchLvlRank())
    return refuse(pad, "a batch level is not supported; make it a dense level");
  if (!getLevels(type))
    return refuse(pad, "the encoding's map does more than permute dimensions "
                       "and cut them into blocks");
  return llvm::Error::success();
}

static llvm::Expected<Plan> makePlan(Operation *op, TensorEnds &ends) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (!pad)
    return refuse(op,
                  "expected a tensor.pad, not " + op->getName().getStringRef());
  if (!isSparsePad(pad))
    return refuse(pad, "the pad is not of a sparse tensor; use "
                       "transform.relayout.pad_as_insert_slice");
  RankedTensorType type = pad.getResultType();
  if (type.getRank() > kMaxRank)
    return refuse(pad, "the rank of a sparse pad must be at most " +
                           Twine(kMaxRank));
  if (!isa<IntegerType, IndexType, FloatType, ComplexType>(
          type.getElementType()) ||
      type.getElementType().isSignedInteger() ||
      type.getElementType().isUnsignedInteger())
    return refuse(pad, "a sparse pad's elements must be signless integers, "
                       "indices, floats or complex numbers");
  auto findPad = [](Operation *nested) {
    return isSparsePad(nested) ? WalkResult::interrupt()
                               : WalkResult::advance();
  };
  if (pad.getRegion().walk(findPad).wasInterrupted())
    return refuse(pad, "the pad's region holds another sparse pad");
  for (RankedTensorType side : {pad.getSourceType(), type})
    if (llvm::Error error = checkEncoding(pad, side))
      return error;
  if (std::optional<std::string> fault = findTargetFault(getTarget(pad)))
    return refuse(pad, *fault);
  if (!isSparse(type))
    return Plan{pad, false};

  Uses uses;
  collectUses(pad, uses);
  Plan plan{pad, pad.getNofold() || !canDefer(pad, uses, ends)};
  if (uses.needsTensor || plan.needsSnapshot)
    if (llvm::Error error = checkBuild(pad))
      return error;
  return plan;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

void PadFolder::retire(Operation *op, ValueRange replacement) {
  if (op == spared)
    rewriter.replaceAllUsesWith(op->getResults(), replacement);
  else
    rewriter.replaceOp(op, replacement);
}

Value PadFolder::emitDenseBefore(Operation *op, Padded padded,
                                 RankedTensorType type) {
  Emitter e(rewriter, op);
  PaddedView view(e, padded);
  return e.finish(emitDense(e, view, type));
}

void PadFolder::foldReader(OpOperand &use, Padded padded) {
  Operation *user = use.getOwner();
  Value operand = use.get();
  if (auto convert = dyn_cast<sparse_tensor::ConvertOp>(user))
    return retire(user, emitDenseBefore(user, padded, convert.getType()));

  if (std::optional<Consumer> consumer =
          matchConsumer(cast<linalg::LinalgOp>(user), operand)) {
    Emitter e(rewriter, user);
    PaddedView view(e, padded);
    Target target = getTarget(user);
    auto emitKernel = [&](Value output) {
      if (std::optional<Contraction> contraction = matchContraction(*consumer))
        emitContraction(e, *consumer, *contraction, view, target, output);
      else
        emitScatter(e, *consumer, view, target, output);
    };
    Value result = updateInPlace(e, consumer->op.getDpsInits()[0],
                                 e.size(view.getValues(), 0), emitKernel);
    return retire(user, e.finish(result));
  }

  // Absent entries matter to this body, so it visits every element anyway.
  Value dense = emitDenseBefore(
      user, padded, cast<RankedTensorType>(operand.getType()).dropEncoding());
  rewriter.modifyOpInPlace(user,
                           [&] { user->replaceUsesOfWith(operand, dense); });
  freeIfLocal(rewriter, dense, symbols);
}

/// Returns the padded tensor, or null if nothing needs it any more.
Value PadFolder::foldUses() {
  Uses uses;
  collectUses(pad, uses);
  Value built;
  if (uses.needsTensor || needsSnapshot) {
    Emitter e(rewriter, pad);
    built = e.finish(emitBuild(e, pad));
  }
  for (OpOperand *use : uses.readers)
    foldReader(*use, needsSnapshot ? Padded{built, {}}
                                   : Padded{pad.getSource(), pad});
  if (built)
    return built;

  for (tensor::DimOp size : uses.sizes) {
    Emitter e(rewriter, pad);
    retire(size, e.finish(getPaddedSize(e, pad, *size.getConstantIndex())));
  }
  for (Operation *op : llvm::concat<Operation *>(uses.frees, uses.casts))
    op->getOpOperand(0).set(pad.getResult());
  for (Operation *op : llvm::concat<Operation *>(uses.frees, uses.casts))
    if (op != spared)
      rewriter.eraseOp(op);
  if (pad->use_empty())
    return {};

  // The spared op is dead, but needs an operand until somebody erases it.
  Emitter e(rewriter, pad);
  Values sizes(pad.getResultType().getNumDynamicDims(), e.index(1));
  rewriter.replaceAllUsesWith(
      pad, e.finish(tensor::EmptyOp::create(e, pad.getResultType(), sizes)));
  return {};
}

/// Gives a pad from a dense to a sparse tensor a sparse source.
Value PadFolder::sparsifySource() {
  RankedTensorType type = pad.getSourceType();
  SmallVector<sparse_tensor::LevelType> levels(
      type.getRank(), sparse_tensor::LevelFormat::Compressed);
  auto encoding =
      sparse_tensor::SparseTensorEncodingAttr::get(pad.getContext(), levels);
  rewriter.setInsertionPoint(pad);
  Value source = sparse_tensor::ConvertOp::create(
      rewriter, pad.getLoc(), type.cloneWithEncoding(encoding),
      pad.getSource());
  rewriter.modifyOpInPlace(pad, [&] { pad.getSourceMutable().set(source); });
  return source;
}

/// Tiling leaves slices on either side of a pad, and the sparsifier cannot
/// lower them. A slice with unit strides is a pad by negative amounts.
void PadFolder::foldIfCrop(Operation *op) {
  auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op);
  if (!slice || slice->use_empty() || !slice.hasUnitStride() ||
      !isSparse(slice.getType()) ||
      slice.getType().getEncoding() != slice.getSourceType().getEncoding())
    return;
  Emitter e(rewriter, slice);
  Values low, high;
  for (const auto &[dim, offset, size] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedSizes())) {
    low.push_back(e.sub(e.index(0), e.index(offset)));
    high.push_back(e.sub(e.add(e.index(offset), e.index(size)),
                         e.size(slice.getSource(), dim)));
  }
  auto crop = tensor::PadOp::create(
      e, slice.getType(), slice.getSource(), getAsOpFoldResult(low),
      getAsOpFoldResult(high), e.zero(slice.getType().getElementType()));
  rewriter.replaceAllUsesWith(slice, e.finish(crop));

  TensorEnds ends;
  llvm::Expected<Plan> plan = makePlan(crop, ends);
  if (!plan) {
    llvm::consumeError(plan.takeError());
    return rewriter.replaceOp(crop, slice);
  }
  if (slice != spared)
    rewriter.eraseOp(slice);
  PadFolder(rewriter, symbols, *plan, spared).run();
}

void PadFolder::run() {
  Value converted = isSparse(pad.getSourceType()) ? Value() : sparsifySource();
  Value source = pad.getSource();
  Value result = isSparse(pad.getResultType())
                     ? foldUses()
                     : emitDenseBefore(pad, {source, pad}, pad.getResultType());
  if (result) {
    rewriter.replaceOp(pad, result);
    for (Operation *slice : llvm::filter_to_vector(
             result.getUsers(), llvm::IsaPred<tensor::ExtractSliceOp>))
      foldIfCrop(slice);
    freeIfLocal(rewriter, result, symbols);
  } else {
    rewriter.eraseOp(pad);
  }
  if (converted)
    freeIfLocal(rewriter, converted, symbols);
  // A walk also holds the op after each ancestor, which may use a slice
  // outside.
  else if (!spared || source.getParentBlock() == spared->getBlock())
    foldIfCrop(source.getDefiningOp());
}

bool relayout::isSparsePad(Operation *op) {
  auto pad = dyn_cast<tensor::PadOp>(op);
  return pad && (isSparse(pad.getSourceType()) || isSparse(pad.getType()));
}

llvm::Error relayout::checkSparsePad(Operation *op) {
  TensorEnds ends;
  return makePlan(op, ends).takeError();
}

llvm::Error relayout::foldSparsePads(RewriterBase &rewriter,
                                     ArrayRef<Operation *> pads,
                                     bool spareNextOp) {
  TensorEnds ends;
  SmallVector<Plan> plans;
  for (Operation *pad : pads)
    if (llvm::Error error = makePlan(pad, ends).moveInto(plans.emplace_back()))
      return error;
  SymbolTableCollection symbols;
  OpBuilder::InsertionGuard guard(rewriter);
  // Last first, so that in a pad of a pad the inner one sees its final uses.
  for (Plan plan : llvm::reverse(plans))
    PadFolder(rewriter, symbols, plan,
              spareNextOp ? plan.pad->getNextNode() : nullptr)
        .run();
  return llvm::Error::success();
}

llvm::Error relayout::foldNestedSparsePads(RewriterBase &rewriter,
                                           Operation *root) {
  SmallVector<Operation *> pads;
  root->walk([&](Operation *op) {
    if (op != root && isSparsePad(op))
      pads.push_back(op);
  });
  return foldSparsePads(rewriter, pads);
}
