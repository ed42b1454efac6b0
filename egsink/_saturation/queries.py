"""Asks an e-graph for the matches of patterns, through rules that only record their bindings."""

from __future__ import annotations

import itertools
import operator
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace

from egsink._engine import Engine
from egsink._rulebook import sexp
from egsink._rulebook.files import Declaration, Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import Expression, form, head, show

Bindings = dict[str, Hashable]
Declarations = Mapping[str, Declaration]

_ARITHMETIC = frozenset(("+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "not-i64"))
_serial = itertools.count()


class WholeRulebook(Rulebook):
    """Keeps the rules that cannot fire or that no other needs, so that every table can be asked."""

    def applicable(self, phases: Sequence[str], present: object) -> list[Rule]:
        return self.in_phases(phases)


class Snapshot:
    """The tables of an e-graph, with numbers and strings decoded. Other values are opaque."""

    def __init__(self, engine: Engine, declarations: Declarations) -> None:
        self.declarations = declarations
        self._tables = engine.tables()
        self._decoders = {"i64": engine.integer, "String": engine.string}
        self._read: dict[str, dict[tuple[Hashable, ...], Hashable]] = {}

    def table(self, name: str) -> dict[tuple[Hashable, ...], Hashable]:
        """The output of each row, by its columns."""
        if name not in self._read:
            found = self.declarations.get(name)
            self._read[name] = (
                self.decoded(name, found.columns, found.output or "") if found else {}
            )
        return self._read[name]

    def decoded(
        self, name: str, sorts: Sequence[str], output: str = ""
    ) -> dict[tuple[Hashable, ...], Hashable]:
        *columns, last = (self._decoders.get(sort, _same) for sort in (*sorts, output))
        return {
            tuple(map(operator.call, columns, row)): last(value)
            for row, value in self._tables.rows(name)
        }


def ask(
    engine: Engine, declarations: Declarations, questions: Sequence[Rule]
) -> tuple[list[list[Bindings]], Snapshot]:
    """The matches of each rule's query, and the tables. No rule's actions run."""
    asked = [(rule, recorded(rule, declarations)) for rule in questions]
    found, snapshot = ask_for_rows(engine, declarations, asked)
    matches = [
        [dict(zip(sorts, row, strict=True)) for row in rows]
        for (_, sorts), rows in zip(asked, found, strict=True)
    ]
    return matches, snapshot


def ask_for_rows(
    engine: Engine, declarations: Declarations, questions: Sequence[tuple[Rule, dict[str, str]]]
) -> tuple[Iterator[list[tuple[Hashable, ...]]], Snapshot]:
    """Like `ask`, but only the distinct values of the variables whose sorts come with each rule."""
    ruleset = f"question-{next(_serial)}"
    lines, asked = [f"(ruleset {ruleset})"], []
    for number, (rule, sorts) in enumerate(questions):
        name, facts = f"{ruleset}-{number}", rule.query
        probe = replace(rule, name=name, pattern=facts, guards=(), actions=(form(name, *sorts),))
        lines += [f"(relation {name} ({' '.join(sorts.values())}))", probe.text(ruleset)]
        asked.append((name, sorts))
    engine.run("\n".join([*lines, f"(run {ruleset} 1)"]))
    snapshot = Snapshot(engine, declarations)
    return ([*snapshot.decoded(name, [*sorts.values()])] for name, sorts in asked), snapshot


def is_variable(expression: Expression) -> bool:
    return isinstance(expression, str) and sexp.is_variable(expression)


def variables(expression: Expression) -> Iterator[str]:
    if not isinstance(expression, str):
        for item in expression[1:]:
            yield from variables(item)
    elif is_variable(expression):
        yield show(expression)


def calls(facts: Sequence[Expression]) -> Iterator[tuple[str, list[Expression]]]:
    """Each table or primitive that is applied, at any depth, with its arguments."""
    for fact in facts:
        if not isinstance(fact, str):
            yield head(fact), fact[1:]
            yield from calls(fact[1:])


def recorded(rule: Rule, declarations: Declarations) -> dict[str, str]:
    """The sort of each variable of the query that a table or a sum gives one, in order."""
    bound = {name for fact in rule.query for name in variables(fact)}
    sorts = _sorts(rule.query, declarations)
    return sorts | {n: s for n, s in _sorts(rule.actions, declarations).items() if n in bound}


def _sorts(facts: Sequence[Expression], declarations: Declarations) -> dict[str, str]:
    sorts: dict[str, str] = {}
    for name, arguments in calls(facts):
        columns: Sequence[str] = ()
        if name in declarations:
            columns = declarations[name].columns
        elif name == "=":
            columns = [_sort_of(side, declarations) for side in reversed(arguments)]
        for argument, sort in zip(arguments, columns, strict=False):
            if sort and is_variable(argument):
                sorts.setdefault(show(argument), sort)
    for name, sides in calls(facts):
        if name == "=" and all(map(is_variable, sides)):
            known = [sorts[side] for side in map(show, sides) if side in sorts]
            sorts |= {show(side): sort for side in sides for sort in known}
    return sorts


def _sort_of(expression: Expression, declarations: Declarations) -> str:
    name = head(expression)
    if name in declarations:
        return declarations[name].output or ""
    return "i64" if name in _ARITHMETIC else ""


def grounded(facts: Sequence[Expression], declarations: Declarations) -> tuple[Expression, ...]:
    """Without what is computed from a variable that only a guard, now left out, would bind."""
    bound: set[str] = set()
    waiting = list(facts)
    while ready := [fact for fact in waiting if _is_ready(fact, bound, declarations)]:
        bound.update(name for fact in ready for name in variables(fact))
        waiting = [fact for fact in waiting if fact not in ready]
    return tuple(fact for fact in facts if fact not in waiting)


def _is_ready(fact: Expression, bound: set[str], declarations: Declarations) -> bool:
    applied = list(calls([fact]))
    known = bound.union(
        show(a) for name, arguments in applied if name in declarations for a in arguments
    )

    def is_known(argument: Expression) -> bool:
        return not is_variable(argument) or argument in known

    return all((any if name == "=" else all)(map(is_known, given)) for name, given in applied)


def _same(value: Hashable) -> Hashable:
    return value
