"""Checks a rule file as it is written, so that a fault is shown in the author's own words."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import chain

from egsink._dialects.registry import Dialects
from egsink._rulebook.files import ROOT, Declaration, Rule
from egsink._rulebook.patterns import (
    NAMED_NUMBERS,
    OPTION_SORTS,
    is_pattern,
    names_pattern,
    read_pattern,
)
from egsink._rulebook.sexp import Expression, Form, did_you_mean, head, is_variable, show

_FUNCTIONS = {
    **dict.fromkeys(("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "min", "max"), 2),
    **dict.fromkeys(("not-i64", "abs", "log2"), 1),
}
_ORDERS = ("<", "<=", ">", ">=")
_ACTIONS = ("let", "union", "set")
_PLAIN_SORTS = ("i64", "String")
_MERGES = re.compile(r"old|new|\((min|max|&|\|) (old new|new old)\)")
_NAME = re.compile(r"[^\W\d][\w?!'*<>=+-]*")
_FACT = "fact"
_DESCRIPTIONS = {
    "i64": "a number",
    "String": "a string",
    "Term": "a term",
    "Region": "a scope",
    "OpKind": "a kind of op",
    "Data": "a list or an attribute",
    _FACT: "a fact",
}


def check_declaration(declaration: Declaration, tables: Mapping[str, Declaration]) -> None:
    name, written, error = declaration.name, declaration.written, declaration.source.error
    reserved = (*_FUNCTIONS, *_ACTIONS, *_PLAIN_SORTS, *NAMED_NUMBERS)
    if names_pattern(name) or name in reserved or not _NAME.fullmatch(name):
        raise error(f"'{name}' cannot be the name of a {declaration.keyword}", written, name)
    sorts = [found.name for found in tables.values() if found.keyword == "sort"]
    known = [*_PLAIN_SORTS, *sorts]
    for sort in (*declaration.columns, declaration.output):
        if sort is not None and sort not in known:
            where = written[2] if sort in declaration.columns else written
            assert isinstance(where, Form)
            raise error(f"unknown sort '{sort}'{did_you_mean(sort, known)}", where, sort)
    if declaration.keyword == "constructor" and declaration.output not in sorts:
        cause = f"a constructor cannot give '{declaration.output}'; declare a function"
        raise error(cause, written, declaration.output)
    if declaration.keyword == "function":
        merge = _MERGES.fullmatch(show(written[5]))
        if merge is None or (merge[1] and declaration.output != "i64"):
            cause = "expected :merge old or new, or for numbers (min old new), max, & or |"
            raise error(cause, written, written[5])


def check_rule(rule: Rule, tables: Mapping[str, Declaration], dialects: Dialects) -> None:
    _Checker(rule, tables, dialects).check()


class _Checker:
    def __init__(self, rule: Rule, tables: Mapping[str, Declaration], dialects: Dialects) -> None:
        self._rule = rule
        self._error = rule.source.error
        self._tables = tables
        self._dialects = dialects
        self._sorts: dict[str, str] = {}
        self._bound: set[str] = set()
        self._needed: list[tuple[str, Form]] = []
        """Variables that the query computes with, so that something else must bind them."""
        self._equations: list[Form] = []
        self._in_query = True
        self._own_are_bound = False
        """The author's query is over. What the actions add to it binds none of their variables."""

    def check(self) -> None:
        query, guards, conditions, actions = self._rule.translation
        for facts in (chain(query, *guards), conditions):
            for fact in facts:
                self._fact(self._listed(fact, "a fact"))
            self._solve_equations()
            self._own_are_bound = True
        for variable, where in self._needed:
            self._check_bound(variable, where)
        self._in_query = False
        for action in actions:
            self._action(self._listed(action, "an action"))

    def _listed(self, item: Expression, what: str) -> Form:
        if isinstance(item, Form):
            return item
        around = (side for side in self._rule.written if isinstance(side, Form) and item in side)
        raise self._error(f"expected {what} in parentheses of its own", next(around), item)

    def _fact(self, fact: Form) -> None:
        name = head(fact)
        if name in ("=", "!="):
            self._count(fact, 2)
            self._equations.append(fact)
            self._equation(fact)
        elif name in _ORDERS:
            self._operands(fact, ["i64", "i64"], binds=False)
        else:
            self._sort(fact, fact, None)

    def _equation(self, fact: Form) -> None:
        left, right = fact[1:]
        sort = self._sort(left, fact, None, binds=False)
        sort = self._sort(right, fact, sort, binds=False)
        if sort == _FACT:
            raise self._error("a fact is no value; write it by itself", fact)
        self._sort(left, fact, sort, binds=False)

    def _solve_equations(self) -> None:
        """`(= x y)` binds either side once the other is known, in any order."""
        for _ in self._equations:
            for fact in self._equations:
                for side, other in (fact[1:], fact[:0:-1]):
                    if head(fact) == "=" and isinstance(side, str) and self._is_known(other):
                        self._bound.update([side] * self._may_bind(side))
        for fact in self._equations * 2:
            self._equation(fact)

    def _may_bind(self, variable: str) -> bool:
        return not self._own_are_bound or "~" in variable

    def _is_known(self, value: Expression) -> bool:
        if isinstance(value, str):
            return value in self._bound or value in NAMED_NUMBERS or not is_variable(value)
        return head(value) not in _FUNCTIONS or all(map(self._is_known, value[1:]))

    def _action(self, action: Form) -> None:
        name = head(action)
        if name in _ACTIONS:
            self._count(action, 2)
        if name == "let":
            variable = action[1]
            if (
                not isinstance(variable, str)
                or not is_variable(variable)
                or self._is_known(variable)
            ):
                raise self._error("'let' takes a name that is not yet in use", action, variable)
            self._sorts[variable] = self._sort(action[2], action, None) or _FACT
            self._bound.add(variable)
        elif name == "union":
            sort = self._sort(action[1], action, None)
            if sort not in self._tables:
                raise self._error("only terms can be made equal", action, action[1])
            self._sort(action[2], action, sort)
        elif name == "set":
            target, table = action[1], self._tables.get(head(action[1]))
            if isinstance(target, str) or table is None or table.keyword != "function":
                raise self._error("expected (set (FUNCTION ...) VALUE)", action, target)
            self._operands(target, list(table.columns))
            self._sort(action[2], action, table.output)
        elif name in ("=", "!=", *_ORDERS):
            raise self._error(f"'{name}' is a test, which belongs in the query", action)
        else:
            self._sort(action, action, None)

    def _sort(
        self, item: Expression, where: Form, expected: str | None, *, binds: bool = True
    ) -> str | None:
        if isinstance(item, Form):
            found: str | None = self._call(item)
        elif item in NAMED_NUMBERS:
            found = "i64"
        elif is_variable(item):
            found = self._variable(item, where, expected, binds)
        else:
            found = self._literal(item, where)
        if expected is not None and found not in (None, expected):
            shown = "the pattern" if item == ROOT else f"'{head(item) or item}'"
            cause = f"expected {_describe(expected)}, but {shown} is {_describe(found or '')}"
            if expected == "Term" and isinstance(item, str) and item.lstrip("-").isdecimal():
                cause += f"; write (Int {item})"
            raise self._error(cause, where, item)
        return found or expected

    def _variable(self, name: str, where: Form, expected: str | None, binds: bool) -> str | None:
        if name in ("true", "false"):
            cause = f"'{name}' is no value here; as an i1, true is (Int -1) and false is (Int 0)"
            raise self._error(cause, where, name)
        if ("~" in name and name in self._rule.source.text) or name[0] in ":.+":
            raise self._error(f"'{name}' cannot be the name of a variable", where, name)
        if name == "_" and self._in_query and binds:
            return expected
        if not self._in_query:
            self._check_bound(name, where)
        elif binds and self._may_bind(name):
            self._bound.add(name)
        else:
            self._needed.append((name, where))
        return self._sorts.setdefault(name, expected) if expected else self._sorts.get(name)

    def _check_bound(self, name: str, where: Form) -> None:
        if name not in self._bound or name == "_":
            hint = did_you_mean(name, sorted(n for n in self._bound if "~" not in n and n != "_"))
            raise self._error(f"nothing in the pattern binds '{name}'{hint}", where, name)

    def _literal(self, text: str, where: Form) -> str:
        if text[0] == '"':
            return "String"
        if not re.fullmatch("-?[0-9]+", text):
            raise self._error(f"expected a whole number in decimal, not '{text}'", where, text)
        if len(text) > 20 or not -(1 << 63) <= int(text) < 1 << 63:
            raise self._error("this number does not fit in 64 bits, signed", where, text)
        return "i64"

    def _call(self, call: Form) -> str:
        name = head(call)
        if is_pattern(call):
            pattern = read_pattern(call, self._rule.source, self._dialects)
            self._sort(pattern.number, call, "i64")
            for operand in pattern.operands:
                self._sort(operand, call, "Term")
            for key, value in pattern.options.items():
                self._sort(value, call, OPTION_SORTS[key])
            return "Term"
        if name in _FUNCTIONS:
            self._operands(call, ["i64"] * _FUNCTIONS[name], binds=False)
            return "i64"
        table = self._tables.get(name)
        if not name:
            raise self._error("expected a name after '('", call)
        if name in ("=", "!=", *_ORDERS, *_ACTIONS):
            raise self._error(f"'{name}' cannot stand here", call)
        if table is None or table.keyword == "sort":
            known = [*self._tables, *self._dialects.names("arith"), "Int", "Float"]
            hint = (
                "" if table else did_you_mean(name, known) or did_you_mean(f"arith.{name}", known)
            )
            raise self._error(f"no relation or term is named '{name}'{hint}", call, name)
        if table.keyword == "function" and not self._in_query:
            cause = f"an action cannot read '{name}'; bind it in the query with (= x ({name} ...))"
            raise self._error(cause, call)
        self._operands(call, list(table.columns))
        return table.output or _FACT

    def _operands(self, call: Form, sorts: list[str], *, binds: bool = True) -> None:
        self._count(call, len(sorts))
        for operand, sort in zip(call[1:], sorts, strict=True):
            self._sort(operand, call, sort, binds=binds)

    def _count(self, call: Form, count: int) -> None:
        if len(call) != count + 1:
            takes = f"{count} operand{'s' * (count != 1)}"
            raise self._error(f"'{head(call)}' takes {takes}, not {len(call) - 1}", call)


def _describe(sort: str) -> str:
    return _DESCRIPTIONS.get(sort, f"of sort {sort}")
