"""Element types, sparse encodings and tensor types, as NumPy and MLIR see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

DTYPES: dict[str, Any] = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "index": np.int64,
    "complex<f32>": np.complex64,
}


def is_integer(element: str) -> bool:
    return element.startswith("i")


def is_complex(element: str) -> bool:
    return element.startswith("complex")


def scalar(value: float, element: str) -> str:
    if is_complex(element):
        return f"complex.constant [{value:.1f} : f32, 0.0 : f32] : {element}"
    return f"arith.constant {int(value) if is_integer(element) else float(value)} : {element}"


@dataclass(frozen=True)
class Level:
    dim: int
    format: str
    split: str = ""  # "floordiv" or "mod"
    block: int = 1

    def __str__(self) -> str:
        split = f" {self.split} {self.block}" if self.split else ""
        return f"d{self.dim}{split} : {self.format}"

    def coordinates(self, points: Array) -> Array:
        along = points[:, self.dim]
        return along % self.block if self.split == "mod" else along // self.block


@dataclass(frozen=True)
class Encoding:
    levels: Sequence[Level]
    pos_width: int = 0
    crd_width: int = 0

    @staticmethod
    def of(*formats: str, pos_width: int = 0, crd_width: int = 0) -> "Encoding":
        return Encoding([Level(*level) for level in enumerate(formats)], pos_width, crd_width)

    def __str__(self) -> str:
        dims = ", ".join(sorted({f"d{level.dim}" for level in self.levels}))
        return (
            f"#sparse_tensor.encoding<{{map = ({dims}) -> ({', '.join(map(str, self.levels))}), "
            f"posWidth = {self.pos_width}, crdWidth = {self.crd_width}}}>"
        )

    def block(self, dim: int) -> int:
        return max(level.block for level in self.levels if level.dim == dim)

    def is_ordered(self) -> bool:
        return not any("nonordered" in level.format for level in self.levels)

    def storage_order(self, points: Array) -> Array:
        """Orders points by their levels; a level that need not be ordered runs backwards."""
        keys = [
            level.coordinates(points) * (-1 if "nonordered" in level.format else 1)
            for level in self.levels
        ]
        return np.lexsort(keys[::-1])


@dataclass(frozen=True)
class Tensor:
    shape: Sequence[int]
    element: str
    dynamic: Sequence[int] = ()  # The dimensions whose sizes the type does not give.
    encoding: Encoding | None = None

    def __str__(self) -> str:
        sizes = ["?" if dim in self.dynamic else size for dim, size in enumerate(self.shape)]
        encoding = f", {self.encoding}" if self.encoding else ""
        return f"tensor<{''.join(f'{size}x' for size in sizes)}{self.element}{encoding}>"

    def dense(self) -> "Tensor":
        return Tensor(self.shape, self.element, self.dynamic)

    def static(self) -> "Tensor":
        return Tensor(self.shape, self.element, (), self.encoding)


def constant(values: Array, element: str) -> str:
    data = values.astype(DTYPES[element]).tobytes().hex()
    literal = f'"0x{data}"' if data else ""
    return f"arith.constant dense<{literal}> : {Tensor(values.shape, element)}"
