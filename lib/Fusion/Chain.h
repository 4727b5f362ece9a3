#ifndef RELAYOUT_LIB_FUSION_CHAIN_H
#define RELAYOUT_LIB_FUSION_CHAIN_H

#include "Buffers.h"
#include "Link.h"

namespace mlir::relayout {

/// A run of links, each used only by the one before it in `links`. The fills of
/// `layout` are numbered by the place of their link.
struct Chain {
  explicit Chain(Link last);

  Operation *getLastOp() const { return links.front().op; }
  bool converts() const;
  int64_t countMoves() const;

  /// The link that makes the source, if it can join; if not, and it is a link,
  /// `splitReason` says why.
  std::optional<Link> matchProducer(Symbols &symbols, const Buffers &buffers);
  void prepend(Link link);
  /// Prepends producers for as long as they can join.
  void extend(Symbols &symbols, const Buffers &buffers,
              size_t maxLinks = SIZE_MAX);

  /// Passes `element`, as link number `from` yields it, through the conversions
  /// that follow. The source counts as one past the last link.
  Value emitConversions(OpBuilder &builder, size_t from, Value element) const;

  /// The last op first.
  SmallVector<Link, 2> links;
  Layout layout;
  Value source;
  StringRef splitReason;
};

/// `root`, or if it is a module its functions, less what belongs to a module
/// that holds sparse tensors: `--sparsifier` bufferizes those.
SmallVector<Operation *> getDenseScopes(Operation *root);

/// The links under a root, users before producers, and which are gone since.
class ChainWalk {
public:
  ChainWalk(RewriterBase &rewriter, Operation *root);

  ArrayRef<Operation *> getCandidates() const { return candidates; }
  bool isErased(Operation *op) const { return erased.contains(op); }

  /// Replaces `op`, and erases the tensor ops that only it needed.
  void replace(Operation *op, Value value);

private:
  RewriterBase &rewriter;
  SmallVector<Operation *> candidates;
  DenseSet<Operation *> erased;
};

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_FUSION_CHAIN_H
