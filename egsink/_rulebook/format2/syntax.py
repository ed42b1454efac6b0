"""Takes apart what format 2 writes for ops, branches, loops and statements."""

from __future__ import annotations

from difflib import get_close_matches
from typing import NamedTuple

from egsink._dialects.entry import Entry
from egsink._rulebook.format2.draft import Draft
from egsink._rulebook.patterns import check_described, is_pattern
from egsink._rulebook.sexp import Expression, Form, head, is_variable, split_options
from egsink._rulebook.signatures import predicates_of, signature_of

CONSTRUCTS = ("op", "result", "typed", "Splat", "if", "for", "run", "do")
CONSTANTS = ("Int", "Float")
SCALAR_OPTIONS = (":scope", ":type", ":from", ":attributes", ":anchor", ":flags")
OP_OPTIONS = (":scope", ":type", ":anchor", ":kind", ":for")
OPTIONS = tuple(dict.fromkeys((*SCALAR_OPTIONS, *OP_OPTIONS)))


class ScalarOp(NamedTuple):
    """One that format 1 knows: its types follow from its signature."""

    start: list[Expression]
    """Its name, and its predicate if it has one."""
    operands: list[Expression]
    options: dict[str, Expression]


class AnyOp(NamedTuple):
    name: Expression
    """A string or a variable."""
    entry: Entry | None
    """None if its name is a variable."""
    attributes: Form
    operands: list[Expression]
    options: dict[str, Expression]

    def listed(self, key: str) -> list[Expression] | None:
        """The value of an option that takes one item, or several in brackets."""
        value = self.options.get(key)
        return None if value is None else [*value[1:]] if head(value) == "[" else [value]

    @property
    def is_call(self) -> bool:
        return self.entry is not None and self.entry.callee is not None

    @property
    def has_effects(self) -> bool:
        """Whatever its operands are. A call may turn out to have none."""
        entry = self.entry
        return entry is not None and (
            not entry.returns or (bool(entry.effects) and not entry.only_memrefs)
        )

    @property
    def is_load(self) -> bool:
        entry = self.entry
        return (
            entry is not None and self.has_effects and entry.effects == {"read"} and entry.returns
        )


class Loop(NamedTuple):
    counter: str
    bounds: list[Expression]
    variables: dict[str, Expression]
    """Each with its initial value."""
    statements: list[Expression]
    nexts: list[Expression]


def is_construct(written: Expression) -> bool:
    """Whether it stands for a value of the program, or for statements."""
    return is_pattern(written) or head(written) in CONSTRUCTS


def read_op(written: Form, draft: Draft, *, is_spelled: bool = False) -> ScalarOp | AnyOp:
    name = head(written)
    is_spelled |= name == "op" or ":kind" in written or "{" in map(head, written)
    if not is_spelled and signature_of(name).shape != "unknown":
        items, options = split_options(written, written, draft.source, SCALAR_OPTIONS)
        if ":flags" in options and ":attributes" in options:
            raise draft.error("':flags' stands in place of ':attributes'", written, ":flags")
        first = 1 + bool(predicates_of(name))
        return ScalarOp(items[:first], items[first:], options)
    draft.is_needed = True
    (_, *items), options = split_options(written, written, draft.source, OP_OPTIONS)
    if name == "op":
        if not items or not isinstance(items[0], str) or not is_variable(items[0]):
            raise draft.error("expected (op NAME OPERAND...), with a variable for NAME", written)
        spelled, entry = items.pop(0), None
    else:
        spelled, entry = f'"{name}"', check_described(written, draft.source, draft.dialects)
    attributes = items.pop(0) if items and head(items[0]) == "{" else draft.term(written, "{")
    assert isinstance(attributes, Form)
    if entry is not None and entry.constant:
        raise draft.error("write a constant as (Int 1), (Float 1.0) or (Splat (Int 1))", written)
    if entry is not None and entry.form is not None:
        raise draft.error("write a branch as (if ...), and a counted loop as (for ...)", written)
    if entry is not None and (expected := entry.operands) not in (None, len(items)):
        takes = f"{expected} operand{'s' * (expected != 1)}"
        raise draft.error(f"'{name}' takes {takes}, not {len(items)}", written)
    if entry is not None:
        _check_spelling(attributes, entry, draft)
    return AnyOp(spelled, entry, attributes, items, options)


def _check_spelling(attributes: Form, entry: Entry, draft: Draft) -> None:
    """Any op may have any attribute, so only a name within a letter of a property is refused."""
    for key in attributes[1::2]:
        known = entry.properties or ()
        if isinstance(key, str) and key not in entry.understood:
            for meant in get_close_matches(key, known, n=1, cutoff=0.9):
                raise draft.error(
                    f"this op has no '{key}'; did you mean '{meant}'?", attributes, key
                )


def read_loop(written: Form, draft: Draft) -> Loop:
    draft.is_needed = True
    header, *body = written[1:] or ["_"]
    pairs = body.pop(0)[1:] if body and head(body[0]) == "[" else []
    names = [*header[1:2], *pairs[::2]]
    if (
        head(header) != "["
        or len(header) != 5
        or len(pairs) % 2
        or len(body) < len(pairs) // 2
        or not all(isinstance(name, str) and is_variable(name) for name in names)
    ):
        shape = "(for [COUNTER LOWER UPPER STEP] [VARIABLE INITIAL ...] STATEMENT... NEXT...)"
        raise draft.error(f"expected {shape}", written)
    if len(set(map(str, names))) < len(names):
        raise draft.error("the counter and each variable need a name of their own", written)
    variables = dict(zip(map(str, pairs[::2]), pairs[1::2], strict=True))
    last = len(body) - len(variables)
    return Loop(str(header[1]), [*header[2:]], variables, body[:last], body[last:])


def read_if(written: Form, draft: Draft, *, is_statement: bool) -> list[Expression]:
    """The condition and the two arms."""
    draft.is_needed = True
    parts = written[1:] + [draft.term(written, "do")] * (is_statement and len(written) == 3)
    if len(parts) != 3:
        raise draft.error("expected (if CONDITION THEN ELSE)", written)
    return parts


def read_pair(written: Form, draft: Draft, shape: str) -> tuple[Expression, Expression]:
    draft.is_needed = True
    if len(written) != 3:
        raise draft.error(f"expected ({head(written)} {shape})", written)
    return written[1], written[2]


def read_result(written: Form, draft: Draft) -> tuple[int, Expression]:
    position, whole = read_pair(written, draft, "POSITION OP")
    if not isinstance(position, str) or not position.isdecimal() or len(position) > 3:
        raise draft.error("expected the position of a result, such as 0", written, position)
    return int(position), whole


def read_named(written: Expression, draft: Draft) -> tuple[list[str], Expression]:
    """A statement, with the names that `(= NAME ...)` or `(= [NAME...] ...)` gives its results."""
    names: list[Expression] = []
    if isinstance(written, Form) and head(written) == "=":
        left, written = read_pair(written, draft, "NAME VALUE")
        names = [*left[1:]] if head(left) == "[" else [left]
    for name in (name for name in names if not isinstance(name, str) or not is_variable(name)):
        raise draft.error("expected a name for a result", name)
    if not (is_construct(written) or (names and isinstance(written, str))):
        raise draft.error("expected an op, (if ...), (for ...), (run ...) or (do ...)", written)
    return [*map(str, names)], written


def is_statement(written: Expression, draft: Draft) -> bool:
    """Whether it is one even outside `do`."""
    name = head(written)
    if not isinstance(written, Form) or not is_construct(written) or name in CONSTANTS:
        return False
    if name == "if":
        return any(is_statement(arm, draft) for arm in written[2:])
    if name == "for":
        return not read_loop(written, draft).variables
    if name in CONSTRUCTS:
        return name == "do"
    op = read_op(written, draft)
    return isinstance(op, AnyOp) and op.has_effects and not (op.is_load or op.is_call)


def is_only_a_value(written: Form, draft: Draft, *, is_named: bool) -> bool:
    """Whether it has no effects even inside `do`."""
    name = head(written)
    if name == "for":
        loop = read_loop(written, draft)
        return bool(loop.variables) and not loop.statements
    if name in ("if", "run"):
        return is_named
    if name in ("do", "op"):
        return False
    if name in (*CONSTRUCTS, *CONSTANTS):
        return True
    op = read_op(written, draft)
    if isinstance(op, ScalarOp) or op.is_load:
        return True
    # An op that updates a tensor gives it as its result, and one on memory gives none.
    return not op.has_effects and (is_named or not (op.entry and op.entry.effects))
