"""Steps that pad: `tensor.pad` with each kind of region, and the HLO pads."""

from collections.abc import Sequence

import numpy as np

from devtools.differential.builder import Builder, Tensor, block, join
from devtools.differential.elements import NAMED, Array
from devtools.differential.layout_steps import check_fits

_BORDER_MAPS = {
    "edge": ("min", "(i, n - 1)", "max", "(i, 0)"),
    "reflect": ("max", "(i, -i)", "min", "(i, 2 * n - 2 - i)"),
    "wrap": ("apply", "(i + n)", "apply", "(i mod n)"),
}


def place(source: Array, background: Array, low: Sequence[int], gaps: Sequence[int]) -> Array:
    """StableHLO's definition: element i goes to low + i * (gap + 1), if that is inside."""
    sources, targets = [], []
    for size, limit, start, gap in zip(source.shape, background.shape, low, gaps, strict=True):
        goes_to = start + np.arange(size) * (gap + 1)
        sources.append(np.flatnonzero((goes_to >= 0) & (goes_to < limit)))
        targets.append(goes_to[sources[-1]])
    result = np.array(background)
    result[np.ix_(*targets)] = source[np.ix_(*sources)]
    return result


def _draw_edges(b: Builder, sizes: Sequence[int]) -> tuple[list[int], list[int], list[int]]:
    """Low and high amounts, and the padded sizes."""
    crops, adds_nothing = b.chance(0.3), b.chance(0.04)
    low, high = [], []
    for size in sizes:
        choices = [0, 0, 0, 1, 1, 1, 2, 3, 7, 18] + [-1, -1, -2, -5, -size // 2] * crops
        before, after = b.rng.choices([0] if adds_nothing else choices, k=2)
        low.append(before)
        high.append(max(after, -size - before))
    shape = [sum(parts) for parts in zip(sizes, low, high, strict=True)]
    check_fits(tuple(shape))
    return low, high, shape


def _read_border(b: Builder, t: Tensor, mode: str, low: list[int], indices: list[str]) -> str:
    first, first_map, second, second_map = _BORDER_MAPS[mode]
    mapped, outside = [], b.emit("arith.constant false")
    for dim, index in enumerate(indices):
        size = b.size(t, dim)
        index = b.emit(f"arith.subi {index}, {b.constant(low[dim])} : index")
        beyond = b.emit(f"arith.cmpi uge, {index}, {size} : index")
        outside = b.emit(f"arith.ori {outside}, {beyond} : i1")
        for op, results in (first, first_map), (second, second_map):
            index = b.emit(f"affine.{op} affine_map<(i)[n] -> {results}>({index})[{size}]")
        mapped.append(index)
    if b.chance(0.3):
        # Evaluating the region inside the source then reads far out of bounds.
        mapped[0] = b.emit(f"arith.select {outside}, {mapped[0]}, {b.constant(1 << 40)} : index")
    return b.emit(f"tensor.extract {t.name}[{join(mapped)}] : {t.type}")


def _checkerboard(b: Builder, t: Tensor, shape: list[int], indices: list[str]) -> tuple[str, Array]:
    (even, even_bits), (odd, odd_bits) = b.scalar(t.element), b.scalar(t.element)
    total = b.constant(0)
    for index in indices:
        total = b.emit(f"arith.addi {total}, {index} : index")
    parity = b.emit(f"arith.index_cast {total} : index to i1")
    value = b.emit(f"arith.select {parity}, {odd}, {even} : {t.element.name}")
    return value, np.where(np.indices(shape).sum(axis=0) % 2, odd_bits, even_bits)


def pad_by(b: Builder, t: Tensor, low: list[int], high: list[int]) -> Tensor:
    shape = [sum(parts) for parts in zip(t.shape, low, high, strict=True)]
    mode = b.rng.choice(["outside"] * 8 + ["inside"] * 2 + ["checkerboard", *_BORDER_MAPS])
    edges = list(zip(low, high, strict=True))
    reachable = all(0 <= n < size for size, two in zip(t.shape, edges, strict=True) for n in two)
    if mode in _BORDER_MAPS and not (t.rank and reachable):
        mode = "outside"

    indices = [b.fresh("i") for _ in shape]
    if mode == "outside":
        value, background = b.scalar(t.element)
    with b.region() as body:
        if mode == "inside":
            value, background = b.scalar(t.element)
        elif mode == "checkerboard":
            value, background = _checkerboard(b, t, shape, indices)
        elif mode in _BORDER_MAPS:
            value = _read_border(b, t, mode, low, indices)
            positions = np.arange(t.data.size).reshape(t.shape)
            background = t.data.ravel()[np.pad(positions, edges, mode)]  # type: ignore[call-overload]
    head = f"^bb0({join(f'{index}: index' for index in indices)}):"
    region = block([head, *body, f"tensor.yield {value} : {t.element.name}"])

    known = [[not b.chance(0.5 * b.dynamism) for _ in shape] for _ in "lh"]
    static = [all(flags) or b.chance(0.15) for flags in zip(t.static, *known, strict=True)]
    result = t.like(place(t.data, np.broadcast_to(background, shape), low, [0] * t.rank), static)
    amounts = f"low[{join(map(b.index, low, known[0]))}] high[{join(map(b.index, high, known[1]))}]"
    op = f"tensor.pad {t.name} {'nofold ' * b.chance(0.1)}{amounts} {region}"
    return b.define(result, f"{op} : {t.type} to {result.type}")


def pad(b: Builder, t: Tensor) -> Tensor:
    low, high, _ = _draw_edges(b, t.shape)
    return pad_by(b, t, low, high)


def _spell(b: Builder, amounts: list[int]) -> str:
    if b.chance(0.5):
        return f"array<i64: {join(amounts)}>" if amounts else "array<i64>"
    return f"dense<{amounts or ''}> : tensor<{len(amounts)}xi64>"


def _amounts_operand(b: Builder, amounts: list[int], element_name: str) -> Tensor:
    element = NAMED[element_name]
    tensor = Tensor("", element, np.array(amounts, np.int64).astype(element.storage), (True,))
    if amounts and b.chance(0.3):
        return b.define(tensor, f"arith.constant dense<{amounts}> : {tensor.type}")
    return b.argument(tensor)


def hlo_pad(b: Builder, t: Tensor) -> Tensor:
    gaps = [b.rng.choice([0, 0, 0, 1, 1, 2]) for _ in t.shape]
    spread = [size + max(size - 1, 0) * gap for size, gap in zip(t.shape, gaps, strict=True)]
    low, high, shape = _draw_edges(b, spread)
    value = Tensor("", t.element, b.draw_scalar(t.element), ())
    value = b.weights(value) if t.element.has_literals and b.chance(0.5) else b.argument(value)
    data = place(t.data, np.full(shape, value.data), low, gaps)

    operands, dialect = [t, value], b.rng.choice(["stablehlo", "mhlo"])
    if b.chance(0.4 * b.dynamism):
        name, attributes = "stablehlo.dynamic_pad", ""
        integer = b.rng.choice(["i32", "i64", "index"])
        operands += [_amounts_operand(b, amounts, integer) for amounts in (low, high, gaps)]
        result = t.like(data, b.draw_static(t.rank))
    else:
        name = f"{dialect}.pad"
        attributes = (
            f"{{edge_padding_low = {_spell(b, low)}, edge_padding_high = {_spell(b, high)}, "
            f"interior_padding = {_spell(b, gaps)}}}"
        )
        attributes = f"<{attributes}>" if b.chance(0.5) else attributes
        result = t.like(data, [known != b.chance(0.1 * b.dynamism) for known in t.static])
    signature = f"({join(operand.type for operand in operands)}) -> {result.type}"
    op = f'"{name}"({join(operand.name for operand in operands)}) {attributes} : {signature}'
    return b.define(result, op)
