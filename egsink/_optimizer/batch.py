"""Runs rounds on a batch of functions until none of them improves."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Sequence

from egsink._extraction.graph import IllegalChoiceError
from egsink._lowering.candidates import repeated_stores
from egsink._optimizer.clock import Clock
from egsink._optimizer.round import ALONE_PHASES, MAIN_PHASES, Round
from egsink._optimizer.setup import Pass, Setup
from egsink._optimizer.subject import Subject
from egsink._saturation.saturate import Stop

MAX_ROUNDS = 8
MIN_ROUNDS = 2
OPS_IN_ALL_ROUNDS = 20_000
"""A function gets fewer rounds as it grows, down to `MIN_ROUNDS`."""
COST_NOISE = 1e-9
COLLECT_ABOVE_OPS = 20_000
"""The last round's terms form cycles, and would otherwise double the peak memory."""


class Batch:
    """Small functions share an e-graph, because egglog takes long to set one up."""

    def __init__(self, setup: Setup, clock: Clock) -> None:
        self._setup = setup
        self._clock = clock
        self.matches: Counter[str] = Counter()

    def optimize(self, subjects: Sequence[Subject]) -> None:
        for pass_ in self._setup.passes:
            drops_stores = any(rule.phase == "alone" for rule in pass_.rulebook.rules)
            active = list(subjects)
            for number in range(1, MAX_ROUNDS + 1):
                changed, stores = self._round(active, pass_, MAIN_PHASES)
                changed = [s for s in changed if number < _rounds_for(s)]
                settled = [s for s in stores if s not in changed] if drops_stores else []
                changed += self._round(settled, pass_, ALONE_PHASES)[0]
                active = [s for s in active if s in changed and number < _rounds_for(s)]

    def _round(
        self, subjects: list[Subject], pass_: Pass, phases: Sequence[str]
    ) -> tuple[list[Subject], list[Subject]]:
        """The functions that changed, and those that store to one address twice."""
        if not subjects:
            return [], []
        if any(subject.rounds and subject.size_before > COLLECT_ABOVE_OPS for subject in subjects):
            gc.collect()
        with self._clock.timing("lower"):
            trip = Round(subjects, self._setup, pass_, phases)
        with self._clock.timing("load"):
            matches = trip.saturation.matches
        with self._clock.timing("saturate"):
            stop = trip.saturate()
        self.matches.update(matches)
        with self._clock.timing("read back"):
            graph = trip.graph()
            trip.release_engine()
        changed = []
        for subject in subjects:
            subject.rounds += 1
            if stop is not Stop.SATURATED:
                subject.stopped = stop.value
            try:
                with self._clock.timing("extract"):
                    version, moves = trip.improve(subject, graph)
            except IllegalChoiceError as error:
                subject.stopped = f"no legal extraction ({error})"
                continue
            gained = version.cost < subject.current.cost * (1 - COST_NOISE)
            simpler = version.operands < subject.current.operands
            if (gained or (moves and (simpler or pass_.policy))) and stop is Stop.SATURATED:
                changed.append(subject)
            subject.current = version
            if pass_.policy or version.cost <= subject.best.cost * (1 + COST_NOISE):
                subject.best = version
        return changed, [s for s in subjects if repeated_stores(trip.lowered[s])]


def _rounds_for(subject: Subject) -> int:
    return max(MIN_ROUNDS, min(MAX_ROUNDS, OPS_IN_ALL_ROUNDS // (subject.size_before + 1)))
