"""Saturation in a worker process, under hard limits.

egglog cannot be interrupted inside an iteration, and aborts when memory runs out. So a worker
runs the rules and returns the tables, or dies of it. An e-graph cannot be rolled back either, so
a run that was cut off is repeated up to its last safe step.
"""

from __future__ import annotations

import resource
import signal
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from egsink._rulebook.rulebook import Rulebook
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.live import Budget, LiveGraph
from egsink._saturation.record import Facts, Saturation, Step, Stop
from egsink._workers import serve, worker
from egsink._workers.parcel import Parcel

MIN_BYTES = 400_000_000
BYTES_PER_ROW = 1000
"""Several times what a row takes, so that only an iteration far past the row limit runs out."""
MIN_SECONDS = 10
SECONDS_PER_INPUT_ROW = 1e-4
"""With `MIN_SECONDS`, the timeout where none is given."""
ROWS_AFTER_CUT = 5000
ROWS_AFTER_CUT_PER_INPUT_ROW = 4
"""How much of an e-graph that was cut off is kept. More would take long to search, for little."""

_LONGEST_TIMER = 1e8
_LARGEST_LIMIT = 1 << 60
_DEATHS: dict[int, Stop] = {-signal.SIGALRM: Stop.TIMEOUT, -signal.SIGABRT: Stop.MEMORY}

_Reply = tuple[Sequence[Step], Stop, CanonicalTables | None, dict[str, float]]


def saturate_in_worker(
    start: Saturation, budget: Budget, schedule: Sequence[str] | None = None
) -> tuple[Saturation, CanonicalTables]:
    """Like `LiveGraph(start).run(budget, schedule)`."""
    try:
        return _saturate(start, budget, schedule)
    except worker.WorkerDiedError as death:
        if _DEATHS.get(death.code) is Stop.MEMORY:
            raise MemoryError from None  # Not even the input fits.
        raise


def _saturate(
    start: Saturation, budget: Budget, schedule: Sequence[str] | None
) -> tuple[Saturation, CanonicalTables]:
    try:
        steps, stop, tables, seconds = _call(start, budget, schedule)
    except worker.WorkerDiedError as death:
        if death.code not in _DEATHS or not death.reports:
            raise
        steps, stop, tables, seconds = death.reports, _DEATHS[death.code], None, {}
    if tables is None:
        loaded, given = steps[0].rows, max(1, len(start.steps))
        rows = min(budget.max_rows(loaded), ROWS_AFTER_CUT + ROWS_AFTER_CUT_PER_INPUT_ROW * loaded)
        safe = (*steps[:given], *takewhile(lambda step: step.rows <= rows, steps[given:]))
        steps, _, tables, repeated = _call(replace(start, steps=safe), Budget(), ())
        seconds = seconds or repeated
        assert tables is not None
    return replace(start, steps=tuple(steps), stop=stop, seconds=seconds), tables


def _call(start: Saturation, budget: Budget, schedule: Sequence[str] | None) -> _Reply:
    rulebook, floors = _parcel(start.rulebook), (MIN_SECONDS, MIN_BYTES)
    return worker.shared.call(
        _scout, start.facts, rulebook, start.phases, start.steps, budget, schedule, floors
    )


@lru_cache(maxsize=8)
def _parcel(rulebook: Rulebook) -> Parcel[Rulebook]:
    return Parcel(rulebook)


class _Reporting(LiveGraph):
    def step(self, phase: str) -> bool:
        changed = super().step(phase)
        serve.report(self.steps[-1])
        return changed


def _scout(
    facts: Facts,
    rulebook: Parcel[Rulebook],
    phases: tuple[str, ...],
    steps: tuple[Step, ...],
    budget: Budget,
    schedule: Sequence[str] | None,
    floors: tuple[float, int],
) -> _Reply:
    """Runs in the worker, which the alarm or a failed allocation ends at any point."""
    live = _Reporting(Saturation(facts, rulebook.content, phases, steps))
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if budget.is_guarded:
        loaded = live.steps[0].rows
        seconds = budget.seconds or floors[0] + SECONDS_PER_INPUT_ROW * loaded
        size = int(floors[1] + BYTES_PER_ROW * max(budget.max_rows(loaded), loaded))
        ceiling = _LARGEST_LIMIT if soft == resource.RLIM_INFINITY else soft
        resource.setrlimit(resource.RLIMIT_DATA, (min(size, ceiling), hard))
        signal.setitimer(signal.ITIMER_REAL, min(seconds, _LONGEST_TIMER))
    try:
        stop = live.run(budget, schedule)
    except MemoryError:
        return live.steps, Stop.MEMORY, None, {}
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    is_cut_off = budget.is_guarded and stop is not Stop.SATURATED
    return live.steps, stop, None if is_cut_off else live.tables(), live.host.rule_seconds()
