"""Works with choices of nodes apart from a round: where a node came from, and steered searches."""

from __future__ import annotations

import math
from collections.abc import Callable

from egsink._emission.regions import emit
from egsink._extraction.search import Search
from egsink._extraction.timeline import Alternatives
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, Node
from egsink_mlir.ir import Op


def origin_of_node(graph: Graph, node: Node) -> Op | None:
    if node.arms and node.arms[0].scope.op is not None:
        return node.arms[0].scope.op
    term = graph.origin(node)
    return None if term is None else term.op


def steered(graph: Graph, alternatives: Alternatives, cost: Callable[[Node], float]) -> Choice:
    """The legal choice that the built-in search finds under other costs, and no limit on size."""

    def is_legal(choice: Choice) -> bool:
        try:
            emit(graph, alternatives.function, choice)
        except IllegalChoiceError:
            return False
        return True

    real = {node: node.cost for nodes in alternatives.nodes.values() for node in nodes}
    try:
        for node in real:
            node.cost = cost(node)
        choice = Search(alternatives, math.inf).run()
        return choice if is_legal(choice) else Search(alternatives, math.inf, is_legal).run()
    finally:
        for node, price in real.items():
            node.cost = price
