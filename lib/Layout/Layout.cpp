#include "Relayout/Layout/Layout.h"

#include "Relayout/Layout/Ranges.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/raw_ostream.h"

using namespace mlir;
using namespace mlir::relayout;

/// Whether `later` holds wherever `earlier` does.
static bool implies(const Guard &earlier, const Guard &later) {
  Expr shift = later.index - earlier.index;
  return isNonNegative(shift) &&
         isNonNegative(later.limit - earlier.limit - shift);
}

void relayout::simplifyGuards(SmallVectorImpl<Guard> &guards,
                              ArrayRef<Expr> extents) {
  SmallVector<Guard, 2> kept;
  for (Guard &guard : guards) {
    guard.index = simplify(guard.index, extents);
    if (isAlwaysNonNegative(guard.index, extents) &&
        isAlwaysNonNegative(guard.limit - 1 - guard.index, extents))
      continue;
    if (llvm::none_of(kept, [&](const Guard &g) { return implies(g, guard); }))
      kept.push_back(std::move(guard));
  }
  guards = std::move(kept);
}

Shape relayout::getDenseStrides(ArrayRef<Expr> shape) {
  Shape strides(shape.size(), 1);
  for (size_t dim = shape.size(); dim > 1; --dim)
    strides[dim - 2] = strides[dim - 1] * shape[dim - 1];
  return strides;
}

Expr relayout::linearize(ArrayRef<Expr> indices, ArrayRef<Expr> strides) {
  Expr sum;
  for (auto [index, stride] : llvm::zip_equal(indices, strides))
    sum += index * stride;
  return sum;
}

Shape relayout::getAxes(unsigned rank) {
  return llvm::map_to_vector<4>(llvm::seq(rank), Expr::axis);
}

static Shape pick(ArrayRef<Expr> values, ArrayRef<int64_t> places) {
  return llvm::map_to_vector<4>(places, [&](int64_t i) { return values[i]; });
}

Layout Layout::identity(const Shape &shape) {
  return {shape, shape, getAxes(shape.size()), {}};
}

Layout Layout::transpose(const Shape &from, ArrayRef<int64_t> permutation) {
  return {from,
          pick(from, permutation),
          pick(getAxes(from.size()), invertPermutationVector(permutation)),
          {}};
}

Layout Layout::collapse(const Shape &from,
                        ArrayRef<SmallVector<int64_t, 2>> groups) {
  Layout layout{from, {}, Shape(from.size()), {}};
  for (auto [axis, group] : llvm::enumerate(groups)) {
    Shape sizes = pick(from, group);
    layout.shape.push_back(product(sizes));
    Expr above;
    for (auto [dim, stride] : llvm::zip(group, getDenseStrides(sizes))) {
      Expr quotient = floorDiv(Expr::axis(axis), stride);
      layout.source[dim] = quotient - above * from[dim];
      above = quotient;
    }
  }
  return layout;
}

Layout Layout::expand(const Shape &from, const Shape &to,
                      ArrayRef<SmallVector<int64_t, 2>> groups) {
  Layout layout{from, to, Shape(from.size()), {}};
  Shape axes = getAxes(to.size());
  for (auto [dim, group] : llvm::enumerate(groups))
    layout.source[dim] =
        linearize(pick(axes, group), getDenseStrides(pick(to, group)));
  return layout;
}

Layout Layout::slice(const Shape &from, const Shape &offsets,
                     const Shape &sizes, const Shape &strides) {
  Layout layout{from, sizes, {}, {}};
  for (unsigned dim : llvm::seq(from.size()))
    layout.source.push_back(offsets[dim] + Expr::axis(dim) * strides[dim]);
  return layout;
}

Layout Layout::embed(const Shape &from, const Shape &to, const Shape &offsets,
                     const Shape &strides, Content outside) {
  Layout layout{from, to, {}, {}};
  for (unsigned dim : llvm::seq(from.size())) {
    Expr shifted = Expr::axis(dim) - offsets[dim];
    layout.source.push_back(floorDiv(shifted, strides[dim]));
    layout.guards.push_back({layout.source.back(), from[dim], outside});
    layout.guards.push_back({mod(shifted, strides[dim]), 1, outside});
  }
  simplifyGuards(layout.guards, to);
  return layout;
}

Layout Layout::pack(const Shape &from, const Shape &to, const Tiling &tiling,
                    std::optional<Content> padding) {
  Shape split = pick(to, tiling.unpackOrder);
  Layout tiles = expand(from, split, tiling.groups);
  for (auto [dim, group] : llvm::enumerate(tiling.groups))
    if (padding && group.size() > 1)
      tiles.guards.push_back({tiles.source[dim], from[dim], *padding});
  return transpose(split, tiling.packOrder).after(tiles);
}

Layout Layout::unpack(const Shape &from, const Shape &to,
                      const Tiling &tiling) {
  Layout split = transpose(from, tiling.unpackOrder);
  Layout trimmed = collapse(split.shape, tiling.groups);
  trimmed.shape = to;
  return trimmed.after(split);
}

Layout Layout::after(const Layout &first) const {
  auto compose = [&](const Expr &e) {
    return simplify(e.replace([&](const Atom &atom) {
      return atom.kind == Atom::Axis ? std::optional(source[atom.id])
                                     : std::nullopt;
    }),
                    shape);
  };
  Layout both{first.sourceShape, shape,
              llvm::map_to_vector<4>(first.source, compose), guards};
  for (const Guard &guard : first.guards)
    both.guards.push_back({compose(guard.index), guard.limit, guard.outside});
  simplifyGuards(both.guards, shape);
  return both;
}

bool Layout::isIdentity() const {
  if (!guards.empty() || shape != sourceShape)
    return false;
  Shape strides = getDenseStrides(shape);
  return simplify(linearize(source, strides) -
                      linearize(getAxes(shape.size()), strides),
                  shape) == 0;
}

bool Layout::keepsDestination() const {
  return llvm::any_of(
      guards, [](const Guard &guard) { return guard.outside == kKeep; });
}

bool Layout::isTileSize(const Expr &size) const {
  return size.getAtom() && llvm::any_of(source, [&](const Expr &index) {
           return index.anyAtom([&](const Atom &atom) {
             if (atom.kind == Atom::Axis)
               return index.getStride(atom.id) == size;
             return atom.kind == Atom::FloorDiv && atom.rhs() == size;
           });
         });
}

int64_t Layout::getComplexity() const {
  int64_t atoms = 0;
  for (const Expr &index : source)
    atoms += index.countAtoms();
  for (const Guard &guard : guards)
    atoms += guard.index.countAtoms();
  return atoms;
}

void Layout::forEachExpr(function_ref<void(Expr &)> visit) {
  for (Expr &e : llvm::concat<Expr>(sourceShape, shape, source))
    visit(e);
  for (Guard &guard : guards) {
    visit(guard.index);
    visit(guard.limit);
  }
}

raw_ostream &relayout::operator<<(raw_ostream &os, const Layout &layout) {
  os << '[';
  llvm::interleave(layout.shape, os, " x ");
  os << "] from [";
  llvm::interleaveComma(layout.source, os);
  os << ']';
  for (const Guard &guard : layout.guards) {
    os << ", 0 <= " << guard.index << " < " << guard.limit << " else ";
    if (guard.outside == kKeep)
      os << "keep";
    else
      os << "fill " << guard.outside;
  }
  return os;
}
