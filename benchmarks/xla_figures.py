"""The figures of a run of `benchmarks.xla`, and their table."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import geometric_mean

from benchmarks.markdown import print_table

NOISE = 1.08
"""Two timings of one program seldom differ by more than this factor."""


@dataclass(kw_only=True)
class Row:
    group: str
    name: str
    setting: str
    """The version of JAX, and the cores."""
    milliseconds: float
    speed_up: float
    first_call: float
    is_changed: bool
    peer: float | str | None = None
    """Enzyme-JAX's speed-up, or why it has none. None if it was not tried."""

    @property
    def gains(self) -> bool:
        return self.is_changed and self.speed_up > NOISE


def groups(rows: Sequence[Row]) -> dict[str, list[Row]]:
    return {each.group: [row for row in rows if row.group == each.group] for each in rows}


def settings(rows: Sequence[Row]) -> str:
    return "; ".join(dict.fromkeys(row.setting for row in rows))


def mean_speed_up(rows: Sequence[Row]) -> float:
    return geometric_mean(row.speed_up for row in rows)


def peer_speed_ups(rows: Sequence[Row]) -> list[float]:
    return [row.peer for row in rows if isinstance(row.peer, float)]


def print_tables(rows: Sequence[Row]) -> None:
    for group, own in groups(rows).items():
        header = [group, "`jax.jit`, ms", "speed-up", "first call", "Enzyme-JAX"]
        table = [header, *map(_cells, own), _means(own)]
        if all(row.peer is None for row in own):
            table = [cells[:-1] for cells in table]
        print_table(table[0], table[1:])
        idle = ", ".join(f"`{row.name}`" for row in own if not row.gains)
        print(f"{settings(own)}." + f" These gain nothing: {idle}." * bool(idle), end="\n\n")


def _cells(row: Row) -> list[str]:
    speed_up = f"{row.speed_up:.2f}" if row.is_changed else f"unchanged, {row.speed_up:.2f}"
    peer = f"{row.peer:.2f}" if isinstance(row.peer, float) else row.peer or "-"
    return [row.name, f"{row.milliseconds:.3f}", speed_up, f"{row.first_call:.2f}", peer]


def _means(rows: Sequence[Row]) -> list[str]:
    first_call, peers = geometric_mean(row.first_call for row in rows), peer_speed_ups(rows)
    peer = f"{geometric_mean(peers):.2f} on {len(peers)}" if peers else "-"
    return ["**geometric mean**", "", f"{mean_speed_up(rows):.2f}", f"{first_call:.2f}", peer]
