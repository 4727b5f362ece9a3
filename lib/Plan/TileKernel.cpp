// The shuffle network of a tile, for any element width and vector width.
//
// The network is a merge sort. Load chunks in source order, sort each by
// destination order, then merge neighbours, doubling the sorted length at each
// stage. For a 4x4 transpose that yields the usual two rounds of interleaves;
// for 16x4 bytes or three channels it yields theirs. A wide register holds
// several such cores side by side, so no stage but the last crosses a chunk.

#include "Kernels.h"
#include "TileWriter.h"
#include "Tuning.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
class Transposer {
public:
  Transposer(TileWriter &writer, const Tile &tile, const Request &request)
      : writer(writer), tile(tile), request(request),
        core(writer.enumerate(
            tile.sourceOrder,
            [](TileAxis part) { return std::pair(part.core, 1); })),
        batch(writer.enumerate(tile.destinationOrder, [](TileAxis part) {
          return std::pair(part.batch, part.core);
        })) {}

  void transpose();

private:
  Cells getRegister(ArrayRef<Cell> chunk, Cell origin) const;
  void regroup(ArrayRef<Cell> cells, Cell origin);
  void shuffleGroup(Cell origin);
  void pairUp(ArrayRef<ArrayRef<Cell>> vectors);
  void flush(Cells cells);

  TileWriter &writer;
  const Tile &tile;
  const Request &request;
  /// The cells of one core in source order, and the origin of each in a batch.
  Cells core, batch;
};
} // namespace

/// One chunk of the core, in each copy of the batch.
Cells Transposer::getRegister(ArrayRef<Cell> chunk, Cell origin) const {
  Cells cells;
  for (Cell copy : batch)
    for (Cell cell : chunk)
      cells.push_back(origin + copy + cell);
  return cells;
}

/// Shuffles the core's `cells` into registers, in that order.
void Transposer::regroup(ArrayRef<Cell> cells, Cell origin) {
  for (; !cells.empty(); cells = cells.drop_front(tile.chunkLanes)) {
    Cells lanes = getRegister(cells.take_front(tile.chunkLanes), origin);
    writer.gather(lanes);
  }
}

void Transposer::shuffleGroup(Cell origin) {
  SmallVector<Cells> sorted;
  for (size_t start = 0; start < core.size(); start += tile.chunkLanes) {
    Cells &chunk =
        sorted.emplace_back(ArrayRef(core).slice(start, tile.chunkLanes));
    writer.load(getRegister(chunk, origin));
    writer.sortByDestination(chunk);
    if (llvm::isPowerOf2_64(core.size()))
      regroup(chunk, origin);
  }
  llvm::sort(sorted, [&](const Cells &a, const Cells &b) {
    return writer.getRank(a.front()) < writer.getRank(b.front());
  });

  do {
    size_t ways = sorted.size() % 2 == 0 ? 2 : sorted.size();
    SmallVector<Cells> merged(sorted.size() / ways);
    for (auto [i, cells] : llvm::enumerate(sorted))
      merged[i / ways].append(cells);
    for (Cells &cells : merged) {
      writer.sortByDestination(cells);
      regroup(cells, origin);
    }
    sorted = std::move(merged);
  } while (sorted.size() > 1);
}

/// Two vectors that each take a chunk from the same four registers share their
/// first round of shuffles.
void Transposer::pairUp(ArrayRef<ArrayRef<Cell>> vectors) {
  std::map<SmallVector<int, 4>, ArrayRef<Cell>> waiting;
  for (ArrayRef<Cell> cells : vectors) {
    llvm::SmallSetVector<int, 4> registers;
    for (Cell cell : cells)
      registers.insert(writer.getPlace(cell).step);
    if (registers.size() != 4 || batch.size() != 4 || registers.contains(-1))
      continue;
    auto [partner, isFirst] =
        waiting.try_emplace(llvm::to_vector<4>(registers), cells);
    if (isFirst)
      continue;
    std::array<Cells, 4> parts;
    for (Cell cell : llvm::concat<const Cell>(partner->second, cells))
      parts[llvm::find(registers, writer.getPlace(cell).step) -
            registers.begin()]
          .push_back(cell);
    waiting.erase(partner);
    for (size_t first : {0, 2}) {
      parts[first].append(parts[first + 1]);
      writer.gather(parts[first]);
    }
  }
}

void Transposer::flush(Cells cells) {
  writer.sortByDestination(cells);
  size_t lanes = tile.chunkLanes * batch.size();
  SmallVector<ArrayRef<Cell>> vectors;
  for (size_t start = 0; start < cells.size(); start += lanes)
    vectors.push_back(ArrayRef(cells).slice(start, lanes));
  pairUp(vectors);
  for (ArrayRef<Cell> vector : vectors)
    writer.store(vector);
}

void Transposer::transpose() {
  bool readsFirst = tile.traversal == Traversal::ReadsLines;
  Cells pending;
  auto completesLines = [&] {
    size_t line = kLineBytes / request.destinationBytes;
    writer.sortByDestination(pending);
    return pending.size() >= line &&
           writer.areAdjacent(ArrayRef(pending).take_front(line));
  };
  for (Cell origin :
       writer.enumerate(readsFirst ? tile.sourceOrder : tile.destinationOrder,
                        [](TileAxis part) {
                          return std::pair(part.unroll, part.core * part.batch);
                        })) {
    shuffleGroup(origin);
    pending.append(getRegister(core, origin));
    if (!readsFirst && completesLines())
      flush(std::exchange(pending, {}));
  }
  flush(pending);
}

std::optional<Kernel> relayout::makeTileKernel(const Space &space,
                                               const Tile &tile,
                                               const Request &request) {
  // A store's mask is the guards that keep, so no fill may come before them.
  bool isMaskable =
      llvm::is_sorted(space.guards, [](const Guard &a, const Guard &b) {
        return a.outside == kKeep && b.outside != kKeep;
      });
  bool isStatic = true;
  for (const Guard &guard : space.guards) {
    isStatic &= isStaticOn(guard, space);
    for (unsigned axis : space.axes)
      isMaskable &= std::abs(guard.index.getStride(axis).value_or(0).constantOr(
                        INT64_MAX)) <= kMaxLaneStep;
  }
  if (!isStatic && !isMaskable)
    return std::nullopt;
  TileWriter writer(space, tile, request);
  if (tile.padsRows)
    padRows(writer, tile, request);
  else
    Transposer(writer, tile, request).transpose();
  return std::move(writer).finish();
}
