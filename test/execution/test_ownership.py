"""Whatever path a buffer takes, it is freed once, and after its last use."""

import numpy as np
import pytest
from handwritten import counting, faults, payload, renamed

from devtools.differential.routes import Route

T = "tensor<4xf32>"
X = counting(4)


def doubled(name, source):
    """A new buffer."""
    return f"""{name}_empty = tensor.empty() : {T}
      {name} = linalg.add ins({source}, {source} : {T}, {T}) outs({name}_empty : {T}) -> {T}"""


def function(name, body, results=T):
    return f"""func.func @{name}(%x: {T} {{bufferization.writable = false}}, %n: index)
        -> ({results}) {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %odd = arith.index_cast %n : index to i1
      {body}
    }}"""


def cases(n):
    """Each function, with what it returns for `n`."""
    body = f"""{doubled("%a", "%x")} {doubled("%b", "%a")}
      %r = arith.select %odd, %a, %b : {T}
      return %r : {T}"""
    yield function("selects", body), [X * (2 if n % 2 else 4)]

    body = f"""{doubled("%a", "%x")} return %a, %a, %x : {T}, {T}, {T}"""
    yield function("returns_twice", body, f"{T}, {T}, {T}"), [2 * X, 2 * X, X]

    body = f"""{doubled("%outer", "%x")}
      %r:2 = scf.if %odd -> ({T}, {T}) {{
        {doubled("%a", "%outer")} scf.yield %a, %a : {T}, {T}
      }} else {{ scf.yield %outer, %x : {T}, {T} }}
      {doubled("%first", "%r#0")} {doubled("%second", "%r#1")}
      return %first, %second : {T}, {T}"""
    yield function("yields_twice", body, f"{T}, {T}"), [8 * X, 8 * X] if n % 2 else [4 * X, 2 * X]

    body = f"""%r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x, %q = %x) -> ({T}, {T}) {{
        {doubled("%new", "%q")} scf.yield %q, %new : {T}, {T}
      }}
      return %r#0 : {T}"""
    yield function("rotates", body), [X * 2 ** max(n - 1, 0)]

    body = f"""%r:2 = scf.while (%i = %c0, %p = %x) : (index, {T}) -> ({T}, index) {{
        %more = arith.cmpi ult, %i, %n : index
        {doubled("%new", "%p")}
        scf.condition(%more) %new, %i : {T}, index
      }} do {{
      ^bb0(%q: {T}, %j: index):
        %next = arith.addi %j, %c1 : index
        scf.yield %next, %q : index, {T}
      }}
      return %r#0 : {T}"""
    yield function("repeats", body), [X * 2 ** (n + 1)]

    body = f"""%r = scf.index_switch %n -> {T}
      case 1 {{ {doubled("%a", "%x")} scf.yield %a : {T} }}
      default {{ scf.yield %x : {T} }}
      return %r : {T}"""
    yield function("switches", body), [X * (2 if n == 1 else 1)]

    body = f"""{doubled("%a", "%x")}
      cf.cond_br %odd, ^early, ^late
    ^early:
      return %x : {T}
    ^late:
      {doubled("%b", "%a")}
      return %b : {T}"""
    yield function("returns_early", body), [X * (1 if n % 2 else 4)]

    body = f"""{doubled("%step", "%x")}
      cf.br ^head(%c0, %x : index, {T})
    ^head(%i: index, %p: {T}):
      %more = arith.cmpi ult, %i, %n : index
      cf.cond_br %more, ^body, ^exit
    ^body:
      %empty = tensor.empty() : {T}
      %new = linalg.add ins(%p, %step : {T}, {T}) outs(%empty : {T}) -> {T}
      %next = arith.addi %i, %c1 : index
      cf.br ^head(%next, %new : index, {T})
    ^exit:
      {doubled("%r", "%p")}
      return %r : {T}"""
    yield function("jumps_back", body), [X * 2 * (1 + 2 * n)]

    body = f"""%done = arith.cmpi eq, %n, %c0 : index
      %r = scf.if %done -> {T} {{ scf.yield %x : {T} }} else {{
        {doubled("%a", "%x")}
        %less = arith.subi %n, %c1 : index
        %b = func.call @recurs(%a, %less) : ({T}, index) -> {T}
        scf.yield %b : {T}
      }}
      return %r : {T}"""
    yield function("recurs", body), [X * 2**n]


@pytest.mark.parametrize("finish", ["stock", "llvm"])
def test_every_path_frees_once(finish):
    payloads = [
        renamed(payload(text, [X, n], *results), n) for n in range(4) for text, results in cases(n)
    ]
    assert faults(Route("cpu", finish), payloads) == {}


@pytest.mark.parametrize("start", ["lower", "cpu"])
def test_views_that_upstream_mishandles(start):
    data, blocks = counting(6, 8), counting(2, 3, 2, 4)
    gaps = """func.func @gaps(%x: tensor<?x?xf32>, %n: index) -> tensor<?x?xf32> {
      %r = tensor.extract_slice %x[0, 0] [%n, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }"""
    split = """func.func @split(%x: tensor<?xf32>, %m: index, %n: index) -> tensor<?x?xf32> {
      %r = tensor.expand_shape %x [[0, 1]] output_shape [%m, %n]
          : tensor<?xf32> into tensor<?x?xf32>
      return %r : tensor<?x?xf32>
    }"""
    strided = """func.func @strided(%x: tensor<2x3x8xf32>) -> tensor<1x4xf32> {
      %r = tensor.extract_slice %x[1, 1, 0] [1, 1, 4] [2, 2, 2]
          : tensor<2x3x8xf32> to tensor<1x4xf32>
      return %r : tensor<1x4xf32>
    }"""
    drops = """func.func @drops(%x: tensor<2x?x2x?xf32>, %n: index) -> tensor<1x?x?xf32> {
      %c0 = arith.constant 0 : index
      %r = tensor.extract_slice %x[1, %c0, 1, 0] [1, %n, 1, %n] [1, 1, 1, 1]
          : tensor<2x?x2x?xf32> to tensor<1x?x?xf32>
      return %r : tensor<1x?x?xf32>
    }"""
    alike = """func.func @alike(%x: tensor<?x1x1xf32>, %n: index, %at: index)
        -> tensor<1x?xf32> {
      %r = tensor.extract_slice %x[2, 0, %at] [1, %n, 1] [1, 1, 1]
          : tensor<?x1x1xf32> to tensor<1x?xf32>
      %empty = tensor.empty(%n) : tensor<1x?xf32>
      %copy = bufferization.materialize_in_destination %r in %empty
          : (tensor<1x?xf32>, tensor<1x?xf32>) -> tensor<1x?xf32>
      return %copy : tensor<1x?xf32>
    }"""
    nothing = """func.func @nothing(%x: tensor<0x?xf32>) -> tensor<?xf32> {
      %r = tensor.collapse_shape %x [[0, 1]] : tensor<0x?xf32> into tensor<?xf32>
      return %r : tensor<?xf32>
    }"""
    copied = """func.func @copied(%x: tensor<0x?xf32>) -> tensor<?xf32> {
      %r = tensor.collapse_shape %x [[0, 1]] : tensor<0x?xf32> into tensor<?xf32>
      %copy = bufferization.alloc_tensor() copy(%r) : tensor<?xf32>
      return %copy : tensor<?xf32>
    }"""
    payloads = [
        payload(copied, [np.zeros((0, 3), np.float32)], np.zeros(0, np.float32)),
        payload(gaps, [data, 3], data[:3, :3]),
        payload(split, [data.ravel(), 6, 8], data),
        payload(strided, [data.reshape(2, 3, 8)], data[4:5, ::2]),
        payload(drops, [blocks, 3], blocks[1:, :, 1, :3]),
        payload(alike, [data.reshape(48, 1, 1), 1, 0], data[:1, 2:3]),
        payload(nothing, [np.zeros((0, 3), np.float32)], np.zeros(0, np.float32)),
    ]
    assert faults(Route(start, "llvm"), payloads) == {}
