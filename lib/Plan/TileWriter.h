// Loads, rearranges and stores the cells of a tile, and tracks where each is.
//
// An edge tile takes the same calls. Lanes outside the source are fill values,
// and loads and stores are halved until they touch only what is theirs. An edge
// that is only known at run time masks them instead.

#ifndef RELAYOUT_LIB_PLAN_TILEWRITER_H
#define RELAYOUT_LIB_PLAN_TILEWRITER_H

#include "KernelBuilder.h"
#include "Schedule.h"
#include "llvm/ADT/DenseSet.h"

namespace mlir::relayout {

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

  /// The cells reached by (count, step) along each axis, fastest axis first.
  Cells enumerate(ArrayRef<unsigned> order,
                  function_ref<std::pair<int64_t, int64_t>(TileAxis)>) const;
  /// Every cell, in destination order.
  ArrayRef<Cell> getCells() const { return all; }
  Content getContent(Cell cell) const { return contents[cell]; }
  int64_t getRank(Cell cell) const { return ranks[cell]; }
  Pick getPlace(Cell cell) const { return places[cell]; }
  void sortByDestination(Cells &cells) const;
  bool areAdjacent(ArrayRef<Cell> cells) const {
    return destination.areContiguous(cells);
  }

  /// Each of these leaves `cells` in one register, in that order.
  void load(ArrayRef<Cell> cells);
  void gather(ArrayRef<Cell> cells) { place(cells, locate(cells)); }
  /// The cells that are copied come from `picks`, and the rest are fills.
  void pickOrFill(ArrayRef<Cell> cells, Picks picks);
  void store(ArrayRef<Cell> cells);

  /// Fails if it took masks that the target lacks.
  std::optional<Kernel> finish() &&;

private:
  Picks locate(ArrayRef<Cell> cells) const;
  void place(ArrayRef<Cell> cells, ArrayRef<Pick> picks);
  Picks read(ArrayRef<Cell> cells);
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
  Cells all;
  /// A load or store may spill onto these: the tile reads, or will yet write,
  /// them for another cell.
  DenseSet<Address> readable, unwritten;
  KernelBuilder builder;
};

/// Writes a tile that `padsRows`.
void padRows(TileWriter &writer, const Tile &tile, const Request &request);

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_TILEWRITER_H
