"""Translates a rule's query."""

from __future__ import annotations

from egsink._rulebook.format2 import data, syntax
from egsink._rulebook.format2.draft import Code, Draft, Level
from egsink._rulebook.format2.syntax import AnyOp, ScalarOp
from egsink._rulebook.patterns import float_number, is_speculatable
from egsink._rulebook.queries import NONE
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show, split_options
from egsink._terms.terms import ROLE_NUMBERS, Role


class Matcher:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._data = data.DataTranslator(draft, builds=False)
        self._named: list[tuple[str, Level]] = []
        self._firm: set[Level] = set()
        """Their token is that of something that may be undefined."""
        self._regions: dict[Level, Code] = {}
        self._last_token: Expression = NONE

    def fact(self, written: Expression) -> list[Expression]:
        draft = self._draft
        if isinstance(written, str):
            return [written]
        sides = sorted(written[1:], key=lambda side: isinstance(side, Form))
        if head(written) == "=" and len(sides) == 2 and self._is_naming(*sides):
            self._root(str(sides[0]), sides[1], written)
        elif isinstance(term := self._plain(written), Form):
            draft.need(written, *term)
        for name, level in self._named:
            draft.points.setdefault(name, level)
        return draft.take_facts()

    def _is_naming(self, name: Expression, value: Expression) -> bool:
        return isinstance(name, str) and syntax.is_construct(value)

    def _root(self, name: str, written: Expression, where: Form) -> None:
        draft, level = self._draft, self._new_root()
        if not syntax.is_statement(written, draft):
            self._name(name, written, level, where)
            return
        first = level.state = draft.fresh("state")
        self._statement(written, level)
        if level.state == first:
            raise draft.error("a rule must match at least one statement", written)
        draft.equate(where, name, level.state)
        draft.last_tokens[name], level.state = self._last_token, first
        self._named.append((name, level))

    def _new_root(self) -> Level:
        return Level(self._draft.fresh("scope"))

    def _plain(self, written: Expression) -> Expression:
        """What is no part of a pattern."""
        if isinstance(written, str):
            return written
        if syntax.is_construct(written):
            return self._value(written, self._new_root())
        if head(written) in data.HEADS:
            return self._data.any(written)
        return self._draft.term(written, *written[:1], *map(self._plain, written[1:]))

    def _name(self, name: str, written: Expression, level: Level, where: Expression) -> str:
        draft, type = self._draft, self._draft.fresh("type")
        is_placed = syntax.is_construct(written) and head(written) not in _UNPLACED
        term = self._value(written, level, type if is_placed else None)
        variable = self._declare(name, level, type if is_placed else None)
        draft.need(where, "=", variable, term)
        return variable

    def _declare(self, name: str, level: Level, type: Expression | None) -> str:
        draft = self._draft
        variable = draft.fresh(name) if level.parent or name == "_" else name
        if level.parent:
            level.names[name] = variable
        if type is not None:
            draft.types.setdefault(variable, type)
            self._named += [(variable, level)] * (level.parent is None)
        return variable

    def _value(self, written: Expression, level: Level, type: str | None = None) -> Expression:
        """`type` is a variable that it is to bind."""
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            return written if written == "_" or not is_variable(written) else level.find(written)[0]
        if name == "=":
            variable, value = syntax.read_pair(written, draft, "NAME PATTERN")
            if not isinstance(variable, str):
                raise draft.error("expected a name for this value", variable)
            return self._name(variable, value, level, written)
        if name == "typed":
            value, stated = syntax.read_pair(written, draft, "VALUE TYPE")
            variable = draft.bound(written, "value", self._value(value, level))
            draft.equate(written, draft.type_of(written, variable), self._data.type(stated))
            return variable
        if name == "In" and len(written) == 3:
            return draft.term(written, name, written[1], self._value(written[2], self._new_root()))
        if name in syntax.CONSTANTS:
            return draft.term(written, *self._with_types(written))
        if not syntax.is_construct(written):
            return self._plain(written)
        if name == "Splat":
            return self._splat(written, level, type or draft.fresh("type"))
        if name == "run":
            return self._code(written, level, is_statement=False)
        if name == "if" and not syntax.is_statement(written, draft):
            return self._choice(written, level, type or draft.fresh("type"))
        position, whole = (
            syntax.read_result(written, draft) if name == "result" else (None, written)
        )
        return self._result(whole, position, level, type or draft.fresh("type"))

    def _with_types(self, items: list[Expression]) -> list[Expression]:
        return [
            self._data.type(item) if before in (":type", ":from") else item
            for before, item in zip(["", *items], items, strict=False)
        ]

    def _result(
        self, written: Expression, position: int | None, level: Level, type: str
    ) -> Expression:
        draft, name = self._draft, head(written)
        if name == "for" and isinstance(written, Form):
            loop = syntax.read_loop(written, draft)
            if loop.statements or not loop.variables:
                raise draft.error("a loop with statements belongs in (do ...)", written)
            whole = self._loop(written, loop, level)
            return draft.term(written, "Get", whole, str(position or 0), type)
        if not isinstance(written, Form) or not (name == "op" or "." in name):
            raise draft.error("expected an op or a loop that gives a value here", written)
        op = syntax.read_op(written, draft)
        if isinstance(op, ScalarOp):
            if position is not None:
                raise draft.error(f"'{name}' has one result, which needs no position", written)
            return self._scalar_op(written, op, level, type)
        results = self._results(written, op, position, type)
        if op.has_effects:
            site, value = self._performed(written, op, level, results), draft.fresh("value")
            draft.need(written, "gives", site, str(position or 0), value)
            return value
        kind, anchor = self._kind(written, op, results, Role.VALUE), self._anchor(op.options)
        self._note_token(level, anchor, is_firm=bool(op.entry and op.entry.speculatable is None))
        slots = draft.slots(written, [self._value(operand, level) for operand in op.operands])
        term = draft.term(written, "Op", self._scope(written, op, level), kind, anchor, *slots)
        whole = draft.bound(written, "op", term)
        return whole if position is None else draft.term(written, "Get", whole, str(position), type)

    def _results(self, written: Form, op: AnyOp, position: int | None, type: str) -> Expression:
        """The list of its results' types."""
        draft, stated = self._draft, op.options.get(":type")
        if position is None:
            draft.equate(written, type, self._data.type(stated or "_"))
            return self._data.of_numbers(written, [type])
        results = self._stated_results(written, op, None)
        before: list[Expression] = ["_"] * position
        draft.equate(written, results, self._data.of_numbers(written, [*before, type], "_"))
        return results

    def _stated_results(self, written: Form, op: AnyOp, count: int | None) -> str:
        listed = op.listed(":type")
        if listed is None and count is None:
            return self._draft.fresh("results")
        types = ["_"] * (count or 0) if listed is None else map(self._data.type, listed)
        return self._draft.bound(written, "results", self._data.of_numbers(written, [*types]))

    def _scalar_op(self, written: Form, op: ScalarOp, level: Level, type: str) -> Expression:
        draft, options = self._draft, dict(op.options)
        if ":flags" in options:
            options[":attributes"] = self._data.flags(options.pop(":flags"))
        if ":from" in options:
            options[":from"] = self._data.type(options[":from"])
        stated = self._data.type(options.get(":type", "_"))
        options[":type"] = type if stated == "_" else stated
        draft.equate(written, type, stated)
        options[":scope"], options[":anchor"] = (
            self._scope(written, op, level),
            self._anchor(options),
        )
        is_safe = is_speculatable(head(written), len(op.operands), draft.dialects)
        self._note_token(level, options[":anchor"], is_firm=not is_safe)
        operands = [self._value(operand, level) for operand in op.operands]
        return draft.term(written, *op.start, *operands, *(x for kv in options.items() for x in kv))

    def _scope(self, written: Form, op: ScalarOp | AnyOp, level: Level) -> Expression:
        assert level.scope is not None
        self._draft.equate(written, op.options.get(":scope", "_"), level.scope)
        return level.scope

    def _anchor(self, options: dict[str, Expression]) -> Expression:
        stated = options.get(":anchor", "_")
        return self._draft.fresh("anchor") if stated == "_" else stated

    def _note_token(self, level: Level, token: Expression, *, is_firm: bool) -> None:
        if level not in self._firm and (is_firm or level.token is None):
            level.token = token
            self._firm.update([level] * is_firm)

    def _kind(self, written: Form, op: AnyOp, results: Expression, role: Role | None) -> str:
        draft = self._draft
        if ":for" in op.options:
            raise draft.error("':for' belongs to an op that is built", written, ":for")
        kind = draft.bound(written, "kind", op.options.get(":kind", "_"))
        attributes, number = (
            self._data.dictionary(op.attributes),
            "_" if role is None else ROLE_NUMBERS[role],
        )
        draft.need(written, "spelled", kind, op.name, results, attributes, str(number))
        return kind

    def _performed(self, written: Form, op: AnyOp, level: Level, results: Expression) -> str:
        draft = self._draft
        site, token, kind = (
            draft.fresh("op"),
            draft.fresh("token"),
            self._kind(written, op, results, None),
        )
        self._note_token(level, token, is_firm=True)
        operands = draft.listed(written, [self._value(operand, level) for operand in op.operands])
        scope, state = self._scope(written, op, level), self._state(level)
        draft.need(written, "performs", site, scope, kind, operands, state, token)
        return site

    def _state(self, level: Level) -> Expression:
        """All loads of one value read the same."""
        if level.state is None:
            outer = level.parent and level.seen(self._state(level.parent))
            level.state = outer or self._draft.fresh("state")
        return level.state

    def _splat(self, written: Form, level: Level, type: str) -> Expression:
        draft = self._draft
        draft.is_needed = True
        items, options = split_options(written[1:], written, draft.source, (":type",))
        if len(items) != 1:
            raise draft.error("expected (Splat ELEMENT)", written)
        draft.equate(written, type, self._data.type(options.get(":type", "_")))
        (number,), element = items, self._data.element_of(written, type)
        if isinstance(number, Form) and head(number) in syntax.CONSTANTS and len(number) == 2:
            is_float = head(number) == "Float"
            draft.need(number, *(("float", element) if is_float else ("integer", element, "_")))
            number = float_number(number[1], number, draft.source) if is_float else number[1]
        assert level.scope is not None
        return draft.bound(
            written, "splat", draft.term(written, "Const", level.scope, type, number)
        )

    def _branch(
        self, written: Form, condition: Expression, level: Level
    ) -> tuple[str, list[Level]]:
        draft, token = self._draft, self._draft.fresh("token")
        assert level.scope is not None
        self._note_token(level, token, is_firm=True)
        then, otherwise, number = draft.fresh("then"), draft.fresh("else"), draft.fresh("number")
        term = form("Branch", then, otherwise, token, self._value(condition, level), "1", "-1")
        branch = draft.bound(written, "branch", term)
        draft.need(written, "=", then, form("Scope", level.scope, number))
        draft.need(written, "plain-arm", number)
        draft.arms[show(condition)] = then, otherwise
        arms = [Level(then, level), Level(otherwise, level)]
        for arm, scope in zip(arms, (then, otherwise), strict=True):
            self._regions[arm] = Code("", False, scope, level.scope, [], None)
        return branch, arms

    def _choice(self, written: Form, level: Level, type: str) -> Expression:
        condition, *values = syntax.read_if(written, self._draft, is_statement=False)
        branch, arms = self._branch(written, condition, level)
        return self._draft.term(written, "Gamma", branch, type, *map(self._value, values, arms))

    def _loop(self, written: Form, loop: syntax.Loop, level: Level) -> str:
        draft = self._draft
        whole, body, token = draft.fresh("loop"), draft.fresh("body"), draft.fresh("token")
        assert level.scope is not None
        self._note_token(level, token, is_firm=True)
        lower, upper, step = (self._value(bound, level) for bound in loop.bounds)
        inits = draft.listed(written, [self._value(v, level) for v in loop.variables.values()])
        inner, arguments = Level(body, level), []
        for position, name in enumerate((loop.counter, *loop.variables)):
            arguments.append(self._declare(name, inner, type := draft.fresh("type")))
            draft.need(written, "=", arguments[-1], form("Arg", body, str(position), type))
        draft.need(written, "for-loop", whole, body, token)
        draft.need(written, "takes-variables", whole, body, body)
        draft.need(written, "=", body, form("Scope", level.scope, "_"))
        draft.need(written, "counts-while", body, lower, "SLT", upper, draft.types[arguments[0]])
        draft.need(written, "steps-by", body, step, inits)
        draft.bodies.append(body)
        first = inner.state = draft.fresh("state") if loop.statements else None
        self._regions[inner] = Code("", False, body, level.scope, arguments, first)
        for statement in loop.statements:
            self._statement(statement, inner)
        if first is None:
            draft.need(written, "Exit", body, NONE, "_", "_")
        else:
            draft.need(written, "trip-states", body, first, self._state(inner))
        for variable, value in zip(arguments[1:], loop.nexts, strict=True):
            draft.need(written, "next-value", body, variable, self._value(value, inner))
        return whole

    def _code(self, written: Form, level: Level, *, is_statement: bool) -> str:
        draft, region = self._draft, self._regions.get(level)
        draft.is_needed = True
        if region is None or level.parent is None or level.parent.parent is not None:
            raise draft.error("'run' matches code of an outermost arm or loop body only", written)
        name, *given = written[1:] or [written]
        if not isinstance(name, str) or name in draft.code:
            raise draft.error("expected (run NAME ...), with a new name", written)
        if [level.names.get(show(each)) for each in given] != region.arguments:
            cause = "'run' lists the loop's counter and variables after its name, and no more"
            raise draft.error(cause, written)
        first = region.first_state
        if is_statement and level.state not in (first, first and level.seen(first)):
            raise draft.error("'run' can only be the first statement of its region", written)
        term = draft.fresh(name)
        draft.code[name] = region._replace(term=term, is_statement=is_statement)
        draft.need(written, "unpinned", region.scope)
        draft.need(written, "without-alloca", region.scope)
        return term

    def _statement(self, item: Expression, level: Level) -> None:
        draft = self._draft
        draft.is_needed = True
        names, written = syntax.read_named(item, draft)
        if isinstance(written, str) or syntax.is_only_a_value(written, draft, is_named=bool(names)):
            if len(names) != 1:
                raise draft.error("this is a value, which needs one name: (= NAME ...)", written)
            self._name(names[0], written, level, item)
        elif head(written) == "do":
            for inner in written[1:]:
                self._statement(inner, level)
        elif head(written) == "run":
            level.state = self._code(written, level, is_statement=True)
        else:
            before, after = self._state(level), draft.fresh("state")
            token, last_token = draft.fresh("token"), draft.fresh("token")
            self._note_token(level, token, is_firm=True)
            draft.need(written, "=", after, self._effect(written, names, level))
            draft.need(written, "spans", after, before, token, last_token)
            level.state, self._last_token = after, last_token

    def _effect(self, written: Form, names: list[str], level: Level) -> Expression:
        """The state after one statement."""
        draft = self._draft
        if head(written) == "if":
            condition, *bodies = syntax.read_if(written, draft, is_statement=True)
            branch, arms = self._branch(written, condition, level)
            for arm, body in zip(arms, bodies, strict=True):
                self._regions[arm] = self._regions[arm]._replace(first_state=level.state)
                self._state(arm)
                self._statement(body, arm)
            return form("Gamma", branch, "STATE", *map(self._state, arms))
        if head(written) == "for":
            whole = self._loop(written, syntax.read_loop(written, draft), level)
        else:
            op = syntax.read_op(written, draft)
            assert isinstance(op, AnyOp)
            results = self._stated_results(written, op, len(names) or None)
            whole = self._performed(written, op, level, results)
        for position, name in enumerate(names):
            variable = self._declare(name, level, type := draft.fresh("type"))
            draft.need(written, "=", variable, form("Get", whole, str(position), type))
        return form("Get", whole, "STATE", "STATE")


_UNPLACED = ("typed", "run", *syntax.CONSTANTS)
"""Matching these tells neither their scope nor their type."""
