"""The cheapest form of each expression when every use of a value pays for it, as egg extracts."""

from __future__ import annotations

from egsink._extraction.selection import Selection
from egsink._terms.graph import Choice, Node
from egsink._terms.terms import Tag

MAX_TREE = 64
"""How many classes one move may change."""
_LARGEST = 1e200
_ARITHMETIC = (Tag.OP, Tag.USE)


def cheapest_trees(selection: Selection) -> Choice:
    """For the classes of ops. Any other value, such as an argument or a loop's result, is free."""
    costs: dict[int, float] = {}
    trees: Choice = {}

    def cost(node: Node) -> float:
        return min(_LARGEST, node.cost + sum(costs.get(child, 0.0) for child in node.children))

    for eclass, nodes in selection.nodes.items():  # Operands come first.
        if all(node.tag in _ARITHMETIC for node in nodes):
            trees[eclass] = min(nodes, key=cost)
            costs[eclass] = cost(trees[eclass])
    return trees


def take_tree(selection: Selection, trees: Choice, root: int) -> bool:
    """False if the tree is too large, or a node of it cannot be chosen."""
    classes = [root]
    for eclass in classes:
        node = trees[eclass]
        if len(classes) > MAX_TREE:
            return False
        if selection.choice[eclass] is not node and not selection.switch([node], MAX_TREE):
            return False
        classes += (child for child in node.children if child in trees and child not in classes)
    return True
