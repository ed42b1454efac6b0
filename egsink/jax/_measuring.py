"""Times the versions of a program on the arguments of its first call, and keeps the fastest."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Callable, Collection, Sequence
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


def key_of(outcome: Outcome, device: Any, compiler_options: object) -> str | None:
    """Under which the times are kept on disk."""
    machine = (device.device_kind, platform.machine(), os.cpu_count(), os.environ.get("XLA_FLAGS"))
    return outcome.key and cache.digest(outcome.key, machine, compiler_options)


def recall(outcome: Outcome, key: str | None) -> bool:
    """Takes an earlier process's times, if they are for these very versions."""
    versions = {_name(each): each for each in (None, *outcome.versions)}
    stored = key and cache.load(key)
    if not stored or not stored.keys() <= versions.keys():
        return False
    _decide(outcome, {versions[name]: seconds for name, seconds in stored.items()})
    return True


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
    with outcome.progress("measuring"):
        runs = _compiled(outcome, runner, started + budget, seconds)
        times = _least_times(runs, lambda: _with_copies(spare, donated), started + budget)
    outcome.report.seconds_spent += time.perf_counter() - started
    _decide(outcome, times)
    if key:
        cache.store(key, {_name(version): seconds for version, seconds in times.items()})
    # Versions may round differently, and this call is to agree with the later ones.
    return results if outcome.fastest is outcome.default else runs[outcome.fastest](*spare)


def _compiled(
    outcome: Outcome, runner: Callable[[Version | None], Run], deadline: float, call_seconds: float
) -> dict[Version | None, Run]:
    """The default and one rival, and more for as long as there is time left to run them."""
    runs: dict[Version | None, Run] = {}
    longest_compile = 0.0
    for version in dict.fromkeys((outcome.default, None, *outcome.versions)):
        started = time.perf_counter()
        timing = (len(runs) + 1) * max(_SECONDS_EACH, _LEAST_ROUNDS * call_seconds)
        if len(runs) >= 2 and started + longest_compile + timing > deadline:
            outcome.report.notes.append(f"no time was left for '{_label(version)}'")
            continue
        try:
            runs[version] = runner(version)
        except Exception as error:
            outcome.report.notes.append(f"'{_label(version)}' was not timed: {error}")
        longest_compile = max(longest_compile, time.perf_counter() - started)
    return runs


def _least_times(
    runs: dict[Version | None, Run], arguments: Callable[[], Sequence[Any]], deadline: float
) -> dict[Version | None, float]:
    """Takes turns, so that a busy moment of the machine does not count against one version."""
    enough = time.perf_counter() + _SECONDS_EACH * len(runs)
    least = {version: _timed(run, arguments())[1] for version, run in runs.items()}
    rounds, rivals = 1, list(runs)
    while len(rivals) > 1 and (now := time.perf_counter()) < deadline:
        if rounds >= _LEAST_ROUNDS and now > enough:
            break
        for version in rivals:
            least[version] = min(least[version], _timed(runs[version], arguments())[1])
        rounds += 1
        if rounds >= _LEAST_ROUNDS:
            rivals = [each for each in rivals if least[each] < _HOPELESS * min(least.values())]
    return least


def _decide(outcome: Outcome, times: dict[Version | None, float]) -> None:
    report, fastest = outcome.report, min(times, key=times.__getitem__)
    outcome.keep_fastest(fastest)
    report.timings = [(_label(each), times[each]) for each in sorted(times, key=times.__getitem__)]
    report.seconds_before = times.get(None)
    if ours := [version for version in times if version is not None]:
        best = min(ours, key=times.__getitem__)
        report.seconds_after = times[best]
        outcome.show(best)
        report.unused_because = None if fastest else "it was measured to be the fastest"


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


def _name(version: Version | None) -> str:
    return ORIGINAL if version is None else cache.digest(version.text)
