// Contiguous runs. As in memcpy, a length that is no multiple of the vector
// ends in a vector that overlaps the one before it, so no mask is needed.

#include "Kernels.h"
#include "Tuning.h"

#include <bit>

using namespace mlir;
using namespace mlir::relayout;

static void appendMove(Kernel &kernel, Content content, bool converts,
                       int64_t lanes, Expr source, Expr destination) {
  std::vector<Step> &steps = kernel.steps;
  auto last = [&] { return static_cast<int>(steps.size()) - 1; };
  if (content != kCopy) {
    steps.push_back({Step::Fill, lanes, content});
  } else {
    steps.push_back({Step::Load, lanes, -1, -1, std::move(source)});
    if (converts)
      steps.push_back({Step::Convert, lanes, last()});
  }
  steps.push_back({Step::Store, lanes, last(), -1, std::move(destination)});
}

Kernel relayout::makePointKernel(const Space &space, const Request &request) {
  Kernel kernel;
  appendMove(kernel, space.content, request.converts, Step::kScalar,
             space.source, space.destination);
  return kernel;
}

namespace {
class RunWriter {
public:
  RunWriter(const Space &space, unsigned axis, const Request &request)
      : space(space), axis(axis), request(request),
        lanes(getVectorLanes(request)) {}

  Nodes write(const Expr &begin, const Expr &end) const {
    const Expr &extent = space.extents[axis];
    int64_t longest = (end - begin).constantOr(extent.constantOr(INT64_MAX));
    Expr gain = getStreamingGain(end - begin, longest);
    if (gain.constantOr(-1) >= 0)
      return writeStreamed(begin, end);
    Nodes cached = (end - begin).isConstant()
                       ? writeKnown(begin, longest)
                       : writeUnknown(begin, end, longest);
    if (gain.isConstant())
      return cached;
    return {Branch{gain, writeStreamed(begin, end), std::move(cached)}};
  }

private:
  /// `length` elements from `begin`, without a loop.
  Kernel unroll(const Expr &begin, int64_t length) const {
    Expr source = space.source.replaceAxis(axis, begin);
    Expr destination = space.destination.replaceAxis(axis, begin);
    int64_t widest = std::bit_floor<uint64_t>(std::min(length, lanes));
    Kernel kernel;
    for (int64_t done = 0; done < length;) {
      int64_t width = std::bit_ceil<uint64_t>(std::min(length - done, widest));
      done = std::min(done + width, length);
      appendMove(kernel, space.content, request.converts,
                 width == 1 ? Step::kScalar : width, source + (done - width),
                 destination + (done - width));
    }
    return kernel;
  }

  Loop loop(const Expr &begin, const Expr &end, int64_t step) const {
    return {axis, begin, end, step, {unroll(Expr::axis(axis), step)}};
  }

  Nodes writeKnown(const Expr &begin, int64_t length) const {
    if (length <= kMaxUnrolledVectors * lanes)
      return {unroll(begin, length)};
    int64_t step = kMaxUnrolledVectors / 2 * lanes;
    int64_t looped = (length % step ? length - lanes : length) / step * step;
    Loop main = loop(begin, begin + looped, step);
    if (looped == length)
      main.typicalTrips = length / step;
    return {std::move(main), unroll(begin + looped, length - looped)};
  }

  /// Tries the widest pieces first. Below those, two cover the run.
  Nodes writeUnknown(const Expr &begin, const Expr &end,
                     int64_t longest) const {
    bool isShort =
        longest != INT64_MAX || request.layout.isTileSize(space.extents[axis]);
    Nodes nodes;
    for (int64_t width = 1; width <= std::min(longest, 2 * lanes); width *= 2) {
      Nodes pieces;
      if (width == 2 * lanes && longest > 2 * width)
        pieces.emplace_back(loop(begin, end - width, width));
      else if (width > 1 && longest > width)
        pieces.emplace_back(unroll(begin, width));
      pieces.emplace_back(unroll(end - width, width));
      nodes = {Branch{end - begin - width, std::move(pieces), std::move(nodes),
                      /*choosesLength=*/isShort}};
    }
    return nodes;
  }

  /// Negative where a run of `length`, at most `longest`, is better cached.
  Expr getStreamingGain(const Expr &length, int64_t longest) const {
    const Expr &extent = space.extents[axis];
    int64_t bytes = request.destinationBytes;
    int64_t least = kMinStreamedRunBytes / bytes;
    if (request.scale != Scale::Streamed || space.content != kCopy ||
        longest < least || lanes * bytes < kStreamAlignment ||
        request.layout.isTileSize(extent))
      return -1;
    return length - min(least + max(extent - length, 0), kLongRowBytes / bytes);
  }

  /// Streams the whole lines of the run, wherever it starts.
  Nodes writeStreamed(const Expr &begin, const Expr &end) const {
    int64_t line = std::max(kLineBytes / request.destinationBytes, lanes);
    Expr address =
        floorDiv(request.destinationAddress, request.destinationBytes) +
        space.destination.replaceAxis(axis, begin);
    Expr first = begin + mod(0 - address, line);
    Expr last = first + floorDiv(end - first, line) * line;
    Loop lines = loop(first, last, line);
    for (Step &step : std::get<Kernel>(lines.body.front()).steps)
      if (step.kind == Step::Store) {
        step.kind = Step::Stream;
        step.alignment = lanes * request.destinationBytes;
      }
    lines.typicalTrips = static_cast<int64_t>(std::clamp<double>(
                             estimate(end - begin, request), 1, INT32_MAX)) /
                         line;
    // The stores behind the cached tail would wait for its line.
    Step claim{Step::Claim};
    claim.offset = space.destination.replaceAxis(axis, last);
    Nodes nodes = {Branch{end - last - 1, {Kernel{{claim}}}, {}}};
    llvm::append_range(nodes, writeUnknown(begin, first, line - 1));
    nodes.emplace_back(std::move(lines));
    llvm::append_range(nodes, writeUnknown(last, end, line - 1));
    return nodes;
  }

  const Space &space;
  unsigned axis;
  const Request &request;
  int64_t lanes;
};
} // namespace

Nodes relayout::makeRun(const Space &space, unsigned axis, const Expr &begin,
                        const Expr &end, const Request &request) {
  return RunWriter(space, axis, request).write(begin, end);
}
