"""One payload for each feature, on a square f32 matrix whose side is a multiple of 16."""

from dataclasses import dataclass

import numpy as np

from benchmarks.dense.ops import Shape

ENTRY = "run_all"


def _type(kind: str, shape: Shape) -> str:
    return f"{kind}<{'x'.join(map(str, shape))}xf32>"


@dataclass(frozen=True)
class Feature:
    """`body` computes `%result` from `%in`. `trailer` follows the functions in the file."""

    name: str
    sequence: str
    source: Shape
    result: Shape
    body: str
    trailer: str = ""

    def module(self, copies: int) -> str:
        """That many functions, and one that calls them all."""
        src, dst = _type("memref", self.source), _type("memref", self.result)
        arguments = f"(%src: {src}, %dst: {dst})"
        function = f"""{arguments} attributes {{passthrough = ["noinline"]}} {{
          %zero = arith.constant 0.0 : f32
          %in = bufferization.to_tensor %src restrict : {src} to {_type("tensor", self.source)}
          %out = tensor.empty() : {_type("tensor", self.result)}
          {self.body}
          bufferization.materialize_in_destination %result in restrict writable %dst
            : ({_type("tensor", self.result)}, {dst}) -> ()
          return
        }}\n"""
        functions = "".join(f"func.func @copy{i}{function}" for i in range(copies))
        calls = "".join(
            f"call @copy{i}(%src, %dst) : ({src}, {dst}) -> ()\n" for i in range(copies)
        )
        entry = f"func.func @{ENTRY}{arguments} attributes {{llvm.emit_c_interface}}"
        return f"{functions}{entry} {{\n{calls}return\n}}\n{self.trailer}"


def features(side: int) -> list[Feature]:
    square, framed = (side, side), (side + 2, side + 2)
    tiles, framed_tiles = (side // 16, side, 16, 1), (side // 16 + 1, side + 2, 16, 1)
    matrix, frame, tiled = (_type("tensor", shape) for shape in (square, framed, tiles))
    tiling = "inner_dims_pos = [0, 1] inner_tiles = [16, 1]"
    sparse = matrix.replace(
        ">", ", #sparse_tensor.encoding<{map = (y, x) -> (y : dense, x : compressed)}>>"
    )

    def pack(source: str) -> str:
        return f"%result = linalg.pack {source} {tiling} into %out : {matrix} -> {tiled}"

    def pad(
        result: str, source: str, region: str = "tensor.yield %zero : f32", types: str = ""
    ) -> str:
        return f"""{result} = tensor.pad {source} low[1, 1] high[1, 1] {{
          ^bb0(%y: index, %x: index):
            {region}
          }} : {types or f"{matrix} to {frame}"}\n"""

    unpack = f"%result = linalg.unpack %in {tiling} into %out : {tiled} -> {matrix}"
    chain = f"""{pad("%framed", "%in")}
        %result = linalg.pack %framed padding_value(%zero : f32) {tiling} into %out
          : {frame} -> {_type("tensor", framed_tiles)}"""
    scratch = f"%scratch = tensor.empty() : {matrix}\n"
    into_scratch = f"outs(%scratch : {matrix}) -> {matrix}\n"
    negate = f"%negated = linalg.negf ins(%in : {matrix}) {into_scratch}"
    add = f"%sum = linalg.add ins(%in, %in : {matrix}, {matrix}) {into_scratch}"
    constant = f"%weights = arith.constant dense_resource<weights> : {matrix}\n"
    digits = np.arange(side * side, dtype=np.float32).tobytes().hex()
    resource = f'{{-# dialect_resources: {{ builtin: {{ weights: "0x40000000{digits}" }} }} #-}}'
    hlo = f"""%value = arith.constant dense<0.0> : tensor<f32>
        %result = "stablehlo.pad"(%in, %value) {{edge_padding_low = array<i64: 1, 1>,
          edge_padding_high = array<i64: 1, 1>, interior_padding = array<i64: 0, 0>}}
          : ({matrix}, tensor<f32>) -> {frame}"""
    nearest = "".join(
        f"""%{i}0 = affine.max affine_map<(i) -> (i - 1, 0)>(%{i})
        %{i}1 = affine.min affine_map<(i) -> (i, {side - 1})>(%{i}0)\n"""
        for i in "yx"
    )
    nearest += f"%edge = tensor.extract %in[%y1, %x1] : {matrix}\ntensor.yield %edge : f32"
    sparse_pad = f"""%sparse = sparse_tensor.convert %in : {matrix} to {sparse}
        {pad("%result", "%sparse", types=f"{sparse} to {frame}")}
        bufferization.dealloc_tensor %sparse : {sparse}"""
    return [
        Feature("plain lowering", "lower", square, framed_tiles, chain),
        Feature("pack", "cpu", square, tiles, pack("%in")),
        Feature("unpack", "cpu", tiles, square, unpack),
        Feature("chain", "cpu", square, framed_tiles, chain),
        Feature("conversion", "cpu", square, tiles, scratch + negate + pack("%negated")),
        Feature("pad in place", "cpu", square, framed, scratch + add + pad("%result", "%sum")),
        Feature("weights", "cpu", square, tiles, constant + pack("%weights"), resource),
        Feature("HLO pad", "cpu", square, framed, hlo),
        Feature("edge pad", "cpu", square, framed, pad("%result", "%in", nearest)),
        Feature("sparse pad", "sparse", square, framed, sparse_pad),
    ]
