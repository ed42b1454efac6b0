"""Translates a rule's actions, threading states and tokens through what they build."""

from __future__ import annotations

from typing import NamedTuple

from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.format2 import data, syntax
from egsink._rulebook.format2.draft import Draft, Level, Type
from egsink._rulebook.format2.regions import RegionBuilder
from egsink._rulebook.format2.syntax import AnyOp, ScalarOp
from egsink._rulebook.patterns import float_number
from egsink._rulebook.queries import NONE
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show, split_options
from egsink._rulebook.signatures import signature_of
from egsink._terms.data import SHAPED_KINDS
from egsink._terms.terms import ROLE_NUMBERS, Role

_UNKNOWN_TYPE = "TUPLE"
"""Of an operand that only format 1 can infer. No op of the input takes it."""


class Whole(NamedTuple):
    """A term that has several results, or effects."""

    term: Expression
    types: list[Expression]


class Builder:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self._data = data.DataTranslator(draft, builds=True)
        self._regions = RegionBuilder(draft, self)
        self._wholes: dict[str, Whole] = {}

    def action(self, written: Expression) -> None:
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            draft.actions.append(written)
        elif name in CLAIMS and len(written) == 3 and (sides := self._sides(written)):
            self._claim(written, *sides)
        elif name == "let" and len(written) == 3 and isinstance(written[1], str):
            self._let(written, written[1], written[2])
        elif isinstance(term := self._plain(written, self._level_of(None)), Form):
            draft.actions.append(term)

    def _sides(self, claim: Form) -> tuple[str, Expression] | None:
        """The variable that is replaced, and what replaces it."""
        if isinstance(claim[1], str):
            return claim[1], claim[2]
        return (claim[2], claim[1]) if isinstance(claim[2], str) and claim[0] == "union" else None

    def _level_of(self, variable: str | None) -> Level:
        """Where the variable's op stands, or else the last that the rule matches."""
        points = self._draft.points
        point = points.get(variable or "") if variable else next(reversed(points.values()), None)
        return Level(point.scope, None, point.state, point.token) if point else Level(None)

    def _claim(self, written: Form, old: str, new: Expression) -> None:
        draft, level = self._draft, self._level_of(old)
        self._regions.subject = old
        if old in draft.last_tokens:
            before = level.token or NONE
            self.statement(new, level)
            draft.act(written, "may-use", old, level.state or NONE)
            draft.act(
                written, "replaces-token", before, draft.last_tokens[old], level.token or NONE
            )
            return
        type = draft.types.get(old)
        if syntax.is_construct(new) and ":scope" not in new and level.scope is None:
            level.scope = draft.bound(written, "scope", form("scope-of", old))
            type = draft.type_of(written, old)
        draft.act(written, written[0], old, self.value(new, level, type, is_inferred=True))

    def _let(self, written: Form, name: str, value: Expression) -> None:
        draft, level = self._draft, self._level_of(None)
        if whole := self._whole(value, level):
            self._wholes[name] = whole
            return
        if type := self.type_of(value, level) if syntax.is_construct(value) else None:
            draft.types[name] = type
        draft.act(written, "let", name, self._plain(value, level))

    def _plain(self, written: Expression, level: Level) -> Expression:
        """What is no part of a pattern."""
        if isinstance(written, str):
            return written
        if syntax.is_construct(written):
            return self.value(written, level, None)
        if head(written) in data.HEADS:
            return self._data.any(written)
        if self._data.is_reader(written):
            return self._data.number(written)
        level = Level(None) if head(written) == "In" else level
        return self._draft.term(
            written, *written[:1], *(self._plain(x, level) for x in written[1:])
        )

    def value(
        self, written: Expression, level: Level, type: Type, *, is_inferred: bool = False
    ) -> Expression:
        """`type` is what it must have. If that `is_inferred`, format 1 will find and check it."""
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            if not is_variable(written):
                return written
            self.check(written, type and self.type_of(written, level), type)
            return level.find(written)[0]
        if not syntax.is_construct(written):
            return self._plain(written, level)
        if syntax.is_statement(written, draft):
            raise draft.error(
                "statements can only replace statements, or stand in (do ...)", written
            )
        if name == "typed":
            raise draft.error("'typed' belongs in the query; an op states its :type", written)
        if name == "Splat":
            return self._splat(written, level, type)
        if name == "if":
            return self._regions.choice(written, level, type)
        if name == "run":
            self.check(written, self.type_of(written, level), type)
            return self._regions.copied_value(written, level)
        if name in ("result", "for"):
            return self._result(written, level, type)
        if name in syntax.CONSTANTS:
            items, options = split_options(written, written, draft.source, (":scope", ":type"))
            op = ScalarOp([*items[:1], *map(self._data.number, items[1:])], [], options)
            return self._scalar_op(written, op, level, type, is_inferred)
        found = syntax.read_op(written, draft)
        is_shaped = head(found.options.get(":type", "")) in SHAPED_KINDS
        if is_shaped and signature_of(name).cast and found.options.keys() <= {*syntax.OP_OPTIONS}:
            # Format 1 casts between shaped types only as some matched op does.
            found = syntax.read_op(written, draft, is_spelled=True)
        if isinstance(found, ScalarOp):
            return self._scalar_op(written, found, level, type, is_inferred)
        own = self._stated_type(found.options.get(":type")) or type or self.type_of(written, level)
        if own is None:
            raise draft.error(f"'{name}' needs :type here", written)
        self.check(written, own, type)
        return self._op(written, found, level, [own], Role.LOAD if found.is_load else Role.VALUE)

    def check(self, where: Expression, found: Type, expected: Type) -> None:
        if found is not None and expected is not None:
            self._draft.equate(where, found, expected)

    def _stated_type(self, written: Expression | None) -> Type:
        return None if written is None else self._data.type(written)

    def type_of(self, written: Expression, level: Level) -> Type:
        """None if only its place can tell."""
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            variable = level.find(written)[1]
            is_matched = is_variable(variable) and variable not in draft.lets
            return draft.type_of(written, variable) if is_matched else draft.types.get(variable)
        if ":type" in written[:-1]:
            return self._stated_type(written[written.index(":type") + 1])
        if name == "run":
            return draft.type_of(written, self._regions.code_of(written, is_statement=False).term)
        alike: list[Expression] = written[2:] if name == "if" else []
        if name == "for":
            alike = [*syntax.read_loop(written, draft).variables.values()][:1]
        elif "." in name:
            op, shape = syntax.read_op(written, draft), signature_of(name).shape
            if shape == "compare":
                return None
            if shape in ("uniform", "select"):
                alike = op.operands[shape == "select" :]
            elif isinstance(op, AnyOp) and op.entry and op.entry.only_memrefs:
                alike = op.operands[-1:]
        return self.common_type(alike, level)

    def common_type(self, alike: list[Expression], level: Level) -> Type:
        return next(filter(None, (self.type_of(each, level) for each in alike)), None)

    def _scalar_op(
        self, written: Form, op: ScalarOp, level: Level, type: Type, is_inferred: bool
    ) -> Expression:
        draft, options = self._draft, dict(op.options)
        level = self._moved(options, level)
        if ":flags" in options:
            options[":attributes"] = self._data.flags(options.pop(":flags"))
        for key in options.keys() & {":type", ":from"}:
            options[key] = self._stated_type(options[key]) or ""
        if type is not None and not is_inferred:
            self.check(written, options.setdefault(":type", type), type)
        if level.scope is not None:
            options[":scope"] = level.scope
        if head(written) not in syntax.CONSTANTS and level.token is not None:
            options.setdefault(":anchor", level.token)
        shape, own = signature_of(head(written)).shape, options.get(":type", type)
        first_alike = {"uniform": 0, "select": 1}.get(shape, len(op.operands))
        operands = [
            self.value(operand, level, own if k >= first_alike else None, is_inferred=True)
            for k, operand in enumerate(op.operands)
        ]
        return draft.term(written, *op.start, *operands, *(x for kv in options.items() for x in kv))

    def _moved(self, options: dict[str, Expression], level: Level) -> Level:
        """The level of an op that may state a scope of its own."""
        scope = options.get(":scope")
        return level if scope in (None, level.scope) or level.parent else Level(scope)

    def placed(self, written: Form, level: Level, operands: list[Expression]) -> Expression:
        """The level's scope, which may have to come from an operand."""
        if level.scope is None:
            names = (each for each in operands if isinstance(each, str) and is_variable(each))
            known = [each for each in names if each not in self._draft.lets]
            if not known:
                raise self._draft.error(f"'{head(written)}' needs :scope here", written)
            level.scope = self._draft.bound(written, "scope", form("scope-of", known[0]))
        return level.scope

    def _op(
        self, written: Form, op: AnyOp, level: Level, types: list[Expression], role: Role
    ) -> Expression:
        draft, level = self._draft, self._moved(op.options, level)
        if ":kind" in op.options:
            raise draft.error("':kind' belongs to an op that is matched", written, ":kind")
        scope = self.placed(written, level, op.operands)
        operands = [self.value(each, level, None) for each in op.operands[:-1]]
        taken = [self.type_of(each, level) for each in op.operands]
        for last in op.operands[-1:]:
            # An op that updates a tensor gives one of the same type.
            updates = role is Role.VALUE and len(types) == 1 and op.entry and op.entry.only_memrefs
            operands.append(self.value(last, level, types[0] if updates and head(last) else None))
            taken[-1] = taken[-1] or (types[0] if updates else None)
        due = (level.token or NONE) if role is Role.VALUE else level.state
        if (anchor := op.options.get(":anchor", due)) is None:
            cause = "needs a state of memory, so the rule must match a load or a statement"
            raise draft.error(f"'{head(written)}' {cause}", written)
        owner = [self.value(each, level, None) for each in op.listed(":for") or ()]
        kind = draft.term(
            written,
            "Made",
            op.name,
            types[0] if len(types) == 1 and role is not Role.STATEMENT else "TUPLE",
            self._data.of_numbers(written, types),
            self._data.of_numbers(written, [type or _UNKNOWN_TYPE for type in taken]),
            self._data.dictionary(op.attributes),
            str(ROLE_NUMBERS[role]),
            draft.listed(written, owner),
        )
        return draft.term(written, "Op", scope, kind, anchor, *draft.slots(written, operands))

    def _stated_types(self, op: AnyOp) -> list[Expression]:
        return [self._data.type(each) for each in op.listed(":type") or ()]

    def _whole(self, written: Expression, level: Level) -> Whole | None:
        """None for what has one result and no effects."""
        draft, name = self._draft, head(written)
        if isinstance(written, str):
            return self._wholes.get(written)
        if name == "for":
            loop = syntax.read_loop(written, draft)
            if loop.statements or not loop.variables:
                raise draft.error("a loop with statements belongs in (do ...)", written)
            return Whole(*self._regions.loop(written, loop, level))
        op = syntax.read_op(written, draft) if name == "op" or "." in name else None
        if not isinstance(op, AnyOp) or len(types := self._stated_types(op)) < 2:
            return None
        return Whole(
            draft.let(written, "op", *self._op(written, op, level, types, Role.VALUE)), types
        )

    def _result(self, written: Form, level: Level, type: Type) -> Expression:
        draft = self._draft
        position, source = (
            (0, written) if head(written) == "for" else syntax.read_result(written, draft)
        )
        whole = self._whole(source, level)
        if whole is None or position >= len(whole.types):
            cause = f"expected a loop, or an op with :type [TYPE...], that has a result {position}"
            raise draft.error(cause, written)
        self.check(written, whole.types[position], type)
        return draft.term(written, "Get", whole.term, str(position), whole.types[position])

    def _splat(self, written: Form, level: Level, type: Type) -> Expression:
        draft = self._draft
        draft.is_needed = True
        items, options = split_options(written[1:], written, draft.source, (":scope", ":type"))
        own = self._stated_type(options.get(":type")) or type
        if len(items) != 1 or own is None:
            raise draft.error("expected (Splat ELEMENT :type TYPE)", written)
        self.check(written, own, type)
        (number,), element = items, self._data.element_of(written, show(own))
        if isinstance(number, Form) and head(number) == "Float" and len(number) == 2:
            draft.need(number, "float", element)
            number = float_number(number[1], number, draft.source)
        elif head(number) == "Int" and len(number) == 2:
            draft.need(number, "integer", element, width := draft.fresh("width"))
            spare = form("-", "64", width)
            number = form(">>", form("<<", self._data.number(number[1]), spare), spare)
        scope = self.placed(written, self._moved(options, level), [])
        return draft.term(written, "Const", scope, own, number)

    def statement(self, item: Expression, level: Level) -> None:
        draft = self._draft
        draft.is_needed = True
        names, written = syntax.read_named(item, draft)
        expected = [
            draft.types.get(name) if self._replaces(name, level) else None for name in names
        ]
        if isinstance(written, str) or syntax.is_only_a_value(written, draft, is_named=bool(names)):
            if len(names) != 1:
                raise draft.error("this is a value, which needs one name: (= NAME ...)", item)
            type = expected[0] or self.type_of(written, level)
            self._give(item, names[0], self.value(written, level, type), type, level)
        elif head(written) == "do":
            for inner in written[1:]:
                self.statement(inner, level)
        elif head(written) == "run":
            self._regions.copied_statements(written, level)
        elif head(written) == "if":
            self._regions.conditional(written, level)
        else:
            self._effect(written, names, expected, level)

    def _effect(self, written: Form, names: list[str], expected: list[Type], level: Level) -> None:
        draft = self._draft
        if head(written) == "for":
            whole, types = self._regions.loop(written, syntax.read_loop(written, draft), level)
        else:
            op = syntax.read_op(written, draft)
            assert isinstance(op, AnyOp)
            types = self._stated_types(op) or [type for type in expected if type]
            whole = draft.let(written, "op", *self._op(written, op, level, types, Role.STATEMENT))
        if len(names) > len(types):
            raise draft.error("it has fewer results than names; an op lists them in :type", written)
        for position, (name, type) in enumerate(zip(names, types, strict=False)):
            self.check(written, type, expected[position])
            self._give(written, name, form("Get", whole, str(position), type), type, level)
        level.state = draft.let(written, "state", "Get", whole, "STATE", "STATE")
        level.token = draft.let(written, "token", "Get", whole, "TOKEN", "TOKEN")

    def _replaces(self, name: str, level: Level) -> bool:
        """Whether it names a matched result. Any other name is a new one."""
        return level.parent is None and name in self._draft.points

    def _give(
        self, where: Expression, name: str, term: Expression, type: Type, level: Level
    ) -> None:
        draft = self._draft
        draft.act(where, "let", variable := draft.fresh(name), term)
        if self._replaces(name, level):
            draft.act(where, "may-use", name, variable)
        level.names[name] = variable
        if type is not None:
            draft.types[variable] = type
