// Recognises convolutions and matrix products, and plans their register tiles:
//
//   out[site - tap, lane] += entry[site, channel] * filter[tap, channel, lane]

#ifndef RELAYOUT_LIB_SPARSE_CONTRACTION_H
#define RELAYOUT_LIB_SPARSE_CONTRACTION_H

#include "Consumer.h"
#include "Relayout/Plan/Target.h"

namespace mlir::relayout::sparse {

/// An argument of the body and the casts that take it to the multiplication.
struct Factor {
  OpOperand *operand;
  SmallVector<Operation *> casts;
};

struct Contraction {
  Factor entry, filter;
  unsigned channelDim, channelLoop, laneLoop;
  /// The loop of each dimension of the filter.
  SmallVector<unsigned> filterLoops;
  /// The free loops but the lanes.
  SmallVector<unsigned> outerLoops;
  /// Whether two sites may need different parts of the filter for one tap.
  bool filterVariesBySite;
};

std::optional<Contraction> matchContraction(const Consumer &consumer);

/// The sums that stay in registers over a site's channels.
struct Tile {
  int64_t numSites, numVectors;
  /// The tap loops that the tile unrolls, and their values at each of its taps,
  /// in lexicographic order.
  SmallVector<unsigned> tapLoops = {};
  SmallVector<SmallVector<int64_t>> taps = {{}};
  /// The dimension of the first tap loop, if sums can move on along it from one
  /// site to its neighbour.
  std::optional<unsigned> slidingDim = std::nullopt;

  int64_t getNumTaps() const { return static_cast<int64_t>(taps.size()); }
  bool unrolls(const Subscript &subscript) const;
};

struct TileRequest {
  Target target;
  int64_t vectorLanes;
  /// Whether every site has all its channels.
  bool hasDenseSites;
  /// Whether there are so many entries that the filter should stay in L1.
  bool reusesFilter;
};

Tile chooseTile(const Consumer &consumer, const Contraction &contraction,
                const TileRequest &request);

} // namespace mlir::relayout::sparse

#endif // RELAYOUT_LIB_SPARSE_CONTRACTION_H
