"""Loads compiled payloads into this process and calls them on NumPy arrays."""

import ctypes
import functools
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from devtools import toolchain

HOST = ("-O3", "-mcpu=native")


def descriptor(array: NDArray[Any]) -> Any:
    """The memref descriptor of `array`, which must outlive it."""
    strides = [stride // array.itemsize for stride in array.strides]
    fields = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(fields))(*fields)


class Library:
    """An LLVM-dialect module whose functions are marked `llvm.emit_c_interface`."""

    def __init__(self, llvm_dialect: str, llc_flags: Sequence[str] = HOST) -> None:
        libraries = toolchain.LLVM / "lib"
        with tempfile.TemporaryDirectory() as folder:
            code, shared = Path(folder, "payload.o"), Path(folder, "payload.so")
            toolchain.compile_object(llvm_dialect, code, llc_flags)
            link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-Wl,--as-needed"]
            link += ["-lmlir_c_runner_utils", "-lomp", "-lm"]
            toolchain.run(["cc", "-shared", code, "-o", shared, *link])
            self._library = ctypes.CDLL(str(shared))

    def bind(self, name: str, *arguments: NDArray[Any] | int) -> Callable[[], Any]:
        """A call of `name`, with arrays as memrefs and ints as indices."""
        values = [ctypes.c_int64(a) if isinstance(a, int) else descriptor(a) for a in arguments]
        return functools.partial(self._library[f"_mlir_ciface_{name}"], *values)
