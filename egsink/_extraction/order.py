"""Finds where a selection would run an effect twice, or read a state that is gone.

The states of a program form one chain, which forks only into the arms of one branch.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from egsink._extraction.selection import Selection
from egsink._terms.terms import Role, Tag

NEAR = 8
"""How many dropped effects in a row a first look passes. A long row would make moves quadratic."""


def conflict(selection: Selection, states: Sequence[int]) -> list[int]:
    """Classes of which one has to go, or nothing if these states are in order.

    Emission has the last word on what lies beyond the first look.
    """
    return _conflict(selection, states, NEAR) and _conflict(selection, states, math.inf)


def _conflict(selection: Selection, states: Sequence[int], reach: float) -> list[int]:
    checked = set()
    for state in states:
        if not selection.uses[state]:
            continue
        passed = 0
        while (node := selection.choice[state]).tag in (Tag.IN, Tag.USE) and passed < reach:
            state = node.operands[0]
            passed = passed + 1 if node.tag is Tag.USE else 0
        if state not in checked:
            checked.add(state)
            followers = _followers(selection, state, 2 * reach, 0)
            if len(followers) != 1:
                return followers or [state]
    return []


def _followers(selection: Selection, state: int, reach: float, passed: int) -> list[int]:
    """What continues from a state. All arms of one branch count as one."""
    if passed > reach:
        return [state]
    found: dict[object, int] = {}
    for user in selection.users(state):
        if user.tag in (Tag.IN, Tag.USE):
            is_view = user.tag is Tag.IN
            inner = _followers(selection, user.owner, reach, 0 if is_view else passed + 1)
            if len(inner) > 1:
                return inner
            if inner:
                found[user.place.scope.site if is_view else user] = inner[0]
        elif user.kind is None or user.kind.role is not Role.LOAD:
            found[user] = user.owner
    return list(found.values())
