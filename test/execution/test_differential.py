"""A quick slice of the dense campaign, and proof that its checks can fail."""

import shutil

import numpy as np
import pytest
from handwritten import counting, faults, payload

from devtools import toolchain
from devtools.differential import campaign, execution
from devtools.differential.generator import generate
from devtools.differential.routes import Route

SLICES = [
    "lower,stock",
    "lower,llvm",
    "ops,stock",
    "cpu,stock,256,real",
    "cpu,stock,128,tiny",
    "cpu,llvm,512,small",
    "cpu,openmp,256,tiny",
    "cpu,llvm,128,small,aarch64",
]


@pytest.mark.parametrize("number", range(len(SLICES)), ids=SLICES)
def test_random_payloads_match_numpy(number):
    route = Route.parse(SLICES[number])
    tools = (execution.AARCH64.compiler, *execution.AARCH64.emulator)
    if route.machine == "aarch64" and not all(map(shutil.which, tools)):
        pytest.skip(f"needs {' and '.join(tools)}")
    count = 40 if route.start == "cpu" else 120
    failures = campaign.run_batch(range(1000 * number, 1000 * number + count), route)
    assert not failures, failures[0].explain()


@pytest.mark.parametrize("sequence", ["relayout_lower", "relayout_cpu"])
def test_output_is_the_same_on_every_run(sequence):
    text = Route("cpu", "llvm").module([generate(seed) for seed in range(30)])
    flags = ["--allow-unregistered-dialect"]
    first, second = (toolchain.apply_sequences(text, sequence, flags=flags) for _ in range(2))
    assert first == second
    assert toolchain.apply_sequences(first, sequence, flags=flags) == first


def test_each_kind_of_fault_is_noticed():
    def function(name, body, results=""):
        text = f"""func.func @{name}(%buffer: memref<4xf32>, %i: index) {results} {{
          %zero = arith.constant 0.0 : f32
          {body}
        }}"""
        return text

    read = "%x = memref.load %buffer[%i] : memref<4xf32>\n %c0 = arith.constant 0 : index\n"
    read += "memref.store %x, %buffer[%c0] : memref<4xf32>\n return"
    leak = "%new = memref.alloc() : memref<4xf32>\n"
    leak += "memref.copy %new, %buffer : memref<4xf32> to memref<4xf32>\n return"
    free = "memref.dealloc %buffer : memref<4xf32>\n return"
    same = "return %buffer : memref<4xf32>"
    data = counting(4)
    found = faults(
        Route("ops", "stock"),
        [
            payload(function("fine", read), [data, 3]),
            payload(function("past_end", read), [data, 4]),
            payload(function("before_start", read), [data, -1]),
            payload(function("leaks", leak), [data, 0]),
            payload(function("frees_argument", free), [data, 0]),
            payload(function("wrong", same, "-> memref<4xf32>"), [data, 0], np.flip(data)),
        ],
    )
    assert "4 wrong values" in found.pop("wrong")
    assert found == {
        "past_end": "died of SIGSEGV",
        "before_start": "died of SIGSEGV",
        "leaks": "leaked 1 buffers",
        "frees_argument": "freed what it does not own",
    }
