"""Writes a piece of work as MLIR."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from benchmarks.dense.case import Known, Operand, Placement, Work
from benchmarks.dense.ops import Convert, Op, Pack, Pad, Shape, Transpose, Unpack

FUNCTION = "kernel"


def join(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def run_time_tiles(work: Work) -> Shape:
    """The arguments that follow the two memrefs."""
    op = work.ops[0]
    pack = op.pack if isinstance(op, Unpack) else op
    return pack.inner_tiles if work.known is Known.RANKS and isinstance(pack, Pack) else ()


@dataclass(frozen=True)
class Value:
    name: str
    shape: Shape
    element: str
    static_rank: int  # How many of the innermost sizes the type states.

    @property
    def sizes_and_element(self) -> str:
        dynamic = len(self.shape) - self.static_rank
        return "x".join(map(str, (*"?" * dynamic, *self.shape[dynamic:], self.element)))

    @property
    def type(self) -> str:
        return f"tensor<{self.sizes_and_element}>"

    def __str__(self) -> str:
        return f"{self.name} : {self.type}"


def _value(name: str, shape: Shape, element: str, known: Known, pack: object) -> Value:
    tiles = len(pack.inner_tiles) if isinstance(pack, Pack) else 0
    static_rank = {Known.EVERYTHING: len(shape), Known.TILES: tiles, Known.RANKS: 0}[known]
    return Value(name, shape, element, static_rank)


def _values(work: Work) -> list[Value]:
    """The source, then the result of each op."""
    pack = work.ops[0].pack if isinstance(work.ops[0], Unpack) else None
    values = [_value("%v0", work.shape, work.element, work.known, pack)]
    for number, op in enumerate(work.ops, 1):
        element = op.element if isinstance(op, Convert) else values[-1].element
        values.append(_value(f"%v{number}", op.shape(values[-1].shape), element, work.known, op))
    return values


def _tiling(pack: Pack, known: Known) -> str:
    arguments = (f"%tile{i}" for i in range(len(pack.inner_tiles)))
    tiles = join(arguments if known is Known.RANKS else pack.inner_tiles)
    outer = f"outer_dims_perm = [{join(pack.outer_dims_perm)}] " if pack.outer_dims_perm else ""
    return f"{outer}inner_dims_pos = [{join(pack.inner_dims_pos)}] inner_tiles = [{tiles}]"


def _op(op: Op, known: Known, source: Value, init: str, result: Value) -> str:
    zero = f"%zero_{source.element}"
    into = f"into {init} : {source.type} -> {result.type}"
    operands = f"ins({source}) outs({init} : {result.type})"
    match op:
        case Pack():
            pads = known is not Known.EVERYTHING or any(op.padding(source.shape))
            padding = f"padding_value({zero} : {source.element}) " if pads else ""
            return f"linalg.pack {source.name} {padding}{_tiling(op, known)} {into}"
        case Unpack():
            return f"linalg.unpack {source.name} {_tiling(op.pack, known)} {into}"
        case Transpose():
            return f"linalg.transpose {operands} permutation = [{join(op.permutation)}]"
        case Convert():
            return f"linalg.map {{ arith.truncf }} {operands}"
        case Pad():
            indices = join(f"%i{axis}: index" for axis in range(len(op.low)))
            return (
                f"tensor.pad {source.name} low[{join(op.low)}] high[{join(op.high)}] {{\n"
                f"  ^bb0({indices}):\n    tensor.yield {zero} : {source.element}\n"
                f"  }} : {source.type} to {result.type}"
            )


def _body(work: Work, last_init: str | None) -> str:
    values = _values(work)
    lines = [
        f"%zero_{element} = arith.constant {0 if element[0] == 'i' else 0.0} : {element}"
        for element in sorted({value.element for value in values})
    ]
    for op, source, result in zip(work.ops, values, values[1:], strict=False):
        init = f"{result.name}_init"
        if result is values[-1] and last_init:
            init = last_init
        elif not isinstance(op, Pad):
            lines.append(f"{init} = tensor.empty() : {result.type}")
        lines.append(f"{result.name} = {_op(op, work.known, source, init, result)}")
    return "\n  ".join(lines)


def _memref(value: Value, operand: Operand) -> str:
    if operand.placement == Placement():
        return f"memref<{value.sizes_and_element}>"
    parent = operand.parent_shape
    strides = join(math.prod(parent[axis + 1 :]) for axis in range(len(parent)))
    return f"memref<{value.sizes_and_element}, strided<[{strides}], offset: ?>>"


def on_memrefs(work: Work, name: str = FUNCTION) -> str:
    """A function that reads its first argument and writes its second."""
    source, *_, result = _values(work)
    src, dst = _memref(source, work.source), _memref(result, work.destination)
    tiles = "".join(f", %tile{i}: index" for i in range(len(run_time_tiles(work))))
    return f"""\
func.func @{name}(%src: {src}, %dst: {dst}{tiles}) attributes {{llvm.emit_c_interface}} {{
  {source.name} = bufferization.to_tensor %src restrict : {src} to {source.type}
  %out = bufferization.to_tensor %dst restrict writable : {dst} to {result.type}
  {_body(work, "%out")}
  bufferization.materialize_in_destination {result.name} in writable %dst
    : ({result.type}, {dst}) -> ()
  return
}}
"""


def on_tensors(work: Work, name: str = FUNCTION, more_arguments: str = "") -> str:
    """A function that returns its result. The sizes must be static."""
    source, *_, result = _values(work)
    return f"""\
func.func @{name}({source}{more_arguments}) -> {result.type} {{
  {_body(work, None)}
  return {result}
}}
"""


def on_constant(work: Work, value: str, name: str = FUNCTION) -> str:
    """Like `on_tensors`, with the attribute `value` as the source."""
    source, *_, result = _values(work)
    return f"""\
func.func @{name}() -> {result.type} {{
  {source.name} = arith.constant {value} : {source.type}
  {_body(work, None)}
  return {result}
}}
"""
