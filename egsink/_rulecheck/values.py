"""Tests what a value rule claims, on every input at small widths and on edge values."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from egsink._checking.outcome import refines
from egsink._dialects.conditions import element_of
from egsink._driver.setup import Setup
from egsink._interpreter.faults import Undefined
from egsink._interpreter.values import Datum, show, width_of
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulecheck.claims import Claim, claims_of
from egsink._rulecheck.expressions import (
    Evaluator,
    TargetChoiceError,
    Tree,
    arguments_of,
    as_function,
    evaluator,
    sized,
)
from egsink._rulecheck.findings import Counterexample
from egsink._rulecheck.instances import SMALL, instances, numbers_in
from egsink._rulecheck.programs import with_index_width
from egsink._rulecheck.samples import EXHAUSTIVE_WIDTH, any_number, numbers_of
from egsink_mlir import print_module, verify
from egsink_mlir.errors import Error
from egsink_mlir.ir import Module

MAX_INPUTS = 5000
"""For one instance: enough for three values of four bits. If there are more, they are sampled."""
MAX_INPUTS_IN_ALL = 400_000
MIN_INPUTS = 300
INDEX_WIDTHS = (64, 32, 16)

_ONE_WAY = (
    "This is the rule from right to left. If it holds one way only, use `refine` or `may-use`."
)


@dataclass
class ValueReport:
    instances: int = 0
    """Those that the rule matched, and that are defined on some input."""
    inputs: int = 0
    counterexample: Counterexample | None = None


def check_values(
    rule: Rule, rulebook: Rulebook, setup: Setup, seed: int = 0, *, per_type: int = SMALL
) -> ValueReport:
    report = ValueReport()
    for width in INDEX_WIDTHS:
        trees = instances(rule, rulebook, setup.dialects, seed, per_type, width)
        try:
            claims = claims_of(rule, trees, rulebook, setup, width) if trees else []
        except Error:
            break  # Whole programs meet the same fault, and can be shrunk.
        _test(claims, report, numbers_in(rule.written), Random(seed), width)
        if report.counterexample is not None:
            break
    return report


def _test(
    claims: Sequence[Claim], report: ValueReport, landmarks: list[int], chance: Random, width: int
) -> None:
    limit = max(MIN_INPUTS, min(MAX_INPUTS, MAX_INPUTS_IN_ALL // (len(claims) + 1)))
    tested, inputs = set(), partial(_inputs, landmarks, limit, chance, width)
    for claim in claims:
        before = report.inputs
        report.counterexample = _refute(claim, report, inputs, width)
        if report.counterexample is not None:
            break
        if report.inputs > before:
            tested.add(frozenset(claim[:2]))
    report.instances += len(tested)


def confirm(
    rule: Rule, setup: Setup, trees: Sequence[Tree], inputs: Mapping[Tree, Datum], index_width: int
) -> Counterexample | None:
    """What goes wrong when the rule runs on these expressions, and they on these inputs."""
    try:
        claims = claims_of(rule, trees, setup.rulebook, setup, index_width)
    except Error:
        return None

    def only_these(parameters: Sequence[Tree]) -> list[list[Datum]]:
        return [[inputs[leaf] for leaf in parameters]]

    found = (_refute(each, ValueReport(), only_these, index_width) for each in claims)
    return next(filter(None, found), None)


def _refute(
    claim: Claim,
    report: ValueReport,
    inputs_for: Callable[[Sequence[Tree]], Iterable[Sequence[Datum]]],
    index_width: int,
) -> Counterexample | None:
    parameters = arguments_of(claim[:2])
    if fault := _type_fault(claim, parameters):
        return _counterexample(
            claim, parameters, f"the result is not valid: {fault}", [], index_width
        )
    old, new = (evaluator(tree, parameters, index_width) for tree in claim[:2])
    if old is None or new is None:
        return None
    type = sized(element_of(claim.old.type), index_width)
    for values in inputs_for(parameters):
        try:
            was, now = _outcome(old, values), _outcome(new, values)
        except TargetChoiceError:
            continue
        # Where the program itself is undefined, nothing is claimed.
        if isinstance(was, Undefined) or (claim.has_new and isinstance(now, Undefined)):
            continue
        report.inputs += 1
        if isinstance(now, Undefined) or not refines(was, now):
            inputs = (
                f"%{leaf.properties[0][1]} = {show(value, element_of(leaf.type), index_width)}"
                for leaf, value in zip(parameters, values, strict=True)
            )
            details = [
                f"inputs:    {', '.join(inputs) or 'none'}",
                f"original:  {_ending(was, type)}",
                f"optimized: {_ending(now, type)}",
                *[_ONE_WAY] * claim.is_reverse,
            ]
            cause = str(now) if isinstance(now, Undefined) else "the results differ"
            return _counterexample(claim, parameters, cause, details, index_width)
    return None


def _type_fault(claim: Claim, parameters: Sequence[Tree]) -> str | None:
    if claim.old.type != claim.new.type:
        return f"a value of type {claim.old.type} is replaced by one of type {claim.new.type}"
    try:
        verify(as_function("optimized", parameters, [claim.new]))
    except Error as error:
        return str(getattr(error, "cause", error))
    return None


def _inputs(
    landmarks: list[int], limit: int, chance: Random, index_width: int, parameters: Sequence[Tree]
) -> Iterator[Sequence[Datum]]:
    """Edge values come first. Wide types then get the rule's own numbers, and any others."""
    types = [sized(element_of(leaf.type), index_width) for leaf in parameters]
    ranges = [(*numbers_of(type), None) for type in types]
    is_small = all((width_of(type) or 64) <= EXHAUSTIVE_WIDTH for type in types)
    if math.prod(map(len, ranges)) <= (MAX_INPUTS if is_small else limit):
        yield from itertools.product(*ranges)
    else:
        yield from ([chance.choice(values) for values in ranges] for _ in range(limit))

    def other(type: str, landmark: int | None) -> Datum:
        width = width_of(type)
        return landmark % (1 << width) if width and landmark else any_number(type, chance)

    if not is_small:
        yield from ([other(type, number) for type in types] for number in landmarks)
        seldom = [*landmarks, *[None] * (1 + 3 * len(landmarks))]
        yield from ([other(t, chance.choice(seldom)) for t in types] for _ in range(limit // 3))


def _outcome(evaluate: Evaluator, values: Sequence[Datum]) -> Datum:
    try:
        return evaluate(values)
    except Undefined as fault:
        return fault


def _ending(outcome: Datum, type: str) -> str:
    return (
        f"stops: {outcome}"
        if isinstance(outcome, Undefined)
        else f"returns ({show(outcome, type)})"
    )


def _counterexample(
    claim: Claim, parameters: Sequence[Tree], cause: str, details: list[str], index_width: int
) -> Counterexample:
    old, new = (as_function("instance", parameters, [tree]) for tree in claim[:2])
    texts = print_module(Module([old])), print_module(Module([new]), generic=not details)
    original, optimized = (with_index_width(text, index_width) for text in texts)
    return Counterexample(original, optimized, "\n  ".join([cause, *details]))
