"""Saturation under hard limits.

egglog cannot be interrupted inside an iteration, and aborts when memory runs out. So a worker
runs the rules first, and may die of it; this process then repeats the iterations that were safe.
"""

from __future__ import annotations

import resource
import signal
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from egsink._rulebook.rulebook import Rulebook
from egsink._saturation.saturate import Budget, Saturation, Stop
from egsink._terms.terms import Row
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

_Facts = Mapping[str, Sequence[Row]]
_Step = tuple[str, int]
"""The phase of an iteration, and the rows after it."""


class _Limits(NamedTuple):
    rows: int
    seconds: float
    size: int
    """In bytes."""


def saturate_guarded(
    saturation: Saturation,
    facts: _Facts,
    rulebook: Rulebook,
    phases: Sequence[str],
    max_rows: int,
    timeout: float | None,
) -> Stop:
    """Like `saturation.run`. The next three arguments are those that it was made from."""
    loaded = saturation.loaded_rows
    seconds = timeout or MIN_SECONDS + SECONDS_PER_INPUT_ROW * loaded
    size = MIN_BYTES + BYTES_PER_ROW * max(max_rows, loaded)
    history, limits = saturation.history, _Limits(max_rows, seconds, int(size))
    try:
        steps, stop = worker.shared.call(
            _scout, facts, _parcel(rulebook), phases, history, saturation.phases, limits
        )
    except worker.WorkerDiedError as death:
        if death.code not in (-signal.SIGALRM, -signal.SIGABRT):
            raise
        steps, stop = death.reports, Stop.TIMEOUT if death.code == -signal.SIGALRM else Stop.MEMORY
    if stop is not Stop.SATURATED:
        max_rows = min(max_rows, ROWS_AFTER_CUT + ROWS_AFTER_CUT_PER_INPUT_ROW * loaded)
    for phase, rows in steps[len(history) :]:
        if rows > max_rows and stop is not Stop.SATURATED:
            break
        saturation.step(phase)
    return stop


@lru_cache(maxsize=8)
def _parcel(rulebook: Rulebook) -> Parcel[Rulebook]:
    return Parcel(rulebook)


class _Reporting(Saturation):
    def step(self, phase: str) -> bool:
        changed = super().step(phase)
        serve.report((phase, self.growth[-1]))
        return changed


def _scout(
    facts: _Facts,
    rulebook: Parcel[Rulebook],
    phases: Sequence[str],
    history: Sequence[str],
    schedule: list[str],
    limits: _Limits,
) -> tuple[list[_Step], Stop]:
    """Runs in the worker, which the alarm or a failed allocation ends at any point."""
    saturation = _Reporting(facts, rulebook.content, phases)
    for phase in history:
        saturation.step(phase)
    saturation.phases = schedule
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    ceiling = _LARGEST_LIMIT if soft == resource.RLIM_INFINITY else soft
    resource.setrlimit(resource.RLIMIT_DATA, (min(limits.size, ceiling), hard))
    signal.setitimer(signal.ITIMER_REAL, min(limits.seconds, _LONGEST_TIMER))
    try:
        stop = saturation.run(Budget(limits.rows))
    except MemoryError:
        stop = Stop.MEMORY
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))
    return list(zip(saturation.history, saturation.growth, strict=True)), stop
