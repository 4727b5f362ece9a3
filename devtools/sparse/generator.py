"""Draws a payload from a seed."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from devtools.sparse.consumers import BODIES, NAMED, Consumer, body_of
from devtools.sparse.payloads import Pad, Payload, Read, Use
from devtools.sparse.tensors import Array, Encoding, Level, Tensor, is_complex

ELEMENTS = ["f32"] * 6 + ["f64", "f64", "bf16", "bf16", "f16", "i8", "i16", "i32", "i64"]
WIDER = {"bf16": "f32", "f16": "f32", "i8": "i32", "f32": "f64"}
# Loops that no named op has: reductions, broadcasts, transposes, a sparse right-hand side.
OTHER_LOOPS = [
    ("hw", "", "h"),
    ("hwc", "w", "c"),
    ("hw", "", ""),
    ("hw", "hw", "wh"),
    ("hw", "f", "hwf"),
    ("hwc", "c", "hwc"),
    ("w", "w", "w"),
    ("cw", "fc", "fw"),
    ("hwc", "wcf", "hf"),
    ("wc", "cgf", "gwf"),
    ("nwc", "wWcf", "nwf"),
]
# Upstream's own insertion, which makes the sources, is wrong past half of a narrow width.
MAX_ENTRIES_FOR_BYTE_POSITIONS = 127


class _Draw(random.Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def dims(self, rank: int, probability: float) -> list[int]:
        """No dimension, or with `probability` a random set of them."""
        return [dim for dim in range(rank) if self.chance(0.6)] if self.chance(probability) else []

    def values(self, shape: Sequence[int], element: str) -> Array:
        numbers = np.random.default_rng(self.getrandbits(32))
        values = numbers.choice([-3.0, -2.0, -1.0, 1.0, 2.0, 3.0], shape)
        return np.asarray(
            values + 1j * numbers.integers(-2, 3, shape) if is_complex(element) else values
        )

    def sparse_values(self, shape: Sequence[int], element: str) -> Array:
        """Single elements or whole sites are present, from none of them to all."""
        numbers = np.random.default_rng(self.getrandbits(32))
        sites = [*shape[:-1], self.choice([1, shape[-1], shape[-1]])]
        density = self.choice([0, 0.03, 0.1, 0.2, 0.3, 0.3, 0.5, 0.5, 0.8, 1])
        return np.where(numbers.random(sites) < density, self.values(shape, element), 0)

    def encoding(self, rank: int, element: str) -> Encoding:
        dims = list(range(rank))
        if self.chance(0.3):
            self.shuffle(dims)
        plain = ["dense", "dense", "compressed", "compressed", "loose_compressed"]
        levels = [Level(dim, self.choice(plain)) for dim in dims]
        style = self.choice(["plain"] * 6 + ["list", "list", "blocks", "blocks", "unordered"])
        if style == "list" and rank > 1:
            start = self.randrange(rank - 1)
            soa = self.choice([[], ["soa"]])
            head = self.choice(["compressed", "compressed", "loose_compressed"])
            levels[start] = Level(dims[start], f"{head}(nonunique)")
            for at in range(start + 1, rank):
                properties = ", ".join(["nonunique"] * (at < rank - 1) + soa)
                levels[at] = Level(dims[at], f"singleton({properties})".removesuffix("()"))
        elif style == "blocks":
            # Upstream inverts a map rightly only if the last dimensions are those in blocks.
            whole = max(0, rank - self.choice([1, 2, 2]))
            levels.sort(key=lambda level: min(level.dim, whole))
            for at in range(whole, rank):
                levels[at] = replace(levels[at], split="floordiv", block=self.choice([2, 2, 3]))
                inner = self.choice(["dense"] * 4 + ["compressed"])
                levels.append(replace(levels[at], split="mod", format=inner))
        elif style == "unordered":
            levels[-1] = Level(dims[-1], "compressed(nonordered)")
        return self.with_widths(Encoding(levels), element, [0, 0, 0, 8, 16, 32])

    def with_widths(self, encoding: Encoding, element: str, widths: Sequence[int]) -> Encoding:
        width = self.choice(widths) if not is_complex(element) else 0
        # The runtime library mixes widths for these two types only.
        others = [width, 0, 8, 32] if element in ("f32", "f64") else []
        return replace(encoding, pos_width=width, crd_width=self.choice([width, *others]))

    def consumer(self, element: str) -> Consumer:
        name: str | None = self.choice([*NAMED, *["conv_2d_nhwc_hwcf"] * 6, "matmul", "matmul"])
        assert name
        loops, body = NAMED[name], body_of(name)
        if self.chance(0.2):
            name, loops = None, self.choice(OTHER_LOOPS)
        order = list(dict.fromkeys("".join(loops)))
        if name is None or self.chance(0.1) or (is_complex(element) and body in ("max", "min")):
            name, body = None, self.body(len(order) == len(loops[2]), element)
        if self.chance(0.3):
            name = None
        self.shuffle(order)
        largest = {1: 12, 2: 9, 3: 6, 4: 5, 5: 3}[len(loops[0])]
        extents = {loop: self.randint(1, 3 if loop.isupper() else largest) for loop in order}
        extents |= {loop: self.randint(1, 2) for loop in order if loop in "ng"}
        wide = "f" if "f" in extents else "c"
        if wide in extents and self.chance(0.6):
            extents[wide] = self.choice([7, 8, 9, 16, 19, 32, 35, 70][: 8 if wide == "f" else 5])
        steps = [1] if name in ("conv_1d", "conv_2d") else [1, 1, 1, 2, 3]
        strides, dilations = ({loop: self.choice(steps) for loop in loops[0]} for _ in range(2))
        return Consumer(loops, body, extents, strides, dilations, name)

    def body(self, is_parallel: bool, element: str) -> str:
        return self.choice(
            [
                name
                for name, body in BODIES.items()
                if (is_parallel or body.combine) and not (body.needs_order and is_complex(element))
            ]
        )

    def read(self, consumer: Consumer, element: str) -> Read:
        _, other, output = consumer.shapes()
        result = element
        if consumer.name not in ("add", "mul") and self.chance(0.3):
            result = WIDER.get(element, element)
        places: list[Any] = ["function"] * 6 + ["loop", "branch"]
        return Read(
            consumer,
            Tensor(other, element, self.dims(len(other), 0.25)),
            self.values(other, element),
            Tensor(output, result, self.dims(len(output), 0.25)),
            self.values(output, result),
            self.choice(places) if BODIES[consumer.body].combine else "function",
        )

    def pad(self, shape: Sequence[int], element: str) -> Pad:
        rank, encoding = len(shape), self.encoding(len(shape), element)
        amounts = self.choice([[0, 0, 1, 1, 2], [0, 0, 1, 1, 2], [-2, -1, 0, 0, 1, 3]])
        low, sizes = [], []
        for dim, padded in enumerate(shape):
            block = encoding.block(dim)
            before, after = self.choice(amounts), self.choice(amounts)
            if min(amounts) == 0 and before + after >= padded:
                before, after = 0, 0
            low.append(before * self.choice([1, block]))
            sizes.append(max(1, (padded - low[-1] - after) // block) * block)

        result: Encoding | None = encoding
        if self.chance(0.15):
            result = self.choice([None, self.encoding(rank, element)])
        values = self.sparse_values(sizes, element)
        if max(np.prod(sizes), np.prod(shape)) > MAX_ENTRIES_FOR_BYTE_POSITIONS:
            if encoding.pos_width == 8:
                encoding = self.with_widths(encoding, element, [16])
            if result and result.pos_width == 8:
                result = self.with_widths(result, element, [16])
        runtime = self.dims(rank, 0.3)
        source = Tensor(sizes, element, self.dims(rank, 0.3), encoding)
        if result and self.chance(0.02):
            source = source.dense()
        unknown = {*runtime, *source.dynamic}
        dynamic = [dim for dim in range(rank) if dim in unknown and self.chance(0.8)]
        places: list[Any] = ["outside", "outside", "region", "argument", "indices"]
        return Pad(
            source,
            Tensor(shape, element, dynamic, result),
            values,
            low,
            self.choice([0, 0, 0, 0, 1, -2, -0.0]),
            self.choice(places[: 4 if is_complex(element) else 5]),
            runtime,
            self.chance(0.04),
        )


def draw_payload(seed: int) -> Payload:
    draw = _Draw(seed)
    element = "complex<f32>" if draw.chance(0.02) else draw.choice(ELEMENTS)
    consumer = draw.consumer(element)
    shape = consumer.shapes()[0]
    for dim, loop in enumerate(consumer.loops[0]):
        if loop in consumer.windows():  # A stride may leave a remainder that nothing reads.
            shape[dim] += draw.randrange(consumer.strides[loop])
    pad = draw.pad(shape, element)
    encoding = pad.result.encoding
    if encoding and len(encoding.levels) > len(shape) and draw.chance(0.3):
        whole = [size + -size % encoding.block(dim) for dim, size in enumerate(shape)]
        fits = np.prod(whole) <= MAX_ENTRIES_FOR_BYTE_POSITIONS or encoding.pos_width != 8
        if fits:
            return Payload(replace(pad, result=replace(pad.result, shape=whole)), ["return"])

    reads: list[Use] = [draw.read(consumer, element)]
    if draw.chance(0.1):
        body = draw.body(len(consumer.extents) == len(consumer.loops[2]), element)
        reads.append(draw.read(replace(consumer, name=None, body=body), element))
    # Upstream reads whole blocks only, so no block of a built tensor may overhang.
    can_build = not encoding or all(size % encoding.block(d) == 0 for d, size in enumerate(shape))
    others: list[Use] = ["sizes"]
    if encoding:
        others += ["dense", "dense"]
    if can_build:
        others += ["return"] * 5
    if can_build and encoding:
        others.append("call")
    uses = draw.choice([reads, reads, reads, [], reads])
    if not uses or draw.chance(0.2):
        uses = [*uses, draw.choice(others)]

    frees: list[Any] = [""] * 8
    if can_build and pad.source.encoding:
        frees.append("source")
    if "return" not in uses:
        frees.append("padded")
    return Payload(replace(pad, nofold=pad.nofold and can_build), uses, draw.choice(frees))
