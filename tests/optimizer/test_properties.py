"""Generated programs, under each family alone and all together, with real and random costs."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import egsink
from egsink._checking.generator import generate
from egsink._checking.shrink import shrink
from egsink._rulebook.rulebook import FAMILIES
from optimizing import FORCED, differences, optimize, optimize_at_random

PROGRAMS = 12
"""For each example. They share an e-graph, as the functions of one module do."""
SHARE_OF_ALL_RULES = 10
SELECTIONS = [[family] for family in FAMILIES] + [list(FAMILIES)] * SHARE_OF_ALL_RULES
SELECTION_IDS = [*FAMILIES, *(f"all-{n}" for n in range(SHARE_OF_ALL_RULES))]
seeds = st.integers(0, 2**32)


def check(seed, faults):
    """`faults` lists what is wrong with the optimization of a text."""
    choices = random.Random(seed)
    programs = [generate(choices) for _ in range(PROGRAMS)]

    def found(text):
        try:
            return faults(text)
        except egsink.Error as error:
            return [str(error)]

    together = found("".join(f"module {{\n{program}}}\n" for program in programs))
    for program in filter(found, programs if together else ()):
        small = shrink(program, lambda text: bool(found(text)))
        pytest.fail("\n".join([small, *found(small)]))
    assert together == []


@pytest.mark.parametrize("selection", range(len(SELECTIONS)), ids=SELECTION_IDS)
@given(seed=seeds)
def test_the_output_refines_the_input_and_costs_no_more(selection, seed):
    def faults(text):
        result = optimize(text, only=SELECTIONS[selection])
        dearer = [f"{f.name} costs more" for f in result.functions if f.cost_after > f.cost_before]
        stuck = [f"{f.name}: {f.stopped}" for f in result.functions if f.stopped != "saturated"]
        return differences(text, result.text) + dearer + stuck

    check(f"real {selection} {seed}", faults)


@pytest.mark.parametrize("selection", range(len(SELECTIONS)), ids=SELECTION_IDS)
@given(seed=seeds)
def test_any_extraction_refines_the_input(selection, seed):
    def faults(text):
        return differences(text, optimize_at_random(text, seed, only=SELECTIONS[selection]).text)

    check(f"random {selection} {seed}", faults)


@pytest.mark.parametrize("force", [*([flag] for flag in FORCED), FORCED], ids="+".join)
@given(seed=seeds)
def test_forced_transformations_refine_the_input(force, seed):
    check(f"{force} {seed}", lambda text: differences(text, optimize(text, force=force).text))
