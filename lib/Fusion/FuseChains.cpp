#include "Border.h"
#include "Chain.h"
#include "Relayout/Fusion/Fusion.h"
#include "Relayout/IR/RelayoutOps.h"
#include "Relayout/Plan/Plan.h"
#include "Relayout/Support/Refusal.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::relayout;

/// Below this many elements a temporary costs more than a scalar loop does.
static constexpr int64_t kMinElementsToSplit = 1 << 16;

namespace {
/// Fuses the chain that ends at one op.
class Fuser {
public:
  Fuser(RewriterBase &rewriter, const Buffers &buffers)
      : rewriter(rewriter), buffers(buffers) {}

  /// The value that replaces `op`, or null if it stays.
  Value fuse(Operation *op);

private:
  Chain splitIfSlower(Chain chain);
  Value getDestination(const Chain &chain);
  Value emit(const Chain &chain, Value destination, size_t firstOwnLink);
  Value emitMove(const Chain &chain, Value destination);

  RewriterBase &rewriter;
  const Buffers &buffers;
  Symbols symbols;
};
} // namespace

/// Two passes of vectors beat one that divides to find each element.
Chain Fuser::splitIfSlower(Chain chain) {
  if (chain.countMoves() < 2 ||
      product(chain.layout.shape).constantOr(0) < kMinElementsToSplit ||
      hasVectorPath(chain.layout))
    return chain;
  for (size_t kept = chain.links.size() - 1; kept > 0; --kept) {
    Chain late(chain.links.front()), early(chain.links[kept]);
    late.extend(symbols, buffers, kept);
    early.extend(symbols, buffers);
    if (late.countMoves() && early.countMoves() && hasVectorPath(late.layout) &&
        hasVectorPath(early.layout)) {
      late.splitReason = "one pass could not move whole vectors";
      return late;
    }
  }
  return chain;
}

static bool isView(const Link &link) {
  return !link.moves && !link.converts && !link.background;
}

static bool isWorthFusing(const Chain &chain) {
  const Link *writer = llvm::find_if_not(chain.links, isView);
  // A view of what was written to a given destination needs no new buffer.
  if (writer != chain.links.begin() && writer != chain.links.end() &&
      (writer->background ||
       (writer->init && !writer->init.getDefiningOp<tensor::EmptyOp>())))
    return false;
  if (chain.countMoves() > 0)
    return true;
  // Views that no strides can express would bufferize to a copy of their own.
  return linearize(chain.layout.source,
                   getDenseStrides(chain.layout.sourceShape))
      .anyAtom([](const Atom &atom) { return atom.kind == Atom::FloorDiv; });
}

static bool vanishes(const Chain &chain) {
  const Link &last = chain.links.front();
  // A copy to a place that the author chose is there for a reason.
  bool wantsBuffer =
      last.endsChain ||
      (isa<linalg::CopyOp>(last.op) && chain.links.size() == 1) ||
      (last.init && last.init.getDefiningOp<bufferization::AllocTensorOp>());
  return !wantsBuffer && !chain.converts() && chain.layout.isIdentity() &&
         tensor::CastOp::areCastCompatible(chain.source.getType(),
                                           last.op->getResultTypes());
}

Value Fuser::getDestination(const Chain &chain) {
  const Link &last = chain.links.front();
  Value init = last.init;
  bool isFusedAway =
      init == chain.source || llvm::any_of(chain.links, [&](const Link &link) {
        return link.op->getResult(0) == init;
      });
  if (init && init.getDefiningOp<bufferization::AllocTensorOp>())
    return init;
  if (Value place = buffers.takeDestination(rewriter, last.op))
    return place;
  if (init && !isFusedAway && !init.getDefiningOp<tensor::EmptyOp>())
    return init;
  return symbols.emitEmpty(
      rewriter, last.op->getLoc(),
      cast<RankedTensorType>(last.op->getResult(0).getType()),
      chain.layout.shape);
}

Value Fuser::emitMove(const Chain &chain, Value destination) {
  Location location = chain.getLastOp()->getLoc();
  Layout layout = chain.layout;
  SmallVector<Value> fills;
  DenseMap<Content, Value> fillOfLink;
  for (Guard &guard : layout.guards) {
    if (guard.outside == kKeep)
      continue;
    Value &fill = fillOfLink[guard.outside];
    if (!fill)
      fill =
          chain.emitConversions(rewriter, guard.outside,
                                emitFill(rewriter, chain.links[guard.outside]));
    if (!llvm::is_contained(fills, fill))
      fills.push_back(fill);
    guard.outside =
        static_cast<Content>(llvm::find(fills, fill) - fills.begin());
  }

  // The op takes only the symbols that the layout still uses.
  Shape sizes, amounts;
  layout.forEachExpr([&](Expr &e) {
    e = e.replace([&](const Atom &atom) -> std::optional<Expr> {
      if (atom.kind != Atom::Size && atom.kind != Atom::Amount)
        return std::nullopt;
      Shape &used = atom.kind == Atom::Size ? sizes : amounts;
      if (!llvm::is_contained(used, Expr(atom)))
        used.emplace_back(atom);
      auto id =
          static_cast<unsigned>(llvm::find(used, Expr(atom)) - used.begin());
      return Expr(Atom{atom.kind, id, {}});
    });
  });
  auto emitAll = [&](const Shape &used) {
    return llvm::map_to_vector(symbols.emit(rewriter, location, used),
                               llvm::CastTo<Value>);
  };
  SmallVector<Value> sizeValues = emitAll(sizes);
  auto move = MoveOp::create(rewriter, location, chain.source, destination,
                             layout, sizeValues, emitAll(amounts), fills);
  if (!chain.splitReason.empty())
    move.setSplitReason(chain.splitReason);
  if (chain.converts()) {
    OpBuilder::InsertionGuard guard(rewriter);
    Block *body = rewriter.createBlock(
        &move.getConversion(), {},
        cast<ShapedType>(chain.source.getType()).getElementType(), location);
    YieldOp::create(rewriter, location,
                    chain.emitConversions(rewriter, chain.links.size(),
                                          body->getArgument(0)));
  }
  return move.getResult();
}

/// An insertion has two sources. What it inserts into is moved first, by the
/// links that follow the insertion; the chain itself then writes over that.
Value Fuser::emit(const Chain &chain, Value destination, size_t firstOwnLink) {
  Chain after(chain.links.front());
  for (size_t place = 1; place < chain.links.size(); ++place) {
    const Link &link = chain.links[place];
    if (link.background && place >= firstOwnLink &&
        !link.background.getDefiningOp<tensor::EmptyOp>() &&
        link.layout.keepsDestination()) {
      Chain behind = after;
      behind.prepend(
          {link.op, link.background, Layout::identity(link.layout.shape)});
      behind.extend(symbols, buffers);
      destination = emit(behind, destination, place + 1);
    }
    after.prepend(link);
  }
  return emitMove(chain, destination);
}

Value Fuser::fuse(Operation *op) {
  std::optional<Link> last = matchLink(op, symbols);
  // An insertion is written in place; its source is fused straight into it.
  if (!last || last->background)
    return {};
  Chain chain(std::move(*last));
  chain.extend(symbols, buffers);
  if (!isWorthFusing(chain))
    return {};
  rewriter.setInsertionPoint(op);
  if (vanishes(chain))
    return chain.source;

  chain = splitIfSlower(std::move(chain));
  Value result = emit(chain, getDestination(chain), 0);
  auto pad = dyn_cast<tensor::PadOp>(op);
  if (pad && chain.links.front().layout.keepsDestination())
    return emitBorder(rewriter, pad, result);
  return result;
}

static bool overflows(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor)
    return false;
  Type element = tensor.getElementType();
  std::optional<int64_t> bytes =
      element.isIntOrFloat()
          ? llvm::divideCeil(element.getIntOrFloatBitWidth(), 8)
          : 8;
  for (int64_t size : tensor.getShape())
    if (bytes && size > 0)
      bytes = llvm::checkedMul(*bytes, size);
  return !bytes;
}

llvm::Error relayout::fuseChains(RewriterBase &rewriter, Operation *root) {
  Operation *tooLarge = nullptr;
  root->walk([&](Operation *op) {
    if (!tooLarge &&
        (llvm::any_of(op->getOperandTypes(), overflows) ||
         llvm::any_of(op->getResultTypes(), overflows)) &&
        isLink(op))
      tooLarge = op;
  });
  if (tooLarge)
    return refuse(tooLarge, "the size of a tensor in bytes overflows 64 bits");

  OpBuilder::InsertionGuard guard(rewriter);
  for (Operation *scope : getDenseScopes(root)) {
    ChainWalk walk(rewriter, scope);
    Buffers buffers(scope);
    for (Operation *op : walk.getCandidates())
      if (!walk.isErased(op))
        if (Value fused = Fuser(rewriter, buffers).fuse(op))
          walk.replace(op, fused);
  }
  return llvm::Error::success();
}
