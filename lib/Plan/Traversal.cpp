// Choosing how a tile copes with rows at a power-of-two stride.

#include "Schedule.h"
#include "Tuning.h"
#include "llvm/Support/MathExtras.h"

#include <bit>
#include <numeric>

using namespace mlir;
using namespace mlir::relayout;

namespace {
/// Tells which rows share so few sets of the L1 cache that they evict each
/// other.
class Collisions {
public:
  Collisions(const Space &space, const Request &request)
      : space(space), request(request), wayBytes(getWayBytes(request)) {}

  /// For the first `count` rows of `offset` along `chain`. Unset if a stride is
  /// unknown.
  std::optional<bool> among(int64_t count, const Expr &offset, int64_t bytes,
                            ArrayRef<unsigned> chain) const {
    int64_t rowsPerSet = 1;
    for (const unsigned *axis = chain.begin(); axis != chain.end() && count > 1;
         ++axis) {
      int64_t rows = std::min(space.extents[*axis].constantOr(count), count);
      std::optional<int64_t> stride =
          offset.getStride(*axis).value_or(0).getConstant();
      if (!stride)
        return std::nullopt;
      if (std::abs(*stride) * bytes >= kLineBytes)
        rowsPerSet *= llvm::divideCeilSigned(
            rows * std::gcd(*stride * bytes, wayBytes), wayBytes);
      count = llvm::divideCeilSigned(count, rows);
    }
    return rowsPerSet * wayBytes > request.target.l1Bytes;
  }

  /// Negative if the first run-time stride of the source along `chain` would
  /// fill a set with `count` rows.
  Expr getSpread(int64_t count, ArrayRef<unsigned> chain) const {
    int64_t period = std::max<int64_t>(
        wayBytes * kMinL1Ways / count / request.sourceBytes, 1);
    for (unsigned axis : chain)
      if (Expr stride = space.source.getStride(axis).value_or(0);
          !stride.isConstant() && !stride.usesAnyAxis())
        return mod(stride, period) - 1;
    return -1;
  }

private:
  const Space &space;
  const Request &request;
  int64_t wayBytes;
};
} // namespace

int64_t relayout::getWayBytes(const Request &request) {
  return std::bit_floor<uint64_t>(
      std::max(request.target.l1Bytes / kMinL1Ways, kLineBytes));
}

int64_t relayout::getRowsInUse(Traversal traversal, const Request &request) {
  int64_t rows = request.target.l1Bytes / kL1BytesPerRow;
  return traversal == Traversal::FewDestinationRows ? 2 * rows : rows;
}

void relayout::chooseTraversal(Tile &tile, const Space &space,
                               ArrayRef<unsigned> from, ArrayRef<unsigned> to,
                               bool holdsLines, const Request &request) {
  // A line-wide register reads whole lines at no cost in spills. A tile that is
  // cut short, or that narrows its elements, would then store parts of lines.
  bool isLineWide = hasLineVectors(request) && holdsLines &&
                    request.sourceBytes <= request.destinationBytes;
  tile.traversal = isLineWide ? Traversal::ReadsLines : Traversal::WritesLines;
  Collisions collisions(space, request);
  int64_t line = kLineBytes / request.destinationBytes;
  auto readsCollide = [&](int64_t rows) {
    return collisions.among(rows, space.source, request.sourceBytes, to);
  };
  std::optional<bool> reads = readsCollide(line);
  if (request.scale == Scale::StreamedRows && reads == false)
    tile.traversal = Traversal::FewDestinationRows;
  if (request.scale != Scale::Cached)
    return;
  auto writesCollide = [&](int64_t rows) {
    return collisions.among(rows, space.destination, request.destinationBytes,
                            from);
  };
  auto inUse = [&](Traversal way) {
    return std::max(line, getRowsInUse(way, request));
  };
  if (reads == false && writesCollide(line) == true &&
      readsCollide(inUse(Traversal::FewDestinationRows)) == false)
    tile.traversal = Traversal::FewDestinationRows;
  else if (reads == true &&
           writesCollide(inUse(Traversal::FewSourceRows)) == false &&
           !isLineWide)
    tile.traversal = Traversal::FewSourceRows;
  else if (reads.value_or(!request.rowsAreSpread))
    tile.traversal = Traversal::ReadsLines;
  else if (readsCollide(2 * line) == true &&
           writesCollide(std::max(2 * line, kMaxFollowedRows)) == false &&
           !isLineWide)
    tile.traversal = Traversal::FollowsSource;
  if (!reads && !isLineWide)
    tile.spread = collisions.getSpread(std::max(line, 2 * kMinL1Ways), to);
}
