"""The measured numbers of the model, and what else is known of the XLA that will compile."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib import resources

from egsink_mlir.ir import Block, Op

CYCLES_PER_NANOSECOND = 3.0
"""Costs are shown in cycles, like those of the dialect files."""


@cache
def cpu_times() -> Mapping[str, float]:
    return tomllib.loads((resources.files(__package__) / "cpu.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Machine:
    times: Mapping[str, float] = field(default_factory=cpu_times)
    is_recent: bool = True
    """Whether it makes one kernel of any loop that calls no library, and vectorizes more ops."""
    marks_every_loop: bool = False
    """Whether it is told to make one kernel of every loop that it can, even where that may lose."""
    trip_count: float = 16.0
    """Of a loop that does not count."""
    adjust: Callable[[Op, float], float] | None = None
    """The user's cost of an op, given the model's. Both are in cycles."""
    entries: dict[Block, int] = field(default_factory=dict)
    """How often each block of the input ran, by the user's profile."""

    def adjusted(self, op: Op, nanoseconds: float) -> float:
        if self.adjust is None:
            return nanoseconds
        return self.adjust(op, nanoseconds * CYCLES_PER_NANOSECOND) / CYCLES_PER_NANOSECOND

    def storing(self, size: int) -> float:
        """For that many bytes."""
        return size * self.times["large_store" if size > _CACHE_BYTES else "store"]


_CACHE_BYTES = 768 << 10
