"""Optimizes one function as `egsink opt` does, and keeps every round."""

from __future__ import annotations

import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial

from egsink._driver.jobs import Outcome, Task, run_tasks
from egsink._driver.round import Round
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject, Version
from egsink._explain.derivations import Derivations
from egsink._lowering.lowered import LoweredFunction
from egsink._rulebook.rulebook import Rulebook
from egsink._terms.graph import Choice, Graph


@dataclass
class Trip:
    """One round, with what went in and what came out."""

    rulebook: Rulebook
    round: Round
    subject: Subject
    graph: Graph
    choice: Choice
    before: Version
    after: Version

    @property
    def lowered(self) -> LoweredFunction:
        return self.round.lowered[self.subject]

    @property
    def drops_stores(self) -> bool:
        return "alone" in self.round.saturation.phases

    @cached_property
    def derivations(self) -> Derivations:
        return Derivations(self.round.saturation, self.rulebook, self.graph)


@dataclass
class History:
    outcome: Outcome
    trips: list[Trip]

    @property
    def kept(self) -> list[Trip]:
        """The rounds that led to the output. Later ones may have made it worse."""
        made = [trip.after.op for trip in self.trips]
        optimized = self.outcome.optimized
        return self.trips[: made.index(optimized) + 1] if optimized in made else []

    def last_look(self, *, drops_stores: bool) -> Trip | None:
        """The latest round of this sort that started from the output, or led to it."""
        trips = self.trips[: len(self.kept) + 1]
        return next((t for t in reversed(trips) if t.drops_stores == drops_stores), None)


def record(task: Task, setup: Setup) -> History:
    trips: list[Trip] = []

    def watch(
        rules: Rulebook, round: Round, subject: Subject, graph: Graph, choice: Choice, new: Version
    ) -> None:
        trips.append(Trip(rules, round, subject, graph, choice, subject.current, new))

    watched = copy.copy(setup)
    watched.passes = [replace(each, watch=partial(watch, each.rulebook)) for each in setup.passes]
    return History(run_tasks([task], watched).outcomes[0], trips)
