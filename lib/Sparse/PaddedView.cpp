#include "PaddedView.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

static Value getYielded(tensor::PadOp pad) {
  return pad.getBody()->getTerminator()->getOperand(0);
}

static bool isPositiveZero(Attribute value) {
  if (auto parts = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(parts, isPositiveZero);
  return matchPattern(value, m_Zero()) || matchPattern(value, m_PosZeroFloat());
}

static bool mayGrow(OpFoldResult amount) {
  return getConstantIntValue(amount).value_or(1) > 0;
}

static bool mayShrink(OpFoldResult amount) {
  return getConstantIntValue(amount).value_or(-1) < 0;
}

bool sparse::hasBorder(tensor::PadOp pad) {
  Attribute value;
  if (!pad || (matchPattern(getYielded(pad), m_Constant(&value)) &&
               isPositiveZero(value)))
    return false;
  return llvm::any_of(pad.getMixedLowPad(), mayGrow) ||
         llvm::any_of(pad.getMixedHighPad(), mayGrow);
}

Value sparse::getPaddedSize(Emitter &e, tensor::PadOp pad, unsigned dim) {
  if (!pad.getResultType().isDynamicDim(dim))
    return e.index(pad.getResultType().getDimSize(dim));
  Value amounts = e.add(e.index(pad.getMixedLowPad()[dim]),
                        e.index(pad.getMixedHighPad()[dim]));
  return e.add(e.size(pad.getSource(), dim), amounts);
}

/// Whether any bit of `value` is set, so that -0.0 counts.
static Value hasBits(Emitter &e, Value value) {
  if (isa<ComplexType>(value.getType())) {
    Value real = hasBits(e, complex::ReOp::create(e, value));
    return e.either(real, hasBits(e, complex::ImOp::create(e, value)));
  }
  if (auto type = dyn_cast<FloatType>(value.getType()))
    value = e.createOrFold<arith::BitcastOp>(e.getIntegerType(type.getWidth()),
                                             value);
  return e.differs(value, e.zero(value.getType()));
}

PaddedView::PaddedView(Emitter &e, Padded padded) : e(e), pad(padded.pad) {
  Value source = padded.source;
  auto type = cast<RankedTensorType>(source.getType());
  levels = *sparse::getLevels(type);

  for (unsigned dim : llvm::seq<unsigned>(type.getRank())) {
    OpFoldResult before = pad ? pad.getMixedLowPad()[dim] : e.getIndexAttr(0);
    OpFoldResult after = pad ? pad.getMixedHighPad()[dim] : e.getIndexAttr(0);
    sourceSizes.push_back(e.size(source, dim));
    sizes.push_back(pad ? getPaddedSize(e, pad, dim) : sourceSizes[dim]);
    low.push_back(e.index(before));
    crops.push_back(mayShrink(before) || mayShrink(after));
    auto clamp = [&](Value at) {
      return crops[dim] ? e.min(e.max(at, e.index(0)), sizes[dim]) : at;
    };
    interiorBegin.push_back(clamp(low[dim]));
    interiorEnd.push_back(clamp(e.add(low[dim], sourceSizes[dim])));
  }

  for (auto [number, level] : llvm::enumerate(levels)) {
    // The last block may overhang the tensor.
    if (!type.isDynamicDim(level.dim) &&
        type.getDimSize(level.dim) % level.blockSize)
      crops[level.dim] = true;
    positions.emplace_back();
    coordinates.emplace_back();
    if (level.hasPositions())
      positions.back() =
          sparse_tensor::ToPositionsOp::create(e, source, number);
    if (!level.isDense())
      coordinates.back() =
          sparse_tensor::ToCoordinatesOp::create(e, source, number);
  }
  values = sparse_tensor::ToValuesOp::create(e, source);

  auto isUnused = [](Value argument) { return argument.use_empty(); };
  if (hasBorder(pad) && llvm::all_of(pad.getBody()->getArguments(), isUnused))
    uniformBorder = evaluateBorder(low);
}

Value PaddedView::evaluateBorder(ValueRange at) {
  IRMapping mapping;
  mapping.map(pad.getBody()->getArguments(), at);
  for (Operation &op : pad.getBody()->without_terminator())
    e.clone(op, mapping);
  return mapping.lookupOrDefault(getYielded(pad));
}

void PaddedView::forEachKind(function_ref<void(Entries)> body) {
  body(Entries::Stored);
  if (hasBorder(pad))
    e.when(uniformBorder ? hasBits(e, uniformBorder) : e.always(),
           [&] { body(Entries::Border); });
}

void PaddedView::whenInside(unsigned dim, Value coordinate,
                            function_ref<void()> body) {
  if (!crops[dim])
    return body();
  Value offset = e.sub(coordinate, interiorBegin[dim]);
  e.when(e.below(offset, e.sub(interiorEnd[dim], interiorBegin[dim])), body);
}

void PaddedView::walkLevel(unsigned number, Value parent, Values origin,
                           function_ref<void(const Fibre &)> body) {
  const Level &level = levels[number];
  unsigned dim = level.dim;
  bool completesDim = level.part != Level::Part::Block;

  // The positions under `parent`. In a dense level they count from `first`.
  Value begin, end, first = e.index(0);
  if (level.isDense()) {
    begin = e.index(0);
    end = level.getSize(e, sourceSizes);
    first = e.mul(parent, end);
    if (completesDim && crops[dim]) {
      begin = e.max(begin, e.sub(interiorBegin[dim], origin[dim]));
      end = e.min(end, e.sub(interiorEnd[dim], origin[dim]));
    }
  } else if (level.hasPositions()) {
    Value at = e.mul(parent, isLooseCompressedLT(level.type) ? 2 : 1);
    begin = e.readIndex(positions[number], at);
    end = e.readIndex(positions[number], e.add(at, 1));
  } else {
    int64_t count = isNOutOfMLT(level.type) ? getN(level.type) : 1;
    begin = e.mul(parent, count);
    end = e.add(begin, count);
  }

  if (number + 1 == levels.size()) {
    origin[dim] = e.sub(origin[dim], first);
    begin = e.add(first, begin);
    end = e.add(first, end);
    return body({origin, dim, begin, end, coordinates[number], values});
  }

  e.loop(begin, end, [&](Value at) {
    Value own = level.isDense() ? at : e.readIndex(coordinates[number], at);
    origin[dim] = e.add(origin[dim], e.mul(own, level.getScale()));
    auto descend = [&] {
      walkLevel(number + 1, e.add(first, at), origin, body);
    };
    if (completesDim && !level.isDense())
      whenInside(dim, origin[dim], descend);
    else
      descend();
  });
}

// The border is a set of disjoint slabs. The two slabs of a dimension lie on
// either side of its interior, within the interior of the dimensions before it.
// They are chosen at run time so that `body` is emitted once.
void PaddedView::walkBorder(function_ref<void(const Fibre &)> body) {
  unsigned rank = sizes.size();
  e.loop(e.index(2 * static_cast<int64_t>(rank)), [&](Value slab) {
    Values begin, extent;
    for (unsigned dim : llvm::seq(rank)) {
      Value lowSlab = e.index(2 * static_cast<int64_t>(dim));
      Value highSlab = e.add(lowSlab, 1);
      auto choose = [&](Value earlier, Value low, Value high, Value later) {
        Value chosen = e.select(e.below(slab, lowSlab), earlier, later);
        chosen = e.select(e.equal(slab, lowSlab), low, chosen);
        return e.select(e.equal(slab, highSlab), high, chosen);
      };
      auto [from, to] = getInterior(dim);
      begin.push_back(choose(e.index(0), e.index(0), to, from));
      extent.push_back(
          e.sub(choose(sizes[dim], from, sizes[dim], to), begin.back()));
    }
    Value isOccupied = e.always();
    for (Value size : extent)
      isOccupied = e.both(isOccupied, e.differs(size, e.index(0)));
    e.when(isOccupied, [&] {
      e.nest(ValueRange(extent).drop_back(), [&](ValueRange offsets) {
        Values origin = begin;
        for (auto [at, offset] : llvm::zip(origin, offsets))
          at = e.add(at, offset);
        body({origin, rank - 1, e.index(0), extent.back(), {}, {}});
      });
    });
  });
}

void PaddedView::forEachFibre(Entries kind,
                              function_ref<void(const Fibre &)> body) {
  if (kind == Entries::Border)
    return walkBorder(body);
  walkLevel(0, e.index(0), low, body);
}

void PaddedView::forEachEntry(const Fibre &fibre, EntryFn body) {
  e.loop(fibre.begin, fibre.end, [&](Value position) {
    Values at = fibre.origin;
    Value own =
        fibre.coordinates ? e.readIndex(fibre.coordinates, position) : position;
    at[fibre.dim] = e.add(at[fibre.dim], own);
    auto visit = [&] {
      if (fibre.values)
        return body(at, e.read(fibre.values, position));
      body(at, uniformBorder ? uniformBorder : evaluateBorder(at));
    };
    if (fibre.coordinates)
      whenInside(fibre.dim, at[fibre.dim], visit);
    else
      visit();
  });
}

void PaddedView::forEachEntry(Entries kind, EntryFn body) {
  forEachFibre(kind, [&](const Fibre &fibre) { forEachEntry(fibre, body); });
}

void PaddedView::forEachEntry(EntryFn body) {
  forEachKind([&](Entries kind) { forEachEntry(kind, body); });
}
