"""Times several ways of doing one job in turns, so that drift in the machine hits all alike."""

import ctypes
import math
import os
import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

# A job pays for writing back what the one before it left in the cache, unless it is warmed up.
# For calls longer than this, that is too little to matter.
WARM_UP_LIMIT_SECONDS = 0.05

Repeat = Callable[[int], object]


@dataclass(frozen=True)
class Timed:
    """`repeat(n)` does the job n times. `idle(n)` makes the same calls on next to no data."""

    repeat: Repeat
    idle: Repeat | None = None


def looped(call: Callable[[], object]) -> Repeat:
    """Repeats `call` from Python. For a job of microseconds, see `native.repeated`."""

    def repeat(count: int) -> None:
        for _ in range(count):
            call()

    return repeat


def seconds_per_call(repeat: Repeat, count: int = 1) -> float:
    start = time.perf_counter()
    repeat(count)
    return (time.perf_counter() - start) / count


def time_in_turns(
    jobs: Mapping[str, Timed], rounds: int = 7, sample_seconds: float = 2e-3
) -> dict[str, float]:
    """The median seconds per call of each job, less its idle time. Run each job once before."""
    estimates = {name: seconds_per_call(job.repeat) for name, job in jobs.items()}
    samples: dict[str, list[float]] = {name: [] for name in jobs}
    overheads: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            count = math.ceil(sample_seconds / estimates[name])
            if estimates[name] < WARM_UP_LIMIT_SECONDS:
                job.repeat(1)
            estimates[name] = seconds_per_call(job.repeat, count)
            samples[name].append(estimates[name])
            if job.idle:
                job.idle(1)
                overheads[name].append(seconds_per_call(job.idle, count))
    return {
        name: statistics.median(samples[name]) - min(overheads[name], default=0) for name in jobs
    }


def pin_to_one_core() -> None:
    """Call this before importing a peer: threads that start later inherit it."""
    os.environ["OMP_NUM_THREADS"] = "1"
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def keep_heap_warm(size: int = 1 << 29) -> None:
    """Makes malloc reuse pages that are mapped already, so that no temporary costs a page fault."""
    trim_threshold, mmap_max, arena_max = -1, -4, -8  # From glibc's malloc.h.
    for option, value in (trim_threshold, -1), (mmap_max, 0), (arena_max, 1):
        ctypes.CDLL(None).mallopt(option, value)
    np.ones(size, np.uint8)
