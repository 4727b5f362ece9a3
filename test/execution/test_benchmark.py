"""The dense benchmark's own logic: its targets, its cases and its check. Nothing here is timed."""

import numpy as np
import pytest

from benchmarks.dense import ops, suite, targets
from benchmarks.dense.buffers import Buffers
from benchmarks.dense.case import CHAINS, SIZES, Case
from benchmarks.dense.contenders import upstream
from benchmarks.dense.contenders.relayout import Relayout
from benchmarks.dense.measure import Result
from devtools import cache

CASES = {case.name: case for case in suite.fixed()}


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "FOLDER", tmp_path)


@pytest.mark.parametrize(
    ("size", "peer", "target"),
    [
        ("small", 0.3, 0.6),
        ("medium", 0.5, 0.8),
        ("medium", 0.95, 0.95),
        ("large", 0.5, 1.0),
        ("large", 1.4, 1.2),
    ],
)
def test_target_follows_the_best_peer(size, peer, target):
    case = Case("any", "f32", size, CASES["f32-16x1/small/pow2"].work)
    result = Result(case, shares={"relayout": 9, "plain": 0.1, "xla": peer})
    assert targets.target(result) == pytest.approx(target)


def test_every_class_has_each_size_both_even_and_odd():
    kinds = {(case.group, *case.name.split("/")[1:]) for case in CASES.values()}
    assert kinds == {
        (group, size, parity)
        for group in suite.CLASSES
        for size in (["medium"] if group == CHAINS else SIZES)
        for parity in ("pow2", "odd")
    }
    assert all(case.work.source.bytes >= SIZES[case.size] for case in CASES.values())


def test_a_seed_decides_the_random_cases():
    assert suite.drawn(1, 50) == suite.drawn(1, 50)
    assert [case.work for case in suite.drawn(1, 50)] != [case.work for case in suite.drawn(2, 50)]


def test_check_sees_a_wrong_element_and_a_write_outside_the_view():
    work = CASES["unpack-to-window/small/pow2"].work
    buffers = Buffers(work)
    for stray in None, 0, work.write_to.offset:
        buffers.soil()
        buffers.destination[...] = ops.evaluate(work.ops, np, buffers.source)
        if stray is not None:
            buffers.destination_memory[stray] = 0
        assert buffers.holds_expected() == (stray is None)


@pytest.mark.parametrize(
    "contender", [Relayout(("vector_bits=128",)), upstream.plain, upstream.tuned]
)
def test_contender_computes_the_case(contender):
    buffers = Buffers(CASES["trimming-16x16/small/pow2"].work)
    kernels = list(contender(buffers))
    assert len(kernels) == (4 if contender is upstream.tuned else 1)
    for kernel in kernels:
        buffers.soil()
        kernel.timed.repeat(1)
        assert buffers.holds_expected()
