"""Builds branches, loops and copies of matched code, each in a fresh scope."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from egsink._rulebook.format2 import syntax
from egsink._rulebook.format2.draft import Code, Draft, Level, Type
from egsink._rulebook.queries import NONE
from egsink._rulebook.sexp import Expression, Form, form, show


class Contents(Protocol):
    """Builds what a region holds."""

    def value(self, written: Expression, level: Level, type: Type) -> Expression: ...
    def statement(self, item: Expression, level: Level) -> None: ...
    def common_type(self, alike: list[Expression], level: Level) -> Type: ...
    def placed(self, written: Form, level: Level, operands: list[Expression]) -> Expression: ...


class _Copy(NamedTuple):
    run: str
    move: str


class RegionBuilder:
    def __init__(self, draft: Draft, contents: Contents) -> None:
        self._draft = draft
        self._contents = contents
        self._copies: dict[tuple[Level, str], _Copy] = {}
        self._sites = 0
        self.subject: Expression = NONE
        """What is being replaced."""

    def _scope(
        self, written: Form, level: Level, like: Expression | None, role: str, *purpose: Expression
    ) -> str:
        draft, parent = self._draft, self._contents.placed(written, level, [])
        self._sites += 1
        known = draft.listed(written, [*purpose, level.token or NONE, level.state or NONE])
        return draft.let(
            written, role, "Fresh", parent, like or parent, f'"{role}"', str(self._sites), known
        )

    def _inside(self, scope: str, level: Level) -> Level:
        inner = Level(scope, level)
        inner.state = level.state and inner.seen(level.state)
        inner.token = level.token and inner.seen(level.token)
        return inner

    def _branch(
        self, written: Form, condition: Expression, level: Level
    ) -> tuple[str, list[Level]]:
        draft = self._draft
        draft.act(
            written, "let", test := draft.fresh("test"), self._contents.value(condition, level, "1")
        )
        likes = draft.arms.get(show(condition), (None, None))
        arms = [
            self._scope(written, level, like, role, test, self.subject)
            for like, role in zip(likes, ("then", "else"), strict=True)
        ]
        branch = draft.let(written, "branch", "Branch", *arms, level.token or NONE, test, "1", "-1")
        return branch, [self._inside(arm, level) for arm in arms]

    def choice(self, written: Form, level: Level, type: Type) -> Expression:
        condition, *values = syntax.read_if(written, self._draft, is_statement=False)
        type = type or self._needed_type(written, values, level)
        branch, arms = self._branch(written, condition, level)
        ends = [self._contents.value(v, arm, type) for v, arm in zip(values, arms, strict=True)]
        return self._draft.term(written, "Gamma", branch, type, *ends)

    def conditional(self, written: Form, level: Level) -> None:
        draft = self._draft
        condition, *bodies = syntax.read_if(written, draft, is_statement=True)
        branch, arms = self._branch(written, condition, level)
        for body, arm in zip(bodies, arms, strict=True):
            self._contents.statement(body, arm)
        level.state = draft.let(
            written, "state", "Gamma", branch, "STATE", *(a.state or NONE for a in arms)
        )
        level.token = draft.let(
            written, "token", "Gamma", branch, "TOKEN", *(a.token or NONE for a in arms)
        )

    def _needed_type(self, written: Form, alike: list[Expression], level: Level) -> Expression:
        type = self._contents.common_type(alike, level)
        if type is None:
            raise self._draft.error(
                f"the type of {show(alike[0])} is not known here; give it :type", written
            )
        return type

    def loop(self, written: Form, loop: syntax.Loop, level: Level) -> tuple[str, list[Expression]]:
        """Its term, and the types of its results."""
        draft, contents = self._draft, self._contents
        counter = self._needed_type(written, loop.bounds, level)
        types = [self._needed_type(written, [first], level) for first in loop.variables.values()]
        given = zip((*loop.bounds, *loop.variables.values()), (*[counter] * 3, *types), strict=True)
        values = draft.listed(
            written, [contents.value(value, level, type) for value, type in given]
        )
        operands = draft.let(written, "operands", *values)
        sources = [code.term for code in draft.code.values()]
        like = draft.bodies[0] if draft.bodies else None
        body = self._scope(written, level, like, "loop", operands, self.subject, *sources)
        inner = self._inside(body, level)
        if loop.statements:
            inner.state = form("Arg", body, "STATE", "STATE")
        arguments = zip((loop.counter, *loop.variables), (counter, *types), strict=True)
        for position, (name, type) in enumerate(arguments):
            inner.names[name] = draft.let(written, name, "Arg", body, str(position), type)
            draft.types[inner.names[name]] = type
        for statement in loop.statements:
            contents.statement(statement, inner)
        nexts = [contents.value(v, inner, type) for v, type in zip(loop.nexts, types, strict=True)]
        end = form("Op", body, _kind("yield"), NONE, draft.listed(written, nexts), NONE, NONE)
        anchor, last = (level.state, inner.state) if loop.statements else (level.token, None)
        exits = draft.listed(written, [form("Exit", body, last or NONE, end, NONE)])
        scope = contents.placed(written, level, [])
        nest = "Nest", scope, _kind("counted-loop"), anchor or NONE, operands, exits
        return draft.let(written, "loop", *nest), types

    def code_of(self, written: Form, *, is_statement: bool) -> Code:
        code = self._draft.code.get(show(written[1]) if len(written) > 1 else "")
        if code is None:
            raise self._draft.error(
                "the rule matches no code of this name", written, [*written, None][1]
            )
        if code.is_statement != is_statement:
            what = "statements" if code.is_statement else "a value"
            raise self._draft.error(f"'{show(written[1])}' was matched as {what}", written)
        if len(written) - 2 != len(code.arguments):
            raise self._draft.error(
                f"'{show(written[1])}' takes {len(code.arguments)} values", written
            )
        return code

    def copied_value(self, written: Form, level: Level) -> Expression:
        """It comes from the last copy of its region for the same values, if there is one."""
        code = self.code_of(written, is_statement=False)
        copy = self._copies.get(_key(written, code, level)) or self._copy(written, code, level)
        type = self._draft.type_of(written, code.term)
        return self._draft.term(written, "Out", copy.run, type, form("Via", copy.move, code.term))

    def copied_statements(self, written: Form, level: Level) -> None:
        draft, code = self._draft, self.code_of(written, is_statement=True)
        run, move = self._copy(written, code, level)
        level.state = draft.let(written, "state", "Out", run, "STATE", form("Via", move, code.term))
        level.token = draft.let(written, "token", "Out", run, "TOKEN", NONE)

    def _copy(self, written: Form, code: Code, level: Level) -> _Copy:
        draft, here = self._draft, self._contents.placed(written, level, [])
        given = []
        for value, argument in zip(written[2:], code.arguments, strict=True):
            term = self._contents.value(value, level, draft.types[argument])
            draft.act(written, "let", variable := draft.fresh("argument"), term)
            given.append(variable)
        scope = self._scope(written, level, code.scope, "once", *given)
        outer = form("View", code.outer_scope, here)
        passed: list[tuple[Expression, Expression]] = [*zip(code.arguments, given, strict=True)]
        if code.first_state is not None and level.state is not None:
            if code.arguments:
                passed.append((code.first_state, level.state))
            else:
                outer = form("Restart", code.outer_scope, here, code.first_state, level.state)
        move = draft.let(written, "move", "Inside", outer, code.scope, scope)
        for inner, value in passed:
            draft.act(written, "union", form("Via", move, inner), form("In", scope, value))
        copy = _Copy(draft.let(written, "run", "Once", scope, level.token or NONE), move)
        self._copies[_key(written, code, level)] = copy
        return copy


def _key(written: Form, code: Code, level: Level) -> tuple[Level, str]:
    return level, show(form(code.scope, *written[2:]))


def _kind(name: str) -> Form:
    return form("Kind", f'"{name}"', "TUPLE", "TUPLE", "0", "0")
