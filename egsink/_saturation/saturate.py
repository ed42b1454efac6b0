"""Runs the rules on an e-graph that is needed only for its tables, here or in a worker."""

from __future__ import annotations

import os
import resource
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

from egsink._base.clock import Clock
from egsink._rulebook.rulebook import Rulebook
from egsink._saturation.canonical import CanonicalTables
from egsink._saturation.host import Host
from egsink._saturation.live import Budget, LiveGraph, tables
from egsink._saturation.record import Saturation


class _Process:
    has_inherited_egglog = False
    """egglog 13 would wait forever for a thread that a fork did not copy."""

    @classmethod
    def after_fork(cls) -> None:
        cls.has_inherited_egglog = "egglog.bindings" in sys.modules


os.register_at_fork(after_in_child=_Process.after_fork)

LITTLE_MEMORY = 1 << 33
"""Under a lower limit on the process, an e-graph may not fit."""
RULE = "rule "
"""On a clock, the time of a rule is under its name with this in front."""

_Hosts = dict[tuple[Rulebook, tuple[str, ...]], Host]
"""One for each sort of round, since clearing a host takes longer the more it has declared."""
_hosts: ContextVar[_Hosts] = ContextVar("hosts")


@contextmanager
def keeping_rules(clock: Clock) -> Iterator[None]:
    """Within it, e-graphs share what they declare. The outermost's clock gets each rule's time."""
    if _hosts.get(None) is not None:
        yield
        return
    hosts: _Hosts = {}
    token = _hosts.set(hosts)
    try:
        yield
    finally:
        _hosts.reset(token)
    with clock.timing("saturate"):
        while hosts:
            _add_rules(clock, hosts.popitem()[1].rule_seconds())


def saturate(start: Saturation, budget: Budget, clock: Clock) -> tuple[Saturation, CanonicalTables]:
    if budget.is_guarded or _Process.has_inherited_egglog or _has_little_memory():
        from egsink._saturation.scout import saturate_in_worker

        with clock.timing("saturate"):
            record, found = saturate_in_worker(start, budget)
        _add_rules(clock, record.seconds)
        return record, found
    with ExitStack() as scratch:
        with clock.timing("load"):
            hosts, key = _hosts.get({}), (start.rulebook, start.phases)
            host = hosts.pop(key, None) or Host(start.rulebook)
            host.declare_tables(tables(start))
            scratch.enter_context(host.scratch())
            live = LiveGraph(start, host)
        with clock.timing("saturate"):
            live.run(budget)
        with clock.timing("read back"), scratch.pop_all():
            found = live.final_tables()
    hosts[key] = host  # After a fault it would still hold rows.
    return live.record(), found


def _has_little_memory() -> bool:
    """egglog aborts its process when an allocation fails, so that process must be a worker."""
    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return any(0 <= limit < LITTLE_MEMORY for limit in limits)


def _add_rules(clock: Clock, seconds: Mapping[str, float]) -> None:
    for name, time in seconds.items():
        clock.seconds[RULE + name] += time
