"""Generated programs, under each family alone and all together, with real and random costs."""

import random
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

import egsink
from egsink._dialects.marks import is_private
from egsink._rulebook.rulebook import FAMILIES
from egsink._rulecheck.generation.generator import generate
from egsink._rulecheck.shrink import shrink
from egsink_mlir import parse
from optimizing import (
    FORCED,
    TOO_FEW_CHECKED,
    dearer,
    differences,
    optimize,
    optimize_at_random,
    surprises,
)
from translating import TOY, in_llvm, in_toy

PROGRAMS = 6
"""For each example. They share an e-graph, as the functions of one module do."""
FEW_PROGRAMS = 3
"""For other dialects and for bodies, where the rules are the same."""
CHECKED_OF_FEW = 0.3
"""One of them must have been compared. Some are always undefined, or run too long."""
SHARE_OF_ALL_RULES = 2
SINGLE = [*FAMILIES, "inline"]
SELECTIONS = [[family] for family in SINGLE] + [SINGLE] * SHARE_OF_ALL_RULES
SELECTION_IDS = [*SINGLE, *(f"all-{n}" for n in range(SHARE_OF_ALL_RULES))]
seeds = st.integers(0, 2**32)


def harms(before, after):
    return differences(before, after) + surprises(before, after)


def check(seed, faults, make=generate, count=PROGRAMS):
    """`faults` lists what is wrong with the optimization of a text."""
    choices = random.Random(seed)
    programs = [make(choices) for _ in range(count)]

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


def optimized(text, costs, seed, **options):
    at_random = costs == "random"
    return (
        optimize_at_random(text, seed, **options) if at_random else optimize(text, **options)
    ).text


def dialects_of(text):
    """Of each public function."""
    functions = (
        op for op in parse(text).walk() if op.name.endswith(".func") and not is_private(op)
    )
    return [{op.name.partition(".")[0] for op in function.walk()} for function in functions]


@pytest.mark.parametrize("costs", ["real", "random"])
@given(seed=seeds)
def test_a_declared_dialect_is_refined_and_gains_no_scf(costs, seed):
    def faults(text):
        before = in_toy(text)
        after = optimized(before, costs, seed, dialects=[TOY])
        pairs = zip(dialects_of(before), dialects_of(after), strict=True)
        gained = ["scf is new" for old, new in pairs if "toy" in old and "scf" in new - old]
        return differences(before, after, [TOY], CHECKED_OF_FEW) + gained

    check(f"toy {costs} {seed}", faults, count=FEW_PROGRAMS)


@given(seed=seeds)
def test_a_program_means_the_same_in_the_declared_dialect(seed):
    check(f"meaning {seed}", lambda text: differences(text, in_toy(text), [TOY]))


@pytest.mark.parametrize("costs", ["real", "random"])
@given(seed=seeds)
def test_llvm_is_refined_and_stays_llvm(costs, seed):
    def make(choices):
        return generate(choices, size=16, runnable=True).partition("func.func @main")[0]

    def faults(text):
        before = in_llvm(text)
        after = optimized(before, costs, seed)
        gained = set().union(*dialects_of(after)) - {"llvm"}
        found = differences(before, after, checked_share=CHECKED_OF_FEW)
        return found + [f"{name} is new" for name in gained]

    check(f"llvm {costs} {seed}", faults, make, FEW_PROGRAMS)


@pytest.mark.parametrize("costs", ["real", "random"])
@given(seed=seeds)
def test_bodies_are_refined(costs, seed):
    def faults(text):
        after = optimized(text, costs, seed)
        return differences(text, after, checked_share=CHECKED_OF_FEW) + surprises(text, after)

    check(f"bodies {costs} {seed}", faults, partial(generate, size=20, bodies=True), FEW_PROGRAMS)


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
