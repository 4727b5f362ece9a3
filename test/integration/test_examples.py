"""Runs the command at the top of each example."""

import json
import re
import shlex

import pytest

from devtools import toolchain

EXAMPLES = toolchain.ROOT / "examples"


def run_example(path):
    (command,) = re.findall(r"^// \$ (.*)", path.read_text(), re.MULTILINE)
    tool, payload, *flags = shlex.split(command)
    assert toolchain.ROOT / payload == path
    command = [toolchain.BUILD / "bin" / tool, path, *flags, "--json", "--seconds=0"]
    return json.loads(toolchain.run(command))["sequences"]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.mlir")), ids=lambda path: path.stem)
def test_matches_the_naive_lowering(path):
    for row in run_example(path):
        assert (row["values"], row["bytes_leaked"]) == ("match", 0)


def test_the_matmul_is_vectorized():
    lowered = toolchain.apply_sequences((EXAMPLES / "packed-matmul.mlir").read_text(), "schedule")
    assert re.search(r"vector\.fma .* vector<6x16xf32>", lowered)


def test_the_halo_has_no_buffer_of_its_own():
    lowered = toolchain.apply_sequences(
        (EXAMPLES / "blocked-conv.mlir").read_text(), "relayout_cpu"
    )
    shapes = re.findall(r"memref\.alloc\(.*memref<(.*)xf32>", lowered)
    assert sorted(shapes) == ["1x16x28x28", "1x2x28x28x8", "1x3x30x30x8", "2x3x3x3x8x8"]
