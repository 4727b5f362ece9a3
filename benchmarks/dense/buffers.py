"""The memory that all contenders read and write, and the check of what they wrote."""

import functools
import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.dense import case, ops
from benchmarks.dense.case import Operand, Work
from devtools import cache

POOL_BYTES = 512 << 20
HUGE_PAGE = 2 << 20
NOISE_BYTES = 4_000_037  # A prime, so that no stride finds equal data.
DIRT = 0x41  # An ordinary number in every type: XLA rewrites the NaNs that it passes over.


def _pool() -> NDArray[np.uint8]:
    memory = np.empty(POOL_BYTES + HUGE_PAGE, np.uint8)
    return memory[-memory.ctypes.data % HUGE_PAGE :][:POOL_BYTES]


@functools.cache
def _source_pool() -> NDArray[np.uint8]:
    # Whatever the element type, these bytes make no zero, subnormal, infinity, NaN or DIRT.
    noise = np.random.default_rng(0).integers(0, 256, NOISE_BYTES, np.uint8) & 0xBF | 0x10
    pool = _pool()
    pool[: POOL_BYTES - POOL_BYTES % NOISE_BYTES].reshape(-1, NOISE_BYTES)[:] = noise
    return pool


_destination_pool = functools.cache(_pool)


def _flat(memory: NDArray[Any], operand: Operand) -> NDArray[Any]:
    """The start of `memory`, up to the end of the operand's last row."""
    count = operand.placement.offset + math.prod(operand.parent_shape)
    return memory.view(ops.DTYPES[operand.element])[:count]


def rows(memory: NDArray[Any], operand: Operand) -> NDArray[Any]:
    """The operand and the gap after each of its rows."""
    return memory[operand.placement.offset :].reshape(operand.parent_shape)


def _view(memory: NDArray[Any], operand: Operand) -> NDArray[Any]:
    return rows(memory, operand)[..., : operand.shape[-1]]


def _digest(memory: NDArray[Any]) -> str:
    return hashlib.sha256(memory.view(np.uint8).data).hexdigest()


class Buffers:
    def __init__(self, work: Work) -> None:
        self.work = work
        self.source_memory = _flat(_source_pool(), work.source)
        self.destination_memory = _flat(_destination_pool(), work.destination)
        self.source = _view(self.source_memory, work.source)
        self.destination = _view(self.destination_memory, work.destination)

    def soil(self) -> None:
        self.destination_memory.view(np.uint8).fill(DIRT)

    def expected_digest(self) -> str:
        """Of NumPy's result, with the gaps around a view untouched."""

        def evaluate() -> str:
            memory = np.full(self.destination_memory.nbytes, DIRT, np.uint8)
            memory = _flat(memory, self.work.destination)
            _view(memory, self.work.destination)[...] = ops.evaluate(self.work.ops, np, self.source)
            return _digest(memory)

        code = cache.fingerprint(*map(Path, (__file__, ops.__file__, case.__file__)))
        return cache.text((self.work, code, np.__version__), evaluate)

    def holds_expected(self) -> bool:
        return _digest(self.destination_memory) == self.expected_digest()
