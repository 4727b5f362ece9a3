"""One piece of work to time, and where its operands lie in memory."""

import enum
import functools
import math
from dataclasses import dataclass

from benchmarks.dense.ops import DTYPES, Convert, Op, Shape

SIZES = {"small": 256 << 10, "medium": 4 << 20, "large": 64 << 20}
CHAINS = "chains"


class Known(enum.Enum):
    """What the payload states at compile time."""

    EVERYTHING = enum.auto()
    TILES = enum.auto()
    RANKS = enum.auto()


@dataclass(frozen=True)
class Placement:
    """An operand starts `offset` elements past a page, with `gap` unused after each row."""

    offset: int = 0
    gap: int = 0


@dataclass(frozen=True)
class Operand:
    shape: Shape
    element: str
    placement: Placement

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * DTYPES[self.element].itemsize

    @property
    def parent_shape(self) -> Shape:
        return (*self.shape[:-1], self.shape[-1] + self.placement.gap)


@dataclass(frozen=True)
class Work:
    """`ops` applied in turn. Work with run-time sizes is a single op."""

    element: str
    shape: Shape
    ops: tuple[Op, ...]
    known: Known = Known.EVERYTHING
    read_from: Placement = Placement()
    write_to: Placement = Placement()

    @property
    def source(self) -> Operand:
        return Operand(self.shape, self.element, self.read_from)

    @property
    def destination(self) -> Operand:
        shape = functools.reduce(lambda shape, op: op.shape(shape), self.ops, self.shape)
        elements = [self.element, *(op.element for op in self.ops if isinstance(op, Convert))]
        return Operand(shape, elements[-1], self.write_to)

    @property
    def bytes(self) -> int:
        """The size of the memcpy that reads and writes as much in all."""
        return (self.source.bytes + self.destination.bytes) // 2

    @property
    def on_views(self) -> bool:
        return self.read_from != Placement() or self.write_to != Placement()


@dataclass(frozen=True)
class Case:
    name: str
    group: str
    size: str
    work: Work

    @property
    def source_type(self) -> str:
        return "x".join(map(str, (*self.work.shape, self.work.element)))
