"""Finds the matches that a guard refused, by adding one guard after another to a pattern."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from egsink._explain.matches import Matches, Row, Rows, is_known
from egsink._explain.reading import changes_program
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE
from egsink._rulebook.sexp import head
from egsink._saturation.live import Budget, LiveGraph
from egsink._saturation.queries import (
    Bindings,
    Snapshot,
    WholeRulebook,
    ask,
    calls,
    grounded,
    is_variable,
    recorded,
)
from egsink._saturation.record import Saturation, Stop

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


class Probed(NamedTuple):
    refusals: list[Refusal]
    answers: list[list[Bindings]]
    """The matches of each further question."""
    snapshot: Snapshot


def probe_rules(ran: Saturation, questions: Sequence[Rule]) -> Probed | None:
    """None if the rules do not finish: a guard may then only have lacked the time to hold."""
    rulebook, phases = ran.rulebook, ran.phases
    live = LiveGraph(Saturation(ran.facts, WholeRulebook(rulebook.files), phases))
    if live.run(Budget(MIN_ROWS + ROWS_PER_ROW * ran.steps[-1].rows)) is not Stop.SATURATED:
        return None
    declarations = rulebook.declarations
    rules = _worth_probing(rulebook.in_phases(phases), Snapshot(live.engine, declarations))
    probes = [
        replace(
            rule, pattern=grounded(rule.pattern + sum(rule.guards[:n], ()), declarations), guards=()
        )
        for rule in rules
        for n in range(len(rule.guards) + 1)
    ]
    # A looser pattern may no longer bind what a guard reads.
    asked = (replace(q, pattern=grounded(q.query, declarations), guards=()) for q in questions)
    found, snapshot = ask(live.engine, declarations, [*probes, *asked])
    results = iter(zip(probes, found, strict=False))
    refusals: list[Refusal] = []
    answered: set[Row | None] = set()
    for rule in rules:
        probe, matches = next(results)
        for guard in range(len(rule.guards)):
            sorts = recorded(probe, declarations)
            probe, passing = next(results)
            passed = {tuple(bindings[name] for name in sorts) for bindings in passing}
            refused = [b for b in matches if tuple(b.values()) not in passed]
            for bindings, request in zip(refused, _requests(rule, refused, snapshot), strict=True):
                refusals.append(Refusal(rule, guard, bindings, sorts, request))
            matches = passing
        answered.update(_requests(rule, matches, snapshot))
    answered.discard(None)
    refusals = [replace(r, is_answered=r.request in answered) for r in refusals]
    return Probed(refusals, found[len(probes) :], snapshot)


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


def _requests(rule: Rule, found: list[Bindings], snapshot: Snapshot) -> list[Row | None]:
    """For each match, the row that it starts from, such as `(try-sink v)`."""
    if not found or head(rule.pattern[0]) not in snapshot.declarations:
        return [None] * len(found)
    seen: list[Rows] = []
    Matches(rule, found[0], [b.values() for b in found], snapshot).evaluate(rule.pattern[0], seen)
    table, rows = seen[-1]
    return [(table, row) if is_known(row) else None for row in rows]
