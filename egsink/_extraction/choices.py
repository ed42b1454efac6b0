"""Comes to a choice that emission accepts, and tells where a chosen node came from."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from egsink._analysis.frequency import Weights
from egsink._emission.regions import emit
from egsink._extraction.search import Search
from egsink._extraction.timeline import Alternatives
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, IllTypedError, Node
from egsink_mlir.ir import Op


@dataclass(frozen=True)
class Extraction:
    choice: Choice
    emitted: tuple[Op, Weights] | None
    refusal: str | None = None
    """Why nothing was emitted."""
    mistake: str | None = None
    """What a rule got wrong, for which its result was left out."""
    moves: int = 0
    is_cut_short: bool = False
    """The search ran out of steps."""


def judged(graph: Graph, alternatives: Alternatives, choice: Choice) -> Extraction:
    try:
        return Extraction(choice, emit(graph, alternatives.function, choice))
    except IllegalChoiceError as error:
        mistake = str(error) if isinstance(error, IllTypedError) else None
        return Extraction(choice, None, str(error), mistake)


def searched(
    graph: Graph,
    alternatives: Alternatives,
    max_size: float,
    max_checked_classes: float,
    *,
    unshares: bool = False,
) -> Extraction:
    """If its result is refused, a search among few classes is repeated with every move checked."""

    def is_legal(choice: Choice) -> bool:
        return judged(graph, alternatives, choice).emitted is not None

    mistake = None
    for check in (None, is_legal):
        search = Search(alternatives, max_size, check)
        choice = search.run()
        found = judged(graph, alternatives, search.unshare() if unshares else choice)
        mistake = mistake or found.mistake
        if found.emitted or len(alternatives.nodes) > max_checked_classes:
            break
    return replace(found, mistake=mistake, moves=search.moves, is_cut_short=search.out_of_budget)


def steered(graph: Graph, alternatives: Alternatives, cost: Callable[[Node], float]) -> Extraction:
    """What the search finds under other costs, and no limit on size."""
    real = {node: node.cost for nodes in alternatives.nodes.values() for node in nodes}
    try:
        for node in real:
            node.cost = cost(node)
        return searched(graph, alternatives, math.inf, math.inf)
    finally:
        for node, price in real.items():
            node.cost = price


def origin_of_node(graph: Graph, node: Node) -> Op | None:
    if node.arms and node.arms[0].scope.op is not None:
        return node.arms[0].scope.op
    term = graph.origin(node)
    return None if term is None else term.op
