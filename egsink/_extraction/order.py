"""Finds where a selection would run an effect twice, or read a state that is gone.

The states of a program form one chain, which forks only into the arms of one branch.
"""

from __future__ import annotations

from collections.abc import Iterable

from egsink._extraction.selection import Selection
from egsink._terms.terms import Role, Tag


def conflict(selection: Selection, states: Iterable[int]) -> list[int]:
    """Classes of which one has to go, or nothing if these states are in order."""
    checked = set()
    for state in states:
        if not selection.uses[state]:
            continue
        while (node := selection.choice[state]).tag in (Tag.IN, Tag.USE):
            state = node.operands[0]
        if state not in checked:
            checked.add(state)
            followers = _followers(selection, state)
            if len(followers) != 1:
                return followers or [state]
    return []


def _followers(selection: Selection, state: int) -> list[int]:
    """What continues from a state. All arms of one branch count as one."""
    found: dict[object, int] = {}
    for user in selection.users(state):
        if user.tag in (Tag.IN, Tag.USE):
            inner = _followers(selection, user.owner)
            if len(inner) > 1:
                return inner
            if inner:
                found[user.place.scope.site if user.tag is Tag.IN else user] = inner[0]
        elif user.kind is None or user.kind.role is not Role.LOAD:
            found[user] = user.owner
    return list(found.values())
