"""Chooses sizes and options for a family of cases, either fixed or at random."""

import math
import random
from dataclasses import dataclass
from typing import TypeVar

from benchmarks.dense.case import SIZES
from benchmarks.dense.ops import DTYPES, Shape

T = TypeVar("T")


@dataclass(frozen=True)
class Free:
    """A size that grows with the case: a multiple of `tile`, unless `ragged`."""

    tile: int = 1
    ragged: bool = False


@dataclass(frozen=True)
class Chooser:
    size: str
    power_of_two: bool
    rng: random.Random | None = None

    def pick(self, *options: T) -> T:
        """The first option, or any when choosing at random."""
        return self.rng.choice(options) if self.rng else options[0]

    def batch(self) -> int:
        usual = {"small": 1, "medium": 2, "large": 16}[self.size]
        return self.pick(usual, max(1, usual // 2))

    def channels(self) -> int:
        return self.pick(64, 32, 128) if self.power_of_two else self.pick(48, 96, 80)

    def shape(self, element: str, *sizes: int | Free) -> Shape:
        """Shares what the fixed sizes leave of the case's bytes among the free ones."""
        left = SIZES[self.size] / DTYPES[element].itemsize
        left /= math.prod(size for size in sizes if isinstance(size, int))
        if self.rng and not self.power_of_two:
            left *= self.rng.uniform(1.0 if self.size == "large" else 0.6, 1.3)
        free = sum(isinstance(size, Free) for size in sizes)
        shape = []
        for size in sizes:
            if isinstance(size, Free):
                size = self._round(left ** (1 / free) * self._skew(free), size, last=free == 1)
                left /= size
                free -= 1
            shape.append(size)
        return tuple(shape)

    def _skew(self, free: int) -> float:
        if free == 1:
            return 1
        if self.rng:
            return math.exp(self.rng.uniform(-2, 2) / free)
        return 1 if self.power_of_two else 0.87

    def _round(self, ideal: float, size: Free, last: bool) -> int:
        """The last size rounds up, so that no case is smaller than it claims."""
        tiles = max(1, ideal / size.tile)
        if self.power_of_two:
            exponent = math.ceil(math.log2(tiles)) if last else round(math.log2(tiles))
            whole = size.tile << exponent
        else:
            whole = size.tile * (math.ceil(tiles) | self.pick(1, 0))
        # Rows keep their power-of-two stride.
        if size.ragged and size.tile > 1 and not (self.power_of_two and last):
            return whole + (self.rng.randrange(1, size.tile) if self.rng else size.tile // 3 | 1)
        return whole
