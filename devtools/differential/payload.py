"""A function to compile, the arguments to call it with, and what it must leave behind."""

from dataclasses import dataclass, field

import numpy as np

from devtools.differential.elements import Array, Element, Shape


@dataclass
class Buffer:
    """A view into flat `memory`, with its offset and strides in elements."""

    element: Element
    memory: Array
    shape: Shape
    strides: Shape
    offset: int = 0
    read_only: bool = False
    expected: Array | None = None
    """What the view must hold afterwards, if that is defined. The rest must not change."""

    @staticmethod
    def holding(element: Element, data: Array, *, read_only: bool = False) -> "Buffer":
        strides = tuple(int(np.prod(data.shape[dim + 1 :])) for dim in range(data.ndim))
        return Buffer(element, data.flatten(), data.shape, strides, read_only=read_only)

    def view(self, memory: Array) -> Array:
        strides = [stride * self.element.size for stride in self.strides]
        return np.lib.stride_tricks.as_strided(memory[self.offset :], self.shape, strides)


@dataclass
class Payload:
    name: str
    text: str
    """Its functions. The one called `name` is marked `llvm.emit_c_interface`."""
    arguments: list[Buffer | int]
    results: list[tuple[Element, Array]] = field(default_factory=list)
    resources: dict[str, str] = field(default_factory=dict)
    is_single_pass: bool = False
    """`@relayout_cpu` may allocate nothing but the results."""


def module(payloads: list[Payload], attributes: str = "") -> str:
    text = "\n".join(payload.text for payload in payloads)
    blobs = ", ".join(f'{k}: "{v}"' for p in payloads for k, v in p.resources.items())
    resources = f"{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}\n" if blobs else ""
    return f"module attributes {{{attributes}}} {{\n{text}\n}}\n{resources}"
