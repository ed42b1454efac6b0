"""Turns egsink on for every program of the process."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

from egsink._options import Options
from egsink.jax._installing import installed_hooks
from egsink.jax._optimizer import Optimizer
from egsink.jax._report import Reports
from egsink.jax._settings import Settings

_reports = Reports()
_in_force: list[Optimizer] = []
"""The last one applies."""


class Enabled:
    """One call of `enable`. As a context manager, it undoes that call on leaving."""

    def __init__(self, optimizer: Optimizer) -> None:
        self._optimizer = optimizer

    def disable(self) -> None:
        """Undoes this call only. An earlier one that is not undone applies again."""
        _put_in_force([each for each in _in_force if each is not self._optimizer])

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.disable()


def enable(
    *,
    options: Options | None = None,
    fast_math: Sequence[str] | None = None,
    new_branches: bool | None = None,
    measure: bool | float = False,
    cache: bool = True,
) -> Enabled:
    """Optimizes every program that JAX compiles from now on, in any thread, whoever jitted it.

    The keywords are those of `jit`. A function from `jit` keeps its own.
    """
    settings = Settings.checked(options, fast_math, new_branches, measure, cache)
    optimizer = Optimizer(settings, _reports)
    _put_in_force([*_in_force, optimizer])
    return Enabled(optimizer)


def disable() -> None:
    """Undoes every call of `enable`."""
    _put_in_force([])


def reports() -> Reports:
    """One for each program that egsink worked on because of `enable`, oldest first."""
    return Reports(_reports)


def _put_in_force(optimizers: list[Optimizer]) -> None:
    has_changed = _in_force[-1:] != optimizers[-1:]
    _in_force[:] = optimizers
    if has_changed and (hooks := installed_hooks()):
        hooks.optimize_unmarked(optimizers[-1] if optimizers else None)
