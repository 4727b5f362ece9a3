"""The ways of doing a piece of work. Each module yields one kernel for every variant it tries."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from benchmarks.dense import payload
from benchmarks.dense.buffers import Buffers
from devtools import native
from devtools.timing import Timed


@dataclass(frozen=True)
class Kernel:
    timed: Timed
    # For a contender that owns its output: copies that to the shared destination, to be checked.
    fetch: Callable[[], object] = lambda: None


Contender = Callable[[Buffers], Iterable[Kernel]]


def from_llvm_dialect(module: str, buffers: Buffers, *, optimize: bool = False) -> Kernel:
    library = native.Library(module, optimize=optimize, cached=True)
    tiles = payload.run_time_tiles(buffers.work)
    return Kernel(
        Timed(library.bind_repeated(payload.FUNCTION, buffers.source, buffers.destination, *tiles))
    )
