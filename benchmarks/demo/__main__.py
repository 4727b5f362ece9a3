"""Runs a packed matmul and a padded sparse convolution, and times the matmul's layout changes."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks import report
from benchmarks.dense.case import Case, Work
from benchmarks.dense.contenders import Contender
from benchmarks.dense.contenders.relayout import Relayout
from benchmarks.dense.measure import OURS, load_peers, measure
from benchmarks.dense.ops import Pack, Shape, Unpack
from devtools import native, timing, toolchain, upstream

HERE = Path(__file__).parent
TILES = (16, 16, 1)
OCCUPIED_SITES = 0.05
LAYOUT_OP = re.compile(
    r"linalg\.(pack|unpack) .* inner_dims_pos = \[(.*?)\] inner_tiles = \[(.*?)\] "
    r".* tensor<(.*)xf32> -> tensor<(.*)xf32>"
)

rng = np.random.default_rng(0)


def whole_numbers(*shape: int) -> NDArray[np.float32]:
    """Small enough for every sum to be exact, in whatever order it is taken."""
    return rng.integers(-8, 9, shape).astype(np.float32)


def check(result: NDArray[Any], expected: NDArray[Any]) -> bool:
    wrong = np.count_nonzero(result != expected)
    print(f"   {f'WRONG: {wrong:,} of' if wrong else 'All'} {result.size:,} values", end=" ")
    print("differ from NumPy's." if wrong else "equal NumPy's.")
    return not wrong


def run_layer(packed: str) -> bool:
    lowered = toolchain.apply_sequences(packed, "relayout_cpu", "relayout_to_llvm")
    activations, weights = whole_numbers(1000, 771), whole_numbers(771, 3072)
    out = whole_numbers(1000, 3072)
    expected = out + activations @ weights
    native.Library(lowered, optimize=True).bind("layer", activations, weights, out)()
    return check(out, expected)


def layout_ops(packed: str) -> Iterator[Case]:
    for kind, *lists in LAYOUT_OP.findall(packed):
        axes, tiles, source, result = (tuple(map(int, re.split("[x,]", text))) for text in lists)
        pack = Pack(axes, tiles)
        op = pack if kind == "pack" else Unpack(pack, result)
        name = f"{kind} {spell(source)} to {spell(result)}"
        yield Case(name, "demo", "medium", Work("f32", source, (op,)))


def spell(shape: Shape) -> str:
    return "x".join(map(str, shape))


def time_layout_ops(packed: str) -> bool:
    timing.pin_to_one_core()
    timing.keep_heap_warm()
    entrants: dict[str, Contender] = {OURS: Relayout(), **load_peers(["plain"])[0]}
    rows = []
    for case in layout_ops(packed):
        result = measure(case, entrants, rounds=15)
        if result.wrong:
            print(f"   WRONG: {case.name} through {result.wrong[0]}.")
            return False
        ours, plain = result.shares[OURS], result.shares["plain"]
        memcpy = case.work.bytes / result.memcpy_seconds / 1e9
        speeds = (f"{memcpy * share:.1f} GB/s" for share in (ours, plain, 1))
        rows.append([case.name, *speeds, f"{ours / plain:.1f}x"])
    print(
        f"\n{report.table(['One thread', 'Relayout', 'Upstream', 'memcpy', 'Over upstream'], rows)}"
    )
    return bool(rows)


def run_sparse_convolution() -> bool:
    module = (HERE / "sparse-convolution.mlir").read_text()
    lowered = upstream.opt(toolchain.apply_sequences(module, "relayout_sparse"), "--sparsifier")
    image = whole_numbers(1, 64, 64, 16) * (rng.random((1, 64, 64, 1)) < OCCUPIED_SITES)
    taps, out = whole_numbers(3, 3, 16, 32), np.zeros((1, 64, 64, 32), np.float32)
    native.Library(lowered).bind("convolve", image, taps, out)()
    padded = np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
    return check(out, np.einsum("nyxcij,ijcf->nyxf", windows, taps))


def main() -> int:
    print(f"\n1. A 1000x771 by 771x3072 f32 matmul, packed {spell(TILES)} by upstream's")
    print("   transform.structured.pack, then through @relayout_cpu in stock mlir-opt.")
    module = (HERE / "layer.mlir").read_text()
    packed = upstream.apply_schedule(module, upstream.pack_each("linalg.matmul", *TILES))
    passed = [run_layer(packed), time_layout_ops(packed)]
    print(
        f"\n2. A padded 3x3 convolution of a 64x64x16 image, {OCCUPIED_SITES:.0%} of it occupied,"
    )
    print("   through @relayout_sparse and stock --sparsifier.")
    passed.append(run_sparse_convolution())
    print(f"\nThe payloads are in {HERE.relative_to(toolchain.ROOT)}/.")
    return int(not all(passed))


if __name__ == "__main__":
    report.run(main)
