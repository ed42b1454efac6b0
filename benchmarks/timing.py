"""Times calls under XLA."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence

Clock = Callable[[], float]


def use_cpu(*, threads: bool = False) -> Clock:
    """Call it before JAX is imported. Returns the clock that suits the number of cores."""
    os.environ.update(JAX_PLATFORMS="cpu", JAX_CPU_ENABLE_ASYNC_DISPATCH="false")
    if threads:
        return time.perf_counter
    os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false"
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    return time.process_time


def use_gpu() -> Clock:
    """Likewise."""
    os.environ.update(JAX_PLATFORMS="cuda", XLA_PYTHON_CLIENT_PREALLOCATE="false")
    return time.perf_counter


def seconds_per_call(
    calls: Sequence[Callable[[], object]], clock: Clock, rounds: int = 12, each: float = 0.03
) -> list[float]:
    """The least time of each call. They take turns, so that a busy moment harms all alike."""
    best = [float("inf")] * len(calls)
    for _ in range(rounds):
        for number, call in enumerate(calls):
            start, count = clock(), 0
            while (spent := clock() - start) < each or not count:
                call()
                count += 1
            best[number] = min(best[number], spent / count)
    return best
