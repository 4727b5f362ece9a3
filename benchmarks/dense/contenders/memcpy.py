"""The C library's memcpy, on as many bytes as the work moves."""

import ctypes
from pathlib import Path

from benchmarks.dense.buffers import Buffers
from devtools import native
from devtools.timing import Timed

# Within the L2 cache, `rep movsb` on AMD processors has spells at two thirds of its usual speed,
# which would flatter everyone else. There, copying in pieces runs too, and the faster one counts.
PIECES_BELOW_BYTES = 1 << 20


def jobs(buffers: Buffers) -> dict[str, Timed]:
    functions = {"memcpy": ctypes.CDLL(None).memcpy}
    if buffers.work.bytes < PIECES_BELOW_BYTES:
        pieces = native.c_library(Path(__file__).with_suffix(".c")).memcpy_in_pieces
        functions["memcpy in pieces"] = pieces
    addresses = buffers.destination_memory.ctypes.data, buffers.source_memory.ctypes.data
    return {
        name: Timed(native.repeated(function, *addresses, buffers.work.bytes))
        for name, function in functions.items()
    }
