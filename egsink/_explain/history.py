"""Optimizes a batch of functions as `egsink opt` does, and keeps every round of each."""

from __future__ import annotations

from collections import defaultdict

from egsink._analysis.frequency import Weights
from egsink._driver.jobs import Outcome, Task, run_tasks
from egsink._driver.round import Change
from egsink._driver.setup import Setup
from egsink._explain.census import Key, key_of
from egsink._explain.reading import Reading
from egsink._explain.replay import Replay
from egsink._extraction.choices import origin_of_node
from egsink._terms.graph import Choice
from egsink._terms.terms import Scope, items
from egsink_mlir.ir import Op


class Trip:
    """One function's part in a round that gave it a result."""

    def __init__(self, replay: Replay, change: Change) -> None:
        assert change.after is not None
        self.replay, self.round, self.graph = replay, replay.round, replay.round.graph
        self.input, self.choice = change.input, change.extraction.choice
        self.before, self.after = change.before, change.after

    def rules_by_op(self, choice: Choice) -> dict[Key, list[str]]:
        return self.replay.derivations.rules_by_op(self.input.terms, choice)

    def given_other_operands(self) -> set[Key]:
        """The ops that are printed in their own scope, but read other classes than they did."""
        graph = self.graph
        read: dict[tuple[Op | None, Scope], list[list[int]]] = defaultdict(list)
        for node in self.choice.values():
            if node.kind is not None and node.place.is_input:
                operands = [eclass for eclass in node.operands if eclass]
                read[origin_of_node(graph, node), node.place.scope].append(operands)
        return {
            key_of(term.op)
            for term in self.input.terms.input_terms
            if term.kind and term.op and (now := read.get((term.op, term.scope)))
            if [graph.class_of[t.id] for slot in term.children[1:] for t in items(slot)] not in now
        }


class History:
    def __init__(self, outcome: Outcome, rounds: list[tuple[Replay, Change]]) -> None:
        self.outcome = outcome
        self._changes = [change for _, change in rounds]
        self.trips = [Trip(replay, change) for replay, change in rounds if change.after]

    @property
    def weights(self) -> Weights | None:
        """Those of the output, which a later round may have corrected. None if no round saw it."""
        versions = (v for change in reversed(self._changes) for v in (change.after, change.before))
        return next((v.weights for v in versions if v and v.op is self.outcome.optimized), None)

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


def histories_of(batch: list[Task], setup: Setup, reading: Reading) -> list[History]:
    done = run_tasks(batch, setup, keeps_rounds=True)
    rounds: dict[Key, list[tuple[Replay, Change]]] = defaultdict(list)
    for round in done.rounds:
        replay = Replay(round, reading)
        for change in round.changes:
            rounds[key_of(change.before.op)].append((replay, change))
    return [
        History(outcome, rounds[key_of(task.function)])
        for task, outcome in zip(batch, done.outcomes, strict=True)
    ]
