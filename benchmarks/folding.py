"""Measures what it costs to pack weights at compile time, and checks the packed weights."""

import argparse
import mmap
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.dense import ops, payload
from benchmarks.dense.case import Work
from benchmarks.dense.contenders.relayout import Relayout
from benchmarks.dense.ops import Pack
from devtools import timing, toolchain

RIGHT_HAND_SIDE = (1, 0)
SIXTEEN_MB = (
    Work("f32", (2048, 2048), (Pack((0, 1), (16, 1)),)),
    Work("f32", (1999, 2099), (Pack((0, 1), (32, 32)),)),
    Work("bf16", (2048, 4096), (Pack(RIGHT_HAND_SIDE, (16, 2), RIGHT_HAND_SIDE),)),
    Work("i8", (4096, 4096), (Pack(RIGHT_HAND_SIDE, (16, 4), RIGHT_HAND_SIDE),)),
)
ONE_GB = replace(SIXTEEN_MB[0], shape=(16384, 16384))
PIECE_BYTES = 16 << 20
ALIGNMENT = "40000000"  # A resource's text starts with this, as 32 bits, low byte first.


def weights(work: Work) -> Iterator[bytes]:
    rng = np.random.default_rng(0)
    for start in range(0, work.source.bytes, PIECE_BYTES):
        yield rng.bytes(min(PIECE_BYTES, work.source.bytes - start))


def write_module(work: Work, path: Path) -> None:
    with path.open("w") as file:
        file.write(payload.on_constant(work, "dense_resource<weights>"))
        file.write(f'{{-# dialect_resources: {{ builtin: {{ weights: "0x{ALIGNMENT}')
        file.writelines(piece.hex() for piece in weights(work))
        file.write('" } } #-}\n')


def check(work: Work, output: Path, *, bytecode: bool) -> None:
    """The output must hold the packed weights, and have no room for the original ones."""
    bits = np.frombuffer(b"".join(weights(work)), f"u{ops.DTYPES[work.element].itemsize}")
    packed = ops.evaluate(work.ops, np, bits.reshape(work.shape)).tobytes()
    if not bytecode:
        packed = packed.hex().upper().encode()
    with output.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        start = content.find(packed[:64])
        if content[start : start + len(packed)] != packed or len(content) > 1.01 * len(packed):
            sys.exit(f"WRONG: {describe(work)} did not fold into the packed weights alone.")


def describe(work: Work) -> str:
    return " to ".join(
        "x".join(map(str, (*o.shape, o.element))) for o in (work.source, work.destination)
    )


def peak_bytes(command: Sequence[str | Path]) -> int:
    process = subprocess.Popen(command)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise toolchain.ToolError(f"{command[0]} failed")
    return usage.ru_maxrss << 10


def measure_memory(source: Path, output: Path) -> str:
    write_module(ONE_GB, output)
    toolchain.run([*toolchain.OPT, output, "--emit-bytecode", "-o", source])
    command = [*toolchain.OPT, *Relayout().schedule_flags(), str(source), "--emit-bytecode"]
    peaks: list[int] = []
    seconds = timing.seconds_per_call(lambda _: peaks.append(peak_bytes([*command, "-o", output])))
    check(ONE_GB, output, bytecode=True)
    return (
        f"1 GB, from bytecode to bytecode, takes {seconds:.1f} s, and at its peak "
        f"{peaks[0] / ONE_GB.source.bytes:.2f} times its size in memory."
    )


def measure_time(source: Path, output: Path) -> str:
    rows = []
    for work in SIXTEEN_MB:
        write_module(work, source)
        commands = {
            "parse and print": [toolchain.OPT[0]],
            "fold": [*toolchain.OPT, *Relayout().schedule_flags()],
        }
        jobs = {
            name: timing.Timed(timing.looped(partial(toolchain.run, [*tool, source, "-o", output])))
            for name, tool in commands.items()
        }
        plain, folding = timing.time_in_turns(jobs, rounds=3).values()
        check(work, output, bytecode=False)
        rows.append(
            [describe(work), f"{plain:.2f} s", f"{folding:.2f} s", f"{folding / plain:.2f}"]
        )
    return report.table(["16 MB of weights", "Parse and print", "With folding", "Ratio"], rows)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.folding", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="skip the 1 GB case (3 GB of disk)")
    parser.add_argument("--publish", action="store_true", help="rewrite the figures in docs/")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "source"), Path(folder, "output")
        # A child's peak counts its parent's, so this comes while the parent is still small.
        memory = "" if options.quick else f"\n\n{measure_memory(*files)}"
        report.conclude("folding", measure_time(*files) + memory, options.publish)
    return 0


if __name__ == "__main__":
    report.run(main)
