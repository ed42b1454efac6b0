"""Finds where a user's rule almost applies, by asking for patterns that differ in one way."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from egsink._dialects.registry import Dialects
from egsink._explain.census import key_of
from egsink._explain.inputs import Inputs, Located
from egsink._explain.model import Reason
from egsink._rulebook.files import Rule, read_rule
from egsink._rulebook.format2.syntax import OPTIONS, is_construct
from egsink._rulebook.sexp import Expression, Form, form, head, show, split_options
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._saturation.queries import Bindings, variables
from egsink._terms.terms import Tag
from egsink_mlir.errors import Error

MAX_QUESTIONS = 400
"""A copy of a whole family has more variants than are worth the wait."""
_NOT_BUILT = (
    "its result would be ill typed or overflow, or a new op on vectors or tensors lacks its :type"
)
_OUTER_SCOPE = "scope~outer"


class Question(NamedTuple):
    rule: Rule
    """Only its query counts."""
    subject: str
    """The variable of the op that it would change."""
    reason: Reason


def questions(rules: Sequence[Rule], dialects: Dialects) -> list[Question]:
    """For each rule, the nearest miss comes first."""
    return [each for rule in rules for each in _about(rule, dialects)][:MAX_QUESTIONS]


def nearest(
    asked: Sequence[Question], answers: Sequence[list[Bindings]], inputs: Inputs
) -> dict[Located, list[Reason]]:
    found: dict[Located, dict[tuple[str, ...], Reason]] = {}
    for question, matches in zip(asked, answers, strict=True):
        for term in (inputs.term(match[question.subject]) for match in matches):
            if term is not None and term.op is not None and term.tag is not Tag.CONST:
                by_rule = found.setdefault((inputs.function_of(term.scope), key_of(term.op)), {})
                by_rule.setdefault(question.reason.rules, question.reason)
    return {op: list(by_rule.values()) for op, by_rule in found.items()}


def _about(rule: Rule, dialects: Dialects) -> Iterator[Question]:
    query = Form(rule.parts.query)
    roots = (f[1] for f in query if head(f) == "=" and isinstance(f[1], str) and is_construct(f[2]))
    if (subject := next(roots, None)) is None:
        return
    text = "its result was no cheaper" + ", or cannot stand here" * (rule.source.format > 1)
    yield Question(rule, subject, Reason(kind="cost", text=text, rules=(rule.name,)))
    for variant, text in [(query, _NOT_BUILT), *_variants(rule)]:
        written = form("rule", variant, Form(), ":when", Form(rule.parts.guards))
        try:
            probe = read_rule(written, rule.family, rule.source, dialects)
        except Error:
            continue
        yield Question(probe, subject, Reason(kind="near-miss", text=text, rules=(rule.name,)))


def _variants(rule: Rule) -> Iterator[tuple[Form, str]]:
    query = Form(rule.parts.query)
    for written, is_operand in _ops(query, is_operand=False):
        start, operands, options = _parts(written, rule)
        if ":flags" in options:
            loose, at = [*options], options.index(":flags") + 1
            flags, loose[at] = loose[at], "_"
            text = f"the {head(written)} lacks one of the flags {show(flags)}"
            yield _replaced(query, written, Form([*start, *operands, *loose])), text
        elif rule.source.format > 1 and signature_of(head(written)).shape == "unknown":
            text = f"the {head(written)} has other attributes"
            loose = [start[0], form("{", "&", "_"), *operands, *options]
            yield _replaced(query, written, Form(loose)), text
        elif ":attributes" not in options:
            text = f"the {head(written)} has flags or attributes, which takes :attributes"
            yield _replaced(query, written, Form([*written, ":attributes", "_"])), text
        if len(operands) == 2 and operands[0] != operands[1]:
            text = f"the operands of {show(written)} are in the other order"
            yield _replaced(query, written, Form([*start, *operands[::-1], *options])), text
        if is_operand:
            text = f"{show(written)} is computed one scope further out, which takes (In s ...)"
            yield _further_out(query, written, rule), text


def _parts(op: Form, rule: Rule) -> tuple[list[Expression], list[Expression], list[Expression]]:
    """Its name with its predicate, its operands, and its options."""
    items, options = split_options(op, op, rule.source, OPTIONS)
    has_attributes = "{" in map(head, items)
    first = 1 + (has_attributes or bool(predicates_of(head(op))))
    return items[:first], items[first:], [item for pair in options.items() for item in pair]


def _ops(expression: Expression, *, is_operand: bool) -> Iterator[tuple[Form, bool]]:
    if isinstance(expression, Form):
        is_op = "." in head(expression)
        if is_op:
            yield expression, is_operand
        for item in expression:
            yield from _ops(item, is_operand=is_op)


def _replaced(within: Form, old: Form, new: Form) -> Form:
    if within is old:
        return new
    return Form(item if isinstance(item, str) else _replaced(item, old, new) for item in within)


def _further_out(query: Form, written: Form, rule: Rule) -> Form:
    """The op's variables then stand for outer values, which the rest of the rule sees."""
    inner: dict[str, None] = {}

    def outer(item: Expression) -> Expression:
        if isinstance(item, Form) and "." in head(item):
            start, operands, options = _parts(item, rule)
            return Form([*start, *map(outer, operands), *options])
        if isinstance(item, Form) or item == "_":
            return item
        inner[item] = None
        return f"{item}~outer"

    moved = _replaced(query, written, form("In", _OUTER_SCOPE, outer(written)))
    rest = {name for fact in (*moved, *rule.parts.guards) for name in variables(fact)}
    views = (form("=", x, form("In", _OUTER_SCOPE, f"{x}~outer")) for x in inner if x in rest)
    return Form([*moved, *views])
