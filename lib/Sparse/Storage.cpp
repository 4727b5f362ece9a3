// Insertion takes every encoding and shape. But without the runtime library,
// upstream's insertion reads a unique level's last position and coordinate back
// as signed, which goes wrong in the upper half of a narrow width. Coordinates
// are therefore passed sign-extended, and where positions may get that far the
// arrays are assembled instead, which only a static shape allows.

#include "Storage.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SparseTensor/IR/SparseTensorType.h"

#include <deque>

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;
using sparse_tensor::SparseTensorType;

static Value hasRuntimeLibrary(Emitter &e) {
  return sparse_tensor::HasRuntimeLibraryOp::create(e, e.getI1Type());
}

/// Whether the positions of level `number` may exceed `limit`.
static bool mayExceed(const Storage &storage, unsigned number, int64_t limit) {
  if (!storage.levels[number].hasPositions() || limit >= getLimit(0) / 2)
    return false;
  ArrayRef<Value> sizes = storage.levelSizes;
  if (isUniqueLT(storage.levels[number].type))
    sizes = sizes.take_front(number + 1);
  uint64_t capacity = 1;
  for (Value size : sizes)
    capacity = llvm::SaturatingMultiply<uint64_t>(
        capacity, getConstantIntValue(size).value_or(-1));
  return capacity > static_cast<uint64_t>(limit);
}

/// Whether insertion may read a position of level `number` back as negative.
static bool mayMisread(const Storage &storage, unsigned number) {
  int64_t limit = getLimit(SparseTensorType(storage.type).getPosWidth());
  return isUniqueLT(storage.levels[number].type) &&
         mayExceed(storage, number, limit / 2);
}

namespace {
/// Follows a stream of entries, and counts the coordinates of each level.
class LevelCounts {
public:
  LevelCounts(Emitter &e, const Levels &levels) : e(e), levels(levels) {
    for (size_t i = 0; i < levels.size(); ++i) {
      counts.emplace_back(e, e.index(0));
      previous.emplace_back(e, e.index(-1));
    }
  }

  void add(ValueRange at) {
    Value isNew = e.never();
    for (auto [level, count, last, coordinate] :
         llvm::zip_equal(levels, counts, previous, at)) {
      isNew = isUniqueLT(level.type)
                  ? e.either(isNew, e.differs(coordinate, last.get()))
                  : e.always();
      count.incrementIf(isNew);
      last.set(coordinate);
    }
  }
  Value get(unsigned level) const { return counts[level].get(); }

private:
  Emitter &e;
  const Levels &levels;
  std::deque<Variable> counts, previous;
};
} // namespace

/// Counts the coordinates of each level, and asserts that the counts fit.
static Values countChecked(Emitter &e, const Storage &storage,
                           EntryStream entries) {
  LevelCounts counts(e, storage.levels);
  entries([&](ValueRange at, Value) { counts.add(at); });
  unsigned width = SparseTensorType(storage.type).getPosWidth();
  Values totals;
  for (unsigned number : llvm::seq<unsigned>(storage.levels.size())) {
    totals.push_back(counts.get(number));
    if (mayExceed(storage, number, getLimit(width)))
      e.check(e.below(totals.back(), e.index(getLimit(width) + 1)),
              "a position of the padded tensor does not fit posWidth = " +
                  Twine(width));
  }
  return totals;
}

static bool mayReach(const Storage &storage, unsigned number, int64_t bound) {
  return !storage.levels[number].isDense() && bound < getLimit(0) / 2 &&
         getConstantIntValue(storage.levelSizes[number]).value_or(getLimit(0)) >
             bound;
}

static void checkCoordinates(Emitter &e, const Storage &storage,
                             ValueRange at) {
  unsigned width = SparseTensorType(storage.type).getCrdWidth();
  for (auto [number, coordinate] : llvm::enumerate(at))
    if (mayReach(storage, number, getLimit(width)))
      e.check(e.below(coordinate, e.index(getLimit(width) + 1)),
              "a coordinate of the padded tensor does not fit crdWidth = " +
                  Twine(width));
}

static Value insertEntries(Emitter &e, const Storage &storage,
                           EntryStream entries) {
  SparseTensorType type(storage.type);
  RankedTensorType demapped = type.getDemappedType();
  // Unlike two `tensor.empty`, CSE never merges these, so each can be freed.
  Variable tensor(
      e, bufferization::AllocTensorOp::create(
             e, demapped, getDynamicSizes(demapped, storage.levelSizes)));
  entries([&](ValueRange coordinates, Value value) {
    checkCoordinates(e, storage, coordinates);
    Values at(coordinates);
    for (unsigned number : llvm::seq<unsigned>(at.size() - 1)) {
      if (!isUniqueLT(storage.levels[number].type) ||
          !mayReach(storage, number, getLimit(type.getCrdWidth()) / 2 + 1))
        continue;
      // Not by casts to the narrow type and back, which fold to nothing.
      Value topBit =
          e.both(at[number], e.index(getLimit(type.getCrdWidth()) / 2 + 1));
      Value extended = e.sub(at[number], e.mul(topBit, 2));
      at[number] = e.select(hasRuntimeLibrary(e), at[number], extended);
    }
    tensor.set(tensor::InsertOp::create(e, value, tensor.get(), at));
  });
  return sparse_tensor::LoadOp::create(e, tensor.get(), /*hasInserts=*/true);
}

/// Positions that so far mark only where each occupied range ends become whole.
static void completePositions(Emitter &e, const Level &level, Value positions,
                              Value numParents) {
  int64_t step = isLooseCompressedLT(level.type) ? 2 : 1;
  Variable end(e, e.index(0));
  e.loop(numParents, [&](Value parent) {
    Value at = e.mul(parent, step);
    e.writeIndex(end.get(), positions, at);
    end.set(e.max(end.get(), e.readIndex(positions, e.add(at, 1))));
    e.writeIndex(end.get(), positions, e.add(at, 1));
  });
}

static Value assembleEntries(Emitter &e, const Storage &storage,
                             ValueRange counts, EntryStream entries) {
  SparseTensorType type(storage.type);
  const Levels &levels = storage.levels;
  Values buffers;
  auto allocateZeros = [&](Value size, Type element) {
    // One spare element, as loose levels have upstream; and none is empty.
    buffers.push_back(e.allocate(e.add(size, 1), element));
    return e.clear(buffers.back());
  };
  Values positions(levels.size()), coordinates(levels.size()), numParents;
  Value size = e.index(1);
  for (auto [number, level] : llvm::enumerate(levels)) {
    numParents.push_back(size);
    if (level.isDense()) {
      size = e.mul(size, storage.levelSizes[number]);
      continue;
    }
    positions[number] =
        allocateZeros(e.mul(size, isLooseCompressedLT(level.type) ? 2 : 1),
                      type.getPosType());
    size = counts[number];
    coordinates[number] = allocateZeros(size, type.getCrdType());
  }
  Value values = allocateZeros(size, type.getElementType());

  LevelCounts seen(e, levels);
  entries([&](ValueRange at, Value value) {
    checkCoordinates(e, storage, at);
    seen.add(at);
    Value position = e.index(0);
    for (auto [number, level] : llvm::enumerate(levels)) {
      if (level.isDense()) {
        position =
            e.add(e.mul(position, storage.levelSizes[number]), at[number]);
        continue;
      }
      Value begin = e.mul(position, isLooseCompressedLT(level.type) ? 2 : 1);
      e.writeIndex(seen.get(number), positions[number], e.add(begin, 1));
      position = e.add(seen.get(number), -1);
      e.writeIndex(at[number], coordinates[number], position);
    }
    e.write(value, values, position);
  });
  for (auto [number, level] : llvm::enumerate(levels))
    if (!level.isDense())
      completePositions(e, level, positions[number], numParents[number]);

  Values arrays = llvm::map_to_vector(buffers, [&](Value buffer) -> Value {
    return bufferization::ToTensorOp::create(
        e, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
        /*restrict=*/true, /*writable=*/true);
  });
  Value tensor = sparse_tensor::AssembleOp::create(
      e, type.getDemappedType(), ValueRange(arrays).drop_back(), arrays.back());
  // The runtime library copies the arrays; without it the tensor takes them.
  e.when(hasRuntimeLibrary(e), [&] {
    for (Value buffer : buffers)
      memref::DeallocOp::create(e, buffer);
  });
  return tensor;
}

/// The tensor with one dimension a level.
static Value storeLevels(Emitter &e, const Storage &storage,
                         EntryStream entries) {
  unsigned width = SparseTensorType(storage.type).getPosWidth();
  auto numbers = llvm::seq<unsigned>(storage.levels.size());
  if (llvm::none_of(numbers, [&](unsigned number) {
        return mayExceed(storage, number, getLimit(width) / 2);
      }))
    return insertEntries(e, storage, entries);

  Values counts = countChecked(e, storage, entries);
  auto misread = llvm::filter_to_vector(
      numbers, [&](unsigned number) { return mayMisread(storage, number); });
  auto isUnique = [](const Level &level) {
    return isUniqueLT(level.type) && !isSingletonLT(level.type);
  };
  if (!misread.empty() && storage.type.hasStaticShape() &&
      llvm::all_of(storage.levels, isUnique))
    return assembleEntries(e, storage, counts, entries);

  for (unsigned number : misread) {
    Value isLow = e.below(counts[number], e.index(getLimit(width) / 2 + 1));
    e.check(e.either(isLow, hasRuntimeLibrary(e)),
            "a position of the padded tensor needs the top bit of posWidth = " +
                Twine(width) + ", which takes the runtime library");
  }
  return insertEntries(e, storage, entries);
}

Value sparse::emitStorage(Emitter &e, const Storage &storage,
                          EntryStream entries) {
  Value tensor = storeLevels(e, storage, entries);
  if (tensor.getType() == storage.type)
    return tensor;
  return sparse_tensor::ReinterpretMapOp::create(e, storage.type, tensor);
}
