"""Draws one valid payload from a seed."""

import contextlib
import functools
import math
from dataclasses import replace

import numpy as np

from devtools.differential import compute_steps, control_steps, layout_steps, pad_steps
from devtools.differential.builder import Builder, Inapplicable, Tensor
from devtools.differential.control_steps import Step
from devtools.differential.elements import COMMON, NAMED, RARE, Shape
from devtools.differential.payload import Payload

MAX_STEPS = 5
_SINGLE_OPS: dict[Step, int] = {
    layout_steps.pack: 6,
    layout_steps.unpack: 5,
    layout_steps.transpose: 4,
    pad_steps.pad: 5,
    pad_steps.hlo_pad: 2,
}
_CHAIN_OPS: dict[Step, int] = {
    **_SINGLE_OPS,
    layout_steps.copy: 1,
    layout_steps.cast: 1,
    layout_steps.expand: 2,
    layout_steps.collapse: 2,
    layout_steps.extract: 2,
    layout_steps.insert: 2,
    layout_steps.patch: 1,
    compute_steps.convert: 5,
    compute_steps.add: 2,
}


def _draw_shape(b: Builder) -> Shape:
    if b.chance(0.2):
        sizes = [0] * b.chance(0.4) + [1, 1, 2, 3, 4, 5]
        return tuple(b.rng.choices(sizes, k=b.rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5])))
    rank = b.rng.choice([1, 2, 2, 2, 2, 3, 3, 4])
    while True:
        shape = tuple(
            b.rng.choice([1, 2, 3, 4, 8, 16, 32, 48, 64, 128, 256])
            if b.chance(0.5)
            else b.rng.randint(2, b.rng.choice([12, 12, 70, 70, 300, 300, 3000]))
            for _ in range(rank)
        )
        if 64 <= math.prod(shape) <= layout_steps.MAX_ELEMENTS // 2:
            return shape


def _draw_source(b: Builder, *, packed: bool) -> Tensor:
    element = b.rng.choice(RARE if b.chance(0.25) else (*COMMON, NAMED["f32"], NAMED["i8"]))
    shape, tiling = _draw_shape(b), None
    static = b.draw_static(len(shape))
    if packed:
        with contextlib.suppress(Inapplicable):
            tiling, tiles, shape = layout_steps.draw_tiling(b, shape)
            static += tuple(not b.chance(0.4 * b.dynamism) for _ in tiles)
    source = Tensor("", element, b.draw(element, shape), static, ', "tag"' * b.chance(0.03))
    if element.has_literals and 0 < source.data.size < 5000 and b.chance(0.15):
        return replace(b.weights(source), tiling=tiling)
    writable = b.chance(0.2)
    return replace(b.argument(source, writable=writable), home="", tiling=tiling)


def _draw_step(b: Builder, weights: dict[Step, int]) -> Step:
    return b.rng.choices(list(weights), list(weights.values()))[0]


def _draw_control_flow(b: Builder, step: Step) -> Step:
    if b.chance(0.2):
        return functools.partial(control_steps.shift_repeatedly, in_place=b.chance(0.4) or b.stock)
    wrap = b.rng.choice([control_steps.in_branch, control_steps.in_loop, control_steps.in_callee])
    return functools.partial(wrap, step=step)


def generate(seed: int, *, stock: bool = False, max_steps: int = MAX_STEPS) -> Payload:
    """A chain of ops. A smaller `max_steps` cuts the same chain short."""
    b = Builder(f"payload_{seed}", seed, stock=stock)
    length = 1 if b.chance(0.35) else b.rng.randint(2, MAX_STEPS)
    weights = _SINGLE_OPS if length == 1 else _CHAIN_OPS
    step = _draw_step(b, weights)
    t = source = _draw_source(b, packed=step is layout_steps.unpack)
    done = 0
    while done < min(length, max_steps):
        if length > 1 and b.chance(0.08):
            step = _draw_control_flow(b, step)
        with contextlib.suppress(Inapplicable), np.errstate(over="ignore"):
            before, t = t, step(b, t)
            if done and b.chance(0.08):
                b.output(before)
            done += 1
        step = _draw_step(b, weights)
    b.output(t, last=True)
    is_alone = length == 1 and b.output_count == 1
    b.payload.is_single_pass = is_alone and not b.needs_copy and source.data.size > 0
    # Stock bufferization misses writes to an argument from a later block.
    while not b.stock and not b.payload.is_single_pass and b.chance(0.1):
        b.split_block()
    return b.finish()
