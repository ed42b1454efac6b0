"""Asks z3 whether a value rule can be wrong, one case at a time."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator

import z3

from egsink._interpreter.values import Datum
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulecheck.expressions import Tree
from egsink._rulecheck.findings import Counterexample, Proof
from egsink._rulecheck.proof.encoding import Encoding
from egsink._rulecheck.proof.meanings import Formula
from egsink._rulecheck.proof.typed import type_named, typed_cases, types_of_terms
from egsink._rulecheck.proof.unfolding import Case, NotProvableError, cases_of

SECONDS_PER_CASE = 10.0
SECONDS_PER_RULE = 60.0
MAX_DOUBTS = 3
"""After this many cases that are neither proved nor refuted, the rest are not tried."""

Confirm = Callable[[list[Tree], dict[Tree, Datum]], Counterexample | None]
"""Runs the rule on a program, and the interpreter on what comes out."""


def prove(rule: Rule, rulebook: Rulebook, confirm: Confirm) -> Proof:
    doubts: list[str] = []
    can_match, deadline = False, time.monotonic() + SECONDS_PER_RULE
    try:
        for case in _cases(rule, rulebook):
            if len(doubts) >= MAX_DOUBTS or time.monotonic() > deadline:
                doubts.append("the solver ran out of time")
                break
            encoding = Encoding(case)
            answer, model = _solve([*encoding.premises, z3.Not(z3.And(*encoding.claims))])
            if answer == z3.unsat:
                can_match = can_match or _solve(encoding.premises)[0] == z3.sat
            elif answer == z3.unknown:
                doubts.append(f"the solver ran out of time at {_types(case)}")
            elif found := confirm(*encoding.instance(model)):
                return Proof(counterexample=found)
            else:
                doubts.append("it rests on facts or flags that the solver does not know")
    except NotProvableError as error:
        doubts.append(str(error))
    if not doubts and not can_match:
        doubts.append("it matches at none of the usual types")
    return Proof(doubt=doubts[0]) if doubts else Proof(holds=True)


def _cases(rule: Rule, rulebook: Rulebook) -> Iterator[Case]:
    for case in cases_of(rule, rulebook):
        for typed in typed_cases(case):
            yield from _with_powers(typed)


def _with_powers(case: Case) -> Iterator[Case]:
    """The solver is far quicker with each power by itself than with a variable one."""
    atom = next(case.named("power-of-two"), None)
    if atom is None:
        yield case
        return
    (power, exponent, _), types = atom.arguments, types_of_terms(case)
    holders = (types[term] for _, (term, value), _ in case.named("value-of") if value == power)
    width = min((int(type) or 64 for type in holders), default=64)
    rest = Case(tuple(each for each in case.atoms if each is not atom))
    for n in range(1, width - 1):
        if (known := rest.equating([(power, str(1 << n)), (exponent, str(n))])) is not None:
            yield from _with_powers(known)


def _solve(formulas: list[Formula]) -> tuple[Formula, Formula]:
    solver = z3.Solver()
    solver.set(timeout=max(1, int(1000 * SECONDS_PER_CASE)))
    solver.add(*formulas)
    answer = solver.check()
    return answer, solver.model() if answer == z3.sat else None


def _types(case: Case) -> str:
    return ", ".join(dict.fromkeys(map(type_named, types_of_terms(case).values())))
