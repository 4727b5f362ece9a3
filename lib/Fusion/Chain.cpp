#include "Chain.h"

#include "Relayout/Bufferize/Bufferize.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/WalkPatternRewriteDriver.h"

using namespace mlir;
using namespace mlir::relayout;

/// Bounds on the work of composing and planning one chain.
static constexpr size_t kMaxLinks = 32;
static constexpr int64_t kMaxComplexity = 1000;
/// A long chain with more guards would be planned one element at a time.
static constexpr size_t kLongChainLinks = 8, kLongChainGuards = 6;

Chain::Chain(Link last) : layout(last.layout), source(last.input) {
  links.push_back(std::move(last));
}

bool Chain::converts() const {
  return llvm::any_of(links, [](const Link &link) { return link.converts; });
}

int64_t Chain::countMoves() const {
  return llvm::count_if(links, [](const Link &link) { return link.moves; });
}

std::optional<Link> Chain::matchProducer(Symbols &symbols,
                                         const Buffers &buffers) {
  Operation *producer = source.getDefiningOp();
  std::optional<Link> link =
      producer ? matchLink(producer, symbols) : std::nullopt;
  if (!link)
    return std::nullopt;
  Operation *consumer = links.back().op;
  StringRef reason;
  if (llvm::any_of(source.getUsers(),
                   [&](Operation *user) { return user != consumer; }))
    reason = "its result has other users";
  else if (link->endsChain)
    reason = "it is a pad that is nofold, or whose value varies";
  else if (producer->getBlock() != consumer->getBlock())
    reason = "it is in another block";
  else if (!buffers.canSink(producer, getLastOp()))
    reason = "a buffer that it may read is written in between";
  else if (links.size() >= kMaxLinks ||
           layout.getComplexity() > kMaxComplexity ||
           (links.size() >= kLongChainLinks &&
            layout.guards.size() > kLongChainGuards))
    reason = "the chain is too long";
  else
    return link;
  if (link->moves || link->converts)
    splitReason = reason;
  return std::nullopt;
}

void Chain::prepend(Link link) {
  Layout first = link.layout;
  for (Guard &guard : first.guards)
    if (guard.outside == Link::kOwnFill)
      guard.outside = static_cast<Content>(links.size());
  layout = layout.after(first);
  source = link.input;
  links.push_back(std::move(link));
}

void Chain::extend(Symbols &symbols, const Buffers &buffers, size_t maxLinks) {
  while (links.size() < maxLinks) {
    std::optional<Link> link = matchProducer(symbols, buffers);
    if (!link)
      return;
    prepend(std::move(*link));
  }
}

Value Chain::emitConversions(OpBuilder &builder, size_t from,
                             Value element) const {
  for (const Link &link : llvm::reverse(ArrayRef(links).take_front(from)))
    if (link.converts)
      element = emitConversion(builder, link, element);
  return element;
}

SmallVector<Operation *> relayout::getDenseScopes(Operation *root) {
  auto module = dyn_cast<ModuleOp>(root);
  bool isDense = !holdsSparseTensors(root);
  if (!module)
    return SmallVector<Operation *>(isDense, root);
  SmallVector<Operation *> scopes;
  for (Operation &op : *module.getBody())
    if (isa<ModuleOp>(op))
      scopes.append(getDenseScopes(&op));
    else if (isDense && op.getNumRegions() > 0 &&
             op.hasTrait<OpTrait::IsIsolatedFromAbove>())
      scopes.push_back(&op);
  return scopes;
}

ChainWalk::ChainWalk(RewriterBase &rewriter, Operation *root)
    : rewriter(rewriter) {
  // Elementwise ops on whole tensors join chains, and bufferize, as linalg.
  RewritePatternSet patterns(root->getContext());
  linalg::populateElementwiseToLinalgConversionPatterns(patterns);
  walkAndApplyPatterns(
      root, std::move(patterns),
      dyn_cast_if_present<RewriterBase::Listener>(rewriter.getListener()));
  resolveDims(rewriter, root, isLink);
  root->walk([&](Operation *op) {
    if (op != root && isLink(op))
      candidates.push_back(op);
  });
  std::ranges::reverse(candidates);
}

void ChainWalk::replace(Operation *op, Value value) {
  Value result = op->getResult(0);
  if (value.getType() != result.getType())
    value =
        tensor::CastOp::create(rewriter, op->getLoc(), result.getType(), value);
  rewriter.replaceAllUsesWith(result, value);

  SetVector<Operation *> unused;
  unused.insert(op);
  while (!unused.empty()) {
    Operation *next = unused.pop_back_val();
    if (next != op && !(next->use_empty() && isMemoryEffectFree(next)))
      continue;
    for (Value operand : next->getOperands())
      if (isa<TensorType>(operand.getType()) && operand.getDefiningOp())
        unused.insert(operand.getDefiningOp());
    next->walk([&](Operation *inner) { erased.insert(inner); });
    rewriter.eraseOp(next);
  }
}
