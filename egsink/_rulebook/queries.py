"""Expands the patterns of a query into terms, and notes the scope and type of each variable.

(arith.muli x (Int 2))   becomes   (Op s (Kind "arith.muli" t f 0 0) anchor x k (None))
"""

from __future__ import annotations

from typing import NamedTuple

from egsink._dialects.registry import Dialects
from egsink._dialects.signatures import Domain
from egsink._rulebook.knowledge import Knowledge
from egsink._rulebook.patterns import NAMED_NUMBERS, Pattern, names_pattern, read_pattern
from egsink._rulebook.sexp import Expression, Form, Source, form, head, show
from egsink._terms.terms import INDEX

NONE = form("None")
_TYPE_COLUMNS = {"Const": 2, "Poison": 2, "Arg": 3, "Get": 3, "Gamma": 2, "Out": 2}
_SCOPED = ("Const", "Poison", "Arg", "In", "Op", "Nest")
PLACED = frozenset((*_SCOPED, *_TYPE_COLUMNS))
_SCALAR_TESTS: dict[str, Domain] = {"integer": "integer", "float": "float"}


class Place(NamedTuple):
    """Where a term is and what type it has, as far as that is known."""

    scope: Expression | None = None
    type: str | None = None


NOWHERE = Place()


class Query:
    """One rule's query. Its actions later add the conditions that they need."""

    def __init__(self, source: Source, dialects: Dialects) -> None:
        self.source = source
        self.knowledge = Knowledge()
        self.places: dict[str, Place] = {}
        self.untyped: dict[str, str | None] = {}
        """Operands whose type their op does not give. For a condition, the type of its select."""
        self.anchors: dict[tuple[str, bool], Expression] = {}
        """That of the first matched op, by its scope and by whether it is speculatable."""
        self.constants: list[str] = []
        """The variables that hold an integer."""
        self.has_patterns = False
        self._dialects = dialects
        self._conditions: list[Expression] = []
        self._count = 0

    def fresh(self, hint: str) -> str:
        self._count += 1
        return f"{hint}~{self._count}"

    def require(self, *fact: Expression) -> None:
        if (condition := Form(fact)) not in self._conditions:
            self._conditions.append(condition)

    def take_conditions(self) -> list[Expression]:
        conditions, self._conditions = self._conditions, []
        return conditions

    def read(self, written: Form) -> Pattern:
        self.has_patterns = True
        return read_pattern(written, self.source, self._dialects)

    def note_domain(self, type: str, domain: Domain | None, pattern: Pattern) -> None:
        known = self.knowledge.domain(type)
        if known is None:
            self.knowledge.note_domain(type, domain)
        elif domain not in (None, known):
            cause = f"'{pattern.name}' is for {domain}s, but the rule has {known}s here"
            raise self.source.error(cause, pattern.written)

    def expand(self, facts: list[Expression]) -> tuple[Expression, ...]:
        return (*[self._match(fact, NOWHERE)[0] for fact in facts], *self.take_conditions())

    def _match(self, expression: Expression, place: Place) -> tuple[Expression, Place]:
        if isinstance(expression, str):
            atom = self._atom(expression)
            if place is not NOWHERE:
                self.places[atom] = self._merged(self.places.get(atom, NOWHERE), place)
            return atom, self.places.get(atom, NOWHERE)
        name = head(expression)
        if names_pattern(name):
            return self._match_pattern(self.read(expression), place)
        if name == "=" and len(expression) == 3:
            first = 2 if isinstance(expression[1], str) else 1
            term, found = self._match(expression[first], NOWHERE)
            other, found = self._match(expression[3 - first], found)
            return form("=", *((other, term) if first == 2 else (term, other))), found
        if name == "In" and len(expression) == 3:
            scope = self._plain(expression[1])
            outer, found = self._match(expression[2], Place(None, place.type))
            return form("In", scope, outer), Place(scope, found.type)
        term = Form(
            [
                NAMED_NUMBERS.get(item, item)
                if isinstance(item, str) and item != "_"
                else self._plain(item)
                for item in expression
            ]
        )
        if name in PLACED:
            return term, self._merged(place_of_term(term), place)
        if name == "value-of":
            self.constants += map(show, term[1:2])
        elif name in _SCALAR_TESTS and len(term) > 1:
            self.knowledge.note_scalar(show(term[1]), _SCALAR_TESTS[name])
        return term, place

    def _plain(self, expression: Expression) -> Expression:
        if isinstance(expression, str):
            return self._atom(expression)
        return self._match(expression, NOWHERE)[0]

    def _atom(self, atom: str) -> str:
        return self.fresh("any") if atom == "_" else NAMED_NUMBERS.get(atom, atom)

    def _merged(self, a: Place, b: Place) -> Place:
        if a is NOWHERE or b is NOWHERE:
            return b if a is NOWHERE else a
        if a.type and b.type:
            self.knowledge.equate(a.type, b.type)
        return Place(a.scope or b.scope, a.type or b.type)

    def _match_pattern(self, pattern: Pattern, place: Place) -> tuple[Expression, Place]:
        options = {key: self._plain(value) for key, value in pattern.options.items()}
        if pattern.name == "Int" and place.scope and not options:
            # Any class whose value is known, without a join on its scope and type.
            term = self.fresh("constant")
            self.require("=", self._plain(pattern.number), form("value-of", term))
            if place.type:
                self.note_domain(place.type, "integer", pattern)
                self.knowledge.note_scalar(place.type, "integer")
            return term, place
        scope = options.get(":scope") or place.scope or self.fresh("scope")
        type = show(options.get(":type") or place.type or self.fresh("type"))
        if place.scope and place.scope != scope:
            self.require("=", scope, place.scope)
        if place.type and place.type != type:
            self.require("=", type, place.type)
            self.knowledge.equate(type, place.type)
        signature, number = pattern.signature, self._plain(pattern.number)
        self.note_domain(type, signature.gives, pattern)
        if pattern.is_constant:
            assert signature.gives is not None
            self.require_scalar(type, signature.gives)
            return form("Const", scope, type, number), Place(scope, type)
        last = show(options.get(":from") or self.fresh("from"))
        self._note_types(pattern, type, last)
        anchor = options.get(":anchor") or self.fresh("anchor")
        self.anchors.setdefault((show(scope), pattern.speculatable), anchor)
        slots = [
            self._match_operand(pattern, position, scope, last)
            for position in range(len(pattern.operands))
        ]
        kind = form(
            "Kind", f'"{pattern.name}"', type, last, number, options.get(":attributes", "0")
        )
        return form("Op", scope, kind, anchor, *slots, *[NONE] * (3 - len(slots))), Place(
            scope, type
        )

    def require_scalar(self, type: str, domain: Domain) -> str:
        """Gives the variable that then holds an integer type's width."""
        width = f"width~{type}"
        self.require(domain, type, *[width] * (domain == "integer"))
        self.knowledge.note_scalar(type, domain)
        return width

    def _note_types(self, pattern: Pattern, type: str, last: str) -> None:
        signature, knowledge = pattern.signature, self.knowledge
        if signature.shape in ("uniform", "select"):
            knowledge.equate(type, last)
        elif signature.shape != "unknown":
            knowledge.share_shape(type, last)
        if signature.shape == "compare":
            knowledge.note_mask(type)
        elif signature.cast:
            knowledge.note_cast(signature.cast, last, type)
        if is_on_indices(pattern):
            knowledge.equate(type, str(INDEX))
        self.note_domain(last, signature.takes, pattern)

    def _match_operand(
        self, pattern: Pattern, position: int, scope: Expression, last: str
    ) -> Expression:
        operand, shape = pattern.operands[position], pattern.signature.shape
        is_condition = shape == "select" and position == 0
        if not is_condition and (shape != "unknown" or position == len(pattern.operands) - 1):
            return self._match(operand, Place(scope, last))[0]
        term, found = self._match(operand, Place(scope))
        if found.type is None and isinstance(term, str):
            self.untyped[term] = last if is_condition else None
        elif found.type is not None and is_condition:
            self.knowledge.note_mask(found.type)
        return term


def is_on_indices(pattern: Pattern) -> bool:
    return pattern.signature.shape == "uniform" and pattern.name.startswith("index.")


def place_of_term(term: Form) -> Place:
    """What a term that is written out says about itself."""
    name = head(term)
    if name not in PLACED:
        return NOWHERE
    type: Expression | None = None
    if len(term) > _TYPE_COLUMNS.get(name, len(term)):
        type = term[_TYPE_COLUMNS[name]]
    elif len(term) > 2 and head(term[2]) in ("Kind", "Made") and len(term[2]) > 2:
        type = term[2][2]
    scope = term[1] if name in _SCOPED and len(term) > 1 else None
    return Place(scope, type if isinstance(type, str) else None)
