"""Linalg ops that read a padded tensor: their text, and what they compute on dense arrays."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from devtools.sparse.tensors import Array, is_complex, is_integer

# For each named op: the loops of its input, its other operand and its output. Where the other
# operand has a capital letter, that is the window which slides along the input's small letter.
NAMED = {
    "conv_1d": ("w", "W", "w"),
    "conv_2d": ("hw", "HW", "hw"),
    "conv_1d_nwc_wcf": ("nwc", "Wcf", "nwf"),
    "conv_1d_ncw_fcw": ("ncw", "fcW", "nfw"),
    "conv_2d_nhwc_hwcf": ("nhwc", "HWcf", "nhwf"),
    "conv_2d_nhwc_fhwc": ("nhwc", "fHWc", "nhwf"),
    "conv_2d_nchw_fchw": ("nchw", "fcHW", "nfhw"),
    "conv_2d_nhwgc_gfhwc": ("nhwgc", "gfHWc", "nhwgf"),
    "conv_3d_ndhwc_dhwcf": ("ndhwc", "DHWcf", "ndhwf"),
    "conv_3d_ncdhw_fcdhw": ("ncdhw", "fcDHW", "nfdhw"),
    "depthwise_conv_1d_nwc_wc": ("nwc", "Wc", "nwc"),
    "depthwise_conv_2d_nhwc_hwc": ("nhwc", "HWc", "nhwc"),
    "depthwise_conv_2d_nchw_chw": ("nchw", "cHW", "nchw"),
    "depthwise_conv_2d_nhwc_hwcm": ("nhwc", "HWcf", "nhwcf"),
    "pooling_nwc_min": ("nwc", "W", "nwc"),
    "pooling_nhwc_sum": ("nhwc", "HW", "nhwc"),
    "pooling_nhwc_max": ("nhwc", "HW", "nhwc"),
    "pooling_nhwc_min": ("nhwc", "HW", "nhwc"),
    "pooling_nchw_sum": ("nchw", "HW", "nchw"),
    "pooling_nchw_max": ("nchw", "HW", "nchw"),
    "pooling_ndhwc_max": ("ndhwc", "DHW", "ndhwc"),
    "matmul": ("wc", "cf", "wf"),
    "batch_matmul": ("nwc", "ncf", "nwf"),
    "matvec": ("wc", "c", "w"),
    "vecmat": ("c", "cf", "f"),
    "dot": ("c", "c", ""),
    "add": ("hw", "hw", "hw"),
    "mul": ("hwc", "hwc", "hwc"),
}


@dataclass(frozen=True)
class Body:
    """`steps` compute %r from the entry %x, the other operand %y and the output %o."""

    steps: Sequence[tuple[str, str, str, str]]
    term: Callable[[Array, Array], Array]
    combine: Any  # The ufunc that reduces terms into the output; None overwrites it.
    needs_order: bool = False


BODIES = {
    "dot": Body([("t", "mul", "x", "y"), ("r", "add", "o", "t")], lambda x, y: x * y, np.add),
    "minus": Body([("t", "mul", "y", "x"), ("r", "sub", "o", "t")], lambda x, y: -x * y, np.add),
    "square": Body([("t", "mul", "x", "x"), ("r", "add", "t", "o")], lambda x, y: x * x, np.add),
    "sum": Body([("r", "add", "o", "x")], lambda x, y: x, np.add),
    "shifted": Body([("t", "add", "x", "y"), ("r", "add", "o", "t")], lambda x, y: x + y, np.add),
    "max": Body([("r", "max", "o", "x")], lambda x, y: x, np.maximum, True),
    "min": Body([("r", "min", "o", "x")], lambda x, y: x, np.minimum, True),
    "tropical": Body(
        [("t", "add", "x", "y"), ("r", "max", "o", "t")], lambda x, y: x + y, np.maximum, True
    ),
    "add": Body([("r", "add", "x", "y")], lambda x, y: x + y, None),
    "mul": Body([("r", "mul", "x", "y")], lambda x, y: x * y, None),
    "clamp": Body([("r", "max", "y", "x")], np.maximum, None, True),
}


def body_of(name: str) -> str:
    if name.startswith("pooling"):
        return name.rpartition("_")[2]
    return name if name in BODIES else "dot"


def arithmetic(operation: str, element: str) -> str:
    if is_complex(element):
        return f"complex.{operation}"
    if operation in ("max", "min"):
        return f"arith.{operation}{'si' if is_integer(element) else 'imumf'}"
    return f"arith.{operation}{'i' if is_integer(element) else 'f'}"


@dataclass(frozen=True)
class Consumer:
    loops: tuple[str, str, str]
    body: str
    extents: Mapping[str, int]
    strides: Mapping[str, int] = field(default_factory=dict)
    dilations: Mapping[str, int] = field(default_factory=dict)
    name: str | None = None  # None for a linalg.generic.

    def windows(self) -> list[str]:
        return [loop for loop in self.loops[0] if loop.upper() in self.loops[1]]

    def subscript(self, loop: str, at: Mapping[str, Any]) -> Any:
        if loop not in self.windows():
            return at[loop]
        return at[loop] * self.strides[loop] + at[loop.upper()] * self.dilations[loop]

    def shapes(self) -> list[list[int]]:
        """The smallest input, the other operand and the output."""
        last = {loop: extent - 1 for loop, extent in self.extents.items()}
        reach = [self.subscript(loop, last) + 1 for loop in self.loops[0]]
        return [reach, *([self.extents[loop] for loop in loops] for loops in self.loops[1:])]

    def evaluate(self, padded: Array, other: Array, init: Array) -> Array:
        """Visits the whole iteration space, with the output's loops first."""
        order = list(dict.fromkeys(self.loops[2] + "".join(self.extents)))
        sizes = [self.extents[loop] for loop in order]
        at = dict(zip(order, np.indices(sizes, sparse=True), strict=True))
        body = BODIES[self.body]
        terms = body.term(
            padded[tuple(self.subscript(loop, at) for loop in self.loops[0])],
            other[tuple(at[loop] for loop in self.loops[1])],
        )
        terms = np.broadcast_to(terms, sizes)
        if body.combine is None:
            return terms
        reduced = body.combine.reduce(terms, axis=tuple(range(init.ndim, len(order))))
        return np.asarray(body.combine(init, reduced))

    def text(self, operands: str, source: str, result: str) -> str:
        """The op, given its `ins` and `outs` and the element types of its inputs and output."""
        if self.name is None:
            return self._generic(operands, source, result)
        if not self.windows() or self.name in ("conv_1d", "conv_2d"):
            return f"linalg.{self.name} {operands}"
        attributes = ", ".join(
            f"{name} = dense<{[values[loop] for loop in self.windows()]}> "
            f": tensor<{len(self.windows())}xi64>"
            for name, values in (("strides", self.strides), ("dilations", self.dilations))
        )
        return f"linalg.{self.name} {{{attributes}}} {operands}"

    def _generic(self, operands: str, source: str, result: str) -> str:
        subscripts = [
            f"{loop} * {self.strides[loop]} + {loop.upper()} * {self.dilations[loop]}"
            if loop in self.windows()
            else loop
            for loop in self.loops[0]
        ]
        maps = ", ".join(
            f"affine_map<({', '.join(self.extents)}) -> ({', '.join(results)})>"
            for results in (subscripts, *self.loops[1:])
        )
        iterators = ", ".join(
            '"parallel"' if loop in self.loops[2] else '"reduction"' for loop in self.extents
        )
        lines = [f"^bb0(%x: {source}, %y: {source}, %o: {result}):"]
        if source != result:
            extend = "arith.extsi" if is_integer(source) else "arith.extf"
            lines = [f"^bb0(%narrow_x: {source}, %narrow_y: {source}, %o: {result}):"]
            lines += [f"%{v} = {extend} %narrow_{v} : {source} to {result}" for v in "xy"]
        for name, operation, a, b in BODIES[self.body].steps:
            lines.append(f"%{name} = {arithmetic(operation, result)} %{a}, %{b} : {result}")
        body = "\n    ".join([*lines, f"linalg.yield %r : {result}"])
        return (
            f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{iterators}]}}\n"
            f"      {operands} {{\n  {body}\n  }}"
        )
