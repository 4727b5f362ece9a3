"""PyTorch's strided `copy_`, between views of the shared buffers and temporaries made ahead."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.dense import ops
from benchmarks.dense.buffers import Buffers
from benchmarks.dense.contenders import Kernel
from devtools.timing import Repeat, Timed

VERSION = torch.__version__

torch.set_num_threads(1)

Action = Callable[[], object]


def _tensor(array: NDArray[Any]) -> Any:
    if array.dtype == ops.DTYPES["bf16"]:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def _pad(pad: ops.Pad, source: Any, destination: Any) -> list[Action]:
    """Writes each element once."""
    actions: list[Action] = []
    for axis, (low, size, high) in enumerate(zip(pad.low, source.shape, pad.high, strict=True)):
        before, destination, after = destination.split([low, size, high], axis)
        actions += [edge.zero_ for edge in (before, after) if edge.numel()]
    return [*actions, partial(destination.copy_, source)]


def _actions(steps: list[ops.Step], value: Any, destination: Any) -> list[Action]:
    actions: list[Action] = []
    for number, step in enumerate(steps, 1):
        last = number == len(steps)
        match step:
            case ops.Transpose():
                value = value.permute(step.permutation)
            case ops.Trim():
                value = step.evaluate(torch, value)
            case ops.Pad() if last:
                return actions + _pad(step, value, destination)
            case ops.Pad():
                temporary = value.new_empty(step.shape(value.shape))
                actions += _pad(step, value, temporary)
                value = temporary
            case ops.Reshape() if last:
                destination = destination.view(value.shape)
            case ops.Reshape() if len(step.sizes) > value.ndim:
                value = value.view(step.sizes)
            case ops.Reshape():
                temporary = value.new_empty(value.shape)
                actions.append(partial(temporary.copy_, value))
                value = temporary.view(step.sizes)
    return [*actions, partial(destination.copy_, value)]


def _repeat(actions: list[Action]) -> Repeat:
    def repeat(count: int) -> None:
        for action in actions * count:
            action()

    return repeat


def kernels(buffers: Buffers) -> Iterator[Kernel]:
    work = buffers.work
    steps = ops.steps(work.ops, work.shape)
    actions = _actions(steps, _tensor(buffers.source), _tensor(buffers.destination))
    idle = [partial(torch.zeros(1).copy_, torch.zeros(1))] * len(actions)
    yield Kernel(Timed(_repeat(actions), _repeat(list(idle))))
