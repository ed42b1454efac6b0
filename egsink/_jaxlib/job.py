"""What passes between a check and the worker that runs StableHLO. Only the worker needs JAX."""

from __future__ import annotations

from typing import NamedTuple

TRIALS = 60
FIRST_RECKLESS_TRIAL = 40
"""Before it, a module with loops gets no huge integer, which might be a trip count."""


class Job(NamedTuple):
    original: str
    optimized: str
    function: str
    fast_math: frozenset[str]
    seed: int

    def run(self, trials: range) -> Finding:
        from egsink._jaxlib.trials import run

        return run(self, trials)


class Stage(NamedTuple):
    """What the worker is about to do, in case it dies."""

    version: str
    """`original`, `optimized` or `disturbed`."""
    is_running: bool = False
    """If not, it is compiling."""
    trial: int = 0
    inputs: str = ""
    agreements: int = 0


class Finding(NamedTuple):
    agreements: int
    difference: str = ""
    excuse: str = ""
    """Why some trials proved nothing."""
