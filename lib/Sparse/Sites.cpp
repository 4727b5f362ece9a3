#include "Sites.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::relayout;
using namespace mlir::relayout::sparse;

Values Sites::getRow(Emitter &e, Value site) const {
  int64_t numColumns = cast<ShapedType>(table.getType()).getDimSize(1);
  return llvm::map_to_vector(llvm::seq(numColumns), [&](int64_t column) {
    return e.read(table, {site, e.index(column)});
  });
}

/// Writes the row after the last site, and keeps it if the run has entries.
/// Nothing branches on that, which would be as hard to predict as the data.
static void append(Emitter &e, const Sites &sites, Variable &count, Values row,
                   Value begin, Value end) {
  row[sites.channelDim] = begin;
  row.push_back(end);
  for (auto [column, value] : llvm::enumerate(row))
    e.write(value, sites.table, {count.get(), e.index(column)});
  count.incrementIf(e.differs(begin, end));
}

/// The sizes of a table that `append` can put `capacity` sites in.
static Values getTableSizes(Emitter &e, PaddedView &view, Value capacity) {
  return {e.add(capacity, 1), e.index(view.getSizes().size() + 1)};
}

static bool isChannelLast(const PaddedView &view, Entries kind,
                          unsigned channelDim) {
  const Level &last = view.getLevels().back();
  return kind == Entries::Stored && last.dim == channelDim &&
         last.part == Level::Part::Whole &&
         (last.isDense() || !view.mayCrop(channelDim));
}

bool sparse::hasDenseSites(const PaddedView &view, Entries kind,
                           unsigned channelDim) {
  return isChannelLast(view, kind, channelDim) &&
         view.getLevels().back().isDense();
}

/// In a coordinate list each entry is a fibre of its own. Takes the last site
/// off again if `fibre` continues it, and returns where the joined run begins.
static Value rejoin(Emitter &e, const Sites &sites, Variable &count,
                    const Fibre &fibre) {
  Variable begin(e, fibre.begin);
  e.when(e.differs(count.get(), e.index(0)), [&] {
    Value last = e.add(count.get(), -1);
    Value continues = e.equal(sites.getEnd(e, last), fibre.begin);
    for (auto [dim, coordinate] : llvm::enumerate(fibre.origin))
      if (dim != sites.channelDim)
        continues =
            e.both(continues, e.equal(sites.getRow(e, last)[dim], coordinate));
    begin.set(e.select(continues, sites.getBegin(e, last), begin.get()));
    count.set(e.select(continues, last, count.get()));
  });
  return begin.get();
}

static void withSitesInPlace(Emitter &e, PaddedView &view, Sites sites,
                             function_ref<void(const Sites &)> body) {
  Variable count(e, e.index(0));
  view.forEachFibre(Entries::Stored, [&](const Fibre &fibre) {
    count.incrementIf(e.differs(fibre.begin, fibre.end));
  });
  Scratch table(e, getTableSizes(e, view, count.get()), e.getIndexType());
  sites.table = table.get();

  count.set(e.index(0));
  bool isList = isSingletonLT(view.getLevels().back().type);
  view.forEachFibre(Entries::Stored, [&](const Fibre &fibre) {
    Value begin = isList ? rejoin(e, sites, count, fibre) : fibre.begin;
    append(e, sites, count, fibre.origin, begin, fibre.end);
  });
  sites.count = count.get();

  sites.values = view.getValues();
  sites.channels = view.getLastCoordinates();
  auto [begin, end] = view.getInterior(sites.channelDim);
  sites.channelShift = sites.channels ? view.getLow(sites.channelDim) : begin;
  sites.numChannels = e.sub(end, begin);
  body(sites);
}

static void withSortedSites(Emitter &e, PaddedView &view, Entries kind,
                            Sites sites,
                            function_ref<void(const Sites &)> body) {
  Values extents(view.getSizes());
  Value numChannels = std::exchange(extents[sites.channelDim], e.index(1));
  auto getKey = [&](ValueRange at) {
    Value key = e.index(0);
    for (auto [dim, extent] : llvm::enumerate(extents))
      if (dim != sites.channelDim)
        key = e.add(e.mul(key, extent), at[dim]);
    return key;
  };
  Value numKeys = e.index(1);
  for (Value extent : extents)
    numKeys = e.mul(numKeys, extent);

  Buckets buckets(e, numKeys);
  view.forEachEntry(kind,
                    [&](ValueRange at, Value) { buckets.count(getKey(at)); });
  Value numEntries = buckets.accumulate();
  bool isNarrow =
      llvm::isUInt<32>(getConstantIntValue(numChannels).value_or(-1));
  Scratch channels(e, numEntries, e.getIntegerType(isNarrow ? 32 : 64));
  Scratch values(e, numEntries, getElementTypeOrSelf(view.getValues()));
  view.forEachEntry(kind, [&](ValueRange at, Value value) {
    Value place = buckets.claim(getKey(at));
    e.writeIndex(at[sites.channelDim], channels.get(), place);
    e.write(value, values.get(), place);
  });

  Scratch table(e, getTableSizes(e, view, e.min(numKeys, numEntries)),
                e.getIndexType());
  sites.table = table.get();
  Variable count(e, e.index(0)), begin(e, e.index(0));
  e.nest(extents, [&](ValueRange at) {
    Value end = buckets.getEnd(getKey(at));
    append(e, sites, count, at, begin.get(), end);
    begin.set(end);
  });
  sites.count = count.get();
  sites.values = values.get();
  sites.channels = channels.get();
  sites.channelShift = e.index(0);
  body(sites);
}

void sparse::withSites(Emitter &e, PaddedView &view, Entries kind,
                       unsigned channelDim,
                       function_ref<void(const Sites &)> body) {
  Sites sites{};
  sites.channelDim = channelDim;
  if (isChannelLast(view, kind, channelDim))
    withSitesInPlace(e, view, sites, body);
  else
    withSortedSites(e, view, kind, sites, body);
}
