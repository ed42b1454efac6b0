"""Reads the numbers, lists, types, attributes and guards of a pattern as terms with unknowns."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import pairwise

from egsink._rulebook.sexp import Expression, Form, head, is_variable
from egsink._rulecheck.staging.facts import is_type_name
from egsink._rulecheck.staging.sketch import NoRecipeError
from egsink._rulecheck.staging.unknowns import (
    FLOATS,
    INTEGERS,
    Fields,
    MisfitError,
    Term,
    Unknown,
    Unknowns,
    listed,
)
from egsink._terms.data import NIL, SHAPED_KINDS


def _quotient(a: int, b: int) -> int:
    if not b:
        raise MisfitError
    return int(Fraction(a, b))


_ARITHMETIC: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _quotient,
    "%": lambda a, b: a - b * _quotient(a, b),
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": lambda a, b: a << b % 64,
    ">>": lambda a, b: a >> b % 64,
    "min": min,
    "max": max,
    "abs": abs,
}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class DataReader:
    def __init__(self, unknowns: Unknowns) -> None:
        self.variables: dict[str, Unknown] = {}
        self._u = unknowns
        self._tests: list[Callable[[], bool]] = []

    def term(self, written: Expression) -> Term:
        if isinstance(written, str):
            return self._atom(written)
        name, items = head(written), written[1:]
        rest = self.term(items[-1]) if "&" in items else None
        items = items[: items.index("&")] if "&" in items else items
        if name == "[":
            return listed([*map(self.term, items)], rest or NIL)
        if name == "{":
            return Fields(
                dict(zip(map(str, items[::2]), map(self.term, items[1::2]), strict=True)), rest
            )
        if name in SHAPED_KINDS:
            return name, *map(self.term, items)
        if name in ("Integer", "Array", "Text", "Struct"):
            return self.term(items[name == "Struct"])
        return self._computed(name, [*map(self.term, items)])

    def type(self, written: Expression) -> Term:
        """Format 1 may name an integer type by its width."""
        term = self.term(written)
        return (f"i{term}" if term else "index") if isinstance(term, int) else term

    def _atom(self, atom: str) -> Term:
        if atom == "_":
            return Unknown()
        if is_type_name(atom) or atom in ("true", "false", "unit") or atom[0] == "@":
            return atom
        if is_variable(atom):
            return self.variables.setdefault(atom, Unknown())
        if atom[0] != '"' and not atom.lstrip("-").isdecimal():
            raise NoRecipeError(f"'{atom}'")
        return atom.strip('"') if atom[0] == '"' else int(atom)

    def _computed(self, name: str, operands: Sequence[Term]) -> Term:
        u, result = self._u, Unknown()
        if name in _ARITHMETIC:
            u.derive(result, _ARITHMETIC[name], *operands)
        elif name == "length":
            u.choose_later(result, lambda: [len(u.items(operands[0]))])
        elif name == "item":
            u.choose_later(result, lambda: u.numbers(operands[0])[u.number(operands[1]) :][:1])
        else:
            raise NoRecipeError(f"'{name}'")
        return result

    def guard(self, fact: Form) -> None:
        """Steers the choices toward a fact. The rule itself has the last word on all facts."""
        u, name = self._u, head(fact)
        if name in ("integer", "float"):
            self._element_test(fact)
        elif name == "=":
            u.unify(self.term(fact[1]), self.term(fact[2]))
        elif name == "power-of-two":
            power, exponent = self.term(fact[1]), self.term(fact[2])
            u.choose_later(exponent, lambda: [1, 1, 2, 2, 3, 6, 7], is_open=True)
            u.choose_first(power, lambda: [1 << u.number(exponent) % 64])
        elif name == "identity":
            items = u.items(self.term(fact[1]))
            u.unify(listed(items), listed(range(len(items))))
        elif name in _ORDERS and len(fact) == 3:
            sides = [*map(self.term, fact[1:])]
            self._tests.append(
                lambda: all(_ORDERS[name](*p) for p in pairwise(map(u.number, sides)))
            )

    def _element_test(self, fact: Form) -> None:
        u, type = self._u, self.type(fact[1])
        u.restrict(type, FLOATS if head(fact) == "float" else INTEGERS)
        if len(fact) == 3 and isinstance(width := self.term(fact[2]), int):
            u.unify(type, f"i{width}")
        elif len(fact) == 3:
            u.choose_later(width, lambda: [int(u.type_text(u.element(type)).strip("index") or 64)])

    def meets_guards(self) -> bool:
        return all(test() for test in self._tests)
