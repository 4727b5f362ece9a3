"""Measures how the sequences' time and memory grow with the op count: python -m devtools.scale."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from devtools import toolchain

SIZES = {"relayout_lower": 2_000, "relayout_cpu": 200}
GROWTH, LIMIT = 10, 13
PLAIN, PACKED = "tensor<?x60xf32>", "tensor<?x15x8x4xf32>"
TILING = "inner_dims_pos = [0, 1] inner_tiles = [8, 4]"
PARAMETERS = f"%v0: {PLAIN}, %rows: index, %tiles: index, %low: index, %fill: f32"
OPS_A_ROUND = 3


def one_round(source: int, n: int) -> str:
    """A pad, a pack and an unpack, with a computation in between that stops fusion."""
    return f"""
      %padded{n} = tensor.pad %v{source} low[%low, 1] high[1, -1] {{
      ^bb0(%i: index, %j: index): tensor.yield %fill : f32
      }} : {PLAIN} to {PLAIN}
      %blocks{n} = tensor.empty(%tiles) : {PACKED}
      %packed{n} = linalg.pack %padded{n} padding_value(%fill : f32) {TILING}
          into %blocks{n} : {PLAIN} -> {PACKED}
      %sum{n} = linalg.add ins(%packed{n}, %packed{n} : {PACKED}, {PACKED})
          outs(%packed{n} : {PACKED}) -> {PACKED}
      %rows{n} = tensor.empty(%rows) : {PLAIN}
      %v{n} = linalg.unpack %sum{n} {TILING} into %rows{n} : {PACKED} -> {PLAIN}"""


def function(name: str, rounds: int) -> str:
    body = "".join(one_round(n, n + 1) for n in range(rounds))
    return f"func.func @{name}({PARAMETERS}) -> {PLAIN} {{{body}\nreturn %v{rounds} : {PLAIN}\n}}\n"


FORMS: dict[str, Callable[[int], str]] = {
    "many functions": lambda rounds: "".join(function(f"f{n}", 1) for n in range(rounds)),
    "one function": lambda rounds: function("f", rounds),
}


def measure(module: str, sequence: str) -> tuple[float, float]:
    """The processor seconds and peak megabytes of a whole `mlir-opt` run."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "input.mlir")
        path.write_text(module)
        flags = [toolchain.PRELOAD, f"--transform-interpreter=entry-point={sequence}"]
        command = [*toolchain.OPT, str(path), "--mlir-disable-threading", *flags]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise toolchain.ToolError(f"@{sequence} exited with {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main() -> int:
    print("| Sequence | Form | Ops | Seconds | Growth | Peak MB | Growth |\n" + "|---" * 7 + "|")
    worst = 0.0
    for sequence, ops in SIZES.items():
        for form, write in FORMS.items():
            rounds = -(-ops // OPS_A_ROUND)
            few, many = (measure(write(n), sequence) for n in (rounds, rounds * GROWTH))
            time, memory = many[0] / few[0], many[1] / few[1]
            print(
                f"| `@{sequence}` | {form} | {ops:,} to {ops * GROWTH:,} "
                f"| {few[0]:.2f} to {many[0]:.2f} | {time:.1f}x "
                f"| {few[1]:.0f} to {many[1]:.0f} | {memory:.1f}x |",
                flush=True,
            )
            worst = max(worst, time, memory)
    return 0 if worst <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
