"""Compiles cases into one program with the stock sparsifier, runs it and checks what it writes."""

import io
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from devtools import toolchain
from devtools.sparse.tensors import DTYPES, Array, Encoding, Tensor, constant, is_integer, scalar

MODES = ("enable-runtime-library=true", "enable-runtime-library=false")
VALGRIND = (
    "valgrind",
    "--quiet",
    "--error-exitcode=9",
    "--leak-check=full",
    "--errors-for-leak-kinds=definite,indirect",
    "--show-leak-kinds=definite,indirect",
    "--partial-loads-ok=no",
    "--read-inline-info=no",
)


class Mismatch(AssertionError):
    """A program ran and wrote something other than what it should."""


@dataclass(frozen=True)
class Output:
    expected: Array
    element: str
    # How far a value may be off. Without it the bits must match, the sign of zero too.
    tolerance: Array | None = None
    # If given, the program lists the entries of a tensor of this encoding.
    encoding: Encoding | None = None

    def _read_entries(self, stream: io.BytesIO) -> Array:
        assert self.encoding
        rank = self.expected.ndim
        *shape, count = np.frombuffer(stream.read(8 * (rank + 1)), np.int64)
        if tuple(shape) != self.expected.shape:
            raise Mismatch(f"expected the shape {self.expected.shape}, got {shape}")
        record = np.dtype([("point", np.int64, (rank,)), ("value", DTYPES[self.element])])
        entries = np.frombuffer(stream.read(count * record.itemsize), record)
        points = entries["point"]
        if len(np.unique(points, axis=0)) != count or (points >= shape).any() or (points < 0).any():
            raise Mismatch(f"entries are repeated or out of range:\n{points}")
        is_sorted = (self.encoding.storage_order(points) == np.arange(count)).all()
        if self.encoding.is_ordered() and not is_sorted:
            raise Mismatch(f"entries are out of order:\n{points}")
        dense = np.zeros(shape, DTYPES[self.element])
        dense[tuple(points.T)] = entries["value"]
        return dense

    def check(self, stream: io.BytesIO) -> None:
        expected = self.expected
        if is_integer(self.element):
            expected = expected.astype(np.int64)  # So that it wraps as the narrow type does.
        expected = expected.astype(DTYPES[self.element])
        if self.encoding:
            actual = self._read_entries(stream)
        else:
            actual = np.frombuffer(stream.read(expected.nbytes), expected.dtype)
            actual = actual.reshape(expected.shape)
        if self.tolerance is None:
            matches = actual.tobytes() == expected.tobytes()
        else:
            error = abs(actual.astype(complex) - expected.astype(complex))
            matches = bool((error <= self.tolerance).all())
        if not matches:
            raise Mismatch(f"expected\n{expected}\ngot\n{actual}")


@dataclass(frozen=True)
class Case:
    """`text` defines `@name`, which takes nothing and writes `outputs`."""

    name: str
    text: str
    outputs: Sequence[Output]


def insert_entries(name: str, type_: Tensor, values: Array) -> list[str]:
    """Defines `name` as the sparse tensor of the non-zero `values`."""
    assert type_.encoding
    points = np.argwhere(values)
    points = points[type_.encoding.storage_order(points)]
    dims = range(values.ndim)
    listed, held = Tensor(points.shape, "index"), Tensor([len(points)], type_.element)
    sizes = ", ".join(f"{name}_size{dim}" for dim in type_.dynamic)
    return [
        *(f"{name}_{i} = {scalar(i, 'index')}" for i in range(values.ndim + 1)),
        *(f"{name}_size{dim} = {scalar(values.shape[dim], 'index')}" for dim in type_.dynamic),
        f"{name}_count = {scalar(len(points), 'index')}",
        f"{name}_points = {constant(points, 'index')}",
        f"{name}_values = {constant(values[tuple(points.T)], type_.element)}",
        f"{name}_empty = bufferization.alloc_tensor({sizes}) : {type_}",
        f"{name}_full = scf.for %n = {name}_0 to {name}_count step {name}_1",
        f"    iter_args(%before = {name}_empty) -> {type_} {{",
        *(f"  %i{d} = tensor.extract {name}_points[%n, {name}_{d}] : {listed}" for d in dims),
        f"  %entry = tensor.extract {name}_values[%n] : {held}",
        f"  %after = tensor.insert %entry into %before[{', '.join(f'%i{d}' for d in dims)}] "
        f": {type_}",
        f"  scf.yield %after : {type_}",
        "}",
        f"{name} = sparse_tensor.load {name}_full hasInserts : {type_}",
    ]


def _write_buffer(name: str, type_: Tensor) -> list[str]:
    size = int(np.prod(type_.shape)) * np.dtype(DTYPES[type_.element]).itemsize
    buffer = str(type_).replace("tensor", "memref")
    return [
        f"{name}_address = memref.extract_aligned_pointer_as_index {name} : {buffer} -> index",
        f"{name}_bytes = {scalar(size, 'index')}",
        f"func.call @output({name}_address, {name}_bytes) : (index, index) -> ()",
    ]


def write_tensor(name: str, type_: Tensor) -> list[str]:
    buffer = str(type_).replace("tensor", "memref")
    return [
        f"{name}_buffer = bufferization.to_buffer {name} read_only : {type_} to {buffer}",
        *_write_buffer(f"{name}_buffer", type_),
    ]


def write_scalar(name: str, element: str) -> list[str]:
    return [
        f"memref.alloca_scope {{\n{name}_cell = memref.alloca() : memref<{element}>",
        f"memref.store {name}, {name}_cell[] : memref<{element}>",
        *_write_buffer(f"{name}_cell", Tensor([], element)),
        "}",
    ]


def list_entries(name: str, type_: Tensor) -> list[str]:
    """Writes the sizes of a sparse tensor, its number of entries, and those in storage order."""
    dims = range(len(type_.shape))
    lines = []
    for dim in dims:
        lines.append(f"{name}_dim{dim} = {scalar(dim, 'index')}")
        lines.append(f"{name}_size{dim} = tensor.dim {name}, {name}_dim{dim} : {type_}")
        lines += write_scalar(f"{name}_size{dim}", "index")
    return [
        *lines,
        f"{name}_count = sparse_tensor.number_of_entries {name} : {type_}",
        *write_scalar(f"{name}_count", "index"),
        f"sparse_tensor.foreach in {name} : {type_} do {{",
        f"^bb0({''.join(f'%i{dim}: index, ' for dim in dims)}%entry: {type_.element}):",
        *(line for dim in dims for line in write_scalar(f"%i{dim}", "index")),
        *write_scalar("%entry", type_.element),
        "}",
    ]


def make_module(cases: Sequence[Case], vector_bits: int | None = None) -> str:
    target = f'attributes {{dlti.map = #dlti.map<"max_vector_op_width" = {vector_bits}>}}'
    calls = "\n".join(f"  func.call @{case.name}() : () -> ()" for case in cases)
    functions = "\n".join(case.text for case in cases)
    return f"""module {target if vector_bits else ""} {{
{functions}
func.func private @write(i32, index, index) -> index
func.func @output(%address: index, %bytes: index) {{
  %stdout = arith.constant 1 : i32
  %written = func.call @write(%stdout, %address, %bytes) : (i32, index, index) -> index
  return
}}
func.func @main() -> i32 {{
{calls}
  %ok = arith.constant 0 : i32
  return %ok : i32
}}
}}
"""


def fold(module: str) -> str:
    folded = toolchain.apply_sequences(module, "relayout_sparse")
    if "tensor.pad" in folded:
        raise Mismatch("a pad of a sparse tensor is left")
    return folded


def execute(
    folded: str, mode: str, runner: Sequence[str] = ()
) -> subprocess.CompletedProcess[bytes]:
    lowered = toolchain.run([toolchain.LLVM / "bin/mlir-opt", f"--sparsifier={mode}"], folded)
    libraries = toolchain.LLVM / "lib"
    with tempfile.TemporaryDirectory() as folder:
        code, program = Path(folder, "program.o"), Path(folder, "program")
        toolchain.compile_object(lowered, code, ["-O0"])
        link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lm"]
        link += ["-lmlir_c_runner_utils", "-lmlir_float16_utils"]
        # Unlike the default linker, gold does not read all of LLVM, which the runtime links to.
        toolchain.run(["cc", "-fuse-ld=gold", code, "-o", program, *link])
        command = [*runner, str(program)]
        return subprocess.run(
            command, capture_output=True, check=False, timeout=toolchain.HANG_SECONDS
        )


def check(
    cases: Sequence[Case],
    modes: Sequence[str] = MODES,
    *,
    vector_bits: int | None = None,
    valgrind: bool = False,
) -> None:
    folded = fold(make_module(cases, vector_bits))
    for mode in modes:
        done = execute(folded, mode, VALGRIND if valgrind else ())
        if done.returncode:
            report = done.stderr.decode(errors="replace")[:3000]
            raise Mismatch(f"with {mode}, the program exited with {done.returncode}:\n{report}")
        stream = io.BytesIO(done.stdout)
        for case in cases:
            for number, output in enumerate(case.outputs):
                try:
                    output.check(stream)
                except (Mismatch, ValueError) as error:
                    raise Mismatch(
                        f"with {mode}, output {number} of {case.name}: {error}"
                    ) from None
        if stream.read():
            raise Mismatch(f"with {mode}, the program wrote more than its outputs")
