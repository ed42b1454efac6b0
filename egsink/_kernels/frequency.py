"""Estimates how often the body of a loop or the arm of a branch runs."""

from __future__ import annotations

from egsink._dataflow.nodes import Node, Scope, counting
from egsink._kernels.tables import Machine


def expected_trips(loop: Node, machine: Machine) -> float:
    if (known := _known_trips(loop, machine)) is not None:
        return known
    # Taken at face value, guesses within guesses would hide all else.
    around = (scope.holder for scope in loop.scope.outward())
    is_nested = any(h and h.role == "loop" and _known_trips(h, machine) is None for h in around)
    return float(machine.trip_count ** (0.5 if is_nested else 1))


def chance_of(arm: Scope, machine: Machine) -> float:
    if arm.chance is not None:
        return arm.chance
    assert arm.holder is not None
    if any(entries := _entries(arm.holder, machine)):
        return entries[arm.holder.regions.index(arm)] / sum(entries)
    return 1 / len(arm.holder.regions)


def _known_trips(loop: Node, machine: Machine) -> float | None:
    if (counted := counting(loop)) and counted.trips is not None:
        return counted.trips
    if any(entries := _entries(loop, machine)):
        tests, trips = entries
        return trips / max(tests - trips, 1)
    return None


def _entries(holder: Node, machine: Machine) -> list[int]:
    """For each region, how often the profile saw it run."""
    if not machine.entries or not holder.origin:
        return []
    regions = holder.origin.op.regions
    is_same = len(regions) == len(holder.regions)
    return [machine.entries.get(region.blocks[0], 0) for region in regions] if is_same else []
