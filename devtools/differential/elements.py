"""Element types. Arrays hold raw bits, so that moving them in NumPy cannot change them."""

from dataclasses import dataclass
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]


@dataclass(frozen=True)
class Element:
    name: str
    size: int
    """Bytes in memory."""
    number: Any = None
    """The NumPy type to compute in, if conversions are drawn for this one."""
    bits: int = 0
    """How many low bits count, if not all."""

    @property
    def storage(self) -> np.dtype[Any]:
        return np.dtype(f"u{self.size}" if self.size <= 8 else f"V{self.size}")

    @property
    def is_float(self) -> bool:
        return self.name.startswith(("f", "bf"))

    @property
    def has_literals(self) -> bool:
        return self.size <= 8 and not self.name.startswith(("complex", "vector", "ui"))

    def draw(self, rng: np.random.Generator, shape: Shape, *, finite: bool) -> Array:
        """Random bits, rich in NaNs and -0.0, or else numbers that arithmetic keeps exact."""
        count = int(np.prod(shape))
        if finite and self.is_float and self.number:
            numbers = rng.uniform(-100, 100, count)
            numbers[::7] *= -0.0
            return self.from_numbers(numbers).reshape(shape)
        data = np.frombuffer(rng.bytes(count * self.size), self.storage).copy()
        if self.is_float:
            sign = 1 << (8 * self.size - 1)
            kind = rng.integers(0, 8, count)
            data[kind == 0] = sign
            data[kind == 1] |= _EXPONENTS[self.name]
        return self.significant(data).reshape(shape)

    def draw_scalar(self, rng: np.random.Generator, *, finite: bool) -> Array:
        """A padding value. Upstream's loops for a bf16 `linalg.fill` quiet a signalling NaN."""
        bits = self.draw(rng, (), finite=finite)
        if self.name == "bf16" and bits & 0x7FFF > _EXPONENTS["bf16"]:
            bits |= 0x40
        return bits

    def significant(self, data: Array) -> Array:
        return data & ((1 << self.bits) - 1) if self.bits else data

    def from_numbers(self, numbers: Array | float) -> Array:
        return np.asarray(numbers).astype(self.number).view(self.storage)

    def literal(self, bits: Any) -> str:
        if self.is_float:
            return f"0x{int(bits):X}"
        if self.name == "i1":
            return "true" if bits else "false"
        width = self.bits or 8 * self.size
        return str(int(bits) - (int(bits) >> (width - 1) << width))


_EXPONENTS = {
    "f8E4M3FN": 0x7F,
    "f8E5M2": 0x7C,
    "f16": 0x7C00,
    "bf16": 0x7F80,
    "f32": 0x7F80 << 16,
    "f64": 0x7FF0 << 48,
}

COMMON = (
    Element("i8", 1, np.int8),
    Element("i16", 2, np.int16),
    Element("i32", 4, np.int32),
    Element("i64", 8, np.int64),
    Element("f16", 2, np.float16),
    Element("bf16", 2, ml_dtypes.bfloat16),
    Element("f32", 4, np.float32),
    Element("f64", 8, np.float64),
)
RARE = (
    Element("i1", 1, bits=1),
    Element("i4", 1, bits=4),
    Element("i24", 4, bits=24),
    Element("i128", 16),
    Element("ui8", 1),
    Element("index", 8),
    Element("f8E4M3FN", 1),
    Element("f8E5M2", 1),
    Element("complex<f32>", 8),
    Element("complex<f64>", 16),
    Element("vector<2xi16>", 4),
    Element("vector<4xf32>", 16),
)
NAMED = {element.name: element for element in COMMON + RARE}
