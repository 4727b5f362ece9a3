"""IREE's CPU back end on its one-thread driver. It always knows the sizes."""

import importlib.metadata
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from iree import compiler, runtime
from numpy.typing import NDArray

from benchmarks.dense import payload
from benchmarks.dense.buffers import Buffers
from benchmarks.dense.case import Known, Work
from benchmarks.dense.contenders import Kernel
from benchmarks.dense.ops import Pack
from devtools import cache, toolchain
from devtools.timing import Repeat, Timed, looped

VERSION = importlib.metadata.version("iree-base-compiler")

FLAGS = (
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
)
OUTPUT_STORAGE = ", %storage: !hal.buffer {iree.abi.output = 0 : index}"
ELEMENT_TYPES = {
    "i8": "INT_8",
    "f16": "FLOAT_16",
    "bf16": "BFLOAT_16",
    "f32": "FLOAT_32",
    "f64": "FLOAT_64",
}

_config = runtime.Config("local-sync")


def _compile(work: Work, *flags: str) -> bytes:
    """Empty where IREE refuses."""
    module = payload.on_tensors(
        replace(work, known=Known.EVERYTHING), more_arguments=OUTPUT_STORAGE
    )
    arguments = [*FLAGS, "--iree-input-demote-f64-to-f32=false", *flags]

    def attempt() -> bytes:
        try:
            return bytes(compiler.compile_str(module, extra_args=arguments))
        except compiler.CompilerToolError:
            return b""

    inputs = (module, arguments, VERSION, toolchain.version())
    return cache.file(inputs, lambda path: path.write_bytes(attempt())).read_bytes()


def _upload(array: NDArray[Any], element: str) -> Any:
    return _config.device.allocator.allocate_buffer_copy(
        memory_type=runtime.MemoryType.DEVICE_LOCAL,
        allowed_usage=runtime.BufferUsage.DEFAULT | runtime.BufferUsage.MAPPING,
        device=_config.device,
        buffer=array.view(f"i{array.itemsize}"),
        element_type=getattr(runtime.HalElementType, ELEMENT_TYPES[element]),
    )


def _bind(code: bytes, source: Any, destination: Any) -> Repeat:
    module = runtime.VmModule.copy_buffer(_config.vm_instance, code)
    context = runtime.VmContext(_config.vm_instance, [*_config.default_vm_modules, module])
    arguments = runtime.VmVariantList(2)
    arguments.push_ref(source)
    arguments.push_ref(destination.get_buffer())
    function = module.lookup_function(payload.FUNCTION)
    return looped(partial(context.invoke, function, arguments, runtime.VmVariantList(1)))


_idle = _bind(
    _compile(Work("f32", (2, 2), (Pack((0,), (2,)),))),
    _upload(np.zeros((2, 2), np.float32), "f32"),
    _upload(np.zeros((1, 2, 2), np.float32), "f32"),
)


def kernels(buffers: Buffers) -> Iterator[Kernel]:
    """IREE takes only dense buffers of its own, so there is no kernel for a view."""
    work = buffers.work
    if work.on_views:
        return
    source = _upload(buffers.source, work.element)
    destination = _upload(buffers.destination, work.destination.element)

    def fetch() -> None:
        written = np.frombuffer(destination.map(), np.uint8)
        buffers.destination_memory.view(np.uint8)[:] = written

    if code := _compile(work):
        yield Kernel(Timed(_bind(code, source, destination), _idle), fetch)
