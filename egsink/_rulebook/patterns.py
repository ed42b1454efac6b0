"""Reads one pattern: a list that names an MLIR op or a constant, such as (arith.muli x (Int 2))."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import lru_cache

from egsink._dialects.description import Description
from egsink._dialects.entry import Entry
from egsink._dialects.registry import Dialects
from egsink._dialects.signatures import Signature
from egsink._rulebook.sexp import Expression, Form, Source, did_you_mean, head, show, split_options
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._terms.terms import INDEX, PREDICATES, STATE, TOKEN, TUPLE, float_bits
from egsink_mlir import types
from egsink_mlir.ir import Op, Value

WALK = 24
"""How many statements a walk through memory states passes."""

NAMED_NUMBERS = {
    "INDEX": str(INDEX),
    "STATE": str(STATE),
    "TOKEN": str(TOKEN),
    "TUPLE": str(TUPLE),
    "WALK": str(WALK),
    **{name.upper(): str(number) for name, number in PREDICATES.items()},
}
OPTION_SORTS = {
    ":scope": "Region",
    ":type": "i64",
    ":from": "i64",
    ":attributes": "i64",
    ":anchor": "Term",
}
_OP_OPTIONS = tuple(OPTION_SORTS)
_CONSTANTS = {
    "Int": Signature("unknown", 0, None, "integer"),
    "Float": Signature("unknown", 0, None, "float"),
}
_PREDICATE_LOOKALIKES = {
    "lt",
    "le",
    "gt",
    "ge",
    *predicates_of("arith.cmpi"),
    *predicates_of("arith.cmpf"),
}
_OP_NAME = re.compile(r"[A-Za-z_]\w*\.[\w.]+", re.ASCII)


@dataclass(slots=True)
class Pattern:
    name: str
    written: Form
    signature: Signature
    operands: list[Expression]
    options: dict[str, Expression]
    number: Expression = "0"
    """A constant's value, or a comparison's predicate."""
    speculatable: bool = True

    @property
    def is_constant(self) -> bool:
        return self.name in _CONSTANTS


def names_pattern(name: str) -> bool:
    return "." in name or name in _CONSTANTS


def is_pattern(expression: Expression) -> bool:
    return names_pattern(head(expression))


def read_pattern(written: Form, source: Source, dialects: Dialects) -> Pattern:
    name = head(written)
    allowed = _OP_OPTIONS[:2] if name in _CONSTANTS else _OP_OPTIONS
    operands, options = split_options(written[1:], written, source, allowed)
    for key, value in options.items():
        if key != ":anchor" and key != ":scope":
            options[key] = _number_option(key, value, written, source)
    if name in _CONSTANTS:
        if len(operands) != 1:
            raise source.error(f"'{name}' takes one value", written)
        value = operands[0] if name == "Int" else float_number(operands[0], written, source)
        return Pattern(name, written, _CONSTANTS[name], [], options, value)
    pattern = Pattern(name, written, signature_of(name), operands, options)
    if predicates_of(name):
        if len(operands) != 3:
            raise source.error(f"'{name}' takes a predicate and two operands", written)
        pattern.number = _predicate(name, operands.pop(0), written, source)
    pattern.speculatable = _describe(pattern, source, dialects).speculatable
    return pattern


def _number_option(key: str, value: Expression, written: Form, source: Source) -> str:
    if not isinstance(value, str):
        raise source.error(f"'{key}' takes a variable or a number", value)
    if key == ":attributes":
        return value
    if value == "index":
        return str(INDEX)
    width = types.integer_width(value)
    if width and width <= 64:
        return str(width)
    if width is not None or types.is_float(value) or "<" in value:
        cause = f"a rule cannot name the type '{value}', only i1 to i64 and index; use a variable"
        raise source.error(cause, written, value)
    return NAMED_NUMBERS.get(value, value)


def float_number(value: Expression, written: Form, source: Source) -> str:
    text = show(value)
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise source.error(f"expected a finite number, not '{text}'", written, value)
    return str(float_bits(number))


def _predicate(name: str, predicate: Expression, written: Form, source: Source) -> Expression:
    if not isinstance(predicate, str):
        return predicate
    known = predicates_of(name)
    if predicate.lower() in known:
        return str(known.index(predicate.lower()))
    is_stray_number = predicate[0] in "-0123456789" and predicate not in map(str, range(len(known)))
    if is_stray_number or predicate.lower() in _PREDICATE_LOOKALIKES:
        cause = f"'{predicate}' is no predicate of '{name}'; expected one of {', '.join(known)}"
        raise source.error(cause, written, predicate)
    return predicate


def _describe(pattern: Pattern, source: Source, dialects: Dialects) -> Description:
    name, count, written = pattern.name, len(pattern.operands), pattern.written
    description = _description(name, count, dialects)
    check_described(written, source, dialects)
    expected = pattern.signature.operands
    if description.constant:
        cause = "write a constant as (Int 1) or (Float 1.0), and poison as (Poison scope type)"
    elif pattern.signature.flaw:
        cause = f"'{name}' {pattern.signature.flaw}, so no pattern of format 1 can name it"
    elif expected not in (None, count):
        cause = f"'{name}' takes {expected} operand{'s' * (expected != 1)}, not {count}"
    elif not description.described:
        cause = f"'{name}' does not take {count} operands, or is no plain value"
    elif description.effects or not description.returns:
        cause = f"'{name}' has effects, so only format 2 can name it"
    elif count > 3:
        cause = "a pattern of format 1 has at most three operands"
    else:
        return description
    raise source.error(cause, written)


def check_described(written: Form, source: Source, dialects: Dialects) -> Entry:
    name = head(written)
    entry = dialects.entry(name) if _OP_NAME.fullmatch(name) else None
    if entry is None:
        hint = did_you_mean(name, dialects.names(name.partition(".")[0]))
        raise source.error(f"no dialect describes '{name}'{hint}", written, name)
    return entry


def is_speculatable(name: str, operands: int, dialects: Dialects) -> bool:
    return _description(name, operands, dialects).speculatable


@lru_cache(maxsize=256)
def _description(name: str, operands: int, dialects: Dialects) -> Description:
    return dialects.describe(Op(name, [Value("i32") for _ in range(operands)], [Value("i32")]))
