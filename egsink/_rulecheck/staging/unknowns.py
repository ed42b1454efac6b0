"""What a pattern leaves free: variables that are first made equal, and then given random values."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

from egsink._interpreter.floats import FORMATS
from egsink._terms.data import NIL

Term = Any
"""An `Unknown`, a number, a text, `Fields`, or a tuple of terms: a list's cell or a shaped type."""

FLOATS, INTEGERS = frozenset({"float"}), frozenset({"bit", "integer", "index"})
SCALARS = FLOATS | INTEGERS

ELEMENTS = (*["i32", "i8", "index", "f32"] * 3, "i64", "i1", "i16", "ui8", "f16", "f64")
_SIZES = ([1, 2, 3, 4, 5, 7], [2, 3, 4, 6], [2, 3], [2], [3], [4], [1, 2, 3], [0, 1, 2, 2, 3, 3])
"""A program has one of these pools. Equal sizes let a wrong order of dimensions have a type."""
_LONG_SIZES = (130, 260)
"""A count of 8 bits wraps around."""
MAX_SIZE = 1100
_RANKS = (0, 1, 1, 2, 2, 2, 3, 3)
_SHARE_OF_FAVOURITE = 0.7
"""Most ranks and elements of a program are alike, or else its ops would seldom fit together."""


class MisfitError(Exception):
    """The choices so far give no valid program."""


class Unknown:
    pass


@dataclass(frozen=True, eq=False)
class Fields:
    """A dictionary of attributes."""

    given: dict[str, Term]
    rest: Term = None
    """An unknown for further ones, or None if there are no more."""


class _Choice(NamedTuple):
    target: Term
    options: Callable[[], Iterable[Term]]
    is_open: bool
    """A value that the target has by then stands, even if it is not among the options."""


def listed(items: Sequence[Term], rest: Term = NIL) -> Term:
    for item in reversed(items):
        rest = "Item", item, rest
    return rest


def kind_of(element: str) -> str:
    named = {"i1": "bit", "index": "index", "complex<f32>": "complex"}.get(element)
    return named or ("float" if element in FORMATS else "unsigned" if "u" in element else "integer")


class Unknowns:
    def __init__(self, chance: Random, elements: Sequence[str], landmarks: Sequence[int]) -> None:
        self.chance, self._elements = chance, elements
        self._bound: dict[Unknown, Term] = {}
        self._choices: list[_Choice] = []
        self._kinds: list[tuple[Term, frozenset[str]]] = []
        self._long = chance.choice([*_LONG_SIZES, *(n for n in landmarks if 7 < n <= MAX_SIZE)])
        self._sizes, self._rank = chance.choice([*_SIZES, [2, self._long]]), chance.choice(_RANKS)
        self._element = chance.choice(elements)

    def known(self, term: Term) -> Term:
        """What it stands for so far."""
        while isinstance(term, Unknown) and term in self._bound:
            term = self._bound[term]
        return term

    def unify(self, first: Term, *others: Term) -> None:
        for other in others:
            a, b = sorted(map(self.known, (first, other)), key=lambda t: not isinstance(t, Unknown))
            if a is b:
                continue
            if isinstance(a, Unknown):
                if self._holds(b, a):
                    raise MisfitError
                self._bound[a] = b
            elif isinstance(a, tuple) and isinstance(b, tuple) and len(a) == len(b):
                for pair in zip(a, b, strict=True):
                    self.unify(*pair)
            elif a != b:
                raise MisfitError

    def _holds(self, term: Term, unknown: Unknown) -> bool:
        term = self.known(term)
        parts = [term.rest] if isinstance(term, Fields) else term if isinstance(term, tuple) else ()
        return term is unknown or any(self._holds(part, unknown) for part in parts)

    def choose(self, target: Term, options: Iterable[Term]) -> Term:
        """One of the options that fit, now."""
        shuffled, before = list(options), self._bound
        self.chance.shuffle(shuffled)
        for option in shuffled:
            self._bound = dict(before)
            try:
                self.unify(target, option)
            except MisfitError:
                continue
            return option
        raise MisfitError

    def choose_later(
        self, target: Term, options: Callable[[], Iterable[Term]], *, is_open: bool = False
    ) -> None:
        """Once all that must be equal is known. `options` may ask for other values."""
        self._choices.append(_Choice(target, options, is_open))

    def choose_first(self, target: Term, options: Callable[[], Iterable[Term]]) -> None:
        """Likewise, but ahead of the choices that the ops have left."""
        self._choices.insert(0, _Choice(target, options, False))

    def derive(self, target: Term, compute: Callable[..., int], *inputs: Term) -> None:
        self.choose_later(target, lambda: [compute(*map(self.number, inputs))])

    def items(self, list_: Term, length: int | None = None) -> list[Term]:
        """A list whose end is open gets this length, or else a random one."""
        items, rest = self._spine(list_)
        if length is None:
            rank = self._rank if self._is_favoured() else self.chance.choice(_RANKS)
            length = len(items) if rest == NIL else max(len(items), rank)
        items += [Unknown() for _ in range(length - len(items))]
        self.unify(list_, listed(items[:length]))
        return items

    def alike(self, *lists: Term) -> list[list[Term]]:
        """The items of lists that have one length."""
        first = max(
            lists, key=lambda each: (self._spine(each)[1] == NIL, len(self._spine(each)[0]))
        )
        length = len(self.items(first))
        return [self.items(each, length) for each in lists]

    def _spine(self, list_: Term) -> tuple[list[Term], Term]:
        items = []
        while isinstance(list_ := self.known(list_), tuple) and list_[0] == "Item":
            items.append(list_[1])
            list_ = list_[2]
        return items, list_

    def field(self, dictionary: Term, key: str, absent: Term = None) -> Term:
        """`absent` is its value if the pattern rules it out."""
        while (dictionary := self.known(dictionary)) is not None:
            if isinstance(dictionary, Unknown):
                self.unify(dictionary, dictionary := Fields({key: Unknown()}, Unknown()))
            if not isinstance(dictionary, Fields):
                raise MisfitError
            if key in dictionary.given:
                return dictionary.given[key]
            dictionary = dictionary.rest
        return absent

    def restrict(self, type: Term, kinds: frozenset[str]) -> None:
        """Its elements are of these kinds."""
        self._kinds.append((type, kinds))

    def solve(self) -> None:
        allowed: dict[Term, frozenset[str]] = {}
        for type, kinds in self._kinds:
            element = self.element(type)
            allowed[element] = allowed.get(element, kinds) & kinds
        for element, kinds in allowed.items():
            if isinstance(element, Unknown):
                self._choose_element(element, kinds)
            elif not isinstance(element, str) or kind_of(element) not in kinds:
                raise MisfitError
        while self._choices:
            self._make(self._choices.pop(0))

    def _choose_element(self, element: Unknown, kinds: frozenset[str]) -> None:
        if kind_of(self._element) in kinds and self._is_favoured():
            self.unify(element, self._element)
        else:
            self.choose(element, (each for each in self._elements if kind_of(each) in kinds))

    def _is_favoured(self) -> bool:
        return self.chance.random() < _SHARE_OF_FAVOURITE

    def _make(self, choice: _Choice) -> None:
        if not choice.is_open or isinstance(self.known(choice.target), Unknown):
            options = list(choice.options())
            if not choice.is_open or isinstance(self.known(choice.target), Unknown):
                self.choose(choice.target, options)

    def number(self, term: Term) -> int:
        """One that nothing else decides is a size."""
        for choice in list(self._choices) if isinstance(self.known(term), Unknown) else ():
            if self.known(choice.target) is self.known(term):
                self._choices.remove(choice)
                self._make(choice)
                break
        if isinstance(self.known(term), Unknown):
            self.unify(term, self.chance.choice(self._sizes))
        if not isinstance(number := self.known(term), int):
            raise MisfitError
        return number

    def numbers(self, list_: Term) -> list[int]:
        return [self.number(item) for item in self.items(list_)]

    def element(self, type: Term) -> Term:
        type = self.known(type)
        return self.known(type[2]) if isinstance(type, tuple) and len(type) == 3 else type

    def type_text(self, type: Term) -> str:
        if isinstance(element := self.element(type), Unknown):
            self._choose_element(element, SCALARS)
        type = self.known(type)
        if isinstance(type, str):
            return type
        if not isinstance(type, tuple) or type[0] in ("Item", "Nil"):
            raise MisfitError
        shape = self.numbers(type[1])
        sizes = "".join("?x" if size == -1 else f"{size}x" for size in shape)
        if "-" in sizes or shape.count(self._long) > 1 or not isinstance(self.element(type), str):
            raise MisfitError
        return f"{type[0]}<{sizes}{self.element(type)}>"

    def shown(self, term: Term) -> str:
        """As a rule would write it, with `_` for what was never needed."""
        term = self.known(term)
        if isinstance(term, Fields):
            parts = [f"{key} {self.shown(value)}" for key, value in term.given.items()]
            return "{" + " ".join([*parts, self.shown(term.rest).strip("{}_")]).strip() + "}"
        if isinstance(term, tuple) and term[0] in ("Item", "Nil"):
            return f"[{' '.join(map(self.shown, self._spine(term)[0]))}]"
        if isinstance(term, tuple):
            return f"({' '.join(map(self.shown, term))})"
        return "_" if term is None or isinstance(term, Unknown) else str(term)
