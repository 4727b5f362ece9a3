"""Puts a step inside a branch, a loop or a callee."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from devtools.differential import layout_steps
from devtools.differential.builder import Builder, Inapplicable, Tensor, block, join
from devtools.differential.pad_steps import place

Step = Callable[[Builder, Tensor], Tensor]


def in_branch(b: Builder, t: Tensor, step: Step) -> Tensor:
    with b.region() as first:
        result = step(b, t)
    with b.region() as second:
        other = result.like(b.draw(result.element, result.shape))
        other = b.argument(other) if b.chance(0.5) else layout_steps.filled(b, other)
    taken = b.chance(0.7)
    condition = b.emit(f"arith.index_cast {b.opaque(int(taken))} : index to i1")
    arms = [block([*first, f"scf.yield {result.typed}"])]
    arms.append(block([*second, f"scf.yield {other.typed}"]))
    op = f"scf.if {condition} -> {result.type} {arms[0]} else {arms[1]}"
    return b.define(result.like(result.data if taken else other.data), op)


def in_callee(b: Builder, t: Tensor, step: Step) -> Tensor:
    with b.region() as body:
        result = step(b, t)
    body.append(f"return {result.typed}")
    used = {name: b.inputs[name] for name in re.findall(r"%arg\d+", "\n".join(body))}
    used[t.name] = t.type
    # The stock pipeline would cast away the strides of a view with dynamic rows.
    if b.stock and b.on_memrefs and any("x?" in type_ for type_ in used.values()):
        raise Inapplicable
    callee = f"@{b.name}_{b.fresh()[1:]}"
    parameters = join(f"{name}: {type_}" for name, type_ in used.items())
    b.helpers.append(f"func.func private {callee}({parameters}) -> {result.type} {block(body)}")
    op = f"func.call {callee}({join(used)}) : ({join(used.values())}) -> {result.type}"
    return b.define(result.like(result.data), op)


def _loop(b: Builder, trips: int, initial: Tensor, carried: str, body: list[str]) -> str:
    bounds = f"{b.constant(0)} to {b.opaque(trips)} step {b.constant(1)}"
    arguments = f"iter_args({carried} = {initial.name}) -> {initial.type}"
    return f"scf.for {b.fresh('i')} = {bounds} {arguments} {block(body)}"


def in_loop(b: Builder, t: Tensor, step: Step) -> Tensor:
    """Repeats the step, which must not clobber its source, into one destination."""
    carried = b.fresh()
    with b.region() as body:
        result = step(b, t)
        copied = layout_steps.copy_into(b, result, replace(result.like(result.data), name=carried))
        body.append(f"scf.yield {copied.typed}")
    initial = b.argument(result.like(b.draw(result.element, result.shape)), writable=True)
    trips = b.rng.randrange(4)
    final = result.like(result.data if trips else initial.data)
    return b.define(final, _loop(b, trips, initial, carried, body))


def shift_repeatedly(b: Builder, t: Tensor, *, in_place: bool) -> Tensor:
    """A loop whose result feeds its next trip: in place, or in a new buffer each time."""
    if not t.rank:
        raise Inapplicable
    low = [b.rng.choice([-1, 0, 1]) for _ in t.shape]
    value, bits = b.scalar(t.element)
    carried = replace(t.like(t.data), name=b.fresh())
    head = f"^bb0({join(b.fresh('i') + ': index' for _ in low)}):"
    region = block([head, f"tensor.yield {value} : {t.element.name}"])
    with b.region() as body:
        op = f"tensor.pad {carried.name} low{low} high{[-n for n in low]} {region}"
        shifted = b.define(carried, f"{op} : {t.type} to {t.type}")
        if in_place:
            shifted = layout_steps.copy_into(b, shifted, carried)
        body.append(f"scf.yield {shifted.typed}")
    data, trips = t.data, b.rng.randrange(4)
    for _ in range(trips):
        data = place(data, np.full(t.shape, bits), low, [0] * t.rank)
    return b.define(t.like(data), _loop(b, trips, t, carried.name, body))
