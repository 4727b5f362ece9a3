#include "TileWriter.h"

#include "Kernels.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::relayout;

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

  all = enumerate(tile.destinationOrder,
                  [](TileAxis part) { return std::pair(part.extent(), 1); });
  for (auto [rank, cell] : llvm::enumerate(all)) {
    ranks[cell] = static_cast<int64_t>(rank);
    if (contents[cell] == kCopy)
      readable.insert(source[cell]);
    if (contents[cell] != kKeep)
      unwritten.insert(destination[cell]);
  }
}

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

Picks TileWriter::locate(ArrayRef<Cell> cells) const {
  return llvm::map_to_vector<16>(cells,
                                 [&](Cell cell) { return places[cell]; });
}

void TileWriter::place(ArrayRef<Cell> cells, ArrayRef<Pick> picks) {
  for (auto [cell, pick] : llvm::zip_equal(cells, builder.materialize(picks)))
    places[cell] = pick;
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
  for (auto [cell, pick] : llvm::zip_equal(cells, picks))
    if (contents[cell] == kCopy)
      pick.step = step;
  pickOrFill(cells, std::move(picks));
}

void TileWriter::pickOrFill(ArrayRef<Cell> cells, Picks picks) {
  for (auto [cell, pick] : llvm::zip_equal(cells, picks))
    if (contents[cell] != kCopy && contents[cell] != kKeep)
      pick =
          builder.getFill(contents[cell], static_cast<int64_t>(cells.size()));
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

std::optional<Kernel> TileWriter::finish() && {
  if (masksLanes && !hasLaneMasks(request))
    return std::nullopt;
  return std::move(builder).finish();
}

bool relayout::isStaticOn(const Guard &guard, const Space &space) {
  return guard.limit.isConstant() && !guard.index.anyAtom([&](const Atom &a) {
    return a.kind != Atom::Axis || !llvm::is_contained(space.axes, a.id);
  });
}
