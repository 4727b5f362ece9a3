"""The sequences finish what upstream's tiling, fusion, packing and padding leave behind."""

import numpy as np
import pytest
from handwritten import counting, dirty, faults, payload, renamed

from devtools import upstream
from devtools.differential.routes import Route

ANY = "!transform.any_op"
PLAIN = counting(37, 29)
PACKED = np.pad(PLAIN, [(0, 3), (0, 3)], constant_values=-1).reshape(5, 8, 8, 4)
PACKED = PACKED.transpose(2, 0, 1, 3)
TILING = "outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [8, 4]"


def layouts(plain, packed, framed):
    """A pack, an unpack and a pad, each followed by a negation."""
    fill = "%fill = arith.constant -1.0 : f32"
    pack = f"linalg.pack %in padding_value(%fill : f32) {TILING} into %dest : {plain} -> {packed}"
    unpack = f"linalg.unpack %in {TILING} into %dest : {packed} -> {plain}"
    pad = f"""tensor.pad %in low[2, 9] high[1, 3] {{
        ^bb0(%i: index, %j: index): tensor.yield %fill : f32
      }} : {plain} to {framed}"""
    border = np.pad(PLAIN, [(2, 1), (9, 3)], constant_values=-1)
    for name, op, before, after, source, result in [
        ("linalg.pack", pack, plain, packed, PLAIN, PACKED),
        ("linalg.unpack", unpack, packed, plain, PACKED, PLAIN),
        ("tensor.pad", pad, plain, framed, PLAIN, border),
    ]:
        text = f"""func.func @f(%in: {before}, %dest: {after}, %last: {after}) -> {after} {{
          {fill}
          %moved = {op}
          %out = linalg.negf ins(%moved : {after}) outs(%last : {after}) -> {after}
          return %out : {after}
        }}"""
        scratch = dirty(*result.shape)
        yield name, payload(text, [source, scratch, scratch], -result)


def tile(op, how):
    if how == "for":
        call, results = "tile_using_for %op tile_sizes [3, 6]", 3
    else:
        call, results = "tile_using_forall %op tile_sizes [3, 6]", 2
    return f"""{upstream.match("%op", op)} %tiled:{results} = transform.structured.{call}
      : ({ANY}) -> ({", ".join([ANY] * results)})"""


def fuse(op):
    return f"""{tile("linalg.negf", "forall")} {upstream.match("%producer", op)}
      %fused:2 = transform.structured.fuse_into_containing_op %producer into %tiled#1
        : ({ANY}, {ANY}) -> ({ANY}, {ANY})"""


def matmul():
    a, b, c = counting(13, 10) % 7, counting(10, 11) % 5, counting(13, 11)
    types = "tensor<13x10xf32>", "tensor<10x11xf32>", "tensor<13x11xf32>"
    text = f"""func.func @f(%a: {types[0]}, %b: {types[1]}, %c: {types[2]}) -> {types[2]} {{
      %out = linalg.matmul ins(%a, %b : {types[0]}, {types[1]}) outs(%c : {types[2]}) -> {types[2]}
      return %out : {types[2]}
    }}"""
    return payload(text, [a, b, c], a @ b + c)


def schedules():
    static = "tensor<37x29xf32>", "tensor<8x5x8x4xf32>", "tensor<40x41xf32>"
    dynamic = "tensor<?x?xf32>", "tensor<?x?x8x4xf32>", "tensor<?x?xf32>"
    for kind, types in ("static", static), ("dynamic", dynamic):
        for op, original in layouts(*types):
            name = f"{kind}_{op.partition('.')[2]}"
            yield f"{name}_for", original, tile(op, "for")
            yield f"{name}_forall", original, tile(op, "forall")
            yield f"{name}_fused", original, fuse(op)
    pack = f"""{upstream.match("%op", "linalg.matmul")}
      transform.structured.pack_greedily %op matmul_packed_sizes = [8, 4, 4]
        matmul_inner_dims_order = [1, 2, 0] : ({ANY}) -> {ANY}"""
    yield "greedy", matmul(), pack
    for copy_back in "bufferization.materialize_in_destination", "linalg.copy":
        pad = f"""{tile("linalg.matmul", "for")}
          %padded:3 = transform.structured.pad %tiled#0 {{
            padding_values = [0.0 : f32, 0.0 : f32, 0.0 : f32], padding_dimensions = [0, 1, 2],
            nofold_flags = [1, 1, 0], copy_back_op = "{copy_back}"
          }} : ({ANY}) -> ({ANY}, {ANY}, {ANY})"""
        yield f"padded_{copy_back.partition('.')[0]}", matmul(), pad


@pytest.fixture(scope="module")
def transformed():
    payloads = []
    for name, original, schedule in schedules():
        payloads.append(renamed(original, name))
        inline = "--mlir-print-local-scope"
        payloads[-1].text = upstream.apply_schedule(payloads[-1].text, schedule, inline)
        payloads[-1].text = payloads[-1].text.strip().removeprefix("module {").removesuffix("}")
    return payloads


@pytest.mark.parametrize("route", ["lower,stock", "ops,llvm", "cpu,stock", "cpu,openmp,256,tiny"])
def test_leftovers_run_right(transformed, route):
    assert faults(Route.parse(route), transformed) == {}
