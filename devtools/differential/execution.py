"""Links compiled payloads with runner.c, runs them, and judges what they did.

A job is its length in bytes and then 64-bit words: the function's number, the count of results,
each result's rank and element size, the count of arguments, and the arguments. The answer is a
negated wait status, or a length and one report for each placement of the buffers.
"""

import io
import os
import platform
import re
import signal
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from devtools import cache, toolchain
from devtools.differential.elements import Array, Element
from devtools.differential.layout_steps import VSCALE
from devtools.differential.payload import Buffer, Payload

_RUNNER = Path(__file__).with_name("runner.c")
_PLACEMENTS = ("at the start of a page", "at the end of a page", "one element into a page")
_BAD_FREE = 3


@dataclass(frozen=True)
class Machine:
    llc: tuple[str, ...]
    compiler: str = "cc"
    emulator: tuple[str, ...] = ()


HOST = Machine(("-mcpu=native",))
AARCH64 = (
    HOST
    if platform.machine() == "aarch64"
    else Machine(("-mtriple=aarch64-linux-gnu",), "aarch64-linux-gnu-gcc", ("qemu-aarch64",))
)


@dataclass(frozen=True)
class Outcome:
    fault: str = ""
    temporaries: int = 0
    leaks: int = 0
    runtime_copies: int = 0


def _words(*words: int) -> bytes:
    return np.array(words, np.int64).tobytes()


def _job(number: int, payload: Payload) -> bytes:
    types = [word for element, data in payload.results for word in (data.ndim, element.size)]
    parts = [_words(number, len(payload.results), *types, len(payload.arguments))]
    for a in payload.arguments:
        if isinstance(a, Buffer):
            parts.append(_words(len(a.shape), a.element.size, a.memory.nbytes, a.read_only))
            parts.append(_words(a.offset, *a.shape, *a.strides))
            parts.append(a.memory.tobytes() + bytes(-a.memory.nbytes % 8))
        else:
            parts.append(_words(-1, a))
    return _words(sum(map(len, parts))) + b"".join(parts)


def _read(stream: io.BytesIO, count: int, dtype: object = np.int64) -> Array:
    type_ = np.dtype(dtype)  # type: ignore[call-overload]
    return np.frombuffer(stream.read(count * type_.itemsize), type_).copy()


def _compare(element: Element, actual: Array, expected: Array) -> str:
    if actual.shape != expected.shape:
        return f"has the shape {actual.shape}, not {expected.shape}"
    wrong = np.argwhere(np.atleast_1d(element.significant(actual) != expected))
    if not len(wrong):
        return ""
    first = tuple(map(int, wrong[0][: actual.ndim]))
    found, wanted = (array[first].tobytes()[::-1].hex() for array in (actual, expected))
    return f"has {len(wrong)} wrong values of {actual.size}: 0x{found} at {first}, not 0x{wanted}"


def _check_buffer(buffer: Buffer, report: io.BytesIO) -> str:
    clean_margins = _read(report, 1)[0]
    memory = _read(report, buffer.memory.size, buffer.element.storage)
    fault = ""
    if buffer.expected is not None:
        fault = _compare(buffer.element, buffer.view(memory), buffer.expected)
    buffer.view(memory)[...] = buffer.view(buffer.memory)
    if not clean_margins or memory.tobytes() != buffer.memory.tobytes():
        return "was written outside its elements"
    return fault


def _judge(payload: Payload, report: io.BytesIO) -> Outcome:
    for placement in _PLACEMENTS:
        for number, buffer in enumerate(payload.arguments):
            writable = isinstance(buffer, Buffer) and not buffer.read_only
            if isinstance(buffer, Buffer) and writable and (fault := _check_buffer(buffer, report)):
                return Outcome(f"argument {number}, {placement}, {fault}")
        for number, (element, expected) in enumerate(payload.results):
            shape = _read(report, expected.ndim)
            actual = _read(report, int(shape.prod()), element.storage).reshape(shape)
            if fault := _compare(element, actual, expected):
                return Outcome(f"result {number}, with arguments {placement}, {fault}")
        counts = _read(report, 3).tolist()
    return Outcome("", *counts)


def _describe(status: int) -> str:
    code = os.waitstatus_to_exitcode(status)
    if code < 0:
        return f"died of {signal.Signals(-code).name}"
    return "freed what it does not own" if code == _BAD_FREE else f"exited with {code}"


def _instrument(llvm_ir: str, payloads: list[Payload]) -> str:
    llvm_ir = re.sub(r"@(malloc|free)\(", r"@checked_\1(", llvm_ir)
    # Only scalable targets can lower it.
    llvm_ir = llvm_ir.replace("call i64 @llvm.vscale.i64()", f"add i64 {VSCALE}, 0")
    table = ", ".join(f"ptr @_mlir_ciface_{payload.name}" for payload in payloads)
    return f"{llvm_ir}\n@payloads = constant [{len(payloads)} x ptr] [{table}]\n"


def execute(
    llvm_ir: str, payloads: list[Payload], machine: Machine = HOST, level: int = 0
) -> list[Outcome]:
    """Raises `toolchain.ToolError` if the module does not compile or link."""
    runner = cache.file(
        (cache.fingerprint(_RUNNER), machine.compiler),
        lambda path: toolchain.run([machine.compiler, "-O2", "-c", _RUNNER, "-o", path]),
    )
    llvm_ir = _instrument(llvm_ir, payloads)
    libraries = toolchain.LLVM / "lib"
    flags = ["-static"] if machine.emulator else []
    if "@__kmpc_" in llvm_ir:
        flags += [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lomp"]
    with tempfile.TemporaryDirectory() as folder:
        code, program = Path(folder, "payloads.o"), Path(folder, "runner")
        toolchain.llc(llvm_ir, code, [f"-O{level}", *machine.llc])
        toolchain.run([machine.compiler, runner, code, "-o", program, *flags, "-lm"])
        done = subprocess.run(
            [*machine.emulator, program],
            input=b"".join(_job(*numbered) for numbered in enumerate(payloads)),
            # Three threads divide work unevenly; they sleep, as they may outnumber the cores.
            env={**os.environ, "OMP_NUM_THREADS": "3", "OMP_WAIT_POLICY": "passive"},
            capture_output=True,
            cwd=folder,
            check=True,
        )
    answers, outcomes = io.BytesIO(done.stdout), []
    for payload in payloads:
        length = int(_read(answers, 1)[0])
        if length < 0:
            outcomes.append(Outcome(_describe(-length)))
        else:
            outcomes.append(_judge(payload, io.BytesIO(answers.read(length))))
    return outcomes
