"""The families of work, by class, and the fixed and random suites drawn from them."""

import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from benchmarks.dense.case import CHAINS, SIZES, Case, Known, Placement, Work
from benchmarks.dense.ops import Convert, Op, Pack, Pad, Shape, Transpose, Unpack
from benchmarks.dense.shapes import Chooser, Free

Family = Callable[[Chooser], Work]

BLOCK_CHANNELS = Pack((1,), (16,))


def matrix(
    choose: Chooser, element: str, tiles: Shape, rhs: bool = False, ragged: bool = False
) -> Work:
    """Packs a matmul operand. A right-hand side is KxN, and is tiled and ordered N first."""
    outer = choose.pick((1, 0), (1, 0), ()) if rhs else choose.pick((), (), (1, 0))
    pack = Pack((1, 0) if rhs else (0, 1), tiles, outer)
    shape = choose.shape(element, Free(pack.tile(0), ragged), Free(pack.tile(1), ragged))
    return Work(element, shape, (pack,))


def packing(element: str, *tiles: int, rhs: bool = False, ragged: bool = False) -> Family:
    return partial(matrix, element=element, tiles=tiles, rhs=rhs, ragged=ragged)


def undone(family: Family) -> Family:
    def unpacking(choose: Chooser) -> Work:
        work = family(choose)
        (pack,) = work.ops
        assert isinstance(pack, Pack)
        return Work(work.element, work.destination.shape, (Unpack(pack, work.shape),))

    return unpacking


def knowing(known: Known, family: Family) -> Family:
    return lambda choose: replace(family(choose), known=known)


def viewing(family: Family, source: Placement, destination: Placement) -> Family:
    return lambda choose: replace(family(choose), read_from=source, write_to=destination)


def nchw(choose: Chooser) -> Shape:
    return choose.shape("f32", choose.batch(), choose.channels(), Free(), Free())


def block_channels(choose: Chooser) -> Work:
    return Work("f32", nchw(choose), (choose.pick(BLOCK_CHANNELS, Pack((1,), (8,))),))


def block_filter(choose: Chooser) -> Work:
    window = choose.pick(3, 5, 1)
    shape = choose.shape("f32", Free(16), Free(16), window, window)
    return Work("f32", shape, (Pack(choose.pick((1, 0), (0, 1)), (16, 16)),))


def border(width: int, channels_last: bool) -> Pad:
    amounts = (0, width, width, 0) if channels_last else (0, 0, width, width)
    return Pad(amounts, amounts)


def pad_nhwc(choose: Chooser, width: int) -> Work:
    element = choose.pick("f32", "bf16", "i8")
    channels = choose.channels() if width == 1 else choose.pick(3, 4, 8)
    shape = choose.shape(element, choose.batch(), Free(), Free(), channels)
    return Work(element, shape, (border(width, channels_last=True),))


def pad_nchw(choose: Chooser, width: int) -> Work:
    element = choose.pick("f32", "bf16", "i8")
    side = choose.pick(16, 8, 32) if choose.power_of_two else choose.pick(14, 7, 28, 19)
    shape = choose.shape(element, choose.batch(), Free(), side, side)
    return Work(element, shape, (border(width, channels_last=False),))


def transposing(*permutations: Shape) -> Family:
    def transpose(choose: Chooser) -> Work:
        element, permutation = choose.pick("f32", "bf16", "i8", "f64"), choose.pick(*permutations)
        shape = choose.shape(element, *(Free() for _ in permutation))
        return Work(element, shape, (Transpose(permutation),))

    return transpose


def split_colours(choose: Chooser) -> Work:
    return Work("i8", choose.shape("i8", Free(), Free(), 3), (Transpose((2, 0, 1)),))


def interleave_colours(choose: Chooser) -> Work:
    return Work("i8", choose.shape("i8", 3, Free(), Free()), (Transpose((1, 2, 0)),))


def repacking(plain: Shape, pack: Pack, *ops: Op) -> Work:
    return Work("f32", pack.shape(plain), (Unpack(pack, plain), *ops))


def unpack_pad_pack(choose: Chooser) -> Work:
    return repacking(nchw(choose), BLOCK_CHANNELS, border(1, channels_last=False), BLOCK_CHANNELS)


def unpack_transpose_pack(choose: Chooser) -> Work:
    plain = choose.shape("f32", Free(), Free(16), Free(16))
    return repacking(plain, Pack((1, 2), (16, 16)), Transpose((1, 0, 2)), Pack((0, 2), (16, 1)))


def retile(choose: Chooser) -> Work:
    plain = choose.shape("f32", Free(16, ragged=True), Free(16, ragged=True))
    return repacking(plain, Pack((0, 1), (16, 16)), Pack((0, 1), choose.pick((8, 1), (32, 32))))


def block_then_pair(choose: Chooser) -> Work:
    ops = Pack((0, 1), (32, 32), (1, 0)), Pack((2,), (2,))
    return Work("bf16", choose.shape("bf16", Free(32), Free(32)), ops)


def convert_then_pack(choose: Chooser) -> Work:
    work = matrix(choose, "f32", (16, 2), rhs=choose.pick(True, False))
    return replace(work, ops=(Convert("bf16"), *work.ops))


def pad_then_transpose(choose: Chooser) -> Work:
    return Work("f32", nchw(choose), (border(1, channels_last=False), Transpose((0, 2, 3, 1))))


WHOLE, SHIFTED, WINDOW = Placement(), Placement(offset=1), Placement(offset=5, gap=27)

CLASSES: dict[str, dict[str, Family]] = {
    "f32": {
        "f32-16x1": packing("f32", 16, 1),
        "f32-16x1-rhs": packing("f32", 16, 1, rhs=True),
        "f32-8x1-rhs": packing("f32", 8, 1, rhs=True),
        "f32-8x1": packing("f32", 8, 1),
        "f32-32x32": packing("f32", 32, 32),
        "to-nchw16c": block_channels,
        "from-nchw16c": undone(block_channels),
    },
    "widths": {
        "bf16-16x2": packing("bf16", 16, 2),
        "bf16-16x2-rhs": packing("bf16", 16, 2, rhs=True),
        "i8-16x4-rhs": packing("i8", 16, 4, rhs=True),
        "i8-16x4": packing("i8", 16, 4),
        "i8-16x2": packing("i8", 16, 2),
        "f16-16x4-rhs": packing("f16", 16, 4, rhs=True),
        "f64-8x1": packing("f64", 8, 1),
    },
    "ragged": {
        "padded-f32-16x1": packing("f32", 16, 1, ragged=True),
        "padded-i8-16x4-rhs": packing("i8", 16, 4, rhs=True, ragged=True),
        "trimming-16x16": undone(packing("f32", 16, 16, ragged=True)),
        "dynamic-16x1": knowing(Known.TILES, packing("f32", 16, 1, ragged=True)),
        "dynamic-unpack-8x8": knowing(Known.TILES, undone(packing("f32", 8, 8, ragged=True))),
        "run-time-tiles-16x1": knowing(Known.RANKS, packing("f32", 16, 1, ragged=True)),
        "filter-16x16": block_filter,
    },
    "moves": {
        "unpack-16x16": undone(packing("f32", 16, 16)),
        "unpack-16x1": undone(packing("f32", 16, 1)),
        "pad-nhwc-1": partial(pad_nhwc, width=1),
        "pad-nhwc-12": partial(pad_nhwc, width=12),
        "pad-nchw-1": partial(pad_nchw, width=1),
        "pad-nchw-4": partial(pad_nchw, width=4),
        "transpose-3d": transposing((2, 1, 0), (0, 2, 1), (1, 0, 2), (2, 0, 1)),
        "transpose-2d": transposing((1, 0)),
        "transpose-4d": transposing((0, 2, 1, 3), (0, 2, 3, 1), (0, 3, 1, 2), (2, 3, 1, 0)),
        "transpose-5d": transposing((0, 4, 2, 1, 3), (0, 2, 3, 4, 1), (0, 1, 3, 2, 4)),
        "rgb-to-planes": split_colours,
        "planes-to-rgb": interleave_colours,
    },
    "views": {
        "window-16x1": viewing(packing("f32", 16, 1), WINDOW, WHOLE),
        "shifted-bf16-16x2-rhs": viewing(packing("bf16", 16, 2, rhs=True), SHIFTED, SHIFTED),
        "unpack-to-window": viewing(undone(packing("f32", 16, 16)), WHOLE, WINDOW),
        "transpose-windows": viewing(transposing((1, 0)), WINDOW, WINDOW),
        "pad-window": viewing(partial(pad_nhwc, width=1), WINDOW, SHIFTED),
    },
    CHAINS: {
        "unpack-pad-pack": unpack_pad_pack,
        "unpack-transpose-pack": unpack_transpose_pack,
        "retile": retile,
        "block-then-pair": block_then_pair,
        "convert-then-pack": convert_then_pack,
        "pad-then-transpose": pad_then_transpose,
    },
}


def _case(group: str, family: str, choose: Chooser, suffix: str) -> Case:
    work = CLASSES[group][family](choose)
    return Case(f"{family}/{choose.size}/{suffix}", group, choose.size, work)


def fixed() -> list[Case]:
    """Power-of-two and odd sizes alternate across the families and sizes of each class."""
    cases = []
    for group, families in CLASSES.items():
        for row, family in enumerate(families):
            choosers = [Chooser(size, (row + i) % 2 == 0) for i, size in enumerate(SIZES)]
            if group == CHAINS:
                choosers = [Chooser("medium", True), Chooser("medium", False)]
            cases += [
                _case(group, family, c, "pow2" if c.power_of_two else "odd") for c in choosers
            ]
    return cases


def drawn(seed: int, count: int) -> list[Case]:
    """The classes take turns; family, size, shape and options are random."""
    rng = random.Random(seed)
    cases = []
    for number in range(count):
        group = list(CLASSES)[number % len(CLASSES)]
        size = "medium" if group == CHAINS else rng.choices(list(SIZES), weights=(2, 2, 1))[0]
        choose = Chooser(size, power_of_two=rng.random() < 0.3, rng=rng)
        cases.append(_case(group, rng.choice(list(CLASSES[group])), choose, f"{seed}.{number}"))
    return sorted(cases, key=lambda case: list(CLASSES).index(case.group))
