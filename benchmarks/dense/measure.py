"""Checks and times the contenders on one case."""

import importlib
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from benchmarks.dense.buffers import Buffers
from benchmarks.dense.case import CHAINS, Case
from benchmarks.dense.contenders import Contender, memcpy, upstream
from devtools import timing
from devtools.timing import Timed

OURS = "relayout"
OPTIONAL_PEERS = ("onednn", "xla", "pytorch", "iree")
PEERS = ("plain", "tuned", *OPTIONAL_PEERS)
CHAIN_PEERS = ("plain", "tuned", "xla")


@dataclass
class Result:
    """Speeds are shares of memcpy's. `wrong` names whoever had a kernel fail the check."""

    case: Case
    memcpy_seconds: float = 0
    shares: dict[str, float] = field(default_factory=dict)
    wrong: list[str] = field(default_factory=list)


def load_peers(names: Iterable[str]) -> tuple[dict[str, Contender], dict[str, str]]:
    """Those of the peers that are installed, and their versions."""
    peers: dict[str, Contender] = {}
    versions = {}
    for name in names:
        if name not in OPTIONAL_PEERS:
            peers[name] = getattr(upstream, name)
            continue
        try:
            module = importlib.import_module(f"benchmarks.dense.contenders.{name}")
        except ImportError as error:
            print(f"Skipping {name}: {error}. See docs/performance.md.", file=sys.stderr)
            continue
        peers[name], versions[name] = module.kernels, module.VERSION
    return peers, versions


def entrants(case: Case, contenders: Mapping[str, Contender]) -> dict[str, Contender]:
    absent = set(PEERS) - set(CHAIN_PEERS) if case.group == CHAINS else set()
    return {name: contender for name, contender in contenders.items() if name not in absent}


def compile_case(case: Case, contenders: Mapping[str, Contender]) -> None:
    buffers = Buffers(case.work)
    buffers.expected_digest()
    for contender in entrants(case, contenders).values():
        list(contender(buffers))


def _fastest_correct(name: str, contender: Contender, result: Result) -> Timed | None:
    """Only the kernel that would be timed is checked, since checking takes longer than running."""
    buffers = Buffers(result.case.work)
    buffers.soil()
    kernels = list(contender(buffers))
    if len(kernels) > 1:
        jobs = {str(number): kernel.timed for number, kernel in enumerate(kernels)}
        if result.case.size == "large":
            seconds = {key: timing.seconds_per_call(job.repeat) for key, job in jobs.items()}
        else:
            seconds = timing.time_in_turns(jobs, rounds=3, sample_seconds=5e-4)
        kernels = [kernels[int(key)] for key in sorted(seconds, key=seconds.__getitem__)]
    for kernel in kernels:
        buffers.soil()
        kernel.timed.repeat(1)
        kernel.fetch()
        if buffers.holds_expected():
            return kernel.timed
        result.wrong.append(name)
    return None


def measure(case: Case, contenders: Mapping[str, Contender], rounds: int) -> Result:
    result = Result(case)
    copies = memcpy.jobs(Buffers(case.work))
    jobs = dict(copies)
    for name, contender in entrants(case, contenders).items():
        if timed := _fastest_correct(name, contender, result):
            jobs[name] = timed
    seconds = timing.time_in_turns(jobs, max(1, rounds // 3) if case.size == "large" else rounds)
    result.memcpy_seconds = min(seconds.pop(name) for name in copies)
    result.shares = {name: result.memcpy_seconds / taken for name, taken in seconds.items()}
    return result
