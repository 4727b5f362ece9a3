"""XLA's CPU compiler, through JAX. It always knows the sizes, and writes a donated buffer."""

import os
from collections.abc import Callable, Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray

from benchmarks.dense import ops
from benchmarks.dense.buffers import Buffers, rows
from benchmarks.dense.contenders import Kernel
from devtools import cache
from devtools.timing import Timed

VERSION = jax.__version__

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
for option, value in {
    "jax_platforms": "cpu",
    "jax_enable_x64": True,
    "jax_cpu_enable_async_dispatch": False,
    "jax_compilation_cache_dir": str(cache.FOLDER / "xla"),
    "jax_persistent_cache_min_compile_time_secs": 0,
}.items():
    jax.config.update(option, value)


class _Call:
    """Hands each result back as the next call's destination."""

    def __init__(
        self, function: Callable[[Any, Any], Any], source: NDArray[Any], destination: NDArray[Any]
    ) -> None:
        jitted = jax.jit(function, donate_argnums=1, keep_unused=True)
        self._compiled = jitted.lower(source, destination).compile()
        self._source = jax.device_put(source)
        self._first_destination = destination
        self._result: Any = None

    def __call__(self, count: int) -> None:
        result = jnp.array(self._first_destination) if self._result is None else self._result
        for _ in range(count):
            result = self._compiled(self._source, result)
        self._result = result.block_until_ready()

    def fetch(self) -> None:
        np.copyto(self._first_destination, self._result)


_idle = _Call(lambda source, _: -source, np.zeros(1), np.zeros(1))


def kernels(buffers: Buffers) -> Iterator[Kernel]:
    """XLA has no views. It gets the operands' rows, gaps included, and may realign them."""
    work = buffers.work

    def function(source: Any, destination: Any) -> Any:
        result = ops.evaluate(work.ops, jnp, source[..., : work.shape[-1]])
        return jax.lax.dynamic_update_slice(destination, result, (0,) * result.ndim)

    operands = (
        rows(buffers.source_memory, work.source),
        rows(buffers.destination_memory, work.destination),
    )
    variants = [operands]
    if work.element == work.destination.element == "bf16":  # Which XLA often widens to move it.
        variants.append((operands[0].view(np.int16), operands[1].view(np.int16)))
    for source, destination in variants:
        call = _Call(function, source, destination)
        yield Kernel(Timed(call, _idle), call.fetch)
