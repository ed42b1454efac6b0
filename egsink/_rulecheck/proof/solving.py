"""Asks z3 whether a value rule can be wrong, one case at a time."""

from __future__ import annotations

import itertools
import math
import re
import time
from collections.abc import Callable, Iterator, Sequence

import z3

from egsink._checking.fastmath import REGROUPING_FLAGS
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import Datum
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import show
from egsink._rulecheck.expressions import Tree
from egsink._rulecheck.findings import Counterexample, Proof
from egsink._rulecheck.proof.encoding import Encoding
from egsink._rulecheck.proof.meanings import Formula
from egsink._rulecheck.proof.typed import USUAL_TYPES, type_named, typed_cases, types_of_terms
from egsink._rulecheck.proof.unfolding import Case, NotProvableError, cases_of
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

SECONDS_PER_CASE = 10.0
SECONDS_PER_RULE = 60.0
MAX_DOUBTS = 3
"""After this many cases that are neither proved nor refuted, the rest are not tried."""
_UNKNOWN_FACTS = "it rests on facts or flags that the solver does not know"
SECONDS_FOR_OTHER_WIDTHS = 4.0
"""Of processor time, once the usual types and the first few others are proved."""
FIRST_OTHERS = (("index", 32), ("index", 16), ("i", 24), ("i", 7), ("i", 33))
_WIDTHS = range(2, 64)
_OTHERS = [
    each
    for each in dict.fromkeys((*FIRST_OTHERS, *itertools.product(("i", "index"), _WIDTHS)))
    if each[0] == "index" or f"i{each[1]}" not in USUAL_TYPES
]

Confirm = Callable[[list[Tree], dict[Tree, Datum], int], Counterexample | None]
"""Runs the rule on a program at a width of `index`, and the interpreter on what comes out."""


def prove(rule: Rule, rulebook: Rulebook, confirm: Confirm) -> Proof:
    if flags := sorted(REGROUPING_FLAGS.intersection(re.findall(r"\w+", show(rule.written)))):
        return Proof(doubt=f"the solver does not know {flags[0]}")
    try:
        return _Prover(list(cases_of(rule, rulebook)), confirm).proof()
    except NotProvableError as error:
        return Proof(doubt=str(error))


class _Prover:
    def __init__(self, cases: list[Case], confirm: Confirm) -> None:
        self._cases, self._confirm = cases, confirm
        self._deadline = time.monotonic() + SECONDS_PER_RULE
        self._can_match = False
        self._covered: set[str] = set()

    def proof(self) -> Proof:
        """Each further integer type is tried together with all those before it."""
        among, index_widths = list(USUAL_TYPES), [DEFAULT_INDEX_WIDTH]
        if failure := self._failure(among, DEFAULT_INDEX_WIDTH, None):
            return failure
        end = math.inf
        for number, (kind, width) in enumerate(_OTHERS):
            if number == len(FIRST_OTHERS):
                end = time.process_time() + SECONDS_FOR_OTHER_WIDTHS
            if time.process_time() > end:
                break
            if kind == "index":
                failure = self._failure(USUAL_TYPES, width, kind) if kind in self._covered else None
            else:
                failure = self._failure([*among, f"i{width}"], DEFAULT_INDEX_WIDTH, f"i{width}")
            if failure and (failure.counterexample or failure.doubt == _UNKNOWN_FACTS):
                return failure
            if failure:
                break
            index_widths += [width] * (kind == "index")
            among += [f"i{width}"] * (kind == "i")
        if not self._can_match:
            return Proof(doubt="it matches at none of the usual types")
        return Proof(holds=True, types=_listed(self._covered, index_widths))

    def _failure(self, among: Sequence[str], index_width: int, new: str | None) -> Proof | None:
        """Of the cases that have the `new` type."""
        doubts: list[str] = []
        covered: set[str] = set()
        typed = (each for case in self._cases for each in typed_cases(case, among, index_width))
        wanted = (case for case in typed if new is None or new in _types(case))
        for case in (each for one in wanted for each in _with_powers(one, index_width)):
            if len(doubts) >= (1 if new else MAX_DOUBTS) or time.monotonic() > self._deadline:
                doubts.append("the solver ran out of time")
                break
            encoding = Encoding(case, index_width)
            answer, model = _solve([*encoding.premises, z3.Not(z3.And(*encoding.claims))])
            if answer == z3.unsat:
                self._can_match = self._can_match or _solve(encoding.premises)[0] == z3.sat
                covered.update(_types(case))
            elif answer == z3.unknown:
                doubts.append(f"the solver ran out of time at {', '.join(_types(case))}")
            elif found := self._confirm(*encoding.instance(model), index_width):
                return Proof(counterexample=found)
            else:
                doubts.append(_UNKNOWN_FACTS)
        if doubts:
            return Proof(doubt=doubts[0])
        self._covered |= covered
        return None


def _listed(types: set[str], index_widths: list[int]) -> str:
    widths = [int(type[1:]) for type in types if type[1:].isdecimal() and type[0] == "i"]
    index = f"index of {', '.join(_ranges(index_widths, ''))} bits"
    floats = [type for type in USUAL_TYPES if type in types and type in FORMATS]
    return ", ".join([*_ranges(widths, "i"), *floats, *[index] * ("index" in types)])


def _ranges(numbers: list[int], prefix: str) -> Iterator[str]:
    for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        first, *others = (f"{prefix}{number}" for _, number in run)
        yield f"{first} to {others[-1]}" if others else first


def _with_powers(case: Case, index_width: int) -> Iterator[Case]:
    """The solver is far quicker with each power by itself than with a variable one."""
    atom = next(case.named("power-of-two"), None)
    if atom is None:
        yield case
        return
    (power, exponent, _), types = atom.arguments, types_of_terms(case)
    holders = (types[term] for _, (term, value), _ in case.named("value-of") if value == power)
    width = min((int(type) or index_width for type in holders), default=64)
    rest = Case(tuple(each for each in case.atoms if each is not atom))
    for n in range(1, width - 1):
        if (known := rest.equating([(power, str(1 << n)), (exponent, str(n))])) is not None:
            yield from _with_powers(known, index_width)


def _solve(formulas: list[Formula]) -> tuple[Formula, Formula]:
    solver = z3.Solver()
    solver.set(timeout=max(1, int(1000 * SECONDS_PER_CASE)))
    solver.add(*formulas)
    answer = solver.check()
    return answer, solver.model() if answer == z3.sat else None


def _types(case: Case) -> list[str]:
    return list(dict.fromkeys(map(type_named, types_of_terms(case).values())))
