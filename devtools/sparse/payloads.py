"""A payload pads one sparse tensor and uses the result. Here are its text and its meaning."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from devtools.sparse.consumers import BODIES, Consumer
from devtools.sparse.programs import Case, Output, insert_entries, list_entries, write_tensor
from devtools.sparse.tensors import Array, Tensor, constant, is_integer, scalar

# Whole numbers up to these are exact, whatever the order of a sum.
EXACT_UP_TO = {"bf16": 2**8, "f16": 2**11}


@dataclass(frozen=True)
class Pad:
    source: Tensor
    result: Tensor
    values: Array  # The source; its zeros are not inserted.
    low: Sequence[int]
    value: float = 0
    # Where the value is defined. "indices" adds the sum of the indices, modulo 3, to it.
    value_from: Literal["outside", "region", "argument", "indices"] = "outside"
    runtime_amounts: Sequence[int] = ()  # The dimensions whose amounts are arguments.
    nofold: bool = False

    def high(self) -> list[int]:
        sizes = zip(self.result.shape, self.source.shape, self.low, strict=True)
        return [padded - size - low for padded, size, low in sizes]

    def evaluate(self) -> Array:
        padded = np.full(self.result.shape, self.value, np.result_type(self.values, float))
        if self.value_from == "indices":
            padded += np.indices(padded.shape).sum(axis=0) % 3
        points = np.argwhere(np.ones(self.source.shape)) + self.low
        kept = ((points >= 0) & (points < padded.shape)).all(axis=1)
        padded[tuple(points[kept].T)] = self.values.ravel()[kept]
        return padded


@dataclass(frozen=True)
class Read:
    """A linalg op reads the padded tensor."""

    consumer: Consumer
    other: Tensor
    other_values: Array
    output: Tensor
    init: Array
    # A loop runs the op twice on its own result; a branch runs it once.
    within: Literal["function", "loop", "branch"] = "function"


Use = Read | Literal["dense", "return", "call", "sizes"]


@dataclass(frozen=True)
class Payload:
    pad: Pad
    uses: Sequence[Use]
    # Which tensor the function frees itself: the source right after the pad, or the padded one.
    frees: Literal["", "source", "padded"] = ""


class _Writer:
    """Writes `@<name>_kernel`, and `@<name>`, which calls it and outputs its results."""

    def __init__(self, name: str, payload: Payload) -> None:
        self.name, self.payload, self.pad = name, payload, payload.pad
        self.padded = self.pad.evaluate()
        self.parameters: list[tuple[str, str]] = []
        self.results: list[tuple[str, Tensor]] = []
        self.outputs: list[Output] = []
        self.caller: list[str] = []
        self.kernel: list[str] = []
        self.callees: list[str] = []
        self.numbers: Iterator[int] = itertools.count()

    def argument(self, definition: str, type_: object) -> str:
        name = f"%a{next(self.numbers)}"
        self.caller.append(f"{name} = {definition}")
        self.parameters.append((name, str(type_)))
        return name

    def array(self, values: Array, type_: Tensor, *, writable: bool = False) -> str:
        name = f"%k{next(self.numbers)}"
        self.caller.append(f"{name} = {constant(values, type_.element)}")
        if writable:
            copy = f"bufferization.alloc_tensor() copy({name}) : {type_.static()}"
            name += "_copy"
            self.caller.append(f"{name} = {copy}")
        return self.argument(f"tensor.cast {name} : {type_.static()} to {type_}", type_)

    def result(self, definition: str, type_: Tensor, output: Output) -> None:
        name = f"%v{next(self.numbers)}"
        self.kernel.append(f"{name} = {definition}")
        self.results.append((name, type_))
        self.outputs.append(output)

    def write_pad(self) -> None:
        pad, element = self.pad, self.pad.source.element
        if pad.source.encoding:
            self.caller += insert_entries("%source", pad.source, pad.values)
            source = "%source"
            self.parameters.append((source, str(pad.source)))
        else:
            source = self.array(pad.values, pad.source)
        low, high = (
            ", ".join(
                self.argument(scalar(amount, "index"), "index")
                if dim in pad.runtime_amounts
                else str(amount)
                for dim, amount in enumerate(amounts)
            )
            for amounts in (pad.low, pad.high())
        )
        indices = [f"%i{dim}" for dim in range(len(pad.low))]
        value = "%value"
        region: list[str] = []
        if pad.value_from == "argument":
            value = self.argument(scalar(pad.value, element), element)
        else:
            place = self.kernel if pad.value_from == "outside" else region
            place.append(f"%value = {scalar(pad.value, element)}")
        if pad.value_from == "indices":
            dims = ", ".join(index[1:] for index in indices)
            cycle = f"affine_map<({dims}) -> (({dims.replace(',', ' +')}) mod 3)>"
            region.append(f"%cycle = affine.apply {cycle}({', '.join(indices)})")
            if is_integer(element):
                region.append(f"%step = arith.index_cast %cycle : index to {element}")
            else:
                region.append("%whole = arith.index_cast %cycle : index to i32")
                region.append(f"%step = arith.sitofp %whole : i32 to {element}")
            add = "arith.addi" if is_integer(element) else "arith.addf"
            region.append(f"%varying = {add} %value, %step : {element}")
            value = "%varying"
        self.kernel += [
            f"%padded = tensor.pad {source} {'nofold ' * pad.nofold}low[{low}] high[{high}] {{",
            f"^bb0({', '.join(f'{index}: index' for index in indices)}):",
            *(f"  {line}" for line in [*region, f"tensor.yield {value} : {element}"]),
            f"}} : {pad.source} to {pad.result}",
        ]

    def write_read(self, read: Read) -> None:
        consumer, output = read.consumer, read.output
        other = self.array(read.other_values, read.other)
        if BODIES[consumer.body].combine is None:
            init = f"%e{next(self.numbers)}"
            sizes = [
                self.argument(scalar(output.shape[d], "index"), "index") for d in output.dynamic
            ]
            self.kernel.append(f"{init} = tensor.empty({', '.join(sizes)}) : {output}")
        else:
            init = self.array(read.init, output, writable=True)

        def op(into: str) -> str:
            operands = f"ins(%padded, {other} : {self.pad.result}, {read.other})"
            operands += f" outs({into} : {output})"
            return f"{consumer.text(operands, read.other.element, output.element)} -> {output}"

        definition = op(init)
        if read.within == "loop":
            zero, one, two = (self.argument(scalar(i, "index"), "index") for i in range(3))
            definition = (
                f"scf.for %turn = {zero} to {two} step {one} iter_args(%sum = {init}) -> {output} "
                f"{{\n  %next = {op('%sum')}\n  scf.yield %next : {output}\n  }}"
            )
        elif read.within == "branch":
            definition = (
                f"scf.if {self.argument('arith.constant true', 'i1')} -> {output} {{\n"
                f"  %taken = {definition}\n  scf.yield %taken : {output}\n"
                f"  }} else {{\n  scf.yield {init} : {output}\n  }}"
            )

        expected, bound = read.init, abs(read.init)
        for _ in range(2 if read.within == "loop" else 1):
            expected = consumer.evaluate(self.padded, read.other_values, expected)
            magnitudes = replace(consumer, body=consumer.body.replace("minus", "dot"))
            bound = magnitudes.evaluate(abs(self.padded), abs(read.other_values), bound)
        is_inexact = bound > EXACT_UP_TO.get(output.element, np.inf)
        tolerance = np.where(is_inexact, bound / 16, 0)
        self.result(definition, output, Output(expected, output.element, tolerance))

    def write_use(self, use: Use) -> None:
        type_ = self.pad.result
        whole = Output(self.padded, type_.element)
        convert = f"sparse_tensor.convert %padded : {type_} to {type_.dense()}"
        if isinstance(use, Read):
            self.write_read(use)
        elif use == "dense":
            self.result(convert, type_.dense(), whole)
        elif use == "return":
            self.results.append(("%padded", type_))
            self.outputs.append(replace(whole, encoding=type_.encoding))
        elif use == "call":
            self.callees = [
                f"func.func @{self.name}_callee(%padded: {type_}) -> {type_.dense()} {{",
                f"  %dense = {convert}",
                f"  return %dense : {type_.dense()}\n}}",
            ]
            call = f"func.call @{self.name}_callee(%padded) : ({type_}) -> {type_.dense()}"
            self.result(call, type_.dense(), whole)
        else:
            listed = Tensor([len(type_.shape)], "index")
            definition = f"bufferization.alloc_tensor() : {listed}"
            for dim in range(len(type_.shape)):
                self.kernel.append(f"%sizes{dim} = {definition}")
                self.kernel.append(f"%dim{dim} = {scalar(dim, 'index')}")
                self.kernel.append(f"%size{dim} = tensor.dim %padded, %dim{dim} : {type_}")
                definition = f"tensor.insert %size{dim} into %sizes{dim}[%dim{dim}] : {listed}"
            self.result(definition, listed, Output(np.array(type_.shape), "index"))

    def write(self) -> Case:
        free_source = f"bufferization.dealloc_tensor %source : {self.pad.source}"
        self.write_pad()
        if self.payload.frees == "source":
            self.kernel.append(free_source)
        for use in self.payload.uses:
            self.write_use(use)
        if self.payload.frees == "padded":
            self.kernel.append(f"bufferization.dealloc_tensor %padded : {self.pad.result}")

        arguments, argument_types = (", ".join(part) for part in zip(*self.parameters, strict=True))
        results = ", ".join(name for name, _ in self.results)
        result_types = ", ".join(str(type_) for _, type_ in self.results)
        self.kernel.append(f"return {results} : {result_types}")
        self.caller.append(
            f"{results} = func.call @{self.name}_kernel({arguments}) "
            f": ({argument_types}) -> ({result_types})"
        )
        for name, type_ in self.results:
            self.caller += (list_entries if type_.encoding else write_tensor)(name, type_)
            self.caller.append(f"bufferization.dealloc_tensor {name} : {type_}")
        if self.pad.source.encoding and self.payload.frees != "source":
            self.caller.append(free_source)

        parameters = ", ".join(f"{name}: {type_}" for name, type_ in self.parameters)
        lines = [
            *self.callees,
            f"func.func @{self.name}_kernel({parameters}) -> ({result_types}) {{",
            *(f"  {line}" for line in self.kernel),
            f"}}\nfunc.func @{self.name}() {{",
            *(f"  {line}" for line in self.caller),
            "  return\n}",
        ]
        return Case(self.name, "\n".join(lines), self.outputs)


def make_case(name: str, payload: Payload) -> Case:
    return _Writer(name, payload).write()
