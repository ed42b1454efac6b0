"""How much of a round's gain comes from work that runs less often, unrolled loops and new products.

A back end that folds, shares and inlines by itself would find the rest of the gain too.
"""

from __future__ import annotations

from collections import defaultdict

from egsink._extraction.timeline import Alternatives
from egsink._terms.graph import Choice, Graph, Node
from egsink._terms.terms import Tag, Term


def saved_by_moves(graph: Graph, alternatives: Alternatives, choice: Choice) -> float:
    saved = _saved_by_regrouping(alternatives, choice)
    runs: dict[Term, float] = defaultdict(float)
    each: dict[Term, float] = {}
    for node in choice.values():
        if node.kind is None or node.tag not in (Tag.OP, Tag.NEST):
            continue
        if node.kind.splice is not None:
            is_loop = node.kind.splice.callee is None
            saved += is_loop * (alternatives.original[node.owner].cost - node.cost)
        elif node.place.frequency and (origin := graph.origin(node)) is not None:
            runs[origin] += node.place.frequency
            each[origin] = node.cost / node.place.frequency
    return saved + sum(each[t] * max(0.0, t.scope.frequency - now) for t, now in runs.items())


def _saved_by_regrouping(alternatives: Alternatives, choice: Choice) -> float:
    dialects = alternatives.function.effects.environment.dialects

    def products(nodes: Choice) -> list[Node]:
        named = ((node, dialects.entry(node.kind.name)) for node in nodes.values() if node.kind)
        return [node for node, entry in named if entry and entry.reduction]

    chosen = products(choice)
    if not any(node.kind and node.kind.is_made for node in chosen):
        return 0.0
    before = sum(node.cost for node in products(alternatives.original))
    return max(0.0, before - sum(node.cost for node in chosen))
