"""Loads compiled payloads into this process and calls them on NumPy arrays."""

import ctypes
import functools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from devtools import cache, toolchain

HOST = ("-O3", "-mcpu=native")


def descriptor(array: NDArray[Any]) -> Any:
    """The memref descriptor of `array`, which must outlive it."""
    strides = [stride // array.itemsize for stride in array.strides]
    fields = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(fields))(*fields)


def link(code: Path, shared: Path) -> None:
    libraries = toolchain.LLVM / "lib"
    flags = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-Wl,--as-needed"]
    flags += ["-lmlir_c_runner_utils", "-lmlir_float16_utils", "-lomp", "-lm"]
    toolchain.run(["cc", "-shared", code, "-o", shared, *flags])


@functools.cache
def c_library(source: Path) -> ctypes.CDLL:
    command = ["cc", "-O2", "-fno-builtin", "-shared", "-fPIC"]
    shared = cache.file(
        (command, cache.fingerprint(source)),
        lambda path: toolchain.run([*command, source, "-o", path]),
    )
    return ctypes.CDLL(str(shared))


def repeated(function: Any, *arguments: Any) -> Callable[[int], object]:
    """Given n, calls a C function n times from C. It takes up to six ints or ctypes arrays."""
    words = [a if isinstance(a, int) else ctypes.addressof(a) for a in arguments]
    repeat = c_library(Path(__file__).with_name("repeat.c")).repeat
    call = functools.partial(repeat, function, (ctypes.c_int64 * 6)(*words))
    vars(call)["keep_alive"] = arguments
    return call


class Library:
    """An LLVM-dialect module whose functions are marked `llvm.emit_c_interface`.

    `optimize` runs LLVM's `opt -O3` before `llc`. `cached` keeps the machine code on disk.
    """

    def __init__(
        self,
        llvm_dialect: str,
        llc_flags: Sequence[str] = HOST,
        *,
        optimize: bool = False,
        cached: bool = False,
    ) -> None:
        def build(shared: Path) -> None:
            code = shared.with_suffix(".o")
            toolchain.compile_object(llvm_dialect, code, llc_flags, optimize=optimize)
            link(code, shared)

        if cached:
            inputs = (llvm_dialect, tuple(llc_flags), optimize, toolchain.version())
            self._library = ctypes.CDLL(str(cache.file(inputs, build)))
            return
        with tempfile.TemporaryDirectory() as folder:
            shared = Path(folder, "payload.so")
            build(shared)
            self._library = ctypes.CDLL(str(shared))

    def bind(self, name: str, *arguments: NDArray[Any] | int) -> Callable[[], Any]:
        """A call of `name`, with arrays as memrefs and ints as indices."""
        values = [ctypes.c_int64(a) if isinstance(a, int) else descriptor(a) for a in arguments]
        return functools.partial(self._library[f"_mlir_ciface_{name}"], *values)

    def bind_repeated(self, name: str, *arguments: NDArray[Any] | int) -> Callable[[int], object]:
        """Like `bind`, in the form that `timing.Timed` takes."""
        values = [a if isinstance(a, int) else descriptor(a) for a in arguments]
        return repeated(self._library[f"_mlir_ciface_{name}"], *values)

    def write_global(self, name: str, content: bytes) -> None:
        ctypes.memmove(ctypes.cast(self._library[name], ctypes.c_void_p), content, len(content))
