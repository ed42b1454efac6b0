"""Draws an e-graph as SVG, with each class above those that it reads."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from egsink._extraction.view import Node

MAX_CLASSES = 300
LETTER, GAP, HEIGHT, ROW = 7.3, 8, 22, 70
"""In pixels."""


def drawn(classes: Mapping[str, Sequence[Node]], filled: Collection[str]) -> str:
    """Children come first in `classes`."""
    shown = dict(list(classes.items())[-MAX_CLASSES:])
    levels: dict[str, int] = defaultdict(int)
    for eclass in reversed(shown):
        for child in (child for node in shown[eclass] for child in node.children):
            levels[child] = max(levels[child], levels[eclass] + 1)
    ends: dict[int, float] = defaultdict(lambda: GAP)
    tops: dict[str, str] = {}
    edges: list[str] = []
    boxes: list[str] = []
    for eclass, nodes in shown.items():
        left, y = ends[levels[eclass]], GAP + ROW * levels[eclass]
        x = left + GAP
        for node in nodes:
            width = LETTER * len(node.op) + GAP
            boxes.append(_node(node, x, y + GAP, width, is_filled=node.id in filled))
            start = f"{x + width / 2:.0f},{y + GAP + HEIGHT}"
            edges += (f"M{start}L{tops[child]}" for child in node.children if child in tops)
            x += width + GAP
        frame = f'x="{left:.0f}" y="{y}" width="{x - left:.0f}" height="{HEIGHT + 2 * GAP}" rx="6"'
        boxes.append(f'<rect {frame} fill="none" stroke="gray" stroke-dasharray="4"/>')
        tops[eclass], ends[levels[eclass]] = f"{(left + x) / 2:.0f},{y}", x + 2 * GAP
    size = f'width="{max(ends.values(), default=0):.0f}" height="{ROW * len(ends)}"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="12">'
        f'<path d="{"".join(edges)}" stroke="silver"/>{"".join(boxes)}</svg>'
    )


def _node(node: Node, x: float, y: float, width: float, *, is_filled: bool) -> str:
    fill, line = "palegreen" if is_filled else "white", f", line {node.line}" * bool(node.line)
    return (
        f"<g><title>node {node.id}, cost {node.cost:.3g}{line}</title>"
        f'<rect x="{x:.0f}" y="{y}" width="{width:.0f}" height="{HEIGHT}" rx="4" fill="{fill}"'
        f' stroke="black"/><text x="{x + GAP / 2:.0f}" y="{y + 15}">{escape(node.op)}</text></g>'
    )
