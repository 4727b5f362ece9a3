"""Steps that move elements. Each appends one op to a chain, and does the same in NumPy."""

import math
from dataclasses import replace

import numpy as np

from devtools.differential.builder import Builder, Inapplicable, Tensor, Tiling, join
from devtools.differential.elements import Array, Shape

MAX_ELEMENTS = 60_000
MAX_RANK = 7
TILES = (1, 2, 2, 3, 4, 4, 5, 8, 8, 8, 16, 16, 16, 32)
VSCALE = 2
"""What `vector.vscale` is made to return."""


def check_fits(shape: Shape) -> None:
    if len(shape) > MAX_RANK or math.prod(max(n, 1) for n in shape) > MAX_ELEMENTS:
        raise Inapplicable


def draw_tiling(b: Builder, shape: Shape) -> tuple[Tiling, list[int], Shape]:
    """A tiling of `shape`, its tile sizes, and the packed shape."""
    rank = len(shape)
    positions = b.permutation(rank)[: b.rng.choice([0, 1, 1, 1, 2, 2, 2, 2, 2, 3])]
    if b.chance(0.4):
        positions.sort()
    order = b.permutation(rank) if b.chance(0.5) else list(range(rank))
    tiles, one_tile, exact = [], b.chance(0.06), b.chance(0.4)
    for size in (shape[dim] for dim in positions):
        choices = [tile for tile in TILES if not exact or size % tile == 0]
        tiles.append(max(size + b.rng.randrange(3), 1) if one_tile else b.rng.choice(choices))
    outer = list(shape)
    for dim, tile in zip(positions, tiles, strict=True):
        outer[dim] = -(-shape[dim] // tile)
    packed = (*(outer[dim] for dim in order), *tiles)
    check_fits(packed)
    return Tiling(positions, order, shape), tiles, packed


def _plain_indices(tiling: Tiling, packed: Shape) -> list[Array]:
    """The definition of a pack: the plain index of each packed element."""
    grid = np.indices(packed, sparse=True)
    rank = len(tiling.plain_shape)
    indices = [grid[tiling.outer_order.index(dim)] for dim in range(rank)]
    for place, dim in enumerate(tiling.positions, rank):
        indices[dim] = indices[dim] * packed[place] + grid[place]
    return indices


def _whole_tiles(tiling: Tiling, packed: Shape) -> list[int]:
    rank = len(tiling.plain_shape)
    shape = [packed[tiling.outer_order.index(dim)] for dim in range(rank)]
    for dim, tile in zip(tiling.positions, packed[rank:], strict=True):
        shape[dim] *= tile
    return shape


def _run_time_tile(b: Builder, tile: int) -> str:
    if tile % VSCALE == 0 and b.chance(0.3):
        return b.emit(f"arith.muli {b.emit('vector.vscale')}, {b.constant(tile // VSCALE)} : index")
    return b.index(tile, static=False)


def _clauses(b: Builder, tiling: Tiling, tiles: list[str]) -> str:
    order = tiling.outer_order
    shown = order and (order != sorted(order) or b.chance(0.2))
    permutation = f"outer_dims_perm = {order} " if shown else ""
    return f"{permutation}inner_dims_pos = {tiling.positions} inner_tiles = [{join(tiles)}]"


def _relax(b: Builder, static: list[bool]) -> list[bool]:
    """Either side of a pack or an unpack may be the more static."""
    return [known != b.chance(0.1 * b.dynamism) for known in static]


def pack(b: Builder, t: Tensor) -> Tensor:
    tiling, tiles, packed = draw_tiling(b, t.shape)
    whole = np.zeros(_whole_tiles(tiling, packed), t.element.storage)
    padding = ""
    if whole.shape != t.shape or b.chance(0.3):
        value, whole[...] = b.scalar(t.element)
        padding = f"padding_value({value} : {t.element.name}) "
    whole[tuple(map(slice, t.shape))] = t.data
    data = np.array(whole[tuple(_plain_indices(tiling, packed))])

    known_tiles = [not b.chance(0.4 * b.dynamism) for _ in tiles]
    names = [str(n) if k else _run_time_tile(b, n) for n, k in zip(tiles, known_tiles, strict=True)]
    known = list(t.static)
    for dim, known_tile in zip(tiling.positions, known_tiles, strict=True):
        known[dim] &= known_tile
    result = t.like(data, _relax(b, [known[dim] for dim in tiling.outer_order]) + known_tiles)
    sizes = None
    if not all(result.static) and b.chance(0.6):
        outer = [b.size(t, dim) for dim in range(t.rank)]
        for dim, name in zip(tiling.positions, names, strict=True):
            tile = name if name.startswith("%") else b.constant(int(name))
            outer[dim] = b.emit(f"arith.ceildivui {outer[dim]}, {tile} : index")
        sizes = [outer[dim] for dim in tiling.outer_order] + names
    dest = b.destination(result, sizes)
    outer_dims = zip(tiling.outer_order, dest.shape, dest.static, strict=False)
    empty = [dim for dim, size, static in outer_dims if static and not size]
    by_run_time = [d for d, known in zip(tiling.positions, known_tiles, strict=True) if not known]
    if not padding and set(empty) & set(by_run_time):
        raise Inapplicable  # Upstream's verifier divides by the number of tiles.
    op = f"linalg.pack {t.name} {padding}{_clauses(b, tiling, names)} into {dest.name}"
    return b.define(replace(dest, tiling=tiling), f"{op} : {t.type} -> {dest.type}")


def _draw_untiling(b: Builder, packed: Shape) -> Tiling:
    count = b.rng.randint(min(len(packed) // 2, 1), len(packed) // 2)
    rank = len(packed) - count
    if 0 in packed[rank:]:
        raise Inapplicable
    tiling = Tiling(b.permutation(rank)[:count], b.permutation(rank), packed[:rank])
    return replace(tiling, plain_shape=tuple(_whole_tiles(tiling, packed)))


def unpack(b: Builder, t: Tensor) -> Tensor:
    tiling = t.tiling if t.tiling and b.chance(0.85) else _draw_untiling(b, t.shape)
    rank = len(tiling.plain_shape)
    whole = np.zeros(_whole_tiles(tiling, t.shape), t.element.storage)
    whole[tuple(_plain_indices(tiling, t.shape))] = t.data
    shape = list(tiling.plain_shape)
    known = [t.static[tiling.outer_order.index(dim)] for dim in range(rank)]
    for place, dim in enumerate(tiling.positions, rank):
        if whole.shape[dim] and b.chance(0.3):
            shape[dim] = whole.shape[dim] - b.rng.randrange(t.shape[place])
        known[dim] &= t.static[place]
    dest = b.destination(t.like(np.array(whole[tuple(map(slice, shape))]), _relax(b, known)))
    op = f"linalg.unpack {t.name} {_clauses(b, tiling, b.sizes(t)[rank:])} into {dest.name}"
    return b.define(dest, f"{op} : {t.type} -> {dest.type}")


def transpose(b: Builder, t: Tensor) -> Tensor:
    if not t.rank:
        raise Inapplicable
    order = b.permutation(t.rank)
    if order == sorted(order):
        order = b.permutation(t.rank)
    result = t.like(t.data.transpose(order), [t.static[dim] for dim in order])
    sizes = b.sizes(t)
    if result.type == t.type and result.shape == t.shape and b.chance(0.3):
        dest, b.needs_copy = replace(result, name=t.name), True
    else:
        dest = b.destination(result, [sizes[dim] for dim in order])
    op = f"linalg.transpose ins({t.typed}) outs({dest.typed}) permutation = {order}"
    return b.define(dest, op)


def copy_into(b: Builder, t: Tensor, dest: Tensor) -> Tensor:
    op = f"linalg.copy ins({t.typed}) outs({dest.typed}) -> {dest.type}"
    return b.define(replace(dest, data=t.data), op)


def copy(b: Builder, t: Tensor) -> Tensor:
    return copy_into(b, t, b.destination(t.like(t.data), b.sizes(t)))


def _without_gaps(b: Builder, view: Tensor) -> Tensor:
    """The stock pipeline would pass a dynamic view to a caller or a callee with its gaps."""
    return copy(b, view) if b.stock and not all(view.static[1:]) else view


def cast_to(b: Builder, t: Tensor, static: tuple[bool, ...]) -> Tensor:
    result = replace(t.like(t.data, static), tiling=t.tiling)
    return b.define(result, f"tensor.cast {t.typed} to {result.type}")


def cast(b: Builder, t: Tensor) -> Tensor:
    result = cast_to(b, t, tuple(b.chance(0.5) for _ in t.shape))
    may_have_gaps = any("tensor.extract_slice" in line for line in b.lines)
    return _without_gaps(b, result) if may_have_gaps else result


def expand(b: Builder, t: Tensor) -> Tensor:
    shape: list[int] = []
    static: list[bool] = []
    groups = []
    for size, known in zip(t.shape, t.static, strict=True):
        parts, flags = [size], [known]
        if b.chance(0.5):
            factor = b.rng.choice([n for n in range(1, 33) if size % n == 0])
            parts, flags = [size // factor, factor], [known, known or b.chance(0.8) or b.stock]
            if b.chance(0.3):
                parts, flags = parts[::-1], flags[::-1]
        groups.append(list(range(len(shape), len(shape) + len(parts))))
        shape += parts
        static += flags
    if len(shape) == t.rank:
        raise Inapplicable
    check_fits(tuple(shape))
    result = t.like(t.data.reshape(shape), static)
    sizes = join(map(b.index, shape, static))
    op = f"tensor.expand_shape {t.name} {groups} output_shape [{sizes}]"
    return b.define(result, f"{op} : {t.type} into {result.type}")


def collapse(b: Builder, t: Tensor) -> Tensor:
    groups: list[list[int]] = []
    for dim in range(t.rank):
        if not groups or b.chance(0.5):
            groups.append([])
        groups[-1].append(dim)
    if len(groups) == t.rank or (b.stock and not t.data.size):
        raise Inapplicable
    shape = [math.prod(t.shape[dim] for dim in group) for group in groups]
    result = t.like(t.data.reshape(shape), [all(t.static[dim] for dim in g) for g in groups])
    op = f"tensor.collapse_shape {t.name} {groups} : {t.type} into {result.type}"
    return b.define(result, op)


def _window(b: Builder, window: list[slice], sizes: list[str]) -> tuple[str, bool]:
    """The window's text, and whether the stock pipeline can take it with dimensions dropped."""
    offsets = [b.index(part.start, not b.chance(0.5 * b.dynamism)) for part in window]
    strides = [b.index(part.step, not b.chance(0.2 * b.dynamism)) for part in window]
    text = f"[{join(offsets)}] [{join(sizes)}] [{join(strides)}]"
    return text, not b.stock or set(strides) <= {"1"}


def extract(b: Builder, t: Tensor) -> Tensor:
    if not t.data.size:
        raise Inapplicable
    window = []
    for size in t.shape:
        start = b.rng.randrange(size // 2 + 1) if b.chance(0.4) else 0
        stop = b.rng.randint(start + 1, size) if b.chance(0.4) else size
        window.append(slice(start, stop, b.rng.choice([1, 1, 1, 1, 1, 2, 3])))
    data, static = np.array(t.data[tuple(window)]), b.draw_static(t.rank)
    place, may_drop = _window(b, window, list(map(b.index, data.shape, static)))
    kept = [d for d in range(t.rank) if data.shape[d] > 1 or not static[d] or b.chance(0.5)]
    may_drop &= not b.stock or all(data.shape[d] != 1 for d in kept)
    kept = kept if may_drop else list(range(t.rank))
    result = t.like(data.reshape([data.shape[d] for d in kept]), [static[d] for d in kept])
    result = b.define(result, f"tensor.extract_slice {t.name}{place} : {t.type} to {result.type}")
    return _without_gaps(b, result)


def filled(b: Builder, t: Tensor) -> Tensor:
    """A tensor of the type and shape of `t` that holds one value."""
    value, bits = b.scalar(t.element)
    dest = b.destination(t.like(np.full(t.shape, bits)))
    op = f"linalg.fill ins({value} : {t.element.name}) outs({dest.typed}) -> {dest.type}"
    return b.define(dest, op)


def insert(b: Builder, t: Tensor) -> Tensor:
    if not t.data.size:
        raise Inapplicable
    new_dim = b.rng.randint(0, t.rank) if b.chance(0.2) else None
    data = t.data if new_dim is None else np.expand_dims(t.data, new_dim)
    window, shape = [], []
    for size in data.shape:
        start, step = b.rng.choice([0, 0, 1, 2, 9]), b.rng.choice([1, 1, 1, 1, 2, 3])
        window.append(slice(start, start + (size - 1) * step + 1, step))
        shape.append(window[-1].stop + b.rng.choice([0, 0, 1, 5]))
    check_fits(tuple(shape))
    dest = t.like(b.draw(t.element, tuple(shape)), b.draw_static(len(shape)))
    dest = filled(b, dest) if b.chance(0.6) else b.argument(dest, writable=b.chance(0.7))
    merged = dest.data.copy()
    merged[tuple(window)] = data
    sizes = b.sizes(t)
    if new_dim is not None:
        sizes.insert(new_dim, "1")
    place, may_drop = _window(b, window, sizes)
    if new_dim is not None and not may_drop:
        return dest
    op = f"tensor.insert_slice {t.name} into {dest.name}{place}"
    return b.define(replace(dest, data=merged), f"{op} : {t.type} into {dest.type}")


def patch(b: Builder, t: Tensor) -> Tensor:
    """Inserts a part of the tensor into its own first corner."""
    part = extract(b, t)
    if part.rank != t.rank:
        return part
    merged = t.data.copy()
    merged[tuple(map(slice, part.shape))] = part.data
    place, _ = _window(b, [slice(0, size, 1) for size in part.shape], b.sizes(part))
    op = f"tensor.insert_slice {part.name} into {t.name}{place} : {part.type} into {t.type}"
    return b.define(t.like(merged), op)
