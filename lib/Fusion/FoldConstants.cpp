#include "Chain.h"
#include "Relayout/Fusion/Fusion.h"
#include "Relayout/Plan/Apply.h"
#include "Relayout/Support/Refusal.h"
#include "ScalarProgram.h"
#include "Weights.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// A chain from a constant, with its scalar parts evaluated.
struct ConstantChain {
  Layout layout;
  Weights source;
  RankedTensorType type;
  std::optional<ScalarProgram> conversion;
  /// The element of each fill, by link.
  SmallVector<Element> fills;
};
} // namespace

static bool isStatic(Layout layout) {
  bool hasSymbol = false;
  layout.forEachExpr([&](Expr &e) {
    hasSymbol |= e.anyAtom([](const Atom &atom) {
      return atom.kind == Atom::Size || atom.kind == Atom::Amount;
    });
  });
  return !hasSymbol && llvm::all_of(layout.shape, isNonNegative);
}

static std::optional<Element> evaluateFill(Value fill) {
  if (isa<ComplexType>(fill.getType()))
    return getComplexElement(fill);
  std::optional<ScalarProgram> program = ScalarProgram::compile(fill, {});
  return program ? std::optional(toElement(program->run(APInt())))
                 : std::nullopt;
}

static std::optional<ConstantChain> matchConstant(const Chain &chain) {
  std::optional<Weights> source = Weights::match(chain.source);
  if (!source || !isStatic(chain.layout) || chain.layout.keepsDestination())
    return std::nullopt;
  auto type = cast<RankedTensorType>(chain.getLastOp()->getResult(0).getType())
                  .clone(llvm::map_to_vector(chain.layout.shape, [](auto &e) {
                    return e.getConstantTerm();
                  }));
  if (!getStorageBytes(type.getElementType()))
    return std::nullopt;
  ConstantChain match{chain.layout, *source, type, std::nullopt,
                      SmallVector<Element>(chain.links.size())};

  // The scalar code is spelled out away from the payload, to be read back.
  Block scratch;
  OpBuilder builder(type.getContext());
  builder.setInsertionPointToStart(&scratch);
  for (const Guard &guard : chain.layout.guards) {
    std::optional<Element> fill = evaluateFill(chain.emitConversions(
        builder, guard.outside, emitFill(builder, chain.links[guard.outside])));
    if (!fill)
      return std::nullopt;
    match.fills[guard.outside] = std::move(*fill);
  }
  if (chain.converts()) {
    Value element =
        scratch.addArgument(source->getElementType(), builder.getUnknownLoc());
    if (element.getType().isIntOrIndexOrFloat())
      match.conversion = ScalarProgram::compile(
          chain.emitConversions(builder, chain.links.size(), element), element);
    if (!match.conversion)
      return std::nullopt;
  }
  return match;
}

/// The source's elements after the conversion.
static SmallVector<char, 0> convert(const Weights &source,
                                    ScalarProgram &conversion) {
  unsigned bits = getBitWidth(source.getElementType());
  size_t bytes = llvm::divideCeil(bits, 8);
  SmallVector<char, 0> converted;
  ArrayRef<char> data = source.getData();
  for (size_t at = 0; at < data.size(); at += bytes)
    converted.append(
        toElement(conversion.run(fromElement(data.slice(at, bytes), bits))));
  return converted;
}

/// Equal for chains that compute the same constant.
static std::string getKey(const ConstantChain &chain) {
  std::string key;
  llvm::raw_string_ostream os(key);
  os << chain.source.getAttribute().getAsOpaquePointer() << chain.type
     << chain.layout;
  for (const Element &fill : chain.fills)
    os << ',' << llvm::toHex(StringRef(fill.data(), fill.size()));
  if (chain.conversion)
    os << chain.conversion->getListing();
  return key;
}

/// The constant that `chain` computes, or null if it is not to be folded.
static ElementsAttr evaluate(ConstantChain &chain, int64_t maxGrowthBytes) {
  ArrayRef<char> data = chain.source.getData();
  SmallVector<char, 0> converted;
  if (chain.conversion) {
    converted = convert(chain.source, *chain.conversion);
    data = converted;
  }
  if (chain.source.isSplat() &&
      llvm::all_of(chain.fills, [&](const Element &fill) {
        return fill.empty() || ArrayRef<char>(fill) == data;
      }))
    return makeSplat(chain.type, data);

  int64_t elementBytes = getStorageBytes(chain.type.getElementType());
  auto before = static_cast<double>(chain.source.getData().size());
  auto after = static_cast<double>(elementBytes);
  for (int64_t size : chain.type.getShape())
    after *= static_cast<double>(size);
  if (after > before + std::max(before, static_cast<double>(maxGrowthBytes)))
    return {};

  auto fills = llvm::map_to_vector(
      chain.fills, [](const Element &fill) { return fill.data(); });
  return chain.source.makeLike(chain.type, [&](char *destination) {
    return applyLayout(chain.layout,
                       {elementBytes, data.data(), chain.source.isSplat(),
                        destination, fills});
  });
}

namespace {
/// Results by source, type and layout, so that tied weights stay one constant.
using Folded = llvm::StringMap<ElementsAttr>;

class Folder {
public:
  Folder(RewriterBase &rewriter, Operation *scope, int64_t maxGrowthBytes,
         Folded &known)
      : rewriter(rewriter), walk(rewriter, scope), buffers(scope),
        maxGrowthBytes(maxGrowthBytes), known(known) {}

  void run();

private:
  std::optional<Chain> getChain(Operation *last);
  bool fold(Operation *last);

  RewriterBase &rewriter;
  ChainWalk walk;
  Buffers buffers;
  int64_t maxGrowthBytes;
  Folded &known;
};
} // namespace

std::optional<Chain> Folder::getChain(Operation *last) {
  Symbols symbols;
  std::optional<Link> link = matchLink(last, symbols);
  if (!link)
    return std::nullopt;
  Chain chain(std::move(*link));
  chain.extend(symbols, buffers);
  return chain;
}

bool Folder::fold(Operation *last) {
  std::optional<Chain> chain = getChain(last);
  if (!chain || !Weights::match(chain->source))
    return false;
  // A view of a shared constant costs nothing, while a copy of it would.
  if (chain->countMoves() == 0 && !chain->source.hasOneUse())
    return false;
  std::optional<ConstantChain> constant = matchConstant(*chain);
  if (!constant)
    return false;
  auto [entry, isNew] = known.try_emplace(getKey(*constant));
  if (isNew)
    entry->second = evaluate(*constant, maxGrowthBytes);
  ElementsAttr folded = entry->second;
  if (!folded)
    return false;
  rewriter.setInsertionPoint(last);
  walk.replace(last, arith::ConstantOp::create(rewriter, last->getLoc(),
                                               cast<TypedAttr>(folded)));
  return true;
}

void Folder::run() {
  // Chains go in program order, since one that is folded starts the next.
  DenseSet<Operation *> seen;
  SmallVector<SmallVector<Operation *>> chains;
  for (Operation *op : walk.getCandidates()) {
    std::optional<Chain> chain =
        seen.contains(op) ? std::nullopt : getChain(op);
    if (!chain)
      continue;
    chains.push_back(llvm::map_to_vector(
        chain->links, [](const Link &link) { return link.op; }));
    seen.insert_range(chains.back());
  }
  // Of a chain that cannot be folded whole, as much as can be.
  for (ArrayRef<Operation *> ops : llvm::reverse(chains))
    for (Operation *last : ops)
      if (walk.isErased(last) || fold(last))
        break;
}

llvm::Error relayout::foldConstants(RewriterBase &rewriter, Operation *root,
                                    int64_t maxGrowthBytes) {
  llvm::Error error = llvm::Error::success();
  root->walk([&](arith::ConstantOp constant) {
    if (!error && llvm::any_of(constant->getUsers(), isLink))
      error = checkResourceSize(constant);
  });
  if (error)
    return error;
  OpBuilder::InsertionGuard guard(rewriter);
  Folded known;
  for (Operation *scope : getDenseScopes(root))
    Folder(rewriter, scope, maxGrowthBytes, known).run();
  return llvm::Error::success();
}
