"""Compiles what a rule computes and builds. Nothing can recurse, so every expression ends."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Iterator, Set
from itertools import pairwise
from typing import Any

from egsink._dataflow.attributes import Dictionary
from egsink._dataflow.bodies import NAMED_BODIES
from egsink._dataflow.types import Type
from egsink._format3.functions import FUNCTIONS, SITE_FUNCTIONS
from egsink._format3.patterns import Patterns, Test
from egsink._format3.site import NODES, SITE, Code, NoMatchError, RuleError, Site, Variables
from egsink._format3.syntax import NOT_LITERAL, Syntax, is_op, literal
from egsink._format3.watching import watched
from egsink._rulebook.sexp import Expression, Form, did_you_mean, head, show, split_options

_NEEDS_TYPE = ("broadcast", "reshape", "iota", "convert", "bitcast")
"""The roles whose operands do not tell the type of their result."""


class Expressions:
    def __init__(self, syntax: Syntax) -> None:
        self._syntax = syntax
        self.builds_branch = False
        self._forms: dict[str, Callable[[Form, Set[str]], Code]] = {
            "[": self._list,
            "{": self._dictionary,
            "and": self._logic,
            "or": self._logic,
            "when": self._when,
            "let": self._let,
            "each": self._each,
            "all": self._each,
            "some": self._each,
            "fold": self._fold,
            "body": self._body,
            "if": self._if,
            "for": self._for,
            "carry": self._carry,
            "stacked": self._stacked,
            "beside": self._beside,
        }

    def is_form(self, name: str) -> bool:
        return name in (*self._forms, "op", "Splat")

    def code(self, written: Expression, bound: Set[str], *, replaces: bool = False) -> Code:
        """If it `replaces` a value, an op can take its type from that."""
        syntax, name = self._syntax, head(written)
        if isinstance(written, str):
            if (constant := literal(written)) is not NOT_LITERAL:
                return lambda variables: constant
            if written not in bound:
                hint = did_you_mean(written, bound)
                raise syntax.error(f"nothing gives '{written}' a value{hint}", written)
            return lambda variables: variables[written]
        code = self._compound(name, written, bound, replaces)
        return code if syntax.is_built_in else watched(code, written, syntax.source)

    def _compound(self, name: str, written: Form, bound: Set[str], replaces: bool) -> Code:
        if not name:
            raise self._syntax.error("expected (FUNCTION ARGUMENT...), or [ITEM...]", written)
        if name in self._forms:
            return self._forms[name](written, bound)
        if name == "Splat":
            return self._splat(written, bound, replaces)
        if is_op(written):
            return self._op(written, bound, replaces)
        return self._call(name, written, bound)

    def _items(self, items: list[Expression], where: Form, bound: Set[str]) -> Code:
        """Gives a tuple. The items of a list behind an `&` stand in its place."""
        if items[-1:] == ["&"] or ("&", "&") in pairwise(items):
            raise self._syntax.error("expected a list after '&'", where, "&")
        parts = [
            (before == "&", self.code(item, bound))
            for before, item in zip(["", *items], items, strict=False)
            if item != "&"
        ]
        if "&" not in items:
            return lambda variables: tuple([code(variables) for _, code in parts])
        return lambda variables: tuple(
            [
                x
                for is_list, code in parts
                for x in (code(variables) if is_list else [code(variables)])
            ]
        )

    def _call(self, name: str, written: Form, bound: Set[str]) -> Code:
        syntax = self._syntax
        if name not in (*syntax.definitions, *FUNCTIONS, *SITE_FUNCTIONS):
            hint = did_you_mean(
                name, [*syntax.definitions, *FUNCTIONS, *SITE_FUNCTIONS, *self._forms]
            )
            raise syntax.error(f"no function is named '{name}'{hint}", written, name)
        arguments = self._items(written[1:], written, bound)
        if name in syntax.definitions:
            parameters, code, depth = syntax.definitions[name]
            syntax.depth = max(syntax.depth, depth)
            syntax.count(written, len(parameters), len(parameters))

            def call(variables: Variables) -> Any:
                local = dict(zip(parameters, arguments(variables), strict=True))
                local[SITE] = variables[SITE]
                local[SITE].spend(1)
                return code(local)

            return call
        if not syntax.is_built_in:
            syntax.count(written, *_arity(name))
        if name in SITE_FUNCTIONS:
            at_site = SITE_FUNCTIONS[name]
            return lambda variables: at_site(variables[SITE], *arguments(variables))
        function = FUNCTIONS[name]
        return lambda variables: function(*arguments(variables))

    def _list(self, written: Form, bound: Set[str]) -> Code:
        return self._items(written[1:], written, bound)

    def _dictionary(self, written: Form, bound: Set[str]) -> Code:
        entries, rest = self._syntax.entries(written)
        codes = [(key, self.code(value, bound)) for key, value in entries.items()]
        others = self.code(rest, bound) if rest else lambda variables: ()
        return lambda variables: Dictionary(
            others(variables), **{key: code(variables) for key, code in codes}
        )

    def _logic(self, written: Form, bound: Set[str]) -> Code:
        codes = [self.code(item, bound) for item in written[1:]]
        combine = all if head(written) == "and" else any
        return lambda variables: combine(holds(code, variables) for code in codes)

    def _when(self, written: Form, bound: Set[str]) -> Code:
        parts = self._syntax.expect(written, "FACT THEN ELSE")
        fact, then, otherwise = (self.code(part, bound) for part in parts)
        return lambda variables: (then if holds(fact, variables) else otherwise)(variables)

    def _pairs(self, written: Expression, bound: set[str]) -> Iterator[tuple[Test, Code]]:
        """Of `[PATTERN VALUE ...]`. Each value sees the names before it, and they all are new."""
        items = self._syntax.brackets(written, "[NAME VALUE ...]")
        if not items or len(items) % 2:
            raise self._syntax.error("expected [NAME VALUE ...]", written)
        for pattern, value in zip(items[::2], items[1::2], strict=True):
            code, names = self.code(value, bound), set[str]()
            yield Patterns(self._syntax, names).data(pattern), code
            bound |= names

    def _let(self, written: Form, bound: Set[str]) -> Code:
        bindings, result = self._syntax.expect(written, "[NAMES] RESULT")
        pairs = [*self._pairs(bindings, inner := {*bound})]
        code = self.code(result, inner)

        def run(variables: Variables) -> Any:
            local = dict(variables)
            for bind, value in pairs:
                _bind(bind, value(local), local)
            return code(local)

        return run

    def _each(self, written: Form, bound: Set[str]) -> Code:
        parts, options = split_options(written, written, self._syntax.source, (":if",))
        bindings, result = self._syntax.expect(_like(written, parts), "[NAMES] RESULT")
        pairs = [*self._pairs(bindings, inner := {*bound})]
        code, test = self.code(result, inner), self.code(options.get(":if", "true"), inner)
        if head(written) == "each":
            return lambda variables: tuple(
                [code(local) for local in _visits(pairs, dict(variables)) if holds(test, local)]
            )
        combine = all if head(written) == "all" else any
        return lambda variables: combine(
            holds(code, local) for local in _visits(pairs, dict(variables)) if holds(test, local)
        )

    def _fold(self, written: Form, bound: Set[str]) -> Code:
        start, bindings, result = self._syntax.expect(written, "[TOTAL-AND-START] [NAMES] NEXT")
        pairs = [*self._pairs(bindings, inner := {*bound})]
        (bind, first), *others = self._pairs(start, with_total := {*bound})
        if others:
            raise self._syntax.error("expected [TOTAL START]", start)
        code = self.code(result, inner | with_total)

        def run(variables: Variables) -> Any:
            total = first(variables)
            for local in _visits(pairs, dict(variables)):
                _bind(bind, total, local)
                total = code(local)
            return total

        return run

    def _body(self, written: Form, bound: Set[str]) -> Code:
        (combiner,) = self._syntax.expect(written, "OP")
        if combiner not in NAMED_BODIES:
            self._syntax.entry(show(combiner), written)
        return lambda variables: combiner

    def _splat(self, written: Form, bound: Set[str], replaces: bool) -> Code:
        items, options = split_options(written[1:], written, self._syntax.source, (":type",))
        if len(items) != 1 or not (replaces or options):
            raise self._syntax.error("expected (Splat ELEMENT :type TYPE)", written)
        number = self.code(items[0], bound)
        type = self.code(options[":type"], bound) if options else _expected
        return lambda variables: variables[SITE].splat(number(variables), type(variables))

    def _op(self, written: Form, bound: Set[str], replaces: bool) -> Code:
        op = self._syntax.op(written, (":type", ":shape", ":element"))
        name = self.code(op.name, bound)
        attributes = self.code(op.attributes or Form(["{"]), bound)
        operands = self._items(op.operands, written, bound)
        stated = {key: self.code(value, bound) for key, value in op.options.items()}
        entry = self._syntax.dialects.entry(head(written))
        if replaces and not stated and (entry is None or entry.role in _NEEDS_TYPE):
            stated[":type"] = _expected
        type, shape, element = (
            stated.get(key, _nothing) for key in (":type", ":shape", ":element")
        )

        def build(variables: Variables) -> Any:
            whole: Type | None = type(variables)
            result = (
                (whole.shape, whole.element) if whole else (shape(variables), element(variables))
            )
            site: Site = variables[SITE]
            return site.op(name(variables), attributes(variables), operands(variables), *result)

        return build

    def _if(self, written: Form, bound: Set[str]) -> Code:
        self.builds_branch = True
        parts, options = split_options(written, written, self._syntax.source, (":chance",))
        parts = self._syntax.expect(_like(written, parts), "CONDITION THEN ELSE")
        condition, then, otherwise = (self.code(part, bound) for part in parts)
        chance = self.code(options.get(":chance", "0.5"), bound)
        return lambda variables: variables[SITE].choice(
            condition(variables),
            chance(variables),
            (lambda: then(variables), lambda: otherwise(variables)),
        )

    def _for(self, written: Form, bound: Set[str]) -> Code:
        names, outer, nexts = self._syntax.loop(written)
        given = self._items(outer, written, bound)
        body = self._items(nexts, written, {*bound, *names})

        def build(variables: Variables) -> Any:
            values = given(variables)
            finals = variables[SITE].loop(
                values[:3],
                values[3:],
                lambda xs: body(variables | dict(zip(names, xs, strict=True))),
            )
            return finals[0] if len(finals) == 1 else tuple(finals)

        return build

    def _carry(self, written: Form, bound: Set[str]) -> Code:
        header, *parts = self._syntax.expect(written, "[NAME-AND-FIRST] NEXT OLD")
        pair = self._syntax.brackets(header, "[NAME FIRST]")
        if len(pair) != 2:
            raise self._syntax.error("expected [NAME FIRST]", header)
        name, first = self._syntax.name(pair[0]), self.code(pair[1], bound)
        after, old = (self.code(part, {*bound, name}) for part in parts)
        return lambda variables: variables[SITE].carry(
            variables[NODES][0],
            lambda: first(variables),
            lambda value: after(variables | {name: value}),
            lambda value: old(variables | {name: value}),
        )

    def _beside(self, written: Form, bound: Set[str]) -> Code:
        place, code = (self.code(x, bound) for x in self._syntax.expect(written, "VALUE RESULT"))

        def build(variables: Variables) -> Any:
            with variables[SITE].inside(place(variables).scope):
                return code(variables)

        return build

    def _stacked(self, written: Form, bound: Set[str]) -> Code:
        if len(written) < 4:
            raise self._syntax.error("expected (stacked LOOP FIRST UPDATE INDEX...)", written)
        loop, first = (self.code(part, bound) for part in written[1:3])
        inner = self._items(written[3:], written, bound)
        return lambda variables: variables[SITE].stacked(
            loop(variables), first(variables), lambda: inner(variables)
        )


def holds(fact: Code, variables: Variables) -> bool:
    """A fact that reads past the end of a list, or divides by zero, does not hold."""
    try:
        found = fact(variables)
    except (NoMatchError, IndexError, ZeroDivisionError, OverflowError):
        return False
    if not isinstance(found, bool):
        raise RuleError("it has a guard that is neither true nor false")
    return found


def _arity(name: str) -> tuple[int, float]:
    """The fewest and the most arguments of a function."""
    listed = [*inspect.signature(SITE_FUNCTIONS.get(name) or FUNCTIONS[name]).parameters.values()]
    named = [each for each in listed if each.kind is not each.VAR_POSITIONAL]
    own = named[name in SITE_FUNCTIONS :]
    least = sum(each.default is each.empty for each in own)
    return least, len(own) if len(named) == len(listed) else math.inf


def _like(written: Form, items: list[Expression]) -> Form:
    made = Form(items)
    made.offset = written.offset
    return made


def _bind(bind: Test, value: Any, variables: Variables) -> None:
    if not bind(value, variables):
        raise NoMatchError


def _visits(pairs: list[tuple[Test, Code]], variables: Variables) -> Iterator[Variables]:
    """Each combination of the lists' items, the last varying fastest."""
    (bind, listed), *inner = pairs
    items = listed(variables)
    variables[SITE].spend(len(items))
    for item in items:
        _bind(bind, item, variables)
        if inner:
            yield from _visits(inner, variables)
        else:
            yield variables


def _expected(variables: Variables) -> Any:
    return variables[SITE].expected


def _nothing(variables: Variables) -> None:
    return None
