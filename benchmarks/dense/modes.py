"""The measurements that leave the peers out: two threads against one, and compile time."""

import os
import re
import statistics
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import report
from benchmarks.dense import payload
from benchmarks.dense.case import SIZES, Case
from benchmarks.dense.contenders import Contender
from benchmarks.dense.contenders.relayout import Relayout
from benchmarks.dense.measure import OURS, Result
from benchmarks.dense.targets import mean
from devtools import native, timing, toolchain

THREADED = "openmp"


def thread_contenders(ours: Relayout, threads: int) -> dict[str, Contender]:
    os.environ.update(OMP_NUM_THREADS=str(threads), OMP_PROC_BIND="true")
    return {OURS: ours, THREADED: replace(ours, to_llvm="relayout_to_llvm_openmp")}


def _speed_up(result: Result) -> float:
    return result.shares[THREADED] / result.shares[OURS]


def thread_line(result: Result) -> str:
    figures = "WRONG"
    if not result.wrong:
        figures = f"{result.shares[OURS]:.2f} -> {result.shares[THREADED]:.2f} of memcpy"
        figures += f"  {_speed_up(result):.2f}x"
    return f"{result.case.name:<34} {result.case.source_type:<22} {figures}"


def thread_summary(results: Sequence[Result]) -> str:
    rows = []
    for size in SIZES:
        if members := [r for r in results if r.case.size == size and not r.wrong]:
            worst = min(members, key=_speed_up)
            lowest = f"{_speed_up(worst):.2f}x (`{worst.case.name}`)"
            rows.append([size, len(members), f"{mean(map(_speed_up, members)):.2f}x", lowest])
    return report.table(["Size", "Cases", "Speed-up", "Lowest"], rows)


def _schedule_milliseconds(module: str, ours: Relayout) -> float:
    """By mlir-opt's own clock, so without the time to start, parse and print."""
    command = [*toolchain.OPT, *ours.schedule_flags(), "--mlir-timing"]
    log = subprocess.run(command, input=module, capture_output=True, text=True, check=True).stderr
    return 1e3 * float(re.findall(r"([\d.]+) \([^(]*\) +InterpreterPass", log)[0])


def compile_times(cases: Sequence[Case], ours: Relayout) -> str:
    columns = "Schedule, ms", "`llc -O3`, ms", "Object file, KB"
    figures = {}
    for case in cases:
        module = payload.on_memrefs(case.work)
        llvm_ir = toolchain.translate(ours.lower(module))
        schedule = _schedule_milliseconds(module, ours)
        with tempfile.TemporaryDirectory() as folder:
            code = Path(folder, "kernel.o")
            compile_code = timing.looped(partial(toolchain.llc, llvm_ir, code, native.HOST))
            llc = 1e3 * timing.seconds_per_call(compile_code)
            kilobytes = code.stat().st_size / 1024
        figures[case] = schedule, llc, kilobytes
        print(
            f"{case.name:<34} schedule {schedule:4.0f} ms  llc {llc:4.0f} ms  {kilobytes:5.1f} KB"
        )
    rows = []
    for size in SIZES:
        if members := [row for case, row in figures.items() if case.size == size]:
            spreads = (
                f"{statistics.median(c):.0f} / {max(c):.0f}" for c in zip(*members, strict=True)
            )
            rows.append([size, len(members), *spreads])
    return "Median / worst:\n\n" + report.table(["Size", "Cases", *columns], rows)
