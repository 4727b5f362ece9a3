"""Indexing past 2^31 and 2^32 elements. Pages that are never touched cost no memory."""

import mmap
import os

import numpy as np
import pytest

from devtools import native
from devtools.differential.routes import Route

TILING = "inner_dims_pos = [0, 1] inner_tiles = [16, 4]"


def reserve(*shape):
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | getattr(mmap, "MAP_NORESERVE", 0x4000)
    return np.frombuffer(mmap.mmap(-1, int(np.prod(shape)), flags), np.uint8).reshape(shape)


def function(name, source, dest, op):
    """`source` and `dest` are a shape and a memref layout."""
    before, after = (f"tensor<{shape}xi8>" for shape, _ in (source, dest))
    reads, writes = (f"memref<{shape}xi8{layout}>" for shape, layout in (source, dest))
    return f"""func.func @{name}(%from: {reads}, %to: {writes})
        attributes {{llvm.emit_c_interface}} {{
      %in = bufferization.to_tensor %from restrict : {reads} to {before}
      %dest = bufferization.to_tensor %to restrict writable : {writes} to {after}
      %fill = arith.constant 9 : i8
      %out = {op.replace("BEFORE", before).replace("AFTER", after)}
      bufferization.materialize_in_destination %out in writable %to : ({after}, {writes}) -> ()
      return
    }}"""


PACK = f"linalg.pack %in padding_value(%fill : i8) {TILING} into %dest : BEFORE -> AFTER"
UNPACK = f"linalg.unpack %in {TILING} into %dest : BEFORE -> AFTER"
TRANSPOSE = "linalg.transpose ins(%in : BEFORE) outs(%dest : AFTER) permutation = [1, 0]"
PAD = """tensor.pad %in low[1, 2] high[2, 1] {
  ^bb0(%i: index, %j: index): tensor.yield %fill : i8
} : BEFORE to AFTER"""


def pack(plain):
    whole = np.pad(plain, [(0, -plain.shape[0] % 16), (0, -plain.shape[1] % 4)], constant_values=9)
    return whole.reshape(len(whole) // 16, 16, -1, 4).swapaxes(1, 2)


def far_apart(data):
    """A view that holds `data`, and spans 2^33 elements."""
    view = reserve(len(data), 2**33 // len(data))[:, : data[0].size].reshape(data.shape)
    view[...] = data
    return view


def describe(view, *, static):
    shape = "x".join(str(n) if static or dim > 1 else "?" for dim, n in enumerate(view.shape))
    strides = [*view.strides] if static else [*"?" * (view.ndim - 1), 1]
    return shape, f", strided<[{', '.join(map(str, strides))}]>"


@pytest.mark.parametrize("route", ["lower,llvm", "cpu,stock", "cpu,llvm,512,tiny"])
def test_rows_that_lie_gigabytes_apart(route):
    plain = np.random.default_rng(0).integers(0, 256, (70, 150), np.uint8)
    framed = np.pad(plain, [(1, 2), (2, 1)], constant_values=9)
    work = [(PACK, plain, pack(plain)), (UNPACK, pack(plain), plain)]
    work += [(TRANSPOSE, plain, plain.T), (PAD, plain, framed)]
    functions, calls = [], []
    for static in True, False:
        for op, source, result in work:
            views = far_apart(source), far_apart(np.zeros(result.shape, np.uint8))
            types = (describe(view, static=static) for view in views)
            functions.append(function(f"f{len(calls)}", *types, op))
            calls.append((views, result))
    library = compile_functions(route, functions)
    for number, (views, result) in enumerate(calls):
        library.bind(f"f{number}", *views)()
        np.testing.assert_array_equal(views[1], result)


def compile_functions(route, functions):
    route = Route.parse(route)
    text = route.module([]).replace("{\n\n}", "{\n" + "\n".join(functions) + "\n}")
    return native.Library(route.compile(text), ["-O1", "-mcpu=native"])


@pytest.mark.skipif(not os.environ.get("RELAYOUT_HUGE"), reason="writes 2 GB; set RELAYOUT_HUGE=1")
@pytest.mark.parametrize("finish", ["stock", "llvm"])
@pytest.mark.parametrize("dynamic", [False, True])
def test_more_than_two_billion_elements(finish, dynamic):
    rows, columns, edge = 46_400, 46_403, 64
    length = 2**31 + 1001
    matrix, vector = ("?x?", "?") if dynamic else (f"{rows}x{columns}", str(length))
    packed = "?x?x16x4" if dynamic else f"{rows // 16}x{columns // 4 + 1}x16x4"
    shift = "tensor.pad %in low[-3] high[3] { ^bb0(%i: index): tensor.yield %fill : i8 }"
    functions = [
        function("pack", (matrix, ""), (packed, ""), PACK),
        function("shift", (vector, ""), (vector, ""), f"{shift} : BEFORE to AFTER"),
    ]
    library = compile_functions(f"cpu,{finish}", functions)
    rng = np.random.default_rng(0)

    source, dest = reserve(rows, columns), reserve(rows // 16, columns // 4 + 1, 16, 4)
    source[-edge:] = rng.integers(0, 256, (edge, columns))
    library.bind("pack", source, dest)()
    np.testing.assert_array_equal(dest[-edge // 16 :], pack(source[-edge:]))

    source, dest = reserve(length), reserve(length)
    source[-2000:] = rng.integers(0, 256, 2000)
    library.bind("shift", source, dest)()
    np.testing.assert_array_equal(dest[-2003:], [*source[-2000:], 9, 9, 9])
