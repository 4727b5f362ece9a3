#include "Oracle.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::test;

int64_t Bindings::evaluate(const Expr &e, ArrayRef<int64_t> axes) const {
  return e.evaluate([&](const Atom &atom) {
    return atom.kind == Atom::Axis ? axes[atom.id] : symbols[atom.id];
  });
}

Indices Bindings::evaluate(ArrayRef<Expr> exprs, ArrayRef<int64_t> axes) const {
  return llvm::map_to_vector(exprs,
                             [&](const Expr &e) { return evaluate(e, axes); });
}

void test::forEachIndex(ArrayRef<int64_t> shape,
                        function_ref<void(ArrayRef<int64_t>)> visit) {
  Indices index(shape.size());
  for (int64_t left = llvm::product_of(shape); left > 0; --left) {
    visit(index);
    for (size_t dim : llvm::reverse(llvm::seq(shape.size()))) {
      if (++index[dim] < shape[dim])
        break;
      index[dim] = 0;
    }
  }
}

Elements test::evaluate(const Layout &layout, const Bindings &bindings,
                        const Elements *source) {
  Indices from = bindings.evaluate(layout.sourceShape);
  auto getElement = [&](ArrayRef<int64_t> index) {
    for (const Guard &guard : layout.guards)
      if (int64_t value = bindings.evaluate(guard.index, index);
          value < 0 || value >= bindings.evaluate(guard.limit))
        return guard.outside == kKeep ? kDirt : getFillValue(guard.outside);
    int64_t number = 0;
    for (auto [size, e] : llvm::zip_equal(from, layout.source))
      number = number * size + bindings.evaluate(e, index);
    return source ? source->at(number) : number;
  };
  Elements result;
  forEachIndex(bindings.evaluate(layout.shape), [&](ArrayRef<int64_t> index) {
    result.push_back(getElement(index));
  });
  return result;
}

int64_t LayoutSampler::draw(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random() % (high - low + 1));
}

Expr LayoutSampler::hide(int64_t value, Atom::Kind kind) {
  if (!isDynamic || draw(0, 1))
    return value;
  bindings.symbols.push_back(value);
  return Expr(
      Atom{kind, static_cast<unsigned>(bindings.symbols.size() - 1), {}});
}

Shape LayoutSampler::drawShape() {
  constexpr std::array<int64_t, 4> kLongest = {0, 1200, 70, 18};
  int64_t rank = draw(1, 3);
  Shape shape;
  for (int64_t dim = 0; dim < rank; ++dim)
    shape.push_back(hide(draw(0, 3) ? draw(1, kLongest[rank]) : draw(0, 4)));
  return shape;
}

Indices LayoutSampler::drawPermutation(size_t rank) {
  auto order = llvm::to_vector_of<int64_t>(llvm::seq(rank));
  llvm::shuffle(order.begin(), order.end(), random);
  return order;
}

Layout LayoutSampler::drawPack(const Shape &from, Content fill) {
  constexpr std::array<int64_t, 7> kTiles = {1, 2, 3, 4, 6, 8, 16};
  Indices tiled = drawPermutation(from.size());
  tiled.truncate(std::min<size_t>(tiled.size(), draw(1, 2)));
  Indices order = drawPermutation(from.size());
  Shape outer = from, tiles;
  for (int64_t dim : tiled) {
    int64_t tile = kTiles[draw(0, kTiles.size() - 1)];
    tiles.push_back(hide(tile));
    outer[dim] = hide((bindings.evaluate(from[dim]) + tile - 1) / tile);
  }
  Shape to(applyPermutation(outer, order));
  to.append(tiles);
  return Layout::pack(
      from, to, Tiling(static_cast<int64_t>(from.size()), tiled, order), fill);
}

Layout LayoutSampler::drawUnpack(const Shape &from) {
  Shape to(from.begin(), from.end() - 1);
  auto rank = static_cast<int64_t>(to.size());
  int64_t dim = draw(0, rank - 1), tile = bindings.evaluate(from.back());
  int64_t whole = bindings.evaluate(to[dim]) * tile;
  to[dim] = hide(whole ? whole - draw(0, tile - 1) : 0);
  return Layout::unpack(from, to, Tiling(rank, dim, {}));
}

Layout LayoutSampler::drawEmbed(const Shape &from, Content fill) {
  Shape to, offsets, strides;
  for (int64_t size : bindings.evaluate(from)) {
    bool pads = draw(0, 1);
    int64_t low = pads ? draw(-2, 4) : 0, high = pads ? draw(-1, 3) : 0;
    int64_t stride = draw(0, 7) ? 1 : 2;
    to.push_back(hide(std::max<int64_t>(low + size * stride + high, 0)));
    offsets.push_back(pads ? hide(low, Atom::Amount) : 0);
    strides.push_back(stride);
  }
  return Layout::embed(from, to, offsets, strides, draw(0, 5) ? fill : kKeep);
}

Layout LayoutSampler::drawSlice(const Shape &from) {
  Shape offsets, sizes, strides;
  for (int64_t size : bindings.evaluate(from)) {
    int64_t offset = draw(0, size / 3), stride = draw(0, 5) ? 1 : 2;
    offsets.push_back(hide(offset, Atom::Amount));
    sizes.push_back(hide((size - offset) / stride));
    strides.push_back(stride);
  }
  return Layout::slice(from, offsets, sizes, strides);
}

Layout LayoutSampler::drawOp(const Shape &from, Content fill) {
  int64_t kind = draw(0, 7);
  if (kind < 2 && from.size() < 4)
    return drawPack(from, fill);
  if (kind == 2)
    return drawEmbed(from, fill);
  if (kind == 3)
    return drawSlice(from);
  if (kind == 4 && from.size() > 1)
    return drawUnpack(from);
  if (kind == 5 && from.size() > 1) {
    SmallVector<SmallVector<int64_t, 2>> groups = {{0, 1}};
    for (int64_t dim : llvm::seq<int64_t>(2, static_cast<int64_t>(from.size())))
      groups.push_back({dim});
    return Layout::collapse(from, groups);
  }
  return Layout::transpose(from, drawPermutation(from.size()));
}
