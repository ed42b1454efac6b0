"""What one run of the tensor optimizer may do, and what it found."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from egsink._base.releases import Release, jaxlib_release
from egsink._dataflow.nodes import Origin
from egsink._format3.rules import TensorRule
from egsink._kernels.tables import Machine
from egsink._passes.registry import Pass
from egsink_mlir.ir import Op


@dataclass(frozen=True)
class Settings:
    rules: tuple[TensorRule, ...]
    given_by_xla: tuple[TensorRule, ...]
    """What XLA simplifies by itself. The input is priced after these, so they count as no gain."""
    passes: frozenset[Pass]
    machine: Machine
    fast_math: frozenset[str] = frozenset()
    jaxlib: Release = field(default_factory=jaxlib_release)
    new_branches: bool = True
    margin: float = 0.0
    """The share of its price that a program must save."""
    caution: float = 1.0
    """A factor on how clearly each change must pay."""
    may_move: Callable[[Op, Op], bool] | None = None
    """The user's filter."""
    max_rows: int | None = None
    timeout: float | None = None
    layout: tuple[TensorRule, ...] = ()
    """Rules that run in a step of their own, between two searches."""


class Decision(NamedTuple):
    name: str
    text: str
    origin: Origin | None
    saving: float
    refused: str | None = None


@dataclass
class Log:
    decisions: list[Decision] = field(default_factory=list)
    matches: Counter[str] = field(default_factory=Counter)
    seconds: dict[str, float] = field(default_factory=lambda: defaultdict(float))
    """By rule."""
    mistakes: dict[str, None] = field(default_factory=dict)
    held_back: dict[str, None] = field(default_factory=dict)
    """The rules that reached their match limit."""
    stopped: str = "saturated"
