"""Times padded 3x3 convolutions of sparse inputs beside upstream, PyTorch and spconv."""

import argparse
import functools
import importlib.metadata
import importlib.util
import statistics
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks import report
from devtools import native, timing, toolchain
from devtools.sparse.consumers import NAMED, Consumer
from devtools.sparse.tensors import Array, Encoding, Tensor

PAGE = toolchain.ROOT / "docs/sparse.md"
CHART = toolchain.ROOT / "docs/sparse-density.svg"
DENSITIES = (0.5, 1, 3, 10, 20, 30, 50, 100)  # In percent.
TARGET_DENSITIES = (1, 30)
PATTERNS = ("sites", "elements")
PEERS = ("upstream", "PyTorch", "spconv")
LLC_FLAGS = (*native.HOST, "-fp-contract=fast")
UPSTREAM_FLAGS = [
    f"vl={lanes} reassociate-fp-reductions=true enable-index-optimizations=true"
    for lanes in (0, 8, 16)
]


@dataclass(frozen=True)
class Layer:
    batch: int
    grid: tuple[int, ...]
    channels: int
    filters: int

    def __str__(self) -> str:
        return f"{'x'.join(map(str, (self.batch, *self.grid)))}, {self.channels} to {self.filters}"


LAYERS = (
    Layer(1, (128, 128), 16, 16),
    Layer(4, (56, 56), 32, 32),
    Layer(1, (75, 100), 24, 44),
    Layer(1, (56, 56), 64, 64),
    Layer(2, (28, 28), 128, 128),
    Layer(1, (32, 32, 32), 32, 32),
)


@dataclass(frozen=True)
class Result:
    layer: Layer
    pattern: str
    density: float
    seconds: dict[str, float]

    def speedup(self, peer: str) -> float:
        return self.seconds[peer] / self.seconds["Relayout"]

    def lead(self) -> float:
        """The speedup over the fastest peer."""
        return min(self.speedup(peer) for peer in PEERS if peer in self.seconds)


def make_input(layer: Layer, pattern: str, density: float) -> Array:
    random = np.random.default_rng(1)
    sites = (layer.batch, *layer.grid)
    present = random.random((*sites, 1 if pattern == "sites" else layer.channels)) < density / 100
    return (present * random.uniform(0.5, 1.5, (*sites, layer.channels))).astype(np.float32)


def get_formats(layer: Layer, pattern: str) -> list[str]:
    last = "dense" if pattern == "sites" else "compressed"
    return ["dense", *["compressed"] * len(layer.grid), last]


def compress(dense: Array, formats: Sequence[str]) -> list[Array]:
    """The positions and coordinates of each compressed level, then the values."""
    arrays, parents = [], dense[np.newaxis]
    for format_ in formats:
        if format_ == "dense":
            parents = parents.reshape(-1, *parents.shape[2:])
            continue
        present = np.asarray(parents.any(axis=tuple(range(2, parents.ndim))))
        positions = np.concatenate([[0], present.sum(axis=1).cumsum()])
        arrays += [positions, np.ascontiguousarray(present.nonzero()[1])]
        parents = parents[present]
    return [*arrays, parents]


def make_module(layer: Layer, pattern: str) -> str:
    """`@result` takes an output and `@repeat` a count; then the input's arrays and the filter."""
    formats, rank = get_formats(layer, pattern), len(layer.grid)
    encoding = Encoding.of(*formats)
    source = Tensor((layer.batch, *layer.grid, layer.channels), "f32", (), encoding)
    padded = Tensor(
        (layer.batch, *(s + 2 for s in layer.grid), layer.channels), "f32", (), encoding
    )
    weights = Tensor((*[3] * rank, layer.channels, layer.filters), "f32")
    output = Tensor((layer.batch, *layer.grid, layer.filters), "f32")
    name = {2: "conv_2d_nhwc_hwcf", 3: "conv_3d_ndhwc_dhwcf"}[rank]
    ones = dict.fromkeys("dhw", 1)
    convolution = Consumer(NAMED[name], "dot", {}, ones, ones, name).text(
        f"ins(%padded, %weights : {padded}, {weights}) outs(%zeros : {output})", "f32", "f32"
    )
    levels = [f"%level{i}" for i in range(2 * formats.count("compressed"))]
    amounts = [0, *[1] * rank, 0]
    buffer = str(output).replace("tensor", "memref")
    call = f"func.call @convolve(%source, %weights) : ({source}, {weights}) -> {output}"
    start = f"""{"".join(f"{level}: tensor<?xindex>, " for level in levels)}%values: tensor<?xf32>,
    %weights: {weights}) attributes {{llvm.emit_c_interface}} {{
  %source = sparse_tensor.assemble ({", ".join(levels)}), %values
      : ({", ".join(["tensor<?xindex>"] * len(levels))}), tensor<?xf32> to {source}"""
    return f"""
func.func private @convolve(%source: {source}, %weights: {weights}) -> {output}
    attributes {{no_inline}} {{
  %zero = arith.constant 0.0 : f32
  %padded = tensor.pad %source low{amounts} high{amounts} {{
  ^bb0({", ".join(f"%i{dim}: index" for dim in range(rank + 2))}):
    tensor.yield %zero : f32
  }} : {source} to {padded}
  %empty = tensor.empty() : {output}
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : {output}) -> {output}
  %result = {convolution} -> {output}
  return %result : {output}
}}
func.func @result(%buffer: {buffer}, {start}
  %result = {call}
  bufferization.materialize_in_destination %result in writable %buffer : ({output}, {buffer}) -> ()
  bufferization.dealloc_tensor %result : {output}
  return
}}
func.func @repeat(%count: index, {start}
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %count step %c1 {{
    %result = {call}
    bufferization.dealloc_tensor %result : {output}
  }}
  return
}}"""


def compile_module(module: str, flags: str = "") -> native.Library:
    lowered = toolchain.opt(module, f"--sparsifier=enable-runtime-library=false {flags}")
    return native.Library(lowered, LLC_FLAGS, optimize=True, cached=True)


def aligned(values: Array) -> Array:
    """A copy on a cache line, where MLIR and PyTorch put their tensors."""
    raw = np.empty(values.nbytes + 64, np.uint8)
    start = -raw.ctypes.data % 64
    copy: Array = raw[start : start + values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy


# A way to convolve: repeats it, and gives its dense channels-last result.
Job = tuple[timing.Repeat, Callable[[], Array]]


def compiled_job(library: native.Library, arrays: Sequence[Array], output: Array) -> Job:
    bind = functools.cache(lambda count: library.bind("repeat", count, *arrays))

    def result() -> Array:
        library.bind("result", output, *arrays)()
        return output

    return lambda count: bind(count)(), result


def pytorch_job(dense: Array, weights: Array) -> Job:
    import torch

    rank = dense.ndim - 2
    convolve = torch.nn.functional.conv2d if rank == 2 else torch.nn.functional.conv3d
    layout = torch.channels_last if rank == 2 else torch.channels_last_3d
    images = torch.tensor(dense).movedim(-1, 1)
    kernel = torch.tensor(weights).movedim((-1, -2), (0, 1)).contiguous(memory_format=layout)

    def call() -> Array:
        result: Array = convolve(images, kernel, padding=1).movedim(1, -1).numpy()
        return result

    return timing.looped(call), call


def spconv_job(dense: Array, weights: Array) -> Job:
    """Its result stays sparse while it is timed, which spares it the work of a dense output."""
    warnings.filterwarnings("ignore", module="spconv")
    import spconv.pytorch as spconv
    import torch

    kind = spconv.SparseConv2d if dense.ndim == 4 else spconv.SparseConv3d
    layer = kind(*weights.shape[-2:], 3, padding=1, bias=False).eval().requires_grad_(False)
    layer.weight.copy_(torch.tensor(weights).movedim(-1, 0))
    present = dense.any(axis=-1)
    features = torch.tensor(dense[present])
    sites = torch.tensor(np.argwhere(present), dtype=torch.int32).contiguous()
    source = spconv.SparseConvTensor(features, sites, list(dense.shape[1:-1]), len(dense))
    return timing.looped(lambda: layer(source)), lambda: layer(source).dense(False).numpy()


def measure(layer: Layer, pattern: str, arguments: argparse.Namespace) -> Iterator[Result]:
    module = make_module(layer, pattern)
    ours = compile_module(toolchain.apply_sequences(module, "relayout_sparse"))
    upstreams = {flags: compile_module(module, flags) for flags in UPSTREAM_FLAGS}
    shape = (*[3] * len(layer.grid), layer.channels, layer.filters)
    weights = aligned(np.random.default_rng(2).standard_normal(shape, np.float32))
    output = aligned(np.empty((layer.batch, *layer.grid, layer.filters), np.float32))

    for density in arguments.densities:
        dense = make_input(layer, pattern, density)
        arrays = [*map(aligned, compress(dense, get_formats(layer, pattern))), weights]
        jobs = {
            "PyTorch": pytorch_job(dense, weights),
            "Relayout": compiled_job(ours, arrays, output),
        }
        jobs |= {name: compiled_job(library, arrays, output) for name, library in upstreams.items()}
        if importlib.util.find_spec("spconv"):
            jobs["spconv"] = spconv_job(dense, weights)

        expected = jobs["PyTorch"][1]()
        first = {}
        for name, (repeat, result) in jobs.items():
            output.fill(np.nan)
            np.testing.assert_allclose(result(), expected, atol=1e-3, err_msg=f"{name} is wrong")
            first[name] = timing.seconds_per_call(repeat)
        # Flags that are far behind on the first call are not worth more.
        cutoff = 1.5 * min(first[flags] for flags in UPSTREAM_FLAGS)
        timed = {
            name: timing.Timed(repeat)
            for name, (repeat, _) in jobs.items()
            if name not in UPSTREAM_FLAGS or first[name] <= cutoff
        }
        seconds = timing.time_in_turns(timed, arguments.rounds)
        seconds["upstream"] = min(seconds.pop(flags, np.inf) for flags in UPSTREAM_FLAGS)
        yield Result(layer, pattern, density, seconds)


def summarize(results: Sequence[Result]) -> str:
    densities = sorted({result.density for result in results})
    rows: dict[tuple[Layer, str], list[str]] = {}
    for result in results:
        peer = min(PEERS, key=lambda peer: result.seconds.get(peer, np.inf))
        rows.setdefault((result.layer, result.pattern), []).append(f"{result.lead():.1f} {peer[0]}")
    header = ["Input, channels", "Sparse in", *(f"{density:g}%" for density in densities)]
    text = report.table(header, [[*key, *cells] for key, cells in rows.items()])
    low, high = TARGET_DENSITIES
    if leads := [result.lead() for result in results if low <= result.density <= high]:
        text += (
            f"\n\nFrom {low}% to {high}%, the geometric mean is "
            f"{statistics.geometric_mean(leads):.2f} and the lowest {min(leads):.2f}."
        )
    return text


def draw(results: Sequence[Result]) -> None:
    from matplotlib import pyplot, ticker

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4.2), sharey=True, layout="constrained")
    for panel, pattern in zip(panels, PATTERNS, strict=True):
        for layer, colour in zip(LAYERS, report.COLOURS, strict=False):
            line = [r for r in results if (r.layer, r.pattern) == (layer, pattern)]
            speedups = [result.speedup("PyTorch") for result in line]
            panel.loglog([r.density for r in line], speedups, ".-", color=colour, label=str(layer))
        panel.axhline(1, color="black", linewidth=1)
        panel.set(title=f"Sparse in {pattern}", xlabel="Density (%)")
        panel.set_xticks(sorted({result.density for result in results}))
        for axis in panel.xaxis, panel.yaxis:
            axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Speed over PyTorch's dense convolution")
    panels[1].legend(title="Input, channels")
    figure.savefig(CHART, metadata={"Date": None})


def publish(results: Sequence[Result]) -> None:
    packages = filter(importlib.util.find_spec, ("torch", "spconv"))
    peers = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages)
    source = (
        f"Measured by `python -m benchmarks.sparse_conv` on {report.hardware()} Peers: {peers}."
    )
    report.publish("convolutions", f"{summarize(results)}\n\n{source}", PAGE)
    draw(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the rows whose name has this text")
    parser.add_argument("--densities", type=float, nargs="+", default=DENSITIES, help="in percent")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument(
        "--publish", action="store_true", help="update docs/sparse.md and its chart"
    )
    arguments = parser.parse_args()
    if not importlib.util.find_spec("torch"):
        parser.error("PyTorch is not installed; docs/performance.md says how to get the peers")
    timing.pin_to_one_core()
    timing.keep_heap_warm()

    results = []
    for layer in LAYERS:
        for pattern in PATTERNS:
            if arguments.only not in f"{layer} {pattern}":
                continue
            for result in measure(layer, pattern, arguments):
                times = ", ".join(
                    f"{n} {s * 1e6:.0f} us" for n, s in sorted(result.seconds.items())
                )
                print(f"{layer}, {result.density:g}% of {pattern}: {times}", flush=True)
                results.append(result)
    print(f"\n{summarize(results)}")
    if arguments.publish:
        publish(results)
    return 0


if __name__ == "__main__":
    report.run(main)
