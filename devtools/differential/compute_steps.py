"""Steps that compute: conversions that ride along in a chain, and producers before pads."""

from dataclasses import replace

import numpy as np

from devtools.differential.builder import Builder, Inapplicable, Tensor, block, join
from devtools.differential.elements import NAMED, Array, Element

_WIDER = {"i8": "i32", "i16": "i64", "f16": "f32", "bf16": "f32", "f32": "f64"}
_NARROWER = {"i32": ("i8", "i16"), "i64": ("i32",), "f32": ("bf16", "f16"), "f64": ("f32",)}


def _numbers(b: Builder, t: Tensor) -> Array:
    if not t.element.number or (t.element.is_float and not b.finite):
        raise Inapplicable
    return np.asarray(t.data.view(t.element.number))


def _convert_one(b: Builder, source: Element, x: str, numbers: Array) -> tuple[Element, str, Array]:
    """Emits scalar code on `x`. Returns the new type, the new value, and all the new numbers."""
    name, suffix = source.name, "f" if source.is_float else "i"

    def constant(number: float) -> str:
        return b.emit(f"arith.constant {source.literal(source.from_numbers(number))} : {name}")

    def cast(op: str, target: str, value: str) -> tuple[Element, str]:
        return NAMED[target], b.emit(f"arith.{op} {value} : {name} to {target}")

    kind = b.rng.choice(["widen", "narrow", "narrow", "quantize", "relu", "shift"])
    if kind == "widen" and name in _WIDER:
        return *cast("extf" if source.is_float else "extsi", _WIDER[name], x), numbers
    if kind == "narrow" and name in _NARROWER:
        return *cast(f"trunc{suffix}", b.rng.choice(_NARROWER[name]), x), numbers
    if kind == "quantize" and name == "f32":
        x = b.emit(f"arith.mulf {x}, {constant(1.5)} : f32")
        x = b.emit(f"arith.minimumf {x}, {constant(127)} : f32")
        x = b.emit(f"arith.maximumf {x}, {constant(-128)} : f32")
        return *cast("fptosi", "i8", x), np.clip(numbers * np.float32(1.5), -128, 127)
    if kind == "quantize" and name == "i8" and b.finite:
        return *cast("sitofp", "f32", x), numbers
    if kind == "relu":
        zero, above = constant(0), "ogt" if source.is_float else "sgt"
        keep = b.emit(f"arith.cmp{suffix} {above}, {x}, {zero} : {name}")
        value = b.emit(f"arith.select {keep}, {x}, {zero} : {name}")
        return source, value, np.where(numbers > 0, numbers, np.zeros_like(numbers))
    # It changes zero too, so padding that wrongly goes through it shows.
    value = b.emit(f"arith.add{suffix} {x}, {constant(3)} : {name}")
    return source, value, np.add(numbers, source.number(3))


def convert(b: Builder, t: Tensor) -> Tensor:
    numbers, x = _numbers(b, t), b.fresh("x")
    with b.region() as body:
        element, value, numbers = _convert_one(b, t.element, x, numbers)
    body.append(f"linalg.yield {value} : {element.name}")
    use_map = b.chance(0.25)
    order = b.permutation(t.rank) if not use_map and b.chance(0.2) else list(range(t.rank))
    result = t.like(element.from_numbers(numbers).transpose(order), [t.static[d] for d in order])
    sizes = b.sizes(t)
    dest = b.destination(replace(result, element=element), [sizes[dim] for dim in order])

    operands = f"ins({t.typed}) outs({dest.typed})"
    arguments = f"({x}: {t.element.name}, {b.fresh('x')}: {element.name})"
    if use_map:
        return b.define(dest, f"linalg.map {operands} {arguments} {block(body)}")
    loops = join(f"d{dim}" for dim in range(t.rank))
    maps = [
        f"affine_map<({loops}) -> ({join(f'd{d}' for d in o)})>" for o in (sorted(order), order)
    ]
    kinds = join(['"parallel"'] * t.rank)
    head = f"linalg.generic {{indexing_maps = [{join(maps)}], iterator_types = [{kinds}]}}"
    return b.define(dest, f"{head} {operands} {block([f'^bb0{arguments}:', *body])} -> {dest.type}")


def add(b: Builder, t: Tensor) -> Tensor:
    """A destination-style op with two inputs, which is no part of a chain."""
    numbers = _numbers(b, t)
    other = b.argument(t.like(b.draw(t.element, t.shape))) if b.chance(0.7) else t
    total = t.element.from_numbers(np.add(numbers, _numbers(b, other)))
    dest = b.destination(t.like(total), b.sizes(t))
    inputs = f"ins({t.name}, {other.name} : {t.type}, {t.type})"
    return b.define(dest, f"linalg.add {inputs} outs({dest.typed}) -> {dest.type}")
