"""The layout ops that cases are made of, and what they mean in NumPy's terms.

Pack and unpack break down into the other ops. Those evaluate with NumPy or with jax.numpy,
whichever is passed as `xp`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np

Shape = tuple[int, ...]

DTYPES: dict[str, np.dtype[Any]] = {
    "i8": np.dtype(np.int8),
    "f16": np.dtype(np.float16),
    "bf16": np.dtype(ml_dtypes.bfloat16),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
}


@dataclass(frozen=True)
class Pad:
    """Pads with zeros."""

    low: Shape
    high: Shape

    def shape(self, source: Shape) -> Shape:
        return tuple(map(sum, zip(self.low, source, self.high, strict=True)))

    def evaluate(self, xp: Any, array: Any) -> Any:
        return xp.pad(array, list(zip(self.low, self.high, strict=True)))


@dataclass(frozen=True)
class Transpose:
    permutation: Shape

    def shape(self, source: Shape) -> Shape:
        return tuple(source[axis] for axis in self.permutation)

    def evaluate(self, xp: Any, array: Any) -> Any:
        return xp.transpose(array, self.permutation)


@dataclass(frozen=True)
class Convert:
    """Narrows floats to `element`."""

    element: str

    def shape(self, source: Shape) -> Shape:
        return source

    def evaluate(self, xp: Any, array: Any) -> Any:
        return array.astype(DTYPES[self.element])


@dataclass(frozen=True)
class Reshape:
    sizes: Shape

    def shape(self, source: Shape) -> Shape:
        return self.sizes

    def evaluate(self, xp: Any, array: Any) -> Any:
        return array.reshape(self.sizes)


@dataclass(frozen=True)
class Trim(Reshape):
    """Keeps the leading `sizes` elements."""

    def evaluate(self, xp: Any, array: Any) -> Any:
        return array[tuple(map(slice, self.sizes))]


Step = Pad | Transpose | Convert | Reshape


@dataclass(frozen=True)
class Pack:
    """The attributes of `linalg.pack`. Ragged tiles are padded with zeros."""

    inner_dims_pos: Shape
    inner_tiles: Shape
    outer_dims_perm: Shape = ()

    def tile(self, axis: int) -> int:
        return dict(zip(self.inner_dims_pos, self.inner_tiles, strict=True)).get(axis, 1)

    def outer_order(self, rank: int) -> Shape:
        return self.outer_dims_perm or tuple(range(rank))

    def padding(self, plain: Shape) -> Shape:
        return tuple(-size % self.tile(axis) for axis, size in enumerate(plain))

    def shape(self, source: Shape) -> Shape:
        outer = (-(-source[axis] // self.tile(axis)) for axis in self.outer_order(len(source)))
        return (*outer, *self.inner_tiles)

    def permutation(self, rank: int) -> Shape:
        """From the plain shape with each tiled axis split in two, to the packed shape."""
        first = [axis + sum(tiled < axis for tiled in self.inner_dims_pos) for axis in range(rank)]
        outer = (first[axis] for axis in self.outer_order(rank))
        return (*outer, *(first[axis] + 1 for axis in self.inner_dims_pos))

    def inverse(self, rank: int) -> Transpose:
        return Transpose(tuple(np.argsort(self.permutation(rank)).tolist()))

    def steps(self, source: Shape) -> list[Step]:
        rank, padding = len(source), self.padding(source)
        pad: list[Step] = [Pad((0,) * rank, padding)] if any(padding) else []
        split = Reshape(self.inverse(rank).shape(self.shape(source)))
        return [*pad, split, Transpose(self.permutation(rank))]


@dataclass(frozen=True)
class Unpack:
    """Undoes `pack` of a tensor of shape `plain`."""

    pack: Pack
    plain: Shape

    def shape(self, source: Shape) -> Shape:
        return self.plain

    def steps(self, source: Shape) -> list[Step]:
        rank, padding = len(self.plain), self.pack.padding(self.plain)
        merge = Reshape(Pad((0,) * rank, padding).shape(self.plain))
        return [self.pack.inverse(rank), merge, *([Trim(self.plain)] if any(padding) else [])]


Op = Pack | Unpack | Pad | Transpose | Convert


def steps(ops: Sequence[Op], shape: Shape) -> list[Step]:
    result: list[Step] = []
    for op in ops:
        result += op.steps(shape) if isinstance(op, Pack | Unpack) else [op]
        shape = op.shape(shape)
    return result


def evaluate(ops: Iterable[Op], xp: Any, array: Any) -> Any:
    for step in steps(list(ops), array.shape):
        array = step.evaluate(xp, array)
    return array
