"""What passes between `--verify` and the worker that runs StableHLO. Only the worker needs JAX."""

from __future__ import annotations

from typing import NamedTuple


class Job(NamedTuple):
    original: str
    optimized: str
    function: str
    inputs: list[str]
    """The types of its arguments."""
    landmarks: list[float]
    fast_math: bool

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
