"""Runs rounds on a batch of functions until none of them improves."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Sequence

from egsink._base.clock import Clock
from egsink._driver.round import ALONE_PHASES, MAIN_PHASES, Round
from egsink._driver.setup import Pass, Setup
from egsink._driver.subject import Subject
from egsink._hints.offer import repeated_stores
from egsink._saturation.saturate import Stop
from egsink._terms.graph import IllegalChoiceError

ROUND_LIMIT, SEARCH_LIMIT, COPY_LIMIT = WORK_LIMITS = "round limit", "search limit", "copy limit"
"""Why a function may be left short of what the rules could do, though they all finished."""
MIN_ROUNDS = 2
OPS_IN_ALL_ROUNDS = 20_000
"""A function gets fewer rounds as it grows, down to `MIN_ROUNDS`."""
OPS_LIKE_A_ROUND = 100
"""Setting up a round takes about as long as this many ops do."""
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
            number = 0
            while active:
                number += 1
                changed, stores = self._round(active, pass_, MAIN_PHASES)
                spent = {s for s in active if number >= _rounds_for(s, pass_)}
                settled = [s for s in stores if s not in changed or s in spent]
                changed += self._round(settled if drops_stores else [], pass_, ALONE_PHASES)[0]
                for subject in spent.intersection(changed):
                    subject.note_limit(ROUND_LIMIT)
                active = [s for s in active if s in changed and s not in spent]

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
                    version, moves, is_cut_short = trip.improve(subject, graph)
            except IllegalChoiceError as error:
                subject.stopped = f"no legal extraction ({error})"
                continue
            gained = version.cost < subject.current.cost * (1 - COST_NOISE)
            simpler = version.operands < subject.current.operands
            if (gained or (moves and (simpler or pass_.policy))) and stop is Stop.SATURATED:
                changed.append(subject)
            elif is_cut_short or trip.limits[subject].exhausted:
                subject.note_limit(SEARCH_LIMIT if is_cut_short else COPY_LIMIT)
            subject.current = version
            if pass_.policy or version.cost <= subject.best.cost * (1 + COST_NOISE):
                subject.best = version
        return changed, [s for s in subjects if repeated_stores(trip.lowered[s])]


def _rounds_for(subject: Subject, pass_: Pass) -> int:
    affordable = OPS_IN_ALL_ROUNDS // (subject.size_before + OPS_LIKE_A_ROUND)
    return max(MIN_ROUNDS, min(pass_.max_rounds, affordable))
