"""Describes an e-graph in which rules kept building."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from egsink._saturation.record import Saturation, Stop
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import Tag

LAST_STEPS = 4
SHOWN_KINDS = 3
SHOWN_DEPTH = 4


class Growth(NamedTuple):
    rules: frozenset[str]
    """Those that were held back, or else still matched at the end."""
    terms: str


def growth_of(saturation: Saturation, graph: Graph) -> Growth | None:
    built = [
        n for number, nodes in enumerate(graph.nodes) if not graph.terms[number] for n in nodes
    ]
    named = [node for node in built if _name(node)]
    if (saturation.stop is Stop.SATURATED and not saturation.held_back) or not named:
        return None
    counts = Counter(map(_name, named)).most_common(SHOWN_KINDS)
    shown = (_shown(node, graph, SHOWN_DEPTH) for node in named[-50:])
    terms = f"{', '.join(f'{count:,} of {name}' for name, count in counts)}"
    late = (name for step in saturation.steps[-LAST_STEPS:] for name in step.matches)
    rules = frozenset(saturation.held_back or late)
    return Growth(rules, f"{terms}, such as {min(shown, key=_is_dull)}")


def _is_dull(term: str) -> tuple[int, int]:
    return -min(term.count("("), SHOWN_DEPTH), len(term)


def _name(node: Node) -> str:
    return "constants" if node.tag is Tag.CONST else node.kind.name if node.kind else ""


def _shown(node: Node, graph: Graph, depth: int) -> str:
    if node.tag is Tag.CONST:
        return str(node.number)
    if node.tag is Tag.ARG:
        return f"%arg{node.number}"
    if node.kind is None or not depth:
        return "..."
    firsts = (graph.nodes[each][0] for each in node.operands if graph.nodes[each])
    return f"({' '.join([node.kind.name, *(_shown(n, graph, depth - 1) for n in firsts)])})"
