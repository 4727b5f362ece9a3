"""Each op that has a vector form, fused into a transpose, on every finite 16-bit float."""

import shutil

import numpy as np
import pytest
from handwritten import faults, payload
from ml_dtypes import bfloat16

from devtools.differential.execution import AARCH64
from devtools.differential.routes import Route

FLOATS = {"bf16": bfloat16, "f16": np.float16, "f32": np.float32, "f64": np.float64}
TYPES = FLOATS | {"i8": np.int8, "i16": np.int16, "i32": np.int32}

# The oracles compute in f64, where each result is exact or rounds the same once more.
ARITHMETIC = {
    "arith.addf %x, %three": lambda x: x + 3,
    "arith.subf %three, %x": lambda x: 3 - x,
    "arith.mulf %x, %three": lambda x: x * 3,
    "arith.divf %x, %three": lambda x: x / 3,
    "arith.maximumf %x, %three": lambda x: np.maximum(x, 3),
    "arith.minnumf %x, %three": lambda x: np.minimum(x, 3),
    "arith.negf %x": np.negative,
    "math.absf %x": np.abs,
    "math.copysign %three, %x": lambda x: np.copysign(3, x),
    "math.ceil %x": np.ceil,
    "math.floor %x": np.floor,
    "math.trunc %x": np.trunc,
    "math.roundeven %x": np.rint,
    "math.sqrt %size": lambda x: np.sqrt(np.abs(x)),
}


def every_finite(dtype):
    bits = np.arange(2**16, dtype=np.uint16)
    with np.errstate(invalid="ignore"):
        return bits.view(dtype)[np.isfinite(bits.view(dtype))]


def converting(name, body, source, target, numbers, expected, columns=64):
    numbers = numbers.astype(TYPES[source]).reshape(-1, columns)
    rows = len(numbers)
    before, after = f"tensor<{rows}x{columns}x{source}>", f"tensor<{columns}x{rows}x{target}>"
    text = f"""func.func @{name}(%in: {before}) -> {after} {{
      %empty = tensor.empty() : tensor<{rows}x{columns}x{target}>
      %converted = linalg.map ins(%in : {before}) outs(%empty : tensor<{rows}x{columns}x{target}>)
        (%x: {source}, %unused: {target}) {{
          {body}
          linalg.yield %y : {target}
        }}
      %columns = tensor.empty() : {after}
      %out = linalg.transpose ins(%converted : tensor<{rows}x{columns}x{target}>)
          outs(%columns : {after}) permutation = [1, 0]
      return %out : {after}
    }}"""
    with np.errstate(over="ignore"):
        return payload(text, [numbers], expected(numbers.astype(float)).astype(TYPES[target]).T)


def arithmetic():
    for name in "bf16", "f16", "f32":
        numbers = every_finite(np.float16 if name == "f16" else bfloat16)
        for number, (op, oracle) in enumerate(ARITHMETIC.items()):
            body = f"%three = arith.constant 3.0 : {name}\n"
            body += f"%size = math.absf %x : {name}\n" * ("%size" in op) + f"%y = {op} : {name}"
            yield converting(f"{name}_{number}", body, name, name, numbers, oracle)


def casts():
    halves, whole = every_finite(np.float16), np.arange(-(2**15), 2**15)
    bytes_ = np.resize(np.linspace(-128, 127, 1021), 1024)
    for op, source, targets, numbers in [
        ("extf", "f16", ["f32", "f64"], halves),
        ("extf", "bf16", ["f32", "f64"], every_finite(bfloat16)),
        ("truncf", "f32", ["bf16", "f16"], halves.astype(float) * 1.5),
        ("truncf", "f64", ["f16"], halves.astype(float) * 1.5),
        ("sitofp", "i16", FLOATS, whole),
        ("sitofp", "i32", FLOATS, whole * 3),
        *(("fptosi", name, ["i8", "i32"], bytes_) for name in FLOATS),
    ]:
        for target in targets:
            body = f"%y = arith.{op} %x : {source} to {target}"
            yield converting(f"{source}_to_{target}", body, source, target, numbers, np.positive)


@pytest.mark.parametrize("route", ["256,real,host,2", "512,real,host,0", "128,real,aarch64,2"])
def test_conversions_round_as_numpy_does(route):
    if "aarch64" in route and not all(map(shutil.which, (AARCH64.compiler, *AARCH64.emulator))):
        pytest.skip("needs a cross compiler and qemu")
    assert faults(Route.parse(f"cpu,llvm,{route}"), [*arithmetic(), *casts()]) == {}


@pytest.mark.parametrize("route", ["256,real,host,2", "512,real,host,0"])
def test_halves_widen_in_a_tile_that_is_mostly_edge(route):
    bodies = {
        "widens": "%y = arith.extf %x : f16 to f32",
        "scales": """%wide = arith.extf %x : f16 to f32
          %two = arith.constant 2.0 : f32
          %y = arith.mulf %wide, %two : f32""",
    }
    payloads = [
        converting(f"{name}{n}", body, "f16", "f32", np.arange(32 * n), lambda x, k=k: k * x, n)
        for k, (name, body) in enumerate(bodies.items(), 1)
        for n in [17, 18, 33, 34]
    ]
    assert faults(Route.parse(f"cpu,llvm,{route}"), payloads) == {}
