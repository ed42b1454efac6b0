"""Times the versions of a program on the arguments of its first call, and keeps the fastest."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import jax

from egsink._base import cache
from egsink.jax._answers import Version
from egsink.jax._optimizer import Outcome
from egsink.jax._report import ORIGINAL

Run = Callable[..., Any]

_CALLS_IN_BUDGET = 16
"""A call that the budget does not hold this often is never repeated."""
_LEAST_ROUNDS = 3
_SECONDS_EACH = 0.2
_HOPELESS = 2.0
"""After the least rounds, a version that takes this many times the best time is out."""

_wait_for: Run = jax.block_until_ready


@dataclass(frozen=True)
class _Measurement:
    timings: list[tuple[str, float]]
    """By label, fastest first. Empty if there was only the original."""
    best: Version | None
    """The fastest that is not the original."""


def key_of(outcome: Outcome, device: Any, compiler_options: object) -> str | None:
    """Under which the measurement is kept on disk."""
    machine = (device.device_kind, platform.machine(), os.cpu_count(), os.environ.get("XLA_FLAGS"))
    return outcome.key and cache.digest(outcome.key, outcome.settings, machine, compiler_options)


def recall(outcome: Outcome, key: str | None) -> bool:
    """Takes an earlier measurement, if there is one."""
    if stored := key and cache.load(key):
        timings = [(label, seconds) for label, seconds in stored["timings"]]
        _decide(outcome, _Measurement(timings, stored["best"] and Version(**stored["best"])))
    return bool(stored)


def first_call(
    outcome: Outcome,
    runner: Callable[[Version | None], Run],
    arguments: Sequence[Any],
    donated: Collection[int],
    key: str | None,
) -> Any:
    """Makes the user's call and, if it proves short, measures. `runner` compiles a version."""
    budget = outcome.settings.budget
    spare = _with_copies(arguments, donated)
    results, seconds = _timed(runner(outcome.default), arguments)
    if seconds * _CALLS_IN_BUDGET > budget:
        why = f"a call takes {seconds:.2g} s, too long to repeat within {budget:g} s"
        outcome.report.notes.append(f"not measured, because {why}")
        return results
    started = time.perf_counter()
    versions = list(dict.fromkeys((outcome.default, None, *outcome.candidates())))
    race = _Race(lambda: _with_copies(spare, donated), budget, seconds)
    with outcome.progress("measuring"):
        outcome.report.notes += race.enter(versions, runner)
        times = race.least_times()
    outcome.report.seconds_spent += time.perf_counter() - started
    order = sorted(times, key=times.__getitem__)
    best = next(filter(None, order), None)
    measurement = _Measurement([(_label(each), times[each]) for each in order], best)
    _decide(outcome, measurement)
    if key:
        cache.store(key, asdict(measurement))
    # Versions may round differently, and this call is to agree with the later ones.
    return results if outcome.fastest == outcome.default else race.runs[outcome.fastest](*spare)


class _Race:
    """Versions take turns, so that a busy moment of the machine does not count against one."""

    def __init__(self, arguments: Callable[[], list[Any]], budget: float, seconds: float) -> None:
        """`seconds` is about what a call takes."""
        self.runs: dict[Version | None, Run] = {}
        self._least: dict[Version | None, float] = {}
        self._arguments, self._deadline = arguments, time.perf_counter() + budget
        self._seconds_each = max(_SECONDS_EACH, _LEAST_ROUNDS * seconds)

    def enter(
        self, versions: list[Version | None], runner: Callable[[Version | None], Run]
    ) -> list[str]:
        """Compiles two, and more while there is time to run them. Says why any is left out."""
        notes, longest = [], 0.0
        for version in versions if len(versions) > 1 else ():
            started = time.perf_counter()
            needed = longest + (len(self.runs) + 1) * self._seconds_each
            if len(self.runs) >= 2 and started + needed > self._deadline:
                notes.append(f"no time was left for '{_label(version)}'")
                continue
            try:
                run = runner(version)
                self._least[version] = _timed(run, self._arguments())[1]
                self.runs[version] = run
            except Exception as error:
                notes.append(f"'{_label(version)}' was not timed: {error}")
            longest = max(longest, time.perf_counter() - started)
        return notes

    def least_times(self) -> dict[Version | None, float]:
        """Empty if there is nothing to compare."""
        least, rivals, rounds = self._least, list(self.runs), 1
        enough = time.perf_counter() + _SECONDS_EACH * len(rivals)
        while len(rivals) > 1 and (now := time.perf_counter()) < self._deadline:
            if rounds >= _LEAST_ROUNDS and now > enough:
                break
            for each in rivals:
                least[each] = min(least[each], _timed(self.runs[each], self._arguments())[1])
            rounds += 1
            if rounds >= _LEAST_ROUNDS:
                rivals = [each for each in rivals if least[each] < _HOPELESS * min(least.values())]
        return least if len(least) > 1 else {}


def _decide(outcome: Outcome, measurement: _Measurement) -> None:
    report, timings, best = outcome.report, measurement.timings, measurement.best
    if best is None:
        outcome.keep_fastest(outcome.default)
        return
    wins = timings[0][0] != ORIGINAL
    outcome.keep_fastest(best if wins else None)
    outcome.show(best)
    report.timings, seconds = timings, dict(reversed(timings))
    report.seconds_before, report.seconds_after = seconds.get(ORIGINAL), seconds[best.label]
    report.unused_because = None if wins else "it was measured to be the fastest"


def _timed(run: Run, arguments: Sequence[Any]) -> tuple[Any, float]:
    _wait_for(arguments)
    started = time.perf_counter()
    results = _wait_for(run(*arguments))
    return results, time.perf_counter() - started


def _with_copies(arguments: Sequence[Any], donated: Collection[int]) -> list[Any]:
    return [
        each.copy() if index in donated and isinstance(each, jax.Array) else each
        for index, each in enumerate(arguments)
    ]


def _label(version: Version | None) -> str:
    return ORIGINAL if version is None else version.label
