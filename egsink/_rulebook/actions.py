"""Expands the patterns of actions into terms, supplying scopes, types and anchors.

Where the query does not prove that a new op is well typed, it gets a condition that does, so the
rule applies only to the types for which its result is valid MLIR.
"""

from __future__ import annotations

from collections.abc import Iterator

from egsink._dialects.signatures import Domain
from egsink._rulebook.knowledge import BIT
from egsink._rulebook.patterns import NAMED_NUMBERS, Pattern, is_pattern, names_pattern
from egsink._rulebook.queries import (
    NONE,
    NOWHERE,
    PLACED,
    Place,
    Query,
    is_on_indices,
    place_of_term,
)
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show
from egsink._terms.terms import INDEX

CLAIMS = ("union", "may-use")
_PARTIAL = frozenset(("+", "-", "*", "/", "%", "<<", ">>", "abs", "log2"))
_INDEX = str(INDEX)


class Actions:
    def __init__(self, query: Query) -> None:
        self._query = query
        self._knowledge = query.knowledge
        self._lets: dict[str, Expression] = {}
        for constant in query.constants:
            if type := query.places.get(constant, NOWHERE).type:
                self._knowledge.note_scalar(type, "integer")

    def expand(self, action: Expression) -> Expression:
        name = head(action)
        if name == "let" and len(action) == 3 and isinstance(action[1], str):
            term, self._query.places[action[1]] = self._build(action[2], NOWHERE)
            self._lets[action[1]] = term
            return form("let", action[1], term)
        if name in CLAIMS and len(action) == 3:
            first = 2 if is_pattern(action[1]) else 1
            term, place = self._build(action[first], NOWHERE)
            if is_pattern(action[3 - first]) or isinstance(action[3 - first], str):
                place = self._checked_place(term, place, action[3 - first])
            other = self._build(action[3 - first], place)[0]
            return form(name, *((term, other) if first == 1 else (other, term)))
        return self._build(action, NOWHERE)[0]

    def _checked_place(self, term: Expression, place: Place, other: Expression) -> Place:
        """The place of one side of a claim, with its type looked up if the other could differ."""
        if place.type is None and isinstance(term, str) and term not in self._lets:
            is_plain = is_pattern(other) and ":type" not in other
            if is_plain or term in self._query.untyped:
                return Place(place.scope, self._type_of(term))
        return place

    def _build(self, expression: Expression, place: Place) -> tuple[Expression, Place]:
        if isinstance(expression, str):
            found = self._query.places.get(expression, NOWHERE)
            has_type = found.type or expression in self._query.untyped
            if place.type and has_type and self._query.has_patterns:
                self._equate(place.type, self._type_of(expression), None)
            return NAMED_NUMBERS.get(expression, expression), found
        name = head(expression)
        if names_pattern(name):
            return self._build_pattern(self._query.read(expression), place)
        if name == "In" and len(expression) == 3:
            scope = self._build(expression[1], NOWHERE)[0]
            outer, found = self._build(expression[2], Place(None, place.type))
            return form("In", scope, outer), Place(scope, found.type)
        if name in _PARTIAL:
            return self._computed(expression), NOWHERE
        term = Form(
            [
                NAMED_NUMBERS.get(item, item)
                if isinstance(item, str)
                else self._build(item, NOWHERE)[0]
                for item in expression
            ]
        )
        return term, place_of_term(term) if name in PLACED else NOWHERE

    def _computed(self, value: Expression) -> str:
        """Computed in the query, where an overflow only fails the match; in an action it aborts."""
        result = self._query.fresh("value")
        self._query.require("=", result, self._without_lets(value))
        return result

    def _without_lets(self, value: Expression) -> Expression:
        if isinstance(value, Form):
            return Form([*value[:1], *map(self._without_lets, value[1:])])
        if value in self._lets:
            earlier = self._lets.pop(value)  # A faulty rule may define a name by itself.
            inlined, self._lets[value] = self._without_lets(earlier), earlier
            return inlined
        return NAMED_NUMBERS.get(value, value)

    def _build_pattern(self, pattern: Pattern, place: Place) -> tuple[Expression, Place]:
        options = {key: self._build(value, NOWHERE)[0] for key, value in pattern.options.items()}
        scope = options.get(":scope") or place.scope or self._scope_from_operands(pattern)
        type = show(options.get(":type") or place.type or self._infer([pattern.written], pattern))
        if place.type:
            self._equate(type, place.type, pattern)
        signature, here = pattern.signature, Place(scope, type)
        if pattern.is_constant:
            return form("Const", scope, type, self._constant(pattern, type)), here
        if ":from" in options:
            last = show(options[":from"])
        elif signature.shape in ("uniform", "select") or not pattern.operands:
            last = type
        else:
            alike = pattern.operands if signature.shape == "compare" else pattern.operands[-1:]
            last = self._infer(alike, pattern, ":from")
        self._check_types(pattern, type, last)
        slots = [self._operand(pattern, k, scope, last) for k in range(len(pattern.operands))]
        variant = self._build(pattern.number, NOWHERE)[0]
        attributes = options.get(":attributes", "0")
        kind = form("Kind", f'"{pattern.name}"', type, last, variant, attributes)
        anchor = options.get(":anchor") or self._anchor(pattern, scope, type)
        return form("Op", scope, kind, anchor, *slots, *[NONE] * (3 - len(slots))), here

    def _constant(self, pattern: Pattern, type: str) -> Expression:
        assert pattern.signature.gives is not None
        self._query.note_domain(type, pattern.signature.gives, pattern)
        width = self._query.require_scalar(type, pattern.signature.gives)
        if pattern.name == "Float":
            return pattern.number
        spare = form("-", "64", width)
        return self._computed(form(">>", form("<<", pattern.number, spare), spare))

    def _anchor(self, pattern: Pattern, scope: Expression, type: str) -> Expression:
        anchor = self._query.anchors.get((show(scope), pattern.speculatable))
        if pattern.speculatable:
            # On tensors of dynamic size, the matched op has a token, and so must this one.
            return NONE if anchor is None or self._knowledge.is_scalar(type) else anchor
        if anchor is None:
            cause = (
                f"'{pattern.name}' may be undefined, so it can only replace an op that may be too"
            )
            raise self._query.source.error(cause, pattern.written)
        return anchor

    def _operand(self, pattern: Pattern, position: int, scope: Expression, last: str) -> Expression:
        operand, shape = pattern.operands[position], pattern.signature.shape
        if shape == "select" and position == 0:
            return self._condition(operand, scope, last)
        is_typed = shape != "unknown" or position == len(pattern.operands) - 1
        return self._build(operand, Place(scope, last if is_typed else None))[0]

    def _condition(self, condition: Expression, scope: Expression, type: str) -> Expression:
        """A select takes an `i1`, or a mask in the shape of its values."""
        if isinstance(condition, str):
            chose = self._query.untyped.get(condition)
            if chose and (
                self._knowledge.is_scalar(chose) or self._knowledge.same_shape(chose, type)
            ):
                return condition
        found = self._type_from([condition], look_up=False)
        if found is None and self._query.untyped.keys() & self._variables([condition]):
            found = self._type_from([condition], look_up=True)
        mask = self._knowledge.mask_for(type)
        fits = found and mask and self._knowledge.equal(found, mask)
        return self._build(condition, Place(scope, found if fits else BIT))[0]

    def _check_types(self, pattern: Pattern, type: str, last: str) -> None:
        signature = pattern.signature
        if is_on_indices(pattern):
            self._equate(type, _INDEX, pattern)
        if signature.shape in ("uniform", "select"):
            self._equate(type, last, pattern)
        elif signature.shape == "compare":
            self._equate(type, self._mask_for(last, pattern), pattern)
        for each, domain, key in (
            (type, signature.gives, ":type"),
            (last, signature.takes, ":from"),
        ):
            is_stated = key in pattern.options or (each == type and ":type" in pattern.options)
            if domain and self._knowledge.domain(each) is None and not is_stated:
                self._query.require_scalar(each, domain)
            self._query.note_domain(each, domain, pattern)
        if signature.cast:
            self._check_cast(pattern, last, type)

    def _mask_for(self, type: str, comparison: Pattern) -> str:
        mask = self._knowledge.mask_for(type)
        if mask is None:
            assert comparison.signature.takes is not None
            self._query.note_domain(type, comparison.signature.takes, comparison)
            self._query.require_scalar(type, comparison.signature.takes)
        return mask or BIT

    def _check_cast(self, pattern: Pattern, source: str, target: str) -> None:
        query, knowledge, signature = self._query, self._knowledge, pattern.signature
        assert signature.cast is not None
        narrow, wide = (target, source) if signature.cast == "narrow" else (source, target)
        resizes = signature.cast in ("widen", "narrow")
        if resizes and knowledge.is_narrower(narrow, wide):
            return
        if not resizes and knowledge.casts_between(signature.cast, source, target):
            return
        if (
            signature.takes is None
            or signature.gives is None
            or signature.takes == signature.gives == "float"
        ):
            cause = f"the rule matches no cast that shows '{pattern.name}' to fit these types"
            raise query.source.error(cause, pattern.written)
        sides: tuple[tuple[str, Domain], ...] = (source, signature.takes), (target, signature.gives)
        widths = {type: query.require_scalar(type, domain) for type, domain in sides}
        if signature.cast == "index":
            query.require("=", _INDEX, form("min", source, target))
            query.require("!=", source, target)
            return
        for type, domain in sides:
            if domain == "integer":
                query.require("!=", type, _INDEX)
        if resizes:
            query.require("<", widths[narrow], widths[wide])

    def _equate(self, a: str, b: str, pattern: Pattern | None) -> None:
        if self._knowledge.equal(a, b):
            return
        domains = {self._knowledge.domain(a), self._knowledge.domain(b)}
        if self._knowledge.differ(a, b) or domains >= {"integer", "float"}:
            raise TypeClashError(pattern and pattern.written)
        self._query.require("=", a, b)
        self._knowledge.equate(a, b)

    def _type_of(self, variable: str) -> str:
        query = self._query
        place = query.places.get(variable, NOWHERE)
        if place.type:
            return place.type
        chose = query.untyped.get(variable)
        if chose and self._knowledge.is_scalar(chose):
            return BIT
        type = query.fresh("type")
        query.require("=", type, form("type-of", variable))
        query.places[variable] = Place(place.scope, type)
        if chose:
            self._knowledge.note_domain(type, "integer")
        return type

    def _infer(self, alike: list[Expression], pattern: Pattern, option: str = ":type") -> str:
        found = self._type_from(alike, look_up=False) or self._type_from(alike, look_up=True)
        if found is None:
            raise self._query.source.error(f"'{pattern.name}' needs {option} here", pattern.written)
        return found

    def _type_from(self, alike: list[Expression], *, look_up: bool) -> str | None:
        """The type of these terms, from the first that tells it."""
        return next(filter(None, (self._own_type(term, look_up) for term in alike)), None)

    def _own_type(self, term: Expression, look_up: bool) -> str | None:
        if isinstance(term, str):
            can_look_up = look_up and is_variable(term) and term not in self._lets
            return (
                self._type_of(term) if can_look_up else self._query.places.get(term, NOWHERE).type
            )
        if head(term) == "In":
            return self._type_from(term[2:], look_up=look_up)
        if not is_pattern(term):
            type = place_of_term(term).type
            return type and NAMED_NUMBERS.get(type, type)
        pattern = self._query.read(term)
        shape = pattern.signature.shape
        if ":type" in pattern.options:
            return show(pattern.options[":type"])
        if is_on_indices(pattern):
            return _INDEX
        if shape in ("uniform", "select"):
            return self._type_from(pattern.operands[shape == "select" :], look_up=look_up)
        if shape != "compare":
            return None
        stated = pattern.options.get(":from")
        compared = show(stated) if stated else self._type_from(pattern.operands, look_up=look_up)
        return compared and self._mask_for(compared, pattern)

    def _scope_from_operands(self, pattern: Pattern) -> Expression:
        places, variables = self._query.places, list(self._variables(pattern.operands))
        stated = (place_of_term(o).scope for o in pattern.operands if isinstance(o, Form))
        known = [*stated, *(places.get(variable, NOWHERE).scope for variable in variables)]
        if scope := next(filter(None, known), None):
            return scope
        if matched := next((v for v in variables if v not in self._lets), None):
            scope = self._query.fresh("scope")
            self._query.require("=", scope, form("scope-of", matched))
            return scope
        raise self._query.source.error(f"'{pattern.name}' needs :scope here", pattern.written)

    def _variables(self, operands: list[Expression]) -> Iterator[str]:
        """Those that stand for values in the scope of the pattern that has these operands."""
        for operand in operands:
            if isinstance(operand, str):
                if is_variable(operand):
                    yield operand
            elif is_pattern(operand):
                yield from self._variables(self._query.read(operand).operands)


class TypeClashError(Exception):
    """Two terms must have one type, and never do. The argument is the pattern, if there is one."""
