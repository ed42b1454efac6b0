"""The facts that a program must meet for a rule to match, with its helper relations written out."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from random import Random

from egsink._rulebook.files import Rule
from egsink._rulebook.sexp import Expression, Form, head, is_variable
from egsink._rulebook.signatures import predicates_of
from egsink_mlir import types

MAX_HELPERS = 12
"""How many rows of helper relations one program is made for."""
HIDDEN = "~"
"""In a variable's name, it says that the rule's author did not write it."""


def facts_of(rule: Rule, helpers: Sequence[Rule], chance: Random) -> list[Expression]:
    """A row of a relation that `helpers` fill is replaced by the query of one of them."""
    facts: list[Expression] = []
    pending, serial = [*rule.parts.query, *rule.parts.guards], itertools.count()
    for fact in pending:
        rows = [
            (helper, row)
            for helper in helpers
            for row in helper.parts.actions
            if head(row) == head(fact) and len(row) == len(fact) and helper is not rule
        ]
        if not rows or (number := next(serial)) >= MAX_HELPERS:
            facts.append(fact)
            continue
        helper, row = chance.choice(rows)
        names: dict[str, str] = {}
        equal = []
        for ours, theirs in zip(fact[1:], row[1:], strict=True):
            if _is_name(ours) and _is_name(theirs) and theirs not in names:
                names[str(theirs)] = str(ours)
            else:
                equal.append((ours, theirs))
        suffix = f"{HIDDEN}{number}"
        pending += (_renamed(f, names, suffix) for f in (*helper.parts.query, *helper.parts.guards))
        pending += (Form(["=", ours, _renamed(theirs, names, suffix)]) for ours, theirs in equal)
    return facts


def is_type_name(atom: str) -> bool:
    return atom == "index" or types.is_float(atom) or types.integer_width(atom) is not None


def _is_name(atom: Expression) -> bool:
    if not isinstance(atom, str) or atom in ("_", "&", "true", "false", "unit"):
        return False
    return is_variable(atom) and atom[0] not in ":@" and not is_type_name(atom)


def _renamed(written: Expression, names: dict[str, str], suffix: str) -> Expression:
    if isinstance(written, str):
        return names.get(written, written + suffix) if _is_name(written) else written
    renamed = Form(written[:1])
    for position, item in enumerate(written[1:], 1):
        is_key = head(written) == "{" and position % 2 == 1
        if is_key or (position == 1 and item in predicates_of(head(written))):
            renamed.append(item)
        elif written[position - 1] == ":flags" and isinstance(item, Form):
            rest = item.index("&") if "&" in item else len(item)
            renamed.append(Form([*item[:rest], *(_renamed(x, names, suffix) for x in item[rest:])]))
        else:
            renamed.append(_renamed(item, names, suffix))
    return renamed
