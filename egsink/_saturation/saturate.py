"""Runs the rules on an e-graph that is needed only for its tables, here or in a worker."""

from __future__ import annotations

import os
import sys

from egsink._base.clock import Clock
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.live import Budget, LiveGraph
from egsink._saturation.record import Saturation


class _Process:
    has_inherited_egglog = False
    """egglog 13 would wait forever for a thread that a fork did not copy."""

    @classmethod
    def after_fork(cls) -> None:
        cls.has_inherited_egglog = "egglog.bindings" in sys.modules


os.register_at_fork(after_in_child=_Process.after_fork)


def saturate(start: Saturation, budget: Budget, clock: Clock) -> tuple[Saturation, CanonicalTables]:
    if budget.is_guarded or _Process.has_inherited_egglog:
        from egsink._saturation.scout import saturate_in_worker

        with clock.timing("saturate"):
            return saturate_in_worker(start, budget)
    with clock.timing("load"):
        live = LiveGraph(start)
    with clock.timing("saturate"):
        live.run(budget)
    with clock.timing("read back"):
        return live.record(), live.tables()
