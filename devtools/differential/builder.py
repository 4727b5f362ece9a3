"""Writes a function op by op, and keeps each tensor's value in NumPy beside it."""

import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from devtools.differential.elements import COMMON, Array, Element, Shape
from devtools.differential.payload import Buffer, Payload

Static = tuple[bool, ...]


class Inapplicable(Exception):
    """A step cannot follow this tensor. Raised before anything is written."""


def join(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


@dataclass(frozen=True)
class Tiling:
    positions: list[int]
    outer_order: list[int]
    plain_shape: Shape


@dataclass(frozen=True)
class Tensor:
    name: str
    element: Element
    data: Array
    static: Static
    encoding: str = ""
    home: str = ""
    """The memref argument that a destination-style op has written it to."""
    tiling: Tiling | None = None
    """How it was packed, so that an unpack can undo just that."""

    @property
    def shape(self) -> Shape:
        return self.data.shape

    @property
    def rank(self) -> int:
        return self.data.ndim

    @property
    def dims(self) -> str:
        sizes = zip(self.shape, self.static, strict=True)
        return "".join(f"{n}x" if known else "?x" for n, known in sizes) + self.element.name

    @property
    def type(self) -> str:
        return f"tensor<{self.dims}{self.encoding}>"

    @property
    def typed(self) -> str:
        return f"{self.name} : {self.type}"

    def like(self, data: Array, static: Iterable[bool] | None = None) -> "Tensor":
        """A tensor of the same elements that is not yet defined."""
        known = self.static if static is None else tuple(static)
        return Tensor("", self.element, data, known, self.encoding)


class Builder:
    def __init__(self, name: str, seed: int, *, stock: bool) -> None:
        self.name = name
        self.stock = stock
        """Avoid what the stock pipeline cannot finish, whatever we do to the layout ops."""
        self.rng = random.Random(seed)
        self.bits = np.random.default_rng(seed)
        self.on_memrefs = self.chance(0.6)
        self.finite = self.chance(0.3)
        """Floats hold ordinary numbers, so arithmetic on them has one right answer."""
        self.dynamism = self.rng.choice([0, 0, 0.3, 0.7, 1])
        self.needs_copy = False
        """An op overwrites its own source."""
        self.payload = Payload(name, "", [])
        self.inputs: dict[str, str] = {}
        """The type of each value that is visible everywhere in the function."""
        self.helpers: list[str] = []
        self.lines: list[str] = []
        self._buffers: dict[str, Buffer] = {}
        self._parameters: list[str] = []
        self._prologue: list[str] = []
        self._epilogue: list[str] = []
        self._returned: list[Tensor] = []
        self._count = 0

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def permutation(self, size: int) -> list[int]:
        return self.rng.sample(range(size), size)

    def draw_static(self, rank: int) -> Static:
        return tuple(not self.chance(self.dynamism) for _ in range(rank))

    def draw(self, element: Element, shape: Shape) -> Array:
        return element.draw(self.bits, shape, finite=self.finite)

    def draw_scalar(self, element: Element) -> Array:
        return element.draw_scalar(self.bits, finite=self.finite)

    def fresh(self, stem: str = "v") -> str:
        self._count += 1
        return f"%{stem}{self._count}"

    def emit(self, op: str) -> str:
        name = self.fresh()
        self.lines.append(f"{name} = {op}")
        return name

    def define(self, tensor: Tensor, op: str) -> Tensor:
        return replace(tensor, name=self.emit(op))

    @contextmanager
    def region(self) -> Iterator[list[str]]:
        """Collects what is emitted meanwhile."""
        outer, self.lines = self.lines, []
        try:
            yield self.lines
        finally:
            self.lines = outer

    def _parameter(self, type_: str, argument: Buffer | int, attributes: str = "") -> str:
        name = self.fresh("arg")
        self._parameters.append(f"{name}: {type_}{attributes}")
        self.payload.arguments.append(argument)
        self.inputs[name] = type_
        if isinstance(argument, Buffer):
            self._buffers[name] = argument
        return name

    def constant(self, value: int) -> str:
        return self.emit(f"arith.constant {value} : index")

    def opaque(self, value: int) -> str:
        """An index that the compiler cannot see."""
        return self._parameter("index", value)

    def index(self, value: int, static: bool) -> str:
        """An entry of a mixed list of attributes and values."""
        if static:
            return str(value)
        return self.constant(value) if self.chance(0.15) else self.opaque(value)

    def size(self, tensor: Tensor, dim: int) -> str:
        return self.emit(f"tensor.dim {tensor.name}, {self.constant(dim)} : {tensor.type}")

    def sizes(self, tensor: Tensor) -> list[str]:
        return [
            str(n) if known else self.size(tensor, dim)
            for dim, (n, known) in enumerate(zip(tensor.shape, tensor.static, strict=True))
        ]

    def scalar(self, element: Element, bits: Array | None = None) -> tuple[str, Array]:
        if bits is None:
            bits = np.zeros((), element.storage) if self.chance(0.3) else self.draw_scalar(element)
        if element.has_literals and self.chance(0.7):
            suffix = "" if element.name == "i1" else f" : {element.name}"
            return self.emit(f"arith.constant {element.literal(bits)}{suffix}"), bits
        holder = self.argument(Tensor("", element, bits, ()))
        return self.emit(f"tensor.extract {holder.name}[] : {holder.type}"), bits

    def _view(self, tensor: Tensor) -> tuple[Buffer, str]:
        """A buffer that holds `tensor`, maybe with gaps or reversed, and its memref type."""
        if not tensor.rank or not tensor.data.size or self.chance(0.65):
            return Buffer.holding(tensor.element, tensor.data), f"memref<{tensor.dims}>"
        kind = self.rng.choice(["rows", "static", "any"])
        order = list(range(tensor.rank))
        if kind != "rows" and self.chance(0.3):
            self.rng.shuffle(order)
        strides, extent = [0] * tensor.rank, 1 if kind == "rows" else self.rng.choice([1, 1, 2])
        for dim in reversed(order):
            strides[dim] = -extent if kind == "any" and self.chance(0.4) else extent
            extent = extent * tensor.shape[dim] + self.rng.choice([0, 1, 3])
        reaches = [(n - 1) * stride for n, stride in zip(tensor.shape, strides, strict=True)]
        offset = -sum(min(reach, 0) for reach in reaches) + self.rng.choice([0, 0, 5])
        length = offset + sum(max(reach, 0) for reach in reaches) + 1
        memory = self.draw(tensor.element, (length,))
        buffer = Buffer(tensor.element, memory, tensor.shape, tuple(strides), offset)
        buffer.view(memory)[...] = tensor.data
        layout = f"[{join(strides)}], offset: {offset}"
        if kind != "static":
            layout = f"[{'?, ' * (tensor.rank - 1)}{1 if kind == 'rows' else '?'}], offset: ?"
        return buffer, f"memref<{tensor.dims}, strided<{layout}>>"

    def argument(self, tensor: Tensor, *, writable: bool = False) -> Tensor:
        if not self.on_memrefs:
            buffer = Buffer.holding(tensor.element, tensor.data, read_only=not writable)
            mark = "" if writable else " {bufferization.writable = false}"
            return replace(tensor, name=self._parameter(tensor.type, buffer, mark))
        buffer, type_ = self._view(tensor)
        buffer.read_only = not writable
        memref, name = self._parameter(type_, buffer), self.fresh("arg")
        self._prologue.append(
            f"{name} = bufferization.to_tensor {memref} restrict{' writable' * writable}"
            f" : {type_} to {tensor.type}"
        )
        self.inputs[name] = tensor.type
        return replace(tensor, name=name, home=memref if writable else "")

    def weights(self, tensor: Tensor) -> Tensor:
        """A constant of the tensor's shape: inline, a splat, or a resource."""
        element, data = tensor.element, tensor.data
        if self.chance(0.15):
            data = np.full(tensor.shape, data.flat[0])
            value = f"dense<{element.literal(data.flat[0])}>"
        elif element in COMMON and self.chance(0.5) and tensor.rank:
            key = f"{self.name}_{self.fresh()[1:]}"
            self.payload.resources[key] = f"0x08000000{data.tobytes().hex()}"
            value = f"dense_resource<{key}>"
        elif element.bits:
            value = f"dense<{_nest(data.tolist(), element)}>"
        else:
            value = f'dense<"0x{data.tobytes().hex()}">'
        result = tensor.like(data, [True] * tensor.rank)
        return self.define(result, f"arith.constant {value} : {result.type}")

    def empty(self, tensor: Tensor, sizes: Sequence[str] | None = None) -> Tensor:
        dynamic = [
            sizes[dim] if sizes else self.index(n, static=False)
            for dim, n in enumerate(tensor.shape)
            if not tensor.static[dim]
        ]
        return self.define(tensor, f"tensor.empty({join(dynamic)}) : {tensor.type}")

    def destination(self, result: Tensor, sizes: Sequence[str] | None = None) -> Tensor:
        """Where an op that overwrites everything puts `result`; maybe dirty, or read later."""
        if self.chance(0.6):
            return self.empty(result, sizes)
        dirty = replace(result, data=self.draw(result.element, result.shape))
        if self.chance(0.85):
            return replace(self.argument(dirty, writable=True), data=result.data)
        kept = replace(self.argument(dirty, writable=self.chance(0.5)), home="")
        self.output(kept)
        return replace(kept, data=result.data)

    def output(self, tensor: Tensor, *, last: bool = False) -> None:
        """Has `tensor` checked. It must be visible at the end of the function."""
        if not self.on_memrefs:
            self._returned.append(tensor)
            self.payload.results.append((tensor.element, tensor.data))
            return
        memref, restrict = tensor.home, ""
        if not (memref and last):
            buffer, type_ = self._view(tensor.like(self.draw(tensor.element, tensor.shape)))
            memref, restrict = self._parameter(type_, buffer), "restrict "
        self._buffers[memref].expected = tensor.data
        self._epilogue.append(
            f"bufferization.materialize_in_destination {tensor.name} in {restrict}writable "
            f"{memref} : ({tensor.type}, {self.inputs[memref]}) -> ()"
        )

    @property
    def output_count(self) -> int:
        return len(self._returned) + len(self._epilogue)

    def split_block(self) -> None:
        """Moves the ops from a random one on into a later block."""
        label = f"^block{len(self.lines)}"
        self.lines.insert(self.rng.randint(0, len(self.lines)), f"cf.br {label}\n{label}:")

    def finish(self) -> Payload:
        types = join(tensor.type for tensor in self._returned)
        names = join(tensor.name for tensor in self._returned)
        body = [*self._prologue, *self.lines, *self._epilogue]
        body.append(f"return {names} : {types}" if names else "return")
        head = f"func.func @{self.name}({join(self._parameters)}) -> ({types})"
        function = f"{head} attributes {{llvm.emit_c_interface}} {block(body)}"
        self.payload.text = "\n".join([*self.helpers, function])
        return self.payload


def block(lines: Iterable[str]) -> str:
    return "{\n" + "".join(f"  {line}\n" for text in lines for line in text.split("\n")) + "}"


def _nest(values: Any, element: Element) -> str:
    if isinstance(values, list):
        return f"[{join(_nest(value, element) for value in values)}]"
    return element.literal(values)
