"""Translates what format 2 adds into the terms, facts and patterns that format 1 has."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from egsink._dialects.registry import Dialects
from egsink._rulebook.format2.building import Builder
from egsink._rulebook.format2.draft import Draft
from egsink._rulebook.format2.matching import Matcher
from egsink._rulebook.sexp import Expression, Form, Source


class Translation(NamedTuple):
    query: list[Expression]
    guards: list[list[Expression]]
    """The facts of each guard as it was written."""
    conditions: list[Expression]
    """What the actions need to know, which only a query can ask."""
    actions: list[Expression]


def translate(
    query: Sequence[Expression],
    guards: Sequence[Expression],
    actions: Sequence[Expression],
    command: Form,
    source: Source,
    dialects: Dialects,
) -> Translation:
    """A rule that format 1 can say is left as it is."""
    draft = Draft(command, source, dialects)
    matcher = Matcher(draft)
    facts = [each for fact in query for each in matcher.fact(fact)]
    tests = [matcher.fact(guard) for guard in guards]
    builder = Builder(draft)
    for action in actions:
        builder.action(action)
    if not draft.is_needed:
        return Translation([*query], [[guard] for guard in guards], [], [*actions])
    return Translation(facts, tests, draft.take_facts(), draft.actions)
