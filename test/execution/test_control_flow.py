"""Whatever path a constant or a live value takes, an op that updates it gets a copy."""

import numpy as np
import pytest
from handwritten import counting, faults, payload, renamed

from devtools.differential.routes import Route

T = "tensor<2x2xf32>"
X = counting(2, 2)
W = 10 * X


def transposed(name, source):
    return f"""{name}_empty = tensor.empty() : {T}
      {name} = linalg.transpose ins({source} : {T}) outs({name}_empty : {T}) permutation = [1, 0]"""


def updated(name, source):
    return f"{name} = tensor.insert %zero into {source}[%c0, %c1] : {T}"


# Ways to define %w, which @relayout_cpu turns into a constant or into %y itself.
SOURCES = {
    "literal": f"%w = arith.constant dense<{W.tolist()}> : {T}",
    "folded": f"%t = arith.constant dense<{W.T.tolist()}> : {T} {transposed('%w', '%t')}",
    "cancelled": f"{transposed('%t', '%y')} {transposed('%w', '%t')}",
    "view": f"%w = tensor.cast %y : {T} to {T}",
}

# Ways for %r to be %w if %n is one, and %x if it is zero.
PATHS = {
    "for": f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> {T} {{
        SOURCE scf.yield %w : {T}
      }}""",
    "for_if": f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> {T} {{
        %q = scf.if %odd -> {T} {{ SOURCE scf.yield %w : {T} }} else {{ scf.yield %p : {T} }}
        scf.yield %q : {T}
      }}""",
    "for_call": f"""%r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> {T} {{
        %w = func.call @get(%y) : ({T}) -> {T}
        scf.yield %w : {T}
      }}""",
    "while": f"""%r, %last = scf.while (%p = %x, %i = %c0) : ({T}, index) -> ({T}, index) {{
        %more = arith.cmpi ult, %i, %n : index
        {updated("%new", "%p")}
        scf.condition(%more) %new, %i : {T}, index
      }} do {{
      ^bb0(%q: {T}, %j: index):
        SOURCE scf.yield %w, %c1 : {T}, index
      }}""",
    "if": f"%r = scf.if %odd -> {T} {{ SOURCE scf.yield %w : {T} }} else {{ scf.yield %x : {T} }}",
    "select": f"SOURCE %r = arith.select %odd, %w, %x : {T}",
    "branch": f"SOURCE cf.cond_br %odd, ^join(%w : {T}), ^join(%x : {T}) ^join(%r: {T}):",
    "jumps": f"""SOURCE %either = arith.select %odd, %w, %x : {T}
        cf.br ^next(%either : {T})
      ^next(%p: {T}):
        cf.br ^last
      ^last:
        %scratch = tensor.insert %zero into %p[%c0, %c0] : {T}
        %nothing = tensor.extract %scratch[%c0, %c0] : {T}
        %r = tensor.insert %nothing into %p[%c0, %c1] : {T}""",
    "call": f"%w = func.call @get(%y) : ({T}) -> {T} %r = arith.select %odd, %w, %x : {T}",
    "calls": f"%w = func.call @relay(%y) : ({T}) -> {T} %r = arith.select %odd, %w, %x : {T}",
}


def program(path):
    """Updates %r, and then reads %y again."""
    return f"""func.func @through_{path}(%x: {T}, %y: {T}, %n: index) -> {T} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %odd = arith.index_cast %n : index to i1
      {PATHS[path]}
      {updated("%updated", "%r")}
      %empty = tensor.empty() : {T}
      %sum = linalg.add ins(%updated, %y : {T}, {T}) outs(%empty : {T}) -> {T}
      return %sum : {T}
    }}
    func.func private @get(%y: {T}) -> {T} {{ SOURCE return %w : {T} }}
    func.func private @relay(%y: {T}) -> {T} {{
      %w = func.call @get(%y) : ({T}) -> {T}
      return %w : {T}
    }}"""


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("start", ["lower", "cpu"])
def test_an_update_leaves_its_source_alone(start, source):
    payloads = []
    for path in PATHS:
        text = program(path).replace("SOURCE", SOURCES[source])
        for n, r in enumerate([X, W]):
            expected = r * np.float32([[1, 0], [1, 1]]) + W
            payloads.append(renamed(payload(text, [X, W, n], expected), f"{path}{n}"))
    assert faults(Route(start, "llvm"), payloads) == {}


def test_each_trip_through_a_block_sees_the_same_argument():
    text = f"""func.func @loops(%x: {T}, %y: {T}, %n: index) -> {T} {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      cf.br ^head(%c0, %x : index, {T})
    ^head(%i: index, %p: {T}):
      %more = arith.cmpi ult, %i, %n : index
      cf.cond_br %more, ^body, ^exit
    ^body:
      %twice = linalg.add ins(%y, %y : {T}, {T}) outs(%y : {T}) -> {T}
      %old = tensor.extract %twice[%c0, %c0] : {T}
      %new = tensor.insert %old into %p[%i, %c1] : {T}
      %next = arith.addi %i, %c1 : index
      cf.br ^head(%next, %new : index, {T})
    ^exit:
      return %p : {T}
    }}"""
    expected = np.float32([[1, 20], [3, 20]])
    assert faults(Route("cpu", "llvm"), [payload(text, [X, W, 2], expected)]) == {}
