"""Draws the speed-ups as SVG, in colours that show on white and on black."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from benchmarks.xla_figures import Row, groups, mean_speed_up, peer_speed_ups, settings

INK, GAIN, NO_GAIN, PEER = "#767f8a", "#2f81f7", "#9aa3ad", "#d9730d"
STYLE = {
    "font.size": 10.5,
    "svg.hashsalt": "egsink",
    **dict.fromkeys(("text.color", "xtick.color", "ytick.color", "axes.labelcolor"), INK),
}
TITLES = {"libraries": "Tuned on", "held-out": "Held out", "unbatched": "Unbatched"}
PEER_MARK = {"marker": "D", "markersize": 4.5, "color": PEER, "linestyle": ""}


def draw(rows: Sequence[Row], file: Path) -> None:
    sets = groups(rows)
    with mpl.rc_context(STYLE):
        figure = Figure((8.5, 1.1 + 0.235 * len(rows) + 0.4 * len(sets)), layout="constrained")
        heights = [len(own) for own in sets.values()]
        panels = figure.subplots(len(sets), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
        for panel, (group, own) in zip(panels, sets.items(), strict=True):
            _draw_set(panel, group, sorted(own, key=lambda row: -row.speed_up))
        _draw_scale(panels[-1], rows)
        keys = [
            Patch(color=GAIN, label="egsink, with its figure"),
            Patch(color=NO_GAIN, label="egsink, no gain"),
        ]
        if peer_speed_ups(rows):
            keys.append(Line2D([], [], label="Enzyme-JAX, where it works", **PEER_MARK))
        figure.legend(handles=keys, loc="outside lower center", ncols=3, frameon=False)
        figure.savefig(file, format="svg", transparent=True, metadata={"Date": None})


def _draw_set(panel: Any, group: str, rows: Sequence[Row]) -> None:
    title = f"{TITLES[group]}: geometric mean {mean_speed_up(rows):.2f}"
    if peers := peer_speed_ups(rows):
        title += f" (Enzyme-JAX {geometric_mean(peers):.2f} on {len(peers)} of {len(rows)})"
    panel.set_title(title, loc="left", fontsize=11, fontweight="bold")
    for place, row in enumerate(rows):
        panel.barh(place, row.speed_up - 1, 0.68, left=1, color=GAIN if row.gains else NO_GAIN)
        peer = peer_speed_ups([row])
        panel.plot(peer, [place] * len(peer), **PEER_MARK)
        label = f"{row.speed_up:.2f}" + ("" if row.is_changed else ", unchanged")
        panel.text(1.01, place, label, transform=panel.get_yaxis_transform(), va="center")
    panel.axvline(1, color=INK, linewidth=1)
    panel.set_yticks(range(len(rows)), [row.name for row in rows])
    panel.set_ylim(len(rows) - 0.5, -0.5)
    panel.tick_params(length=0)
    panel.grid(axis="x", color=INK, alpha=0.25)
    panel.set_axisbelow(True)
    panel.spines[:].set_visible(False)


def _draw_scale(panel: Any, rows: Sequence[Row]) -> None:
    values = [1, *(row.speed_up for row in rows), *peer_speed_ups(rows)]
    low, high = min(values) / 1.1, max(values) * 1.05
    ticks = [tick for power in range(-8, 9) if low <= (tick := 2.0**power) <= high]
    panel.set_xscale("log", base=2)
    panel.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    panel.set_xlim(low, high)
    panel.set_xlabel(f"Times as fast as jax.jit ({settings(rows)})")
