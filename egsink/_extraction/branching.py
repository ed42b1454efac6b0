"""The move that makes a new branch of all selects on its condition, with their work in its arms.

No step of it pays until the last, so the search cannot get there one class at a time.
"""

from __future__ import annotations

from egsink._extraction.selection import Selection
from egsink._terms.graph import Node, Place
from egsink._terms.terms import Tag


def open_branch(selection: Selection, branch: int) -> bool:
    """False if nothing could come out of the branch."""
    allowance, start = len(selection.nodes), selection.mark()
    results = (node.owner for node in selection.readers[branch] if node.tag is Tag.GAMMA)
    selects: list[Node] = []
    for use in (node for result in results for node in selection.readers[result]):
        if use.tag is Tag.USE and selection.uses[use.owner]:
            old = selection.choice[use.owner]
            if old.tag is Tag.OP and selection.switch([use], allowance):
                selects.append(old)
    if not selection.uses[branch]:
        return False
    arms = selection.choice[branch].arms
    _sink(selection, arms, start.changes)
    touched = dict.fromkeys(eclass for eclass, _, _ in selection.changes[start.changes :])
    # An arm may do better to compute a shared value again, and a cheap select to stay one.
    for eclass in touched:
        if selection.uses[eclass] and _is_view(selection.choice[eclass], arms):
            _keep_if_cheaper(selection, _others(selection, eclass))
    for select in selects:
        _keep_if_cheaper(selection, [select])
    return True


def _sink(selection: Selection, arms: tuple[Place, ...], since: int) -> None:
    """Moves each value into the one arm that reads it, until none is left."""
    while since < len(selection.changes):
        eclass, since = selection.changes[since][0], since + 1
        if selection.uses[eclass] == 1 and eclass != selection.root:
            (user,) = selection.users(eclass)
            if _is_view(user, arms):
                selection.switch(_others(selection, user.owner), len(selection.nodes))


def _keep_if_cheaper(selection: Selection, nodes: list[Node]) -> None:
    step = selection.mark()
    if not (nodes and selection.uses[nodes[0].owner]):
        return
    if selection.switch(nodes, len(selection.nodes)) and selection.cost >= step.cost:
        selection.roll_back(step)


def _is_view(node: Node, arms: tuple[Place, ...]) -> bool:
    return node.tag is Tag.IN and node.place in arms


def _others(selection: Selection, eclass: int) -> list[Node]:
    return [node for node in selection.nodes[eclass] if node.tag is not Tag.IN]
