"""Runs the joins of a set of rules, and shows egglog only those whose tables all have rows.

Declaring a rule takes longer than running it on a small function, and most joins never get a row.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from egsink._rulebook.files import Rule
from egsink._saturation.host import Host
from egsink._saturation.joins import HELPER, Join


class Network:
    """The rules of one phase. `filled` names the tables that have rows, and phases share it."""

    def __init__(self, host: Host, name: str, rules: Sequence[Rule], filled: set[str]) -> None:
        self._host = host
        self._filled = filled
        self._names = (f"{name}{HELPER}{number}" for number in itertools.count())
        self._unplanned = {rule: rule.reads & host.planner.declarations.keys() for rule in rules}
        self._seen_tables = -1
        self._known: set[Join] = set()
        self._waiting: dict[int, list[Join]] = defaultdict(list)
        self._rulesets: dict[int, str] = {}
        """By level, all its joins that run."""

    def add(self, joins: Iterable[Join]) -> None:
        for join in joins:
            if join not in self._known:
                self._known.add(join)
                self._waiting[join.level].append(join)

    def step(self) -> tuple[bool, dict[str, int]]:
        """Like one iteration of the rules as they are written."""
        if self._seen_tables != len(self._filled):
            self._seen_tables = len(self._filled)
            self._plan()
        for level in sorted(self._waiting.keys() - {0}):
            self._filled.update(self._run(level)[1])
        return self._run(0)

    def _plan(self) -> None:
        for rule in [rule for rule, reads in self._unplanned.items() if reads <= self._filled]:
            del self._unplanned[rule]
            self.add(self._host.plan(rule))

    def _run(self, level: int) -> tuple[bool, dict[str, int]]:
        waiting, has_rows = self._waiting[level], self._filled.issuperset
        if ready := [join for join in waiting if has_rows(join.reads)]:
            self._waiting[level] = [join for join in waiting if not has_rows(join.reads)]
            members = " ".join([self._rulesets.get(level, ""), *(join.ruleset for join in ready)])
            name = self._rulesets[level] = next(self._names)
            self._host.declare(ready)
            self._host.engine.run(f"(unstable-combined-ruleset {name} {members})")
        ruleset = self._rulesets.get(level)
        return self._host.engine.step(ruleset) if ruleset else (False, {})
