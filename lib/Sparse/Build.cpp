#include "Build.h"

#include "Relayout/Support/Refusal.h"
#include "Storage.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;
using sparse_tensor::getSparseTensorEncoding;

/// The bits that one pass of the sort orders by. Its counters fit in L1.
static constexpr int64_t kDigitBits = 11;

//===----------------------------------------------------------------------===//
// What is known to overflow
//===----------------------------------------------------------------------===//

/// The value of a border that is known to be stored.
static Attribute getStoredBorder(tensor::PadOp pad) {
  Attribute value;
  if (hasBorder(pad) && pad.getConstantPaddingValue())
    matchPattern(pad.getConstantPaddingValue(), m_Constant(&value));
  return value;
}

static std::optional<int64_t> getStaticSize(RankedTensorType type,
                                            unsigned dim) {
  if (type.isDynamicDim(dim))
    return std::nullopt;
  return type.getDimSize(dim);
}

/// The greatest coordinate along `dim` that the result must be able to hold, as
/// far as that is static.
static int64_t getGreatestCoordinate(tensor::PadOp pad, unsigned dim) {
  std::optional<int64_t> size = getStaticSize(pad.getSourceType(), dim);
  std::optional<int64_t> low = getConstantIntValue(pad.getMixedLowPad()[dim]);
  std::optional<int64_t> high = getConstantIntValue(pad.getMixedHighPad()[dim]);
  if (!low || size == 0)
    return 0;
  if (!size || !high)
    return high >= 0 ? *low : 0;
  bool endsInBorder = getStoredBorder(pad) && *high > 0;
  return *low + *size - 1 +
         (endsInBorder ? *high : std::min<int64_t>(*high, 0));
}

/// How many entries a stored border is known to have.
static uint64_t countBorder(tensor::PadOp pad) {
  if (!getStoredBorder(pad) || !pad.getSourceType().hasStaticShape() ||
      !pad.getResultType().hasStaticShape())
    return 0;
  uint64_t all = 1, inside = 1;
  for (auto [before, after] : llvm::zip_equal(pad.getSourceType().getShape(),
                                              pad.getResultType().getShape())) {
    all = llvm::SaturatingMultiply<uint64_t>(all, after);
    inside =
        llvm::SaturatingMultiply<uint64_t>(inside, std::min(before, after));
  }
  return all - inside;
}

static llvm::Error checkWidths(tensor::PadOp pad, const Levels &levels) {
  auto encoding = getSparseTensorEncoding(pad.getResultType());
  for (auto [number, level] : llvm::enumerate(levels)) {
    if (level.isDense() || level.part == Level::Part::WithinBlock)
      continue;
    int64_t greatest = getGreatestCoordinate(pad, level.dim) / level.blockSize;
    if (greatest > getLimit(encoding.getCrdWidth()))
      return refuse(pad,
                    llvm::formatv("coordinate {0} of level {1} does not "
                                  "fit crdWidth = {2}",
                                  greatest, number, encoding.getCrdWidth()));
  }
  uint64_t numEntries = countBorder(pad);
  if (!levels.back().isDense() &&
      numEntries > static_cast<uint64_t>(getLimit(encoding.getPosWidth())))
    return refuse(pad, llvm::formatv("the {0} entries of the border do not fit "
                                     "posWidth = {1}",
                                     numEntries, encoding.getPosWidth()));
  return llvm::Error::success();
}

/// Whether the result's entries are the source's, in the source's order.
static bool keepsOrder(tensor::PadOp pad) {
  auto from = getSparseTensorEncoding(pad.getSourceType());
  auto to = getSparseTensorEncoding(pad.getResultType());
  if (!from || hasBorder(pad) || !from.isAllOrdered() ||
      from.getDimToLvl() != to.getDimToLvl())
    return false;
  return llvm::all_of(*getLevels(pad.getResultType()), [&](const Level &level) {
    std::optional<int64_t> low =
        getConstantIntValue(pad.getMixedLowPad()[level.dim]);
    return level.blockSize == 1 || (low && *low % level.blockSize == 0);
  });
}

llvm::Error sparse::checkBuild(tensor::PadOp pad) {
  auto encoding = getSparseTensorEncoding(pad.getResultType());
  Levels levels = *getLevels(pad.getResultType());
  for (auto [number, level] : llvm::enumerate(levels)) {
    if (isNOutOfMLT(level.type))
      return refuse(pad, "a padded tensor with a structured level cannot be "
                         "built: its blocks may not hold exactly n entries");
    if (isSingletonLT(level.type) && isUniqueLT(levels[number - 1].type) &&
        (!keepsOrder(pad) ||
         getSparseTensorEncoding(pad.getSourceType()).getLvlTypes() !=
             encoding.getLvlTypes()))
      return refuse(pad,
                    "a singleton level under a unique one holds one entry "
                    "for each parent, and the padded tensor may have more");
  }
  if (encoding.getExplicitVal() && hasBorder(pad) &&
      getStoredBorder(pad) != encoding.getExplicitVal())
    return refuse(pad, "the pad value cannot be stored, since it is not the "
                       "encoding's explicitVal");
  return checkWidths(pad, levels);
}

//===----------------------------------------------------------------------===//
// Putting the entries in order
//===----------------------------------------------------------------------===//

/// Orders the rows of `keys` by a radix sort, last column and lowest digit
/// first. `orders` has two rows that take turns; returns which has the answer.
static Value sortRows(Emitter &e, Value keys, Value count, ValueRange bounds,
                      Value orders) {
  Variable current(e, e.index(0));
  e.loop(count, [&](Value i) { e.write(i, orders, {current.get(), i}); });
  int64_t numColumns = static_cast<int64_t>(bounds.size());
  e.loop(e.index(numColumns), [&](Value step) {
    Value column = e.sub(e.index(numColumns - 1), step);
    Value bound = bounds[0];
    for (int64_t other : llvm::seq<int64_t>(1, numColumns))
      bound = e.select(e.equal(column, e.index(other)), bounds[other], bound);
    Value unusedBits = math::CountLeadingZerosOp::create(
        e, arith::IndexCastOp::create(e, e.getI64Type(), bound));
    Value numBits =
        e.sub(e.index(64),
              arith::IndexCastOp::create(e, e.getIndexType(), unusedBits));

    e.loop(e.index(0), numBits, kDigitBits, [&](Value shift) {
      Value next = e.sub(e.index(1), current.get());
      auto forEachRow = [&](function_ref<void(Value row, Value digit)> body) {
        e.loop(count, [&](Value i) {
          Value row = e.read(orders, {current.get(), i});
          Value key = e.read(keys, {row, column});
          body(row,
               e.rem(arith::ShRUIOp::create(e, key, shift), 1 << kDigitBits));
        });
      };
      Buckets buckets(e, e.index(1 << kDigitBits));
      forEachRow([&](Value, Value digit) { buckets.count(digit); });
      buckets.accumulate();
      forEachRow([&](Value row, Value digit) {
        e.write(row, orders, {next, buckets.claim(digit)});
      });
      current.set(next);
    });
  });
  return current.get();
}

static Value storeSorted(Emitter &e, const Storage &storage,
                         EntryStream unsorted) {
  Variable count(e, e.index(0));
  unsorted([&](ValueRange, Value) { count.increment(); });
  Value total = count.get();
  Values columns = llvm::map_to_vector(llvm::seq(storage.levels.size()),
                                       [&](size_t i) { return e.index(i); });
  Scratch keys(e, {total, e.index(columns.size())}, e.getIndexType());
  Scratch values(e, total, storage.type.getElementType());
  count.set(e.index(0));
  unsorted([&](ValueRange at, Value value) {
    Value row = count.increment();
    for (auto [column, coordinate] : llvm::zip_equal(columns, at))
      e.write(coordinate, keys.get(), {row, column});
    e.write(value, values.get(), row);
  });

  Scratch orders(e, {e.index(2), total}, e.getIndexType());
  Value sorted =
      sortRows(e, keys.get(), total, storage.levelSizes, orders.get());
  return emitStorage(e, storage, [&](PaddedView::EntryFn body) {
    e.loop(total, [&](Value i) {
      Value row = e.read(orders.get(), {sorted, i});
      Values at = llvm::map_to_vector(columns, [&](Value column) {
        return e.read(keys.get(), {row, column});
      });
      body(at, e.read(values.get(), row));
    });
  });
}

Value sparse::emitBuild(Emitter &e, tensor::PadOp pad) {
  PaddedView view(e, {pad.getSource(), pad});
  Storage storage{pad.getResultType(), *getLevels(pad.getResultType()), {}};
  for (const Level &level : storage.levels) {
    storage.levelSizes.push_back(level.getSize(e, view.getSizes()));
    // A dynamic size is kept only as a number of blocks.
    if (level.part == Level::Part::Block &&
        storage.type.isDynamicDim(level.dim))
      e.check(e.equal(e.rem(view.getSizes()[level.dim], level.blockSize),
                      e.index(0)),
              "padded size is not a multiple of the sparse block size");
  }

  auto entries = [&](PaddedView::EntryFn body) {
    view.forEachEntry([&](ValueRange at, Value value) {
      body(llvm::map_to_vector(
               storage.levels,
               [&](const Level &level) { return level.getCoordinate(e, at); }),
           value);
    });
  };
  if (keepsOrder(pad))
    return emitStorage(e, storage, entries);
  return storeSorted(e, storage, entries);
}
