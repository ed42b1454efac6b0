"""Finds the matches that a guard refused, by adding one guard after another to a pattern."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from egsink._explain.derivations import Row, evaluate, is_transformation
from egsink._explain.history import Trip
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._rulebook.sexp import head, show
from egsink._saturation.saturate import Budget, Saturation, Stop
from egsink._workbench.queries import (
    Bindings,
    Snapshot,
    WholeRulebook,
    ask,
    calls,
    grounded,
    is_variable,
    recorded,
)

MIN_ROWS = 100_000
ROWS_PER_ROW = 4
"""Unneeded facts make this e-graph larger than the one that the round used."""


@dataclass(frozen=True, eq=False)
class Refusal:
    rule: Rule
    guard: int
    bindings: Bindings
    sorts: dict[str, str]
    request: Row | None
    is_answered: bool = False
    """Another rule took up the same request."""


def find_refusals(trip: Trip) -> tuple[list[Refusal], Snapshot] | None:
    """None if the rules do not finish: a guard may then only have lacked the time to hold."""
    rulebook, ran = trip.rulebook, trip.round.saturation
    phases = ran.phases if trip.drops_stores else ("early", "main")
    saturation = Saturation(trip.round.terms.rows, WholeRulebook(rulebook.files), phases)
    if saturation.run(Budget(MIN_ROWS + ROWS_PER_ROW * ran.growth[-1])) is not Stop.SATURATED:
        return None
    declarations = rulebook.declarations
    rules = _worth_probing(rulebook.in_phases(phases), Snapshot(saturation.engine, declarations))
    probes = [
        replace(
            rule, pattern=grounded(rule.pattern + sum(rule.guards[:n], ()), declarations), guards=()
        )
        for rule in rules
        for n in range(len(rule.guards) + 1)
    ]
    found, snapshot = ask(saturation.engine, declarations, probes)
    results = iter(zip(probes, found, strict=True))
    refusals: list[Refusal] = []
    answered: set[Row | None] = set()
    for rule in rules:
        probe, matches = next(results)
        for guard in range(len(rule.guards)):
            sorts = recorded(probe, declarations)
            probe, passing = next(results)
            passed = {tuple(bindings[name] for name in sorts) for bindings in passing}
            refused = (b for b in matches if tuple(b.values()) not in passed)
            refusals += (
                Refusal(rule, guard, b, sorts, _request(rule, b, snapshot)) for b in refused
            )
            matches = passing
        answered.update(_request(rule, bindings, snapshot) for bindings in matches)
    answered.discard(None)
    return [replace(r, is_answered=r.request in answered) for r in refusals], snapshot


def _worth_probing(rules: Sequence[Rule], snapshot: Snapshot) -> list[Rule]:
    """Those with guards, and those that may serve the same request, if they can match at all."""
    names = {f'"{row[0]}"' for row in snapshot.table("Kind")}

    def can_match(rule: Rule) -> bool:
        return all(
            (table not in snapshot.declarations or snapshot.table(table))
            and (table != "Kind" or is_variable(arguments[0]) or arguments[0] in names)
            for table, arguments in calls(rule.pattern)
        )

    possible = [rule for rule in rules if rule.family != CORE and rule.pattern and can_match(rule)]
    requests = {head(rule.pattern[0]) for rule in possible if rule.guards} - {"="}
    return [
        rule
        for rule in possible
        if rule.guards or (head(rule.pattern[0]) in requests and changes_program(rule))
    ]


def changes_program(rule: Rule) -> bool:
    return is_transformation(rule) or not rule.writes.isdisjoint(("union", "may-use"))


def _request(rule: Rule, bindings: Bindings, snapshot: Snapshot) -> Row | None:
    """The row that a rule starts from, such as `(try-sink v)`."""
    rows: list[Row] = []
    evaluate(rule.pattern[0], bindings, snapshot, rows)
    return rows[-1] if rows and rows[-1][0] == head(rule.pattern[0]) else None


class TermNumbers:
    """Knows which `i64` columns hold the number of an input term: those that reach `Input`."""

    def __init__(self, rulebook: Rulebook) -> None:
        self._declarations = rulebook.declarations
        self._columns: set[tuple[str, int]] = {("Input", 0)}
        known = 0
        uses = [list(self._uses(rule)) for rule in rulebook.rules]
        while known < (known := len(self._columns)):
            for used in uses:
                numbers = {name for name, column in used if column in self._columns}
                self._columns.update(column for name, column in used if name in numbers)

    def among(self, rule: Rule) -> set[Hashable]:
        return {name for name, column in self._uses(rule) if column in self._columns}

    def _uses(self, rule: Rule) -> Iterator[tuple[str, tuple[str, int]]]:
        for table, arguments in calls(rule.query + rule.actions):
            if table in self._declarations:
                for position, argument in enumerate(arguments):
                    if is_variable(argument):
                        yield show(argument), (table, position)
