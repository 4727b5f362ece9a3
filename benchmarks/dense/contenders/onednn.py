"""oneDNN's reorder primitive, through its C API."""

import ctypes
import ctypes.util
import string
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.dense.buffers import Buffers
from benchmarks.dense.contenders import Kernel
from benchmarks.dense.ops import Pack, Transpose, Unpack
from devtools import native
from devtools.timing import Repeat, Timed

# From dnnl_types.h.
CPU_ENGINE, IN_ORDER, SOURCE_ARGUMENT, DESTINATION_ARGUMENT, MAX_RANK = 1, 1, 1, 17, 12
DATA_TYPES = {"float16": 1, "bfloat16": 2, "float32": 3, "int8": 5, "float64": 7}

_beside_python = Path(sys.prefix, "lib/libdnnl.so")
_path = str(_beside_python) if _beside_python.exists() else ctypes.util.find_library("dnnl")
if not _path:
    raise ImportError("no libdnnl")
_library = ctypes.CDLL(_path)
_library.dnnl_version.restype = ctypes.POINTER(ctypes.c_int)
VERSION = ".".join(map(str, _library.dnnl_version()[:3]))


class Unsupported(Exception):
    pass


def _create(function: str, *arguments: Any) -> ctypes.c_void_p:
    handle = ctypes.c_void_p()
    if _library[f"dnnl_{function}"](ctypes.byref(handle), *arguments):
        raise Unsupported(function)
    return handle


_engine = _create("engine_create", CPU_ENGINE, ctypes.c_size_t(0))
_stream = _create("stream_create", _engine, IN_ORDER)


def _describe(how: str, array: NDArray[Any], shape: tuple[int, ...], layout: Any) -> Any:
    sizes, data_type = (ctypes.c_int64 * MAX_RANK)(*shape), DATA_TYPES[array.dtype.name]
    layout = _create(f"memory_desc_create_with_{how}", len(shape), sizes, data_type, layout)
    return layout, _create("memory_create", layout, _engine, ctypes.c_void_p(array.ctypes.data))


def _strided(array: NDArray[Any]) -> Any:
    strides = (ctypes.c_int64 * MAX_RANK)(*(stride // array.itemsize for stride in array.strides))
    return _describe("strides", array, array.shape, strides)


def _blocked(array: NDArray[Any], pack: Pack, plain: tuple[int, ...]) -> Any:
    """Spells the pack as a format tag, such as BA16b2a."""
    letters = string.ascii_lowercase
    order = pack.outer_order(len(plain))
    tag = "".join(letters[a].upper() if pack.tile(a) > 1 else letters[a] for a in order)
    tag += "".join(f"{pack.tile(a)}{letters[a]}" for a in pack.inner_dims_pos if pack.tile(a) > 1)
    return _describe("string_tag", array, plain, tag.encode())


def _reorder(source: Any, destination: Any) -> Repeat:
    plan = _create(
        "reorder_primitive_desc_create", source[0], _engine, destination[0], _engine, None
    )
    primitive = _create("primitive_create", plan)
    words = SOURCE_ARGUMENT, source[1].value, DESTINATION_ARGUMENT, destination[1].value
    arguments = (ctypes.c_int64 * 4)(*words)
    execute = _library.dnnl_primitive_execute
    return native.repeated(execute, primitive.value, _stream.value, 2, arguments)


_SCRAPS = np.zeros((2, 1), np.float32)
_idle = _reorder(*map(_strided, _SCRAPS))


def _as_parts(array: NDArray[Any]) -> NDArray[Any]:
    """The same bytes in a type that oneDNN has fast code for on every processor."""
    return array[..., None].view(np.float32 if array.itemsize == 8 else np.int8)


def _as_parts_packed(pack: Pack, rank: int, parts: int) -> Pack:
    order = (*pack.outer_order(rank), rank)
    return Pack((*pack.inner_dims_pos, rank), (*pack.inner_tiles, parts), order)


def _layouts(op: object, source: NDArray[Any], destination: NDArray[Any], split: bool) -> Any:
    if isinstance(op, Transpose):
        source = source.transpose(op.permutation)
    if split:
        source, destination = _as_parts(source), _as_parts(destination)
    if not isinstance(op, Pack | Unpack):
        return _strided(source), _strided(destination)
    pack, plain, packed = (
        (op, source, destination) if isinstance(op, Pack) else (op.pack, destination, source)
    )
    if split:
        pack = _as_parts_packed(pack, plain.ndim - 1, plain.shape[-1])
    layouts = _strided(plain), _blocked(packed, pack, plain.shape)
    return layouts if plain is source else layouts[::-1]


def kernels(buffers: Buffers) -> Iterator[Kernel]:
    """A reorder cannot write a border, so there is none for a pad."""
    op, *others = buffers.work.ops
    if others or not isinstance(op, Pack | Unpack | Transpose):
        return
    for split in (False, True) if buffers.source.itemsize in (2, 8) else (False,):
        try:
            reorder = _reorder(*_layouts(op, buffers.source, buffers.destination, split))
        except Unsupported:
            continue
        yield Kernel(Timed(reorder, _idle))
