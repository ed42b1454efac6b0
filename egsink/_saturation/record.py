"""What the rules did to an e-graph, as plain data from which it can be built again."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._terms.terms import Row

Facts = Mapping[str, Sequence[Row]]

_NAMING = {
    "by-name": 1,
    **dict.fromkeys(("input-kind", "has-flag", "type-named", "input-spelled", "input-type"), 1),
    **dict.fromkeys(("input-entry", "input-struct", "input-text"), 1),
    **dict.fromkeys(("fast-math", "uses-dialect"), 0),
}
"""The facts that hold a string, and its column."""


class Stop(Enum):
    SATURATED = "saturated"
    ROWS = "row limit"
    ITERATIONS = "iteration limit"
    MEMORY = "memory limit"
    TIMEOUT = "timeout"


class Step(NamedTuple):
    """One iteration."""

    phase: str
    rows: int
    """The size of the e-graph after it."""
    matches: Mapping[str, int]
    held_back: tuple[str, ...] = ()
    """The user's rules that passed their match limit in it, and run in no later step."""


@dataclass(frozen=True, eq=False)
class Saturation:
    facts: Facts
    rulebook: Rulebook
    phases: tuple[str, ...]
    """Each is a ruleset that includes the core rules."""
    steps: tuple[Step, ...] = ()
    """The first loads the facts."""
    stop: Stop = Stop.SATURATED
    seconds: Mapping[str, float] = field(default_factory=dict)
    """By rule, if the steps ran in a worker."""

    @cached_property
    def rules(self) -> list[Rule]:
        """Those that can match these facts."""
        present = [name for name, rows in self.facts.items() if rows]
        names = map(
            json.dumps, {row[k] for name, k in _NAMING.items() for row in self.facts.get(name, ())}
        )
        return self.rulebook.applicable(self.phases, [*present, *names])

    @property
    def held_back(self) -> list[str]:
        return [name for step in self.steps for name in step.held_back]

    @cached_property
    def matches(self) -> Counter[str]:
        total: Counter[str] = Counter()
        for step in self.steps[1:]:
            total.update(step.matches)
        return total
