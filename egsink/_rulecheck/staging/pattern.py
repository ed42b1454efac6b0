"""Writes the code that the values and statements of a pattern stand for."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import attribute_text, width_of
from egsink._rulebook.format2.syntax import CONSTANTS
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._rulecheck.staging import linalg_ops, scalar_ops, stablehlo_ops, stablehlo_windows
from egsink._rulecheck.staging.data import DataReader
from egsink._rulecheck.staging.facts import HIDDEN
from egsink._rulecheck.staging.filler import Filler
from egsink._rulecheck.staging.sketch import Block, Call, NoRecipeError, Value, names_of
from egsink._rulecheck.staging.unknowns import (
    FLOATS,
    INTEGERS,
    Fields,
    MisfitError,
    Term,
    Unknown,
    Unknowns,
)

_RECIPES = (
    scalar_ops.RECIPES | stablehlo_ops.RECIPES | stablehlo_windows.RECIPES | linalg_ops.RECIPES
)
_ANY_OP = {
    "arith": {
        1: "arith.negf math.absi math.ctpop math.sqrt arith.extsi arith.trunci",
        2: "arith.addi arith.subi arith.muli arith.divsi arith.remui arith.shli arith.maxsi "
        "arith.andi arith.addf arith.divf arith.cmpi",
        3: "arith.select math.fma",
    },
    "stablehlo": {
        1: "stablehlo.negate stablehlo.abs stablehlo.exponential stablehlo.convert stablehlo.not "
        "stablehlo.reverse stablehlo.transpose stablehlo.slice stablehlo.reshape",
        2: "stablehlo.add stablehlo.subtract stablehlo.multiply stablehlo.divide stablehlo.maximum "
        "stablehlo.compare stablehlo.concatenate stablehlo.dot_general stablehlo.pad",
        3: "stablehlo.select stablehlo.clamp",
    },
    "linalg": {
        2: "linalg.negf linalg.copy linalg.transpose linalg.fill",
        3: "linalg.add linalg.sub linalg.mul linalg.matmul",
    },
}
"""What a variable for an op's name stands for, by dialect and number of operands."""
_FREE_FLAGS = {
    "float": ("", "", "nnan", "ninf", "nsz", "nnan ninf"),
    "integer": ("", "nsw", "nuw"),
}
_WRAPPING = ("arith.addi", "arith.subi", "arith.muli", "arith.shli")
MAX_TRIPS = 300
"""Of a loop with constant bounds. A longer one could not be run to its end."""
_SMALL = (0, 0, 0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 8, -1, -2)
_NOT_WHOLE = (0.5, 0.5, -1.5, 2.5, 0.1, -0.0, math.inf, -math.inf)


class Writer:
    """Values that a pattern names by a variable alone are `inputs` of the function."""

    DIALECT: str | None = None

    def __init__(self, unknowns: Unknowns, facts: str, landmarks: Sequence[int]) -> None:
        self.data = DataReader(unknowns)
        self.inputs = Block()
        self.top = Block(self.inputs)
        self.definitions: dict[str, Expression] = {}
        """The patterns that facts give names to, until they are written."""
        self.strangers: list[str] = []
        """The ops that have no recipe."""
        self.has_filler = False
        self._u, self._landmarks = unknowns, landmarks
        self._dialect = self.DIALECT or _dialect_of(facts)
        self._serial = itertools.count()
        self._constants: dict[Value, Term] = {}
        self._needed_flags: dict[Unknown, set[str]] = {}

    def new(self) -> Value:
        return Value(f"%v{next(self._serial)}")

    def value(self, written: Expression, block: Block, type: Term = None) -> Value:
        value = self._value(written, block, replace(self.new(), type=type or Unknown()))
        self._u.unify(value.type, type or Unknown())
        return value

    def _value(self, written: Expression, block: Block, result: Value) -> Value:
        if isinstance(written, str):
            return self._variable(written, block, result)
        match written:
            case ["=", str(name), inner]:
                value = block.find(name) or self.value(inner, block, result.type)
                return block.names.setdefault(name, value)
            case ["typed", inner, type]:
                return self.value(inner, block, self.data.type(type))
            case ["In", _, inner]:
                return self.value(inner, block.parent or block, result.type)
            case ["Int" | "Float" | "Splat", *_]:
                return self._constant(written, block, result)
            case ["run", *_]:
                self.fill(block, result)
                return result
            case ["if", condition, then, otherwise]:
                return self._choice(condition, [then, otherwise], block, result)
            case ["Gamma", branch, _, then, otherwise]:
                return self._choice(f"{show(branch)}{HIDDEN}c", [then, otherwise], block, result)
            case ["Op", _, str(kind), _, *slots]:
                # An op of two operands also matches a variable in the third slot.
                operands = [slot for slot in slots if head(slot) != "None"][:2]
                return self._op(form("op", f"{kind}{HIDDEN}", *operands), block, result)
            case ["for", *_]:
                return self._result(written, 0, block)
            case ["result", str(position), Form() as whole] if head(whole) == "for":
                return self._result(whole, int(position), block)
        return self._op(written, block, result)

    def _variable(self, name: str, block: Block, result: Value) -> Value:
        if name in self.definitions:
            self.root(name)
        if name != "_" and (found := block.find(name)):
            return found
        self.inputs.names[result.name if name == "_" else name] = result
        return result

    def root(self, name: str) -> None:
        written = self.definitions.pop(name)
        if _is_statement(written):
            self._statement(written, self.top)
        else:
            self.top.names[name] = self.value(written, self.top)

    def _constant(self, written: Form, block: Block, result: Value) -> Value:
        u, ((kind, number), options) = self._u, _split(written)
        u.unify(result.type, self.data.type(options.get(":type", "_")))
        if is_splat := kind == "Splat":
            u.unify(result.type, ("tensor", Unknown(), Unknown()))
            kind, number = (number[0], number[1]) if head(number) in CONSTANTS else ("any", number)
        integers = INTEGERS | {"unsigned"} if self._dialect == "stablehlo" else INTEGERS
        kinds = {"Int": integers, "Float": FLOATS}
        u.restrict(result.type, kinds.get(str(kind), integers | FLOATS))
        is_literal = kind == "Float" and not is_variable(str(number))
        term = float(str(number)) if is_literal else self.data.term(number)
        u.choose_later(
            term, lambda: self._numbers(u.type_text(u.element(result.type))), is_open=True
        )
        self._constants[result] = term

        def line() -> str:
            type, element = u.type_text(result.type), u.element(result.type)
            given, width = u.known(term), width_of(element)
            if not isinstance(given, int | float) or is_splat == (type == element):
                raise MisfitError
            if width and (isinstance(given, float) or given not in _range_of(element)):
                raise MisfitError
            text = attribute_text(int(given) % (1 << width) if width else float(given), element)
            text = f"dense<{text.partition(' :')[0]}> : {type}" if is_splat else text
            dialect = "stablehlo" if is_splat and self._dialect == "stablehlo" else "arith"
            return f'{result.name} = "{dialect}.constant"() <{{value = {text}}}> : () -> {type}'

        block.lines.append(line)
        return result

    def _numbers(self, element: str) -> Sequence[float]:
        roll, every = self._u.chance.random(), _range_of(element)
        options = self._landmarks if 0.1 < roll < 0.3 else _SMALL
        if element in FORMATS:
            return _NOT_WHOLE if roll > 0.65 else options or [0]
        edges = [every.stop - 1, every.stop - 2, every.stop - 3, every.start, every.start + 1]
        return [number for number in (edges if roll < 0.1 else options) if number in every] or [0]

    def _op(self, written: Form, block: Block, result: Value) -> Value:
        u, ((name, *items), options) = self._u, _split(written)
        variable = items.pop(0) if name == "op" else None
        attributes = self.data.term(items.pop(0) if items and head(items[0]) == "{" else form("{"))
        if variable is not None:
            pool = _ANY_OP[self._dialect].get(len(items), "").split()
            name = u.choose(self.data.term(variable), pool)
        elif "." not in name or not isinstance(name, str):
            raise NoRecipeError(f"'{show(name)}'")
        recipe = _RECIPES.get(name := str(name))
        if signature_of(name).shape != "unknown":
            recipe = scalar_ops.arithmetic
            predicate = items.pop(0) if predicates_of(name) and variable is None else "_"
            attributes = self._scalar_attributes(name, predicate, options)
        u.unify(result.type, self.data.type(options.get(":type", "_")))
        operands = [self.value(item, block) for item in items]
        if operands:
            u.unify(operands[-1].type, self.data.type(options.get(":from", "_")))
        if recipe is None:
            self.strangers.append(name)
            return result
        try:
            block.lines.append(recipe(Call(name, operands, attributes, result, u)))
        except (ValueError, IndexError):
            raise MisfitError from None  # The pattern gives the op too many operands, or too few.
        return result

    def _scalar_attributes(
        self, name: str, predicate: Expression, options: dict[str, Expression]
    ) -> Fields:
        stated = options.get(":flags", options.get(":attributes", "0"))
        needed = [*map(str, stated[1:])] if isinstance(stated, Form) else []
        own = needed[-1] if "&" in needed else "_" if isinstance(stated, Form) else stated
        flags = self.data.term(own) if is_variable(show(own)) else ""
        if isinstance(flags, Unknown):
            every = self._needed_flags.setdefault(flags, set())
            every.update(needed[: needed.index("&")] if "&" in needed else needed)
            domain = "integer" if name in _WRAPPING else signature_of(name).takes
            free = (
                _FREE_FLAGS.get(str(domain), [""])
                if domain == "float" or name in _WRAPPING
                else [""]
            )
            self._u.choose_later(
                flags, lambda: [" ".join(sorted({*every, *f.split()})) for f in free], is_open=True
            )
        is_named = predicate in predicates_of(name)
        return Fields(
            {"flags": flags, "predicate": predicate if is_named else self.data.term(predicate)}
        )

    def _choice(
        self, condition: Expression, arms: Sequence[Expression], block: Block, result: Value
    ) -> Value:
        test, inner = self.value(condition, block, "i1"), [Block(block), Block(block)]
        values = [self.value(*pair, result.type) for pair in zip(arms, inner, strict=True)]

        def line() -> str:
            type = self._u.type_text(result.type)
            then, otherwise = (
                f"{{\n{arm.text()}\nscf.yield {value.name} : {type}\n}}"
                for arm, value in zip(inner, values, strict=True)
            )
            return f"{result.name} = scf.if {test.name} -> ({type}) {then} else {otherwise}"

        block.lines.append(line)
        return result

    def _result(self, loop: Form, position: int, block: Block) -> Value:
        """Patterns for several results of one loop share it."""
        key = f"{show(loop)}{HIDDEN}"
        if not block.find(f"{key}0"):
            block.names.update((f"{key}{k}", v) for k, v in enumerate(self._loop(loop, block)))
        if (value := block.find(f"{key}{position}")) is None:
            raise MisfitError
        return value

    def _loop(self, written: Form, block: Block) -> list[Value]:
        u, (header, *body) = self._u, written[1:]
        pairs = body.pop(0)[1:] if body and head(body[0]) == "[" else []
        counter, inner = self.new(), Block(block)
        u.restrict(counter.type, INTEGERS - {"bit"})
        lower, upper, step = (self.value(bound, block, counter.type) for bound in header[2:])
        firsts = [self.value(first, block) for first in pairs[1::2]]
        carried, results = ([replace(self.new(), type=v.type) for v in firsts] for _ in range(2))
        names = map(str, [header[1], *pairs[::2]])
        inner.names.update(zip(names, [counter, *carried], strict=True))
        last = len(body) - len(carried)
        for statement in body[:last]:
            self._statement(statement, inner)
        nexts = [self.value(n, inner, v.type) for n, v in zip(body[last:], carried, strict=True)]

        def line() -> str:
            self._require_few_trips(lower, upper)
            listed = ", ".join(u.type_text(value.type) for value in carried)
            starts = ", ".join(f"{a.name} = {b.name}" for a, b in zip(carried, firsts, strict=True))
            text = f"scf.for {counter.name} = {lower.name} to {upper.name} step {step.name}"
            if carried:
                text = f"{names_of(results)} = {text} iter_args({starts}) -> ({listed})"
            end = f"scf.yield {names_of(nexts)} : {listed}" * bool(carried)
            type = u.type_text(counter.type)
            return f"{text}{f' : {type}' * (type != 'index')} {{\n{inner.text()}\n{end}\n}}"

        block.lines.append(line)
        return results

    def _require_few_trips(self, lower: Value, upper: Value) -> None:
        ends = [self._u.known(self._constants.get(bound)) for bound in (lower, upper)]
        if None not in ends and ends[1] - ends[0] > MAX_TRIPS:
            raise MisfitError

    def _statement(self, written: Expression, block: Block) -> None:
        match written:
            case ["do", *inner]:
                for each in inner:
                    self._statement(each, block)
            case ["=", ["[", *names], Form() as loop] if head(loop) == "for":
                block.names.update(zip(map(str, names), self._loop(loop, block), strict=False))
            case ["run", *_]:
                self.fill(block)
            case ["for", *_]:
                self._loop(Form(written), block)
            case ["if", condition, *arms]:
                test, blocks = self.value(condition, block, "i1"), [Block(block) for _ in arms]
                for pair in zip(arms, blocks, strict=True):
                    self._statement(*pair)
                block.lines.append(
                    lambda: (
                        f"scf.if {test.name} "
                        + " else ".join(f"{{\n{b.text()}\n}}" for b in blocks)
                    )
                )
            case _:
                self.value(written, block)

    def fill(self, block: Block, result: Value | None = None) -> None:
        """Any statements, or any code that gives `result`."""
        u, self.has_filler, own = self._u, True, list(block.visible())

        def line() -> str:
            values = dict.fromkeys([*own, *self.inputs.visible()])
            filler = Filler(u.chance, self._serial, [(v.name, u.type_text(v.type)) for v in values])
            if result is None:
                filler.statements()
                return "\n".join(filler.lines)
            name = filler.value(u.type_text(result.type), may_load=u.chance.random() < 0.2)
            if not filler.lines:
                raise MisfitError
            return "\n".join([*filler.lines[:-1], filler.lines[-1].replace(name, result.name, 1)])

        block.lines.append(line)


def _dialect_of(facts: str) -> str:
    named = (name for name in ("stablehlo", "linalg") if f"({name}." in facts)
    return next(named, "stablehlo" if "(tensor " in facts and "(op " in facts else "arith")


def _range_of(element: str) -> range:
    count = 1 << (width_of(element) or 1)
    return range(count) if element.startswith("u") else range(-count // 2, count // 2)


def _split(written: Form) -> tuple[list[Expression], dict[str, Expression]]:
    items: list[Expression] = []
    options, rest = {}, iter(written)
    for item in rest:
        if isinstance(item, str) and item.startswith(":"):
            options[item] = next(rest)
        else:
            items.append(item)
    return items, options


def _is_statement(written: Expression) -> bool:
    if head(written) == "if":
        return len(written) == 3 or any(map(_is_statement, written[2:]))
    if head(written) == "for":
        return len(written) < 3 or head(written[2]) != "["
    return head(written) in ("do", *scalar_ops.STATEMENTS)
