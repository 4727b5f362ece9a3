// The planner's constants. Each tuned one names the cases of `benchmarks.dense`
// that move most when it does.

#ifndef RELAYOUT_LIB_PLAN_TUNING_H
#define RELAYOUT_LIB_PLAN_TUNING_H

#include <cstddef>
#include <cstdint>

namespace mlir::relayout {

// What all targets are taken to have in common.

constexpr int64_t kLineBytes = 64;
/// The sets are a power of two, so 48 KB has twelve ways.
constexpr int64_t kMinL1Ways = 8;
/// Shuffles within a chunk of this size are cheap.
constexpr int64_t kChunkBytes = 16;

// What a size is taken to be, for ordering loops, if it is not known.

constexpr int64_t kTypicalSize = 256;
constexpr int64_t kTypicalTileSize = 16;
/// A register tile larger than a run-time tile would be all edge.
constexpr int64_t kSmallTileSize = 8;

// Blocking.

/// A tile holds a line of each of a line's worth of words: transpose-2d.
constexpr int64_t kMaxTileBytes = 1024;
/// An edge that is only known at run time has a smaller one: dynamic-16x1.
constexpr int64_t kMaxEdgeTileBytes = 256;
/// Padded rows of narrow elements, up to this long, form a tile: pad-nchw-1.
constexpr int64_t kMaxShortRowBytes = 64;
/// The innermost loop follows the destination for this many trips:
/// f32-16x1-rhs.
constexpr int64_t kInnerTrips = 16;
/// With fewer trips than this it follows the source, since a short loop
/// misleads the stride prefetcher: pad-then-transpose.
constexpr int64_t kMinInnerTrips = 6;
/// A matrix of at most this many tiles a side is one block: transpose-5d.
constexpr int64_t kMaxSmallMatrixTiles = 4;
/// From this size on, it needs no larger block around it: transpose-5d.
constexpr int64_t kMinSmallMatrixBytes = 1024;
/// One source row is kept in use for this many bytes of L1: transpose-windows.
constexpr int64_t kL1BytesPerRow = 512;
/// Where source rows are longer than this, a tile writes whole destination
/// rows, if L2 has so many bytes for each line that they take: transpose-2d.
constexpr int64_t kMaxFollowedRowBytes = 2048;
constexpr int64_t kL2BytesPerRow = 320;
/// But not if the source rows are a multiple of this apart: bf16-16x2-rhs.
constexpr int64_t kL2ClashBytes = 1024;
/// Out of L2, a tile fetches ahead in rows longer than this: f64-8x1.
constexpr int64_t kMinPrefetchedRowBytes = 1024;
/// Runs this long just follow the destination: transpose-3d.
constexpr int64_t kMinUnblockedRunBytes = 512;
/// Runs whose sources are this near follow the source, unless the rows that
/// they go to are a multiple of the second apart: unpack-to-window, f32-32x32.
constexpr int64_t kMaxNearRunBytes = 1024;
constexpr int64_t kRunClashBytes = 512;
/// A block reads runs of this share of L1: run-time-tiles-16x1.
constexpr int64_t kSourceRunsPerL1 = 8;
/// The next level writes runs of this share of L1: f32-8x1-rhs.
constexpr int64_t kDestinationRunsPerL1 = 32;
/// With fewer tiles than this inside, a run-time cut is made further out.
constexpr int64_t kMinCutTrips = 16;
/// Smaller kernels are unrolled to this many stores: dynamic-unpack-8x8.
constexpr int64_t kStoresPerTrip = 4;

// Data that outgrows the caches: the cases of size `large`.

/// How far ahead a tile fetches its rows: transpose-2d.
constexpr int64_t kRowPrefetchBytes = 128;
/// Cached stores to memory slow its reads down, so it looks further.
constexpr int64_t kHugeRowPrefetchBytes = 256;
/// How far ahead a run fetches the lines that it writes: pad-window.
constexpr int64_t kClaimBytes = 128;
/// How far ahead, in bytes read, a streaming kernel fetches, and twice as far
/// if a vector is a line: unpack-16x16.
constexpr int64_t kStreamPrefetchBytes = 2048;
/// Cached runs whose sources lie far apart are written this many in a row:
/// unpack-to-window.
constexpr int64_t kHugeRunTrips = 4;
/// The processor prefetches along this many rows at once: i8-16x4-rhs.
constexpr int64_t kMaxFollowedRows = 32;
/// A few more rows only upset it. So many leave the work to the tile's own
/// prefetches: shifted-bf16-16x2-rhs.
constexpr int64_t kUnfollowedRows = 256;
/// A streaming kernel writes at most this many stretches: from-nchw16c.
constexpr size_t kMaxStreams = 4;
/// Each is this long, unless the next trip continues it: f32-16x1-rhs.
constexpr int64_t kMinStretchBytes = 256;
/// Rows a multiple of this apart share banks of memory, so a streaming tile
/// follows them rather than its source: f32-8x1.
constexpr int64_t kSharedBankBytes = 256;
/// At multiples of this, StreamedLines loses to cached stores, unless a line is
/// one store: filter-16x16.
constexpr int64_t kLineClashBytes = 1024;
/// So does StreamedRows, if two of its rows lie within two lines of a multiple
/// of this apart: transpose-2d.
constexpr int64_t kRowClashBytes = 4096;
/// Padded planes stream as one tile of at most this many vectors: pad-nchw-4.
constexpr int64_t kMaxPlaneTileVectors = 200;
/// A run pays for aligning itself if it is this much longer than the rest of
/// its row, which stays cached: transpose-3d.
constexpr int64_t kMinStreamedRunBytes = 512;
/// A row this long pays for streaming whatever its edges are: pad-nhwc-12.
constexpr int64_t kLongRowBytes = 2048;

// Threads: `--threads 2`.

/// Work of this many times the L2 cache is split into parts.
constexpr int64_t kParallelL2Multiple = 2;
constexpr int64_t kParallelParts = 64;
/// The least share of an innermost loop, in bytes of a run or in trips.
constexpr int64_t kMinPartRunBytes = 4096;
constexpr int64_t kMinPartTrips = 16;

// Bounds on the size of the code and the work of planning: `--compile-time`.

constexpr int64_t kMaxUnrolledVectors = 8;
constexpr int64_t kMaxUnrolledTrips = 4;
/// In kernel steps. A leaf's loops and a loop's cuts count as steps, too.
constexpr int64_t kMaxPlanCost = 4000;
constexpr int64_t kLeafCost = 20;
constexpr int64_t kAtomsPerCost = 16;
/// Above this rank, and for narrow elements, the versions for tile sizes are
/// lean.
constexpr size_t kMaxVersionedRank = 5;
constexpr int kMaxSplits = 32;
constexpr int kMaxQuotientAxes = 2;
/// Keeps the lanes of a mask's test within 32 bits.
constexpr int64_t kMaxLaneStep = 1 << 16;

} // namespace mlir::relayout

#endif // RELAYOUT_LIB_PLAN_TUNING_H
