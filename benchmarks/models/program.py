"""Makes a bufferized model into a program whose arithmetic can be switched off.

What then runs is the layout work alone: packs, unpacks, pads, transposes, copies, fills and the
allocations for all of them.
"""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.models.export import FUNCTION
from devtools import native, upstream
from devtools.timing import Repeat

SWITCH = "arithmetic_is_on"
# One line, or a first line and the region that it opens.
ARITHMETIC = re.compile(
    r"^( +)linalg\.(?!fill|copy|transpose|yield|index)(?:.*\{\n(?:\1[ ^].*\n)+\1\}|.*)$", re.M
)
WEIGHTS = re.compile(r'memref.global "private" constant @(\w+) (: \S+) = dense_resource<(.*?)>')
RESOURCE = re.compile(r'^ +"?([^\s"]+)"?: "0x.{8}', re.M)  # Skips the alignment.
ALLOCATION = re.compile(r"memref\.alloc\(\).* : memref<((?:\d+x)*)[a-z]+(\d+)>")


def _split_off_weights(module: str) -> tuple[str, dict[str, bytes]]:
    """Leaves the globals empty, since LLVM's tools take minutes to read weights as text."""
    code, _, resources = module.partition("{-#")
    blobs = {
        found[1]: resources[found.end() : resources.index('"', found.end())]
        for found in RESOURCE.finditer(resources)
    }
    weights = {name: bytes.fromhex(blobs[key.strip('"')]) for name, _, key in WEIGHTS.findall(code)}
    return WEIGHTS.sub(r"memref.global @\1 \2 = uninitialized", code), weights


def _add_switch(code: str) -> str:
    code = ARITHMETIC.sub(r"\1scf.if %on {\n\g<0>\n\1}", code)
    return re.sub(
        rf"func.func @{FUNCTION}\(.*\n",
        rf"""memref.global @{SWITCH} : memref<i1> = uninitialized
        \g<0>%switch = memref.get_global @{SWITCH} : memref<i1>
        %on = memref.load %switch[] : memref<i1>
        """,
        code,
    )


class Program:
    def __init__(self, bufferized: str, to_llvm: Callable[[str], str]) -> None:
        code, weights = _split_off_weights(bufferized)
        allocations = ALLOCATION.findall(code)
        if len(allocations) != code.count("memref.alloc("):
            raise ValueError("the size of an allocation is not static")
        self.allocations = len(allocations)
        self.allocated_bytes = sum(
            math.prod(map(int, sizes.split("x")[:-1])) * -(-int(bits) // 8)
            for sizes, bits in allocations
        )
        code = upstream.opt(
            _add_switch(code),
            "--buffer-results-to-out-params=modify-public-functions hoist-static-allocs",
            "--llvm-request-c-wrappers",
        )
        self._library = native.Library(to_llvm(code), optimize=True, cached=True)
        for name, content in weights.items():
            self._library.write_global(name, content)

    def run(self, source: NDArray[Any], like: NDArray[Any]) -> NDArray[Any]:
        result = np.full_like(like, np.nan)
        self._library.write_global(SWITCH, b"\1")
        self._library.bind(FUNCTION, source, result)()
        return result

    def layout_only(self, source: NDArray[Any], result: NDArray[Any]) -> Repeat:
        self._library.write_global(SWITCH, b"\0")
        return self._library.bind_repeated(FUNCTION, source, result)
