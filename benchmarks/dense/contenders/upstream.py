"""Upstream MLIR alone: its plain lowering, and several tiled and vectorized schedules."""

import contextlib
import re
from collections.abc import Iterable, Iterator

from benchmarks.dense import payload
from benchmarks.dense.buffers import Buffers
from benchmarks.dense.case import Known, Work
from benchmarks.dense.contenders import Kernel, from_llvm_dialect
from benchmarks.dense.ops import Pack, Shape, Unpack
from devtools import toolchain, upstream

REGISTER_BLOCK_SIDES = (8, 16)
HANDLE, LOOP = "!transform.any_op", '!transform.op<"scf.for">'
DYNAMIC = 65537  # Stands for a size known only at run time: no block divides it.
TRANSPOSE = re.compile(r"linalg.transpose .* outs\(\S+ : tensor<(.*)x\w+>\) permutation = \[(.*)\]")


def _register_block(sizes: Shape, orders: Iterable[Iterable[int]], side: int) -> list[int]:
    """A block that spans `side` consecutive elements along each order of the axes."""
    block = [1] * len(sizes)
    for order in orders:
        wanted = side
        for axis in reversed(list(order)):
            block[axis] = max(block[axis], min(sizes[axis], wanted))
            wanted //= block[axis]
            if wanted <= 1:
                break
    return block


def _tile_and_peel(op: str, target: str, sizes: Shape, block: list[int]) -> str:
    """Splits ragged edges off into loops of their own, and marks the whole blocks' op `block`."""
    lines, prefix = [], target.replace("#", "_")
    for axis, (size, step) in enumerate(zip(sizes, block, strict=True)):
        tiled = f"{prefix}_{axis}"
        lines.append(
            f"{tiled}, {tiled}_loop = transform.structured.tile_using_for {target} "
            f"tile_sizes {[0] * axis + [step]} : ({HANDLE}) -> ({HANDLE}, {LOOP})"
        )
        target = tiled
        if size % step:
            target = f"{tiled}_whole"
            lines += [
                f"{tiled}_peeled:2 = transform.loop.peel {tiled}_loop "
                f": ({LOOP}) -> ({HANDLE}, {HANDLE})",
                upstream.match(target, op, within=f"{tiled}_peeled#0"),
            ]
    return "\n".join([*lines, f'transform.annotate {target} "block" : {HANDLE}\n'])


def _vectorize_blocks(sizes: str = "") -> str:
    return f"""{upstream.patterns("canonicalization")}
        %blocks = transform.structured.match attributes {{block}} in %root : ({HANDLE}) -> {HANDLE}
        transform.structured.vectorize %blocks {sizes} : {HANDLE}"""


def _tile_transposes(lowered: str, side: int) -> str:
    """Vectorizes the whole register blocks of each transpose, and leaves the edges scalar."""
    found = TRANSPOSE.findall(lowered)
    if not found:
        return ""
    schedule = f"""{upstream.match("%all", "linalg.transpose")}
        %op:{len(found)} = transform.split_handle %all
          : ({HANDLE}) -> ({payload.join([HANDLE] * len(found))})\n"""
    for number, (shape, permutation) in enumerate(found):
        sizes = tuple(DYNAMIC if size == "?" else int(size) for size in shape.split("x"))
        axes, source_axes = range(len(sizes)), list(map(int, permutation.split(",")))
        block = _register_block(sizes, (axes, sorted(axes, key=source_axes.__getitem__)), side)
        schedule += _tile_and_peel("linalg.transpose", f"%op#{number}", sizes, block)
    return schedule + _vectorize_blocks()


def _tile_pack_or_unpack(work: Work, side: int) -> str | None:
    """Tiles and vectorizes the op itself, so that whole tiles need no temporary."""
    op, *others = work.ops
    if others or work.known is Known.RANKS or not isinstance(op, Pack | Unpack):
        return None
    pack, plain = (op, work.shape) if isinstance(op, Pack) else (op.pack, op.plain)
    rank = len(plain)
    block = [pack.tile(axis) for axis in range(rank)]
    block[-1] *= max(1, min(side, plain[-1]) // block[-1])
    vector = list(pack.shape(tuple(block)))
    name, steps = ("linalg.pack", vector[:rank]) if op is pack else ("linalg.unpack", block)
    sizes = work.destination.shape[:rank] if work.known is Known.EVERYTHING else (DYNAMIC,) * rank
    tiling = upstream.match("%op", name) + _tile_and_peel(name, "%op", sizes, steps)
    return tiling + _vectorize_blocks(f"vector_sizes {vector}") + upstream.LOWER


def _finish_vectors(side: int) -> str:
    avx2 = " avx2_lowering_strategy = true" if "x86" in toolchain.version() and side == 8 else ""
    return "\n".join(
        [
            upstream.patterns("vector.lower_masked_transfers"),
            upstream.patterns("canonicalization", "vector.transfer_permutation_patterns"),
            upstream.patterns("canonicalization", "vector.drop_unit_dims_with_shape_cast"),
            upstream.patterns(f"vector.lower_transpose lowering_strategy = shuffle_16x16{avx2}"),
            f"""transform.bufferization.eliminate_empty_tensors %root : {HANDLE}
        {upstream.match("%function", "func.func")}
        %bufferized = transform.bufferization.one_shot_bufferize %function
          {{memcpy_op = "linalg.copy"}} : ({HANDLE}) -> {HANDLE}""",
            upstream.patterns("canonicalization"),
            upstream.patterns("vector.rank_reducing_subview_patterns"),
            upstream.patterns("vector.drop_inner_most_unit_dims_from_xfer_ops"),
        ]
    )


def _kernels(buffers: Buffers, module: str, schedule: str, *flags: str) -> Iterator[Kernel]:
    finished = upstream.try_schedule(module, schedule, *flags, *upstream.TO_LLVM)
    if finished:
        # LLVM aborts on some of upstream's masked bf16 vectors.
        with contextlib.suppress(toolchain.ToolError):
            yield from_llvm_dialect(finished, buffers, optimize=True)


def plain(buffers: Buffers) -> Iterator[Kernel]:
    yield from _kernels(buffers, payload.on_memrefs(buffers.work), upstream.LOWER)


def tuned(buffers: Buffers) -> Iterator[Kernel]:
    module = payload.on_memrefs(buffers.work)
    lowered = upstream.try_schedule(module, upstream.FOLD + upstream.LOWER)
    variants = []
    for side in REGISTER_BLOCK_SIDES:
        if lowered:
            variants.append((lowered, _tile_transposes(lowered, side) + _finish_vectors(side)))
        if direct := _tile_pack_or_unpack(buffers.work, side):
            variants.append((module, direct + _finish_vectors(side)))
    for variant in variants:
        yield from _kernels(buffers, *variant, "--test-vector-transfer-flatten-patterns")
