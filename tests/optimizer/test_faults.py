"""Programs that were once miscompiled or refused, each under real and random costs."""

import pytest

from optimizing import ROOT, differences, optimize, optimize_at_random

PROGRAMS = sorted((ROOT / "tests/programs/faults").glob("*.mlir"))


@pytest.mark.parametrize("path", PROGRAMS, ids=lambda path: path.stem)
def test_the_result_refines_the_input(path):
    text = path.read_text()
    result = optimize(text)
    assert {function.stopped for function in result.functions} == {"saturated"}
    assert differences(text, result.text) == []
    for seed in range(2):
        assert differences(text, optimize_at_random(text, seed).text) == []


def test_the_search_leaves_a_class_that_its_own_move_removed():
    text = (ROOT / "tests/programs/faults/class-dies-in-its-own-move.mlir").read_text()
    assert differences(text, optimize_at_random(text, 524287).text) == []
