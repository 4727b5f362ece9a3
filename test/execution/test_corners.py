"""One payload for each kind of op that upstream's lowering gets wrong or refuses."""

import ml_dtypes
import numpy as np
import pytest
from handwritten import counting, dirty, faults, payload

from devtools.differential.routes import Route

ELEMENTS = {"float32": "f32", "complex64": "complex<f32>"}


def type_of(array, dims=None, encoding=""):
    dims = "".join(f"{size}x" for size in array.shape) if dims is None else dims
    return f"tensor<{dims}{ELEMENTS[array.dtype.name]}{encoding}>"


def tiling(name, op, source, result, *, dims=(None, None), tile=0):
    """`op` is what stands between the source and the destination."""
    kind, _, clauses = op.partition(" ")
    before, after = type_of(source, dims[0]), type_of(result, dims[1])
    text = f"""func.func @{name}(%in: {before}, %dest: {after}, %tile: index) -> {after} {{
      %fill = arith.constant -1.0 : f32
      %out = linalg.{kind} %in {clauses} into %dest : {before} -> {after}
      return %out : {after}
    }}"""
    return payload(text, [source, dirty(*result.shape, dtype=result.dtype), tile], result)


def pad(name, amounts, source, result, *, dims=(None, None), amount=0, encoding="", value=None):
    result = np.array(result, np.float32)
    before, after = type_of(source, dims[0], encoding), type_of(result, dims[1], encoding)
    text = f"""func.func @{name}(%in: {before}, %amount: index) -> {after} {{
      %out = tensor.pad %in {amounts} {{
      ^bb0(%i: index):
        {value or "%value = arith.constant -1.0 : f32"}
        tensor.yield %value : f32
      }} : {before} to {after}
      return %out : {after}
    }}"""
    return payload(text, [source, amount], result)


def packs():
    pairs = counting(6, dtype=np.complex64) * np.complex64(1 + 2j)
    yield tiling("pairs", "pack inner_dims_pos = [0] inner_tiles = [3]", pairs, pairs.reshape(2, 3))
    scalar = counting()
    for op in "pack", "unpack":
        yield tiling(f"{op}_rank0", f"{op} inner_dims_pos = [] inner_tiles = []", scalar, scalar)

    matrix, padded = counting(5, 3), "pack padding_value(%fill : f32) inner_dims_pos = [0]"
    packed = np.pad(matrix, [(0, 3), (0, 0)], constant_values=-1).reshape(2, 4, 3).swapaxes(1, 2)
    yield tiling("looser", f"{padded} inner_tiles = [4]", matrix, packed, dims=(None, "?x?x4x"))
    yield tiling("tighter", f"{padded} inner_tiles = [4]", matrix, packed, dims=("?x?x", None))
    op = f"{padded} inner_tiles = [%tile]"
    yield tiling("run_time_tile", op, matrix, packed, dims=(None, "?x3x?x"), tile=4)

    cube = counting(2, 3, 4)
    order = "outer_dims_perm = [2, 1, 0] inner_dims_pos = [2] inner_tiles = [4]"
    moved = cube.swapaxes(0, 1)[None]
    yield tiling("pack_untiled_permuted", f"pack {order}", cube, moved)
    yield tiling("unpack_untiled_permuted", f"unpack {order}", moved, cube)

    unpack = "unpack inner_dims_pos = [0] inner_tiles = [4]"
    yield tiling("column", unpack, counting(1, 1, 4), counting(3, 1))
    yield tiling("dynamic_column", unpack, counting(1, 1, 4), counting(3, 1), dims=(None, "?x?x"))
    yield tiling("unpack_nothing", unpack, counting(0, 2, 4), counting(0, 2))


def pads():
    row, loose = counting(3), (None, "?x")
    yield pad("shift", "low[1] high[-1]", row, [-1, 1, 2])
    yield pad("shift_later", "low[%amount] high[2]", row, [3, -1, -1], dims=loose, amount=-2)
    yield pad("crop_all", "low[%amount] high[5]", row, [-1, -1, -1], dims=loose, amount=-5)
    yield pad("crop_border", "low[4] high[%amount]", row, [-1, -1], dims=loose, amount=-5)
    yield pad("from_nothing", "low[1] high[1]", counting(0), [-1, -1])
    yield pad("encoded", "low[0] high[1]", row, [1, 2, 3, -1], encoding=', "tag"')
    yield pad("nofold", "nofold low[0] high[0]", row, row)
    # At an interior index, this would read before the source.
    wrap = """%j = affine.apply affine_map<(i) -> (i - 3)>(%i)
      %value = tensor.extract %in[%j] : tensor<3xf32>"""
    yield pad("wrap", "low[0] high[2]", row, [1, 2, 3, 1, 2], value=wrap)


def hlo_pad():
    """The example in the StableHLO specification."""
    text = """func.func @hlo(%in: tensor<2x3xf32>, %value: tensor<f32>) -> tensor<5x9xf32> {
      %out = "stablehlo.pad"(%in, %value) {edge_padding_low = array<i64: 0, 1>,
          edge_padding_high = array<i64: 2, 1>, interior_padding = array<i64: 1, 2>}
          : (tensor<2x3xf32>, tensor<f32>) -> tensor<5x9xf32>
      return %out : tensor<5x9xf32>
    }"""
    result = np.zeros((5, 9), np.float32)
    result[0, 1::3], result[2, 1::3] = (1, 2, 3), (4, 5, 6)
    return payload(text, [counting(2, 3), np.zeros((), np.float32)], result)


def run_time_permutation():
    """A gather that is no fixed layout passes through."""
    text = """func.func @gather(%in: tensor<3x3xf32>, %order: tensor<2xindex>) -> tensor<3x3xf32> {
      %empty = tensor.empty() : tensor<3x3xf32>
      %out = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>],
          iterator_types = ["parallel", "parallel"]} outs(%empty : tensor<3x3xf32>) {
      ^bb0(%unused: f32):
        %i = linalg.index 0 : index
        %j = linalg.index 1 : index
        %c0 = arith.constant 0 : index
        %first = tensor.extract %order[%c0] : tensor<2xindex>
        %same = arith.cmpi eq, %first, %c0 : index
        %row = arith.select %same, %i, %j : index
        %column = arith.select %same, %j, %i : index
        %value = tensor.extract %in[%row, %column] : tensor<3x3xf32>
        linalg.yield %value : f32
      } -> tensor<3x3xf32>
      return %out : tensor<3x3xf32>
    }"""
    return payload(text, [counting(3, 3), np.array([1, 0])], counting(3, 3).T)


@pytest.mark.parametrize("route", ["lower,stock", "ops,llvm", "cpu,stock"])
def test_corners(route):
    payloads = [*packs(), *pads(), hlo_pad(), run_time_permutation()]
    assert faults(Route.parse(route), payloads) == {}


@pytest.mark.parametrize(
    "route", ["cpu,stock", "cpu,llvm,256,real,host,3", "lower,llvm", "lower,llvm,256,real,host,3"]
)
def test_a_signalling_bf16_padding_value_survives_an_earlier_loop(route):
    def pad_by(source, size):
        return f"""tensor.pad {source} low[1, 0] high[0, 0] {{
        ^bb0(%i: index, %j: index):
          tensor.yield %value : bf16
        }} : tensor<{size}x900xbf16> to tensor<{size + 1}x900xbf16>"""

    text = f"""func.func @twice(%in: tensor<2x900xbf16>, %holder: tensor<bf16>)
        -> (tensor<3x900xbf16>, tensor<4x900xbf16>) {{
      %value = tensor.extract %holder[] : tensor<bf16>
      %once = {pad_by("%in", 2)}
      %twice = {pad_by("%once", 3)}
      return %once, %twice : tensor<3x900xbf16>, tensor<4x900xbf16>
    }}"""
    bits, nan = np.arange(1800, dtype=np.uint16).reshape(2, 900), np.array(0x7F85, np.uint16)
    padded = (np.pad(bits, [(rows, 0), (0, 0)], constant_values=nan) for rows in (1, 2))
    source, holder, *results = (a.view(ml_dtypes.bfloat16) for a in (bits, nan, *padded))
    assert faults(Route.parse(route), [payload(text, [source, holder], *results)]) == {}


@pytest.mark.parametrize("level", [0, 3])
def test_a_masked_load_that_llvm_splits_stays_inside_its_source(level):
    text = """func.func @spread(%in: tensor<?x36xi32>) -> tensor<?x?xi8> {
      %zero = arith.constant 0 : index
      %rows = tensor.dim %in, %zero : tensor<?x36xi32>
      %empty = tensor.empty(%rows) : tensor<?x36xi8>
      %bytes = linalg.map { arith.trunci } ins(%in : tensor<?x36xi32>)
          outs(%empty : tensor<?x36xi8>)
      %value = arith.constant dense<0> : tensor<i8>
      %out = "stablehlo.pad"(%bytes, %value) {edge_padding_low = array<i64: -1, 0>,
          edge_padding_high = array<i64: 1, 0>, interior_padding = array<i64: 2, 1>}
          : (tensor<?x36xi8>, tensor<i8>) -> tensor<?x?xi8>
      return %out : tensor<?x?xi8>
    }"""
    source, spread = counting(3, 36, dtype=np.int32), np.zeros((8, 71), np.int8)
    spread[::3, ::2] = source
    route = Route("cpu", "llvm", vector_bits=512, level=level)
    assert faults(route, [payload(text, [source], spread[1:])]) == {}
