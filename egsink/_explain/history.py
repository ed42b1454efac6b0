"""Optimizes one function as `egsink opt` does, and keeps every round."""

from __future__ import annotations

from functools import cached_property

from egsink._analysis.frequency import Weights
from egsink._driver.jobs import Task, run_tasks
from egsink._driver.round import Round
from egsink._driver.setup import Setup
from egsink._explain.derivations import Derivations
from egsink._saturation.live import LiveGraph


class Trip:
    """A round of one function that gave a result. Its e-graph is built again when asked about."""

    def __init__(self, round: Round) -> None:
        (change,) = round.changes
        assert change.after is not None
        self.round, self.graph, self.input = round, round.graph, change.input
        self.before, self.choice, self.after = change.before, change.extraction.choice, change.after

    @cached_property
    def live(self) -> LiveGraph:
        return LiveGraph(self.round.saturation)

    @cached_property
    def derivations(self) -> Derivations:
        return Derivations(self.live, self.graph)


class History:
    def __init__(self, task: Task, setup: Setup) -> None:
        done = run_tasks([task], setup, keeps_rounds=True)
        (self.outcome,) = done.outcomes
        self._changes = [round.changes[0] for round in done.rounds]
        self.trips = [Trip(round) for round in done.rounds if round.changes[0].after]

    @property
    def weights(self) -> Weights:
        """Those of the output, which a later round may have corrected."""
        versions = (v for change in reversed(self._changes) for v in (change.after, change.before))
        return next(v.weights for v in versions if v and v.op is self.outcome.optimized)

    @property
    def kept(self) -> list[Trip]:
        """The rounds that led to the output. Later ones may have made it worse."""
        made = [trip.after.op for trip in self.trips]
        optimized = self.outcome.optimized
        return self.trips[: made.index(optimized) + 1] if optimized in made else []

    @property
    def last_looks(self) -> list[Trip]:
        """The latest round of each sort that started from the output, or led to it."""
        trips = self.trips[: len(self.kept) + 1]
        return list({trip.round.lowered.sort: trip for trip in trips}.values())
