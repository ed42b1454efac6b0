"""Leads from the values of an e-graph back to the terms and scopes that lowering made."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from egsink._explain.census import Key
from egsink._lowering.lowered import LoweredFunction
from egsink._saturation.queries import Snapshot
from egsink._terms.terms import Scope, Tag, Term, outermost

Located = tuple[LoweredFunction, Key]
"""An op of one function. Inlining gives several functions an op of the same key."""


class Inputs:
    def __init__(self, snapshot: Snapshot, functions: Sequence[LoweredFunction]) -> None:
        self.snapshot = snapshot
        self.functions = functions
        self.terms = functions[0].terms
        self._owners = {function.root: function for function in functions}
        for scope in self.terms.scopes:
            if scope.parent is not None:
                self._owners[scope] = self._owners[scope.parent]
        self._terms: dict[Hashable, list[Term]] = defaultdict(list)
        for term in self.terms.all:
            self._terms[self.class_of(term)].append(term)
        views = snapshot.table("In").items()
        self._inward = {outer: inner for (_, outer), inner in views}
        self._outward = {inner: outer for (_, outer), inner in views}
        self._constants = {out: row[1:] for row, out in snapshot.table("Const").items()}
        self._lists = {out: row for row, out in snapshot.table("Cons").items()}
        self._scopes = {
            out: row[-1] for name in ("Root", "Scope") for row, out in snapshot.table(name).items()
        }

    def function_of(self, scope: Scope) -> LoweredFunction:
        return self._owners[scope]

    def class_of(self, term: Term) -> Hashable:
        return self.snapshot.table("Input").get((term.id,))

    def term(self, value: Hashable) -> Term | None:
        """The input term that a class holds or views, or that was hoisted to there."""
        seen = set()
        while value not in self._terms and value in self._inward and value not in seen:
            seen.add(value)
            value = self._inward[value]
        terms = [outermost(term) for term in self._terms.get(value, ())]
        return min(terms, key=lambda term: (term.tag is not Tag.CONST, term.id), default=None)

    def scope(self, value: Hashable) -> Scope | None:
        number, scopes = self._scopes.get(value), self.terms.scopes
        return scopes[number] if isinstance(number, int) and 0 < number < len(scopes) else None

    def identity(self, value: Hashable) -> Hashable:
        """The same for a value, or a list of values, in every scope that sees it."""
        if value in self._constants:
            return self._constants[value]
        if value in self._lists:
            return tuple(map(self.identity, self._lists[value]))
        outer = self._outward.get(value, value)
        return value if outer == value else self.identity(outer)
