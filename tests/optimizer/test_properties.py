"""Generated programs, under each family alone and all together, with real and random costs."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

import egsink
from egsink._checking.generator import generate
from egsink._checking.shrink import shrink
from egsink._rulebook.rulebook import FAMILIES
from optimizing import (
    FORCED,
    TOO_FEW_CHECKED,
    dearer,
    differences,
    optimize,
    optimize_at_random,
    surprises,
)

PROGRAMS = 10
"""For each example. They share an e-graph, as the functions of one module do."""
SHARE_OF_ALL_RULES = 10
SELECTIONS = [[family] for family in FAMILIES] + [list(FAMILIES)] * SHARE_OF_ALL_RULES
SELECTION_IDS = [*FAMILIES, *(f"all-{n}" for n in range(SHARE_OF_ALL_RULES))]
seeds = st.integers(0, 2**32)


def harms(before, after):
    return differences(before, after) + surprises(before, after)


def check(seed, faults):
    """`faults` lists what is wrong with the optimization of a text."""
    choices = random.Random(seed)
    programs = [generate(choices) for _ in range(PROGRAMS)]

    def found(text):
        try:
            return faults(text)
        except egsink.Error as error:
            return [str(error)]

    def is_wrong(text):
        # Shrinking would otherwise drift to a program that is merely always undefined.
        return any(not fault.startswith(TOO_FEW_CHECKED) for fault in found(text))

    together = found("".join(f"module {{\n{program}}}\n" for program in programs))
    for program in filter(is_wrong, programs if together else ()):
        small = shrink(program, is_wrong)
        pytest.fail("\n".join([small, *found(small)]))
    assert together == []


@pytest.mark.parametrize("selection", range(len(SELECTIONS)), ids=SELECTION_IDS)
@given(seed=seeds)
def test_the_output_refines_the_input_and_costs_no_more(selection, seed):
    def faults(text):
        only = SELECTIONS[selection]
        result = optimize(text, only=only)
        stuck = [f"{f.name}: {f.stopped}" for f in result.functions if f.stopped != "saturated"]
        return harms(text, result.text) + dearer(text, result.text, only=only) + stuck

    check(f"real {selection} {seed}", faults)


@pytest.mark.parametrize("selection", range(len(SELECTIONS)), ids=SELECTION_IDS)
@given(seed=seeds)
def test_any_extraction_refines_the_input(selection, seed):
    def faults(text):
        return harms(text, optimize_at_random(text, seed, only=SELECTIONS[selection]).text)

    check(f"random {selection} {seed}", faults)


@pytest.mark.parametrize("force", [*([flag] for flag in FORCED), FORCED], ids="+".join)
@given(seed=seeds)
def test_forced_transformations_refine_the_input(force, seed):
    check(f"{force} {seed}", lambda text: harms(text, optimize(text, force=force).text))


def test_pricing_shows_that_random_extraction_costs_more():
    choices = random.Random(0)
    text = "".join(f"module {{\n{generate(choices)}}}\n" for _ in range(PROGRAMS))
    assert dearer(text, optimize_at_random(text, 0, only=["hoist"]).text, only=["hoist"])


def test_a_function_that_cannot_be_run_does_not_pass():
    function = "func.func @f(%x: i8) -> i8 {{ %c = arith.constant 0 : i8 {} return %x : i8 }}"
    (fault,) = differences(function.format("%q = arith.divui %x, %c : i8"), function.format(""))
    assert fault.startswith(TOO_FEW_CHECKED)


def test_a_new_dialect_and_a_copied_convergent_call_are_noticed():
    program = "func.func private @converge() func.func @f() {{ {} return }}"
    call = "func.call @converge() : () -> ()"
    after = program.format(f"{call} {call} %p = ub.poison : i8")
    assert surprises(program.format(call), after) == [
        "the dialect ub is new",
        "a call to @converge was copied",
    ]
