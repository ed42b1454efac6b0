"""Expands patterns that name MLIR ops into terms, supplying scopes, types and anchors.

(arith.muli x (Int 2))   becomes   (Op s (Kind "arith.muli" t f 0 0) anchor x k (None))
"""

from __future__ import annotations

import difflib
import math
from dataclasses import dataclass

from egsink._dialects.registry import Dialects
from egsink._lowering.catalog import PREDICATED, float_bits
from egsink._lowering.terms import INDEX, STATE, TOKEN, TUPLE
from egsink._rulebook.sexp import Expression, Form, Source, form, head, show, split_options
from egsink_mlir.ir import Op, Value

WALK = 24
"""How many statements a walk through memory states passes."""

_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
PREDICATES = {"arith.cmpi": _INTEGER_PREDICATES.split(), "arith.cmpf": _FLOAT_PREDICATES.split()}
NAMED_NUMBERS = {
    "INDEX": INDEX,
    "STATE": STATE,
    "TOKEN": TOKEN,
    "TUPLE": TUPLE,
    "WALK": WALK,
    **{name.upper(): number for number, name in enumerate(PREDICATES["arith.cmpi"])},
}
_OPTIONS = (":scope", ":type", ":from", ":attributes", ":anchor")
_NONE = form("None")


def is_pattern(expression: Expression) -> bool:
    name = head(expression)
    return name in ("Int", "Float") or ("." in name and name[0].isalpha())


@dataclass(frozen=True)
class _Place:
    """What the surrounding op says about a term."""

    scope: Expression | None = None
    type: Expression | None = None


class Expander:
    """Expands one rule. The query comes first, and actions then add their conditions to it."""

    def __init__(self, source: Source, dialects: Dialects) -> None:
        self._source = source
        self._dialects = dialects
        self._count = 0
        self._root = _Place()
        self._types: dict[str, Expression] = {}
        self._anchor: Expression | None = None
        self.conditions: list[Expression] = []

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"{hint}~{self._count}"

    def query(self, expression: Expression, place: _Place = _Place()) -> Expression:  # noqa: B008
        if isinstance(expression, str):
            if place.type is not None:
                self._types.setdefault(expression, place.type)
            return _number(expression)
        if not is_pattern(expression):
            return Form(map(self.query, expression))
        name, operands, options = self._parts(expression)
        scope = options.get(":scope") or place.scope or self.fresh("scope")
        if ":scope" in options and place.scope not in (None, scope):
            self.conditions.append(form("=", scope, place.scope or scope))
        type = options.get(":type") or place.type or self.fresh("type")
        if ":type" in options and place.type not in (None, type):
            self.conditions.append(form("=", type, place.type or type))
        if self._root.scope is None:
            self._root = _Place(scope, type)
        if name == "Float":
            self.conditions.append(form("float", type))
            return form("Const", scope, type, self._float(operands, expression))
        if name == "Int":
            term = self.fresh("constant")
            value = self.query(self._only(operands, expression))
            self.conditions.append(form("=", value, form("value-of", term)))
            return term
        variant = self._variant(name, operands, expression)
        operand_type = options.get(":from") or self.fresh("from")
        anchor = options.get(":anchor") or self.fresh("anchor")
        if not self._is_speculatable(name, len(operands), expression):
            self._anchor = self._anchor or anchor
        slots = [
            self.query(operand, _Place(scope, _slot_type(name, position, operand_type)))
            for position, operand in enumerate(operands)
        ]
        kind = form(
            "Kind", f'"{name}"', type, operand_type, variant, options.get(":attributes", "0")
        )
        return form("Op", scope, kind, anchor, *slots, *[_NONE] * (3 - len(slots)))

    def action(self, expression: Expression, place: _Place | None = None) -> Expression:
        if isinstance(expression, str):
            return _number(expression)
        if not is_pattern(expression):
            return Form(map(self.action, expression))
        name, operands, options = self._parts(expression)
        outer = place or self._root
        scope = options.get(":scope") or outer.scope
        is_scalar_test = name in PREDICATED and (place is not None or ":scope" in options)
        type = options.get(":type") or ("1" if is_scalar_test else outer.type)
        if scope is None or type is None:
            missing = ":scope" if scope is None else ":type"
            raise self._source.error(f"'{name}' needs {missing} here", expression)
        if name == "Float":
            self.conditions.append(form("float", type))
            return form("Const", scope, type, self._float(operands, expression))
        if name == "Int":
            return form("Const", scope, type, self._wrapped(self._only(operands, expression), type))
        variant = self._variant(name, operands, expression)
        operand_type = options.get(":from") or type
        if ":from" not in options and (name in PREDICATED or any(w in name for w in _CAST_WORDS)):
            operand_type = self._operand_type(operands, expression)
        if is_scalar_test:
            scalar = ("float",) if name == "arith.cmpf" else ("integer", self.fresh("width"))
            self.conditions.append(form(scalar[0], operand_type, *scalar[1:]))
        anchor = options.get(":anchor", _NONE)
        if not self._is_speculatable(name, len(operands), expression) and ":anchor" not in options:
            if self._anchor is None:
                cause = f"'{name}' may be undefined, so it can only replace an op that may be too"
                raise self._source.error(cause, expression)
            anchor = self._anchor
        slots = [
            self.action(operand, _Place(scope, _slot_type(name, position, operand_type)))
            for position, operand in enumerate(operands)
        ]
        kind = form(
            "Kind", f'"{name}"', type, operand_type, variant, options.get(":attributes", "0")
        )
        return form("Op", scope, kind, anchor, *slots, *[_NONE] * (3 - len(slots)))

    def _parts(self, pattern: Form) -> tuple[str, list[Expression], dict[str, Expression]]:
        operands, options = split_options(pattern[1:], pattern, self._source, _OPTIONS)
        plain = {key: _numbers(value) for key, value in options.items()}
        return head(pattern), operands, plain

    def _only(self, operands: list[Expression], pattern: Form) -> Expression:
        if len(operands) != 1:
            raise self._source.error(f"'{head(pattern)}' takes one value", pattern)
        return operands[0]

    def _float(self, operands: list[Expression], pattern: Form) -> str:
        text = show(self._only(operands, pattern))
        try:
            value = float(text)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self._source.error(f"expected a finite number, not '{text}'", pattern)
        return str(float_bits(value))

    def _wrapped(self, value: Expression, type: Expression) -> str:
        """Computed in the query, where an overflow only fails the match; in an action it aborts."""
        width, wrapped = self.fresh("width"), self.fresh("value")
        spare = form("-", "64", width)
        self.conditions += [
            form("integer", type, width),
            form("=", wrapped, form(">>", form("<<", _numbers(value), spare), spare)),
        ]
        return wrapped

    def _variant(self, name: str, operands: list[Expression], pattern: Form) -> Expression:
        """Takes a comparison's predicate off the front of its operands."""
        if name not in PREDICATED:
            return "0"
        if len(operands) != 3:
            raise self._source.error(f"'{name}' takes a predicate and two operands", pattern)
        predicate = operands.pop(0)
        if isinstance(predicate, str) and predicate.lower() in PREDICATES[name]:
            return str(PREDICATES[name].index(predicate.lower()))
        return predicate

    def _operand_type(self, operands: list[Expression], pattern: Form) -> Expression:
        """For the ops whose result has another type than their operands."""
        for operand in operands:
            if isinstance(operand, str) and operand in self._types:
                return self._types[operand]
            if isinstance(operand, Form) and is_pattern(operand):
                if type := self._parts(operand)[2].get(":type"):
                    return type
        raise self._source.error(f"'{head(pattern)}' needs :from here", pattern)

    def _is_speculatable(self, name: str, operands: int, pattern: Form) -> bool:
        if operands > 3:
            raise self._source.error("a pattern has at most three operands", pattern)
        sample = Op(name, [Value("i32") for _ in range(operands)], [Value("i32")])
        description = self._dialects.describe(sample)
        if not description.described:
            known = self._dialects.names(name.partition(".")[0])
            if name in known:
                raise self._source.error(f"'{name}' does not take {operands} operands", pattern)
            close = difflib.get_close_matches(name, known, 1)
            hint = f"; did you mean '{close[0]}'?" if close else ""
            raise self._source.error(f"no dialect describes '{name}'{hint}", pattern)
        if description.constant:
            raise self._source.error("write a constant as (Int 1) or (Float 1.0)", pattern)
        if description.effects or not description.returns:
            raise self._source.error(f"'{name}' has effects, so it is no value", pattern)
        return description.speculatable


_CAST_WORDS = (".ext", ".trunc", "cast", "tofp", "fpto")


def _slot_type(name: str, position: int, last: Expression) -> Expression:
    return "1" if name == "arith.select" and position == 0 else last


def _number(atom: str) -> str:
    return str(NAMED_NUMBERS.get(atom, atom))


def _numbers(expression: Expression) -> Expression:
    return _number(expression) if isinstance(expression, str) else Form(map(_numbers, expression))
