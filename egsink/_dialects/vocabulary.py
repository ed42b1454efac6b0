"""Which ops stand for a new value or new control flow in one function."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Generic, NamedTuple, TypeVar

from egsink._dialects.back_end import BackEnd, wrapped
from egsink._dialects.conditions import element_of
from egsink._dialects.entry import Entry
from egsink._dialects.registry import Dialects
from egsink._forms import Branch, CountedLoop, Jump, WhileLoop

COMMON = ("arith", "scf", "ub")
"""These serve a function whose own dialects have no such ops."""

F = TypeVar("F")


class Spelling(NamedTuple):
    name: str
    properties: dict[str, str]


class Named(NamedTuple, Generic[F]):
    name: str
    form: F


class Vocabulary:
    """`own` are the function's dialects, the most used first, and `around` are its module's."""

    def __init__(self, dialects: Dialects, own: Sequence[str], around: frozenset[str]) -> None:
        self._dialects = dialects
        self._own = own
        self._around = around
        self._spellings: dict[tuple[str, int, bool], Spelling | None] = {}

    def spell(self, meaning: str, variant: int = 0, type: str = "") -> Spelling | None:
        """None if that would bring a common dialect into a function that has its own instead.

        `type` is that of the last operand.
        """
        key = meaning, variant, element_of(type) == "i1"
        if key not in self._spellings:
            self._spellings[key] = next(self._candidates(*key), None)
        return self._spellings[key]

    def computing(self, operation: str) -> Spelling:
        """The op for what `computes` calls an operation, from a common dialect if need be."""
        name = next(name for name, entry in self._entries(COMMON) if entry.computes == operation)
        return self.spell(name) or Spelling(name, {})

    @cached_property
    def has_undef(self) -> bool:
        return any(entry.undef for _, entry in self._entries(self._own))

    @cached_property
    def back_end(self) -> BackEnd | None:
        """None for a function that also has ops of the common dialects."""
        found = (entry.back_end for _, entry in self._entries(self._own))
        return None if self._takes_common else next(filter(None, found), None)

    def scalar(self, type: str) -> str:
        """How the function writes the type of one number."""
        return wrapped(type) if self.back_end else type

    @cached_property
    def branch(self) -> Named[Branch] | None:
        """One on a bit. Code that branches only by jumps, or on another type, has none."""
        for dialects in (self._own, sorted(self._around), COMMON):
            found = list(self._all(Branch, dialects))
            if found or self._find(Jump, dialects):
                bit = self.scalar("i1")
                return next((each for each in found if each.form.condition_type == bit), None)
        return None

    def counted_loop(self, like: str) -> Named[CountedLoop] | None:
        """One that can be built, from the dialect of the op `like` if it has one."""
        found = self._all(CountedLoop, (dialect_of(like), *self._own))
        return next((each for each in found if each.form.is_buildable), None)

    def while_loop(self, like: str) -> Named[WhileLoop] | None:
        return self._find(WhileLoop, (dialect_of(like), *COMMON))

    def jump(self, like: str) -> str | None:
        found = self._all(Jump, [dialect_of(like)])
        return next((name for name, form in found if not form.has_selector), None)

    @cached_property
    def _foreign(self) -> list[tuple[str, Entry]]:
        return [(name, each) for name, entry in self._entries(self._own) for each in entry.variants]

    @cached_property
    def _takes_common(self) -> bool:
        has_native = any(entry.signature for _, entry in self._entries(self._own))
        return has_native or not self._foreign or not set(COMMON).isdisjoint(self._own)

    def _candidates(self, meaning: str, variant: int, bits: bool) -> Iterator[Spelling]:
        native, dialect = self._dialects.entry(meaning), dialect_of(meaning)
        if native is None:
            yield Spelling(meaning, {})
            return
        predicate = (
            dict(enumerate(native.predicates)).get(variant, "") if native.predicates else None
        )
        options = [(name, entry) for name, entry in self._foreign if entry.means == meaning]
        if dialect in self._own or (dialect in COMMON and self._takes_common):
            options.insert(0, (meaning, native))
        elif dialect not in COMMON and not self.back_end:
            options.append((meaning, native))
        for name, entry in options:
            if not entry.holds_for(predicate, bits=bits):
                continue
            if predicate is None:
                yield Spelling(name, {})
            elif predicate in entry.predicates:
                yield Spelling(name, {entry.predicate_key: entry.predicates[predicate]})

    def _find(self, kind: type[F], dialects: Sequence[str]) -> Named[F] | None:
        return next(self._all(kind, dialects), None)

    def _all(self, kind: type[F], dialects: Sequence[str]) -> Iterator[Named[F]]:
        entries = self._entries(dialects)
        return (Named(name, entry.form) for name, entry in entries if isinstance(entry.form, kind))

    def _entries(self, dialects: Sequence[str]) -> Iterator[tuple[str, Entry]]:
        return (each for dialect in dialects for each in self._dialects.entries(dialect).items())


@lru_cache(maxsize=256)
def vocabulary_of(
    dialects: Dialects, own: tuple[str, ...] = (), around: frozenset[str] = frozenset()
) -> Vocabulary:
    return Vocabulary(dialects, own, around)


def dialect_of(name: str) -> str:
    return name.partition(".")[0]
