// The shuffle network of a tile, for any element width and vector width.
//
// The network is a merge sort. Load chunks in source order, sort each by
// destination order, then merge neighbours, doubling the sorted length at each
// stage. For a 4x4 transpose that yields the usual two rounds of interleaves;
// for 16x4 bytes or three channels it yields theirs. A wide register holds
// several such cores side by side, so no stage but the last crosses a chunk.
//
// An edge tile is the same network. Lanes outside the source are fill values,
// and loads and stores are halved until they touch only what is theirs. An edge
// that is only known at run time masks them instead.
//
// A tile that only pads rows needs no network: see `padRows`.

#include "KernelBuilder.h"
#include "Kernels.h"
#include "Tuning.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// A point of the tile, as its row-major number.
using Cell = int64_t;
using Cells = SmallVector<Cell, 16>;
/// A part that is only known at run time, by number, and a constant.
using Address = std::pair<unsigned, int64_t>;

/// Where the cells lie in one buffer.
class Addresses {
public:
  Addresses(const Expr &offset, const Tile &tile) {
    Expr origin = offset;
    for (const TileAxis &part : tile.axes)
      origin = origin.replaceAxis(part.axis, 0);
    bases = {origin};
    cells = {{0, 0}};
    for (const TileAxis &part : tile.axes)
      extend(part.extent(), offset.getStride(part.axis).value_or(0));
  }

  size_t size() const { return cells.size(); }
  Address operator[](Cell cell) const { return cells[cell]; }
  Expr getOffset(Cell cell) const {
    return bases[cells[cell].first] + cells[cell].second;
  }
  bool areContiguous(ArrayRef<Cell> run) const {
    Address next = cells[run.front()];
    return llvm::all_of(run, [&](Cell cell) {
      return cells[cell] == Address(next.first, next.second++);
    });
  }

private:
  void extend(int64_t extent, const Expr &stride) {
    int64_t step = stride.getConstantTerm();
    int64_t copies = stride.isConstant() ? 1 : extent;
    SmallVector<Expr> widerBases;
    for (const Expr &base : bases)
      for (int64_t i : llvm::seq(copies))
        widerBases.push_back(base + (stride - step) * i);
    SmallVector<Address> widerCells;
    for (auto [base, constant] : cells)
      for (int64_t i : llvm::seq(extent))
        widerCells.emplace_back(base * copies + i % copies,
                                constant + i * step);
    bases = std::move(widerBases);
    cells = std::move(widerCells);
  }

  SmallVector<Expr> bases;
  SmallVector<Address> cells;
};

class TileWriter {
public:
  TileWriter(const Space &space, const Tile &tile, const Request &request);

  std::optional<Kernel> write() &&;

private:
  Cells enumerate(ArrayRef<unsigned> order,
                  function_ref<std::pair<int64_t, int64_t>(TileAxis)>) const;
  void sortByDestination(Cells &cells) const;
  Cells getRegister(ArrayRef<Cell> chunk, Cell origin) const;
  Picks locate(ArrayRef<Cell> cells) const;
  void place(ArrayRef<Cell> cells, ArrayRef<Pick> picks);
  void regroup(ArrayRef<Cell> cells, Cell origin);
  Picks read(ArrayRef<Cell> cells);
  void load(ArrayRef<Cell> cells);
  void store(ArrayRef<Cell> cells);
  void pairUp(ArrayRef<ArrayRef<Cell>> vectors);
  void flush(Cells cells);
  void shuffleGroup(Cell origin);
  void transpose();
  void padRows();
  LaneTest getTest(const Guard &guard, ArrayRef<Cell> cells);
  std::vector<LaneTest> getTests(ArrayRef<Cell> cells, bool forStore);

  const Tile &tile;
  const Request &request;
  /// The guards, if they are tested at run time.
  SmallVector<Guard, 2> masks;
  bool masksLanes = false;
  Addresses source, destination;
  /// By cell: what it holds, its rank in the destination, and its lane now.
  SmallVector<Content> contents;
  SmallVector<int64_t> ranks;
  SmallVector<Pick> places;
  SmallVector<int64_t> cellStrides;
  /// The cells of one core in source order, and the origin of each in a batch.
  Cells core, batch;
  /// A load or store may spill onto these: the tile reads, or will yet write,
  /// them for another cell.
  DenseSet<Address> readable, unwritten;
  KernelBuilder builder;
};
} // namespace

TileWriter::TileWriter(const Space &space, const Tile &tile,
                       const Request &request)
    : tile(tile), request(request), source(space.source, tile),
      destination(space.destination, tile), contents(source.size(), kCopy),
      ranks(source.size()), places(source.size()),
      cellStrides(computeStrides(llvm::map_to_vector(
          tile.axes, [](TileAxis part) { return part.extent(); }))) {
  if (!llvm::all_of(space.guards,
                    [&](const Guard &g) { return isStaticOn(g, space); }))
    masks = space.guards;
  else
    for (const Guard &guard : llvm::reverse(space.guards)) {
      Addresses indices(guard.index, tile);
      for (auto [cell, content] : llvm::enumerate(contents))
        if (int64_t index = indices.getOffset(cell).getConstantTerm();
            index < 0 || index >= guard.limit.getConstantTerm())
          content = guard.outside;
    }

  core = enumerate(tile.sourceOrder,
                   [](TileAxis part) { return std::pair(part.core, 1); });
  batch = enumerate(tile.destinationOrder, [](TileAxis part) {
    return std::pair(part.batch, part.core);
  });
  Cells all = enumerate(tile.destinationOrder, [](TileAxis part) {
    return std::pair(part.extent(), 1);
  });
  for (auto [rank, cell] : llvm::enumerate(all)) {
    ranks[cell] = static_cast<int64_t>(rank);
    if (contents[cell] == kCopy)
      readable.insert(source[cell]);
    if (contents[cell] != kKeep)
      unwritten.insert(destination[cell]);
  }
}

/// The cells reached by (count, step) along each axis, fastest axis first.
Cells TileWriter::enumerate(
    ArrayRef<unsigned> order,
    function_ref<std::pair<int64_t, int64_t>(TileAxis)> range) const {
  Cells cells = {0};
  for (unsigned place : order) {
    auto [count, step] = range(tile.axes[place]);
    size_t inner = cells.size();
    for (int64_t i = 1; i < count; ++i)
      for (size_t j = 0; j < inner; ++j)
        cells.push_back(cells[j] + i * step * cellStrides[place]);
  }
  return cells;
}

void TileWriter::sortByDestination(Cells &cells) const {
  llvm::sort(cells, [&](Cell a, Cell b) { return ranks[a] < ranks[b]; });
}

/// One chunk of the core, in each copy of the batch.
Cells TileWriter::getRegister(ArrayRef<Cell> chunk, Cell origin) const {
  Cells cells;
  for (Cell copy : batch)
    for (Cell cell : chunk)
      cells.push_back(origin + copy + cell);
  return cells;
}

Picks TileWriter::locate(ArrayRef<Cell> cells) const {
  return llvm::map_to_vector<16>(cells,
                                 [&](Cell cell) { return places[cell]; });
}

void TileWriter::place(ArrayRef<Cell> cells, ArrayRef<Pick> picks) {
  for (auto [cell, pick] : llvm::zip_equal(cells, builder.materialize(picks)))
    places[cell] = pick;
}

/// Shuffles the core's `cells` into registers, in that order.
void TileWriter::regroup(ArrayRef<Cell> cells, Cell origin) {
  for (; !cells.empty(); cells = cells.drop_front(tile.chunkLanes)) {
    Cells lanes = getRegister(cells.take_front(tile.chunkLanes), origin);
    place(lanes, locate(lanes));
  }
}

LaneTest TileWriter::getTest(const Guard &guard, ArrayRef<Cell> cells) {
  Addresses indices(guard.index, tile);
  LaneTest test{indices.getOffset(cells.front()), guard.limit, {}};
  for (Cell cell : cells)
    test.steps.push_back(indices[cell].second - indices[cells.front()].second);
  return test;
}

std::vector<LaneTest> TileWriter::getTests(ArrayRef<Cell> cells,
                                           bool forStore) {
  std::vector<LaneTest> tests;
  for (const Guard &guard : masks)
    if (!forStore || guard.outside == kKeep) {
      tests.push_back(getTest(guard, cells));
      masksLanes |= !tests.back().isUniform();
    }
  return tests;
}

Picks TileWriter::read(ArrayRef<Cell> cells) {
  auto isCopied = [&](Cell cell) { return contents[cell] == kCopy; };
  Picks picks(cells.size());
  if (llvm::none_of(cells, isCopied))
    return picks;
  if (!source.areContiguous(cells) || !llvm::all_of(cells, [&](Cell cell) {
        return readable.contains(source[cell]);
      })) {
    picks = read(cells.take_front(cells.size() / 2));
    picks.append(read(cells.drop_front(cells.size() / 2)));
    return builder.materialize(picks);
  }
  auto lanes = static_cast<int64_t>(cells.size());
  Step load{Step::Load, lanes, -1, -1, source.getOffset(cells.front())};
  load.tests = getTests(cells, /*forStore=*/false);
  int step = builder.add(std::move(load));
  for (int64_t lane : llvm::seq(lanes))
    if (isCopied(cells[lane]))
      picks[lane] = {step, lane};
  return picks;
}

void TileWriter::load(ArrayRef<Cell> cells) {
  auto lanes = static_cast<int64_t>(cells.size());
  Picks picks = read(cells);
  int step = builder.gather(picks);
  if (step >= 0 && request.converts)
    step = builder.add({Step::Convert, lanes, step});
  for (const Guard &guard : llvm::reverse(masks)) {
    if (guard.outside == kKeep)
      continue;
    Step select{Step::Select, lanes, step,
                builder.getFill(guard.outside, lanes).step};
    select.tests = {getTest(guard, cells)};
    step = builder.add(std::move(select));
  }
  for (auto [cell, pick] : llvm::zip_equal(cells, picks)) {
    if (contents[cell] == kCopy)
      pick.step = step;
    else if (contents[cell] != kKeep)
      pick = builder.getFill(contents[cell], lanes);
  }
  place(cells, picks);
}

void TileWriter::store(ArrayRef<Cell> cells) {
  if (llvm::all_of(cells, [&](Cell cell) { return contents[cell] == kKeep; }))
    return;
  if (!destination.areContiguous(cells) || !llvm::all_of(cells, [&](Cell cell) {
        return contents[cell] != kKeep || unwritten.contains(destination[cell]);
      })) {
    store(cells.take_front(cells.size() / 2));
    store(cells.drop_front(cells.size() / 2));
    return;
  }
  Step store{Step::Store, static_cast<int64_t>(cells.size()),
             builder.gather(locate(cells)), -1,
             destination.getOffset(cells.front())};
  store.tests = getTests(cells, /*forStore=*/true);
  builder.add(std::move(store));
  for (Cell cell : cells)
    if (contents[cell] != kKeep)
      unwritten.erase(destination[cell]);
}

void TileWriter::shuffleGroup(Cell origin) {
  SmallVector<Cells> sorted;
  for (size_t start = 0; start < core.size(); start += tile.chunkLanes) {
    Cells &chunk =
        sorted.emplace_back(ArrayRef(core).slice(start, tile.chunkLanes));
    load(getRegister(chunk, origin));
    sortByDestination(chunk);
    if (llvm::isPowerOf2_64(core.size()))
      regroup(chunk, origin);
  }
  llvm::sort(sorted, [&](const Cells &a, const Cells &b) {
    return ranks[a.front()] < ranks[b.front()];
  });

  do {
    size_t ways = sorted.size() % 2 == 0 ? 2 : sorted.size();
    SmallVector<Cells> merged(sorted.size() / ways);
    for (auto [i, cells] : llvm::enumerate(sorted))
      merged[i / ways].append(cells);
    for (Cells &cells : merged) {
      sortByDestination(cells);
      regroup(cells, origin);
    }
    sorted = std::move(merged);
  } while (sorted.size() > 1);
}

/// Two vectors that each take a chunk from the same four registers share their
/// first round of shuffles.
void TileWriter::pairUp(ArrayRef<ArrayRef<Cell>> vectors) {
  std::map<SmallVector<int, 4>, ArrayRef<Cell>> waiting;
  for (ArrayRef<Cell> cells : vectors) {
    llvm::SmallSetVector<int, 4> registers;
    for (Cell cell : cells)
      registers.insert(places[cell].step);
    if (registers.size() != 4 || batch.size() != 4 || registers.contains(-1))
      continue;
    auto [partner, isFirst] =
        waiting.try_emplace(llvm::to_vector<4>(registers), cells);
    if (isFirst)
      continue;
    std::array<Cells, 4> parts;
    for (Cell cell : llvm::concat<const Cell>(partner->second, cells))
      parts[llvm::find(registers, places[cell].step) - registers.begin()]
          .push_back(cell);
    waiting.erase(partner);
    for (size_t first : {0, 2}) {
      parts[first].append(parts[first + 1]);
      place(parts[first], locate(parts[first]));
    }
  }
}

void TileWriter::flush(Cells cells) {
  sortByDestination(cells);
  size_t lanes = tile.chunkLanes * batch.size();
  SmallVector<ArrayRef<Cell>> vectors;
  for (size_t start = 0; start < cells.size(); start += lanes)
    vectors.push_back(ArrayRef(cells).slice(start, lanes));
  pairUp(vectors);
  for (ArrayRef<Cell> vector : vectors)
    store(vector);
}

/// Each chunk of the destination is one unaligned load, spread out over fills.
void TileWriter::padRows() {
  auto written = llvm::filter_to_vector(
      core, [&](Cell cell) { return contents[cell] != kKeep; });
  auto copied = llvm::filter_to_vector(
      core, [&](Cell cell) { return contents[cell] == kCopy; });
  auto total = static_cast<int64_t>(written.size());
  auto last = static_cast<int64_t>(copied.size()) - 1;
  int64_t lanes =
      llvm::bit_floor<uint64_t>(std::min(getVectorLanes(request), total));
  int64_t chunk = std::min(tile.chunkLanes, lanes);
  auto countBefore = [&](Cell cell) {
    return llvm::partition_point(
               copied, [&](Cell c) { return ranks[c] < ranks[cell]; }) -
           copied.begin();
  };
  for (int64_t done = 0; done < total; done += lanes) {
    auto cells = ArrayRef(written).slice(std::min(done, total - lanes), lanes);
    Cells windows;
    Picks picks;
    int64_t first = 0;
    for (auto [lane, cell] : llvm::enumerate(cells)) {
      if (lane % chunk == 0 && last >= 0) {
        first =
            std::max<int64_t>(std::min(countBefore(cell), last + 1 - chunk), 0);
        for (int64_t i : llvm::seq(chunk))
          windows.push_back(copied[std::min(first + i, last)]);
      }
      picks.push_back({-1, static_cast<int64_t>(windows.size()) - chunk +
                               countBefore(cell) - first});
    }
    if (last >= 0)
      load(windows);
    for (auto [cell, pick] : llvm::zip_equal(cells, picks))
      pick = contents[cell] == kCopy
                 ? Pick{places[windows.front()].step, pick.lane}
                 : builder.getFill(contents[cell], lanes);
    place(cells, picks);
    store(cells);
  }
}

void TileWriter::transpose() {
  bool readsFirst = tile.traversal == Traversal::ReadsLines;
  Cells pending;
  auto completesLines = [&] {
    size_t line = kLineBytes / request.destinationBytes;
    sortByDestination(pending);
    return pending.size() >= line &&
           destination.areContiguous(ArrayRef(pending).take_front(line));
  };
  for (Cell origin :
       enumerate(readsFirst ? tile.sourceOrder : tile.destinationOrder,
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

std::optional<Kernel> TileWriter::write() && {
  if (tile.padsRows)
    padRows();
  else
    transpose();
  if (masksLanes && !hasLaneMasks(request))
    return std::nullopt;
  return std::move(builder).finish();
}

bool relayout::isStaticOn(const Guard &guard, const Space &space) {
  return guard.limit.isConstant() && !guard.index.anyAtom([&](const Atom &a) {
    return a.kind != Atom::Axis || !llvm::is_contained(space.axes, a.id);
  });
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
  return TileWriter(space, tile, request).write();
}
