"""Derives twins of a rule: each has one slip of the pen in its guards or in what it builds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from egsink._rulebook.sexp import Expression, Form, head, show
from egsink._rulebook.signatures import predicates_of

Twins = Iterator[tuple[Form, str]]
"""Each as it would be written, and its change in words."""

_HINTS = re.compile(
    r"try-|private$|reaches$|leads-to-library$|few-lanes$|is-vector$|chain-length$|stalled-loop$"
)
"""These only say where a rule is worth trying, so no change to them makes it wrong."""
_OPERANDS = {
    "Op": (4, 5),
    "Gamma": (3, 4),
    **dict.fromkeys(("if", "when"), (2, 3)),
    **dict.fromkeys(("-", "[", "permuted", "position", "append", "matmul", "dot"), (1, 2)),
}
"""The positions of two operands, for what is no op by name."""
_COMMUTES = re.compile(r"\.(add|mul|and|or|xor|min|max)")
_OPPOSITES = [
    *(("SLT", "SLE"), ("ULT", "ULE"), ("EQ", "NE")),
    *(("slt", "sle"), ("ult", "ule"), ("eq", "ne")),
    *(('"LT"', '"LE"'), ('"GT"', '"GE"'), ('"EQ"', '"NE"')),
]
_OTHER = dict(_OPPOSITES) | {b: a for a, b in _OPPOSITES}


def twins(rule: Form) -> Twins:
    if isinstance(built := rule[2], Form):
        yield from ((_with(rule, 2, new), how) for new, how in _changes(built))
    if ":when" in rule:
        position = rule.index(":when") + 1
        yield from ((_with(rule, position, new), how) for new, how in _weaker(Form(rule[position])))


def _weaker(guards: Form) -> Twins:
    for position, guard in enumerate(guards):
        if not any(_HINTS.match(head(part)) for part in (guard, *guard)):
            yield _with(guards, position), f"without {show(guard)}"
            if head(guard) in ("<", ">"):
                loose = _with(Form(guard), 0, f"{head(guard)}=")
                yield _with(guards, position, loose), f"{show(guard)} becomes {show(loose)}"


def _changes(written: Form) -> Twins:
    """Two operands swapped, or a constant, predicate or signedness changed."""
    if _HINTS.match(head(written)):
        return
    first = 1 + bool(predicates_of(head(written)))
    first += len(written) > first and head(written[first]) == "{"
    a, b = (first, first + 1) if "." in head(written) else _OPERANDS.get(head(written), (0, 0))
    differ = b < len(written) and written[a] != written[b] and not _COMMUTES.search(head(written))
    if differ and not re.match(r"[:&]|\(None\)", show(written[b])):
        swapped = _with(_with(written, a, written[b]), b, written[a])
        yield swapped, f"{_brief(written)} becomes {_brief(swapped)}"
    for position, item in enumerate(written):
        if isinstance(item, Form):
            yield from ((_with(written, position, new), how) for new, how in _changes(item))
        elif other := _other(item):
            changed = _with(written, position, other)
            yield changed, f"{_brief(written)} becomes {_brief(changed)}"


def _other(atom: str) -> str | None:
    if sign := re.fullmatch(r'("?arith\.\w+)([su])(i"?)', atom):
        return f"{sign[1]}{'u' if sign[2] == 's' else 's'}{sign[3]}"
    return str(int(atom) + 1) if re.fullmatch(r"-?\d+", atom) else _OTHER.get(atom)


def _with(written: Form, position: int, *items: Expression) -> Form:
    changed = Form([*written[:position], *items, *written[position + 1 :]])
    changed.offset, changed.end = written.offset, written.end
    return changed


def _brief(written: Form) -> str:
    return show(Form(x if len(show(x)) < 24 else Form([head(x), ".."]) for x in written))
