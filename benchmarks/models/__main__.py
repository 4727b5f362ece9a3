"""Packs the matmuls of ResNet-18 and of one BERT layer, and compares the outputs with PyTorch's.

It needs torch, torchvision, transformers and torch-mlir, and downloads both models' weights.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import report
from benchmarks.models import export
from benchmarks.models.program import Program
from devtools import cache, timing, toolchain, upstream

PACK = (
    upstream.pack_each("linalg.matmul", 8, 16, 1)
    + upstream.pack_each("linalg.batch_matmul", 0, 8, 16, 1)
    + upstream.patterns("canonicalization")
)
TOLERANCE = 1e-4  # Of the largest output. The sums are taken in another order than PyTorch's.


def packed(module: Path, schedule: str) -> str:
    """The name of a bytecode file."""

    def write(path: Path) -> None:
        upstream.apply_schedule("", schedule, str(module), "--emit-bytecode", f"-o={path}")

    return str(cache.file((module, schedule, toolchain.version()), write))


def upstream_to_llvm(code: str) -> str:
    return upstream.opt(
        code, "--convert-math-to-llvm", "--convert-math-to-libm", *upstream.BUFFERS_TO_LLVM
    )


def relayout_to_llvm(code: str) -> str:
    return toolchain.apply_sequences(code, "relayout_to_llvm")


def programs(module: Path) -> Iterator[tuple[str, Program]]:
    file = packed(module, PACK + upstream.FOLD)
    code = upstream.apply_schedule("", upstream.LOWER, file, *upstream.BUFFERIZE)
    yield "upstream", Program(code, upstream_to_llvm)
    lower = toolchain.PRELOAD, "--transform-interpreter=entry-point=relayout_lower"
    code = toolchain.opt("", file, *lower, *upstream.BUFFERIZE)
    yield "`@relayout_lower`", Program(code, relayout_to_llvm)
    code = toolchain.apply_sequences("", "relayout_cpu", flags=[packed(module, PACK)])
    yield "`@relayout_cpu`", Program(code, relayout_to_llvm)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.models", description=__doc__)
    parser.add_argument("--model", nargs="+", choices=export.MODELS, default=export.MODELS)
    parser.add_argument("--publish", action="store_true", help="rewrite the table in docs/")
    options = parser.parse_args()
    timing.pin_to_one_core()
    timing.keep_heap_warm()
    rows, all_match = [], True
    for model in options.model:
        exported = export.export(model)
        source, expected = np.load(exported.input), np.load(exported.output)
        scratch = np.empty_like(expected)
        jobs, columns = {}, {}
        for name, program in programs(exported.module):
            error = np.abs(program.run(source, expected) - expected).max() / np.abs(expected).max()
            matches = bool(error < TOLERANCE)
            all_match &= matches
            print(f"{model} through {name}: {'matches' if matches else 'DIFFERS from'} PyTorch")
            jobs[name] = timing.Timed(program.layout_only(source, scratch))
            megabytes = program.allocated_bytes / 2**20
            columns[name] = f"{megabytes:.1f} MB", program.allocations, f"{error:.0e}"
        for name, seconds in timing.time_in_turns(jobs, rounds=9).items():
            rows.append([model, name, f"{1e3 * seconds:.2f} ms", *columns[name]])
    header = ["Model", "Lowering", "Layout time", "Allocated", "Buffers", "Error"]
    report.conclude("models", report.table(header, rows), options.publish, export.versions())
    return int(not all_match)


if __name__ == "__main__":
    report.run(main)
