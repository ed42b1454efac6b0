"""Spells the patterns of format 3 for the writer of programs, which knows format 2."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from random import Random

from egsink._dataflow.kinds import REGIONS
from egsink._format3.patterns import is_pattern
from egsink._format3.rules import TensorRule
from egsink._format3.syntax import is_op, literal
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show
from egsink._rulecheck.instances import numbers_in
from egsink._rulecheck.staging.facts import HIDDEN
from egsink._rulecheck.staging.pattern import Writer
from egsink._rulecheck.staging.sketch import Block, Call, Value, names_of
from egsink._rulecheck.staging.stablehlo_ops import ANY, RECIPES, WHOLE
from egsink._rulecheck.staging.stage import Pattern
from egsink._rulecheck.staging.unknowns import Fields, Term, Unknown, listed
from egsink._terms.data import NIL

_ELEMENTS = (
    *["i32", "i8", "f32"] * 3,
    *("i64", "i1", "i16", "ui8", "ui32", "f16", "bf16", "f64", "complex<f32>"),
)
_LENGTHS = (0, 1, 1, 2, 2, 3)
"""Of a list of operands."""
_NARROW = ("i8", "i8", "ui8", "i16")
"""A loop between any two numbers of these types ends soon."""


def pattern_of(rule: TensorRule) -> Pattern:
    """The guards are left out, so the rule may fire on few of its programs."""
    query = [fact for fact in rule.written_query if is_pattern(fact)]
    named = sorted({*re.findall(r"\w+", show(rule.written))}.intersection(_ELEMENTS))
    elements = (*_ELEMENTS, *named * 3)
    return Pattern(partial(_facts, query), numbers_in(rule.written), _TensorWriter, elements)


def _facts(query: Sequence[Expression], chance: Random) -> list[Expression]:
    """In the terms of format 2. Each list of operands gets a length."""
    lengths: dict[str, int] = defaultdict(lambda: chance.choice(_LENGTHS))
    bounds: list[Expression] = []

    def spelled(written: Expression) -> Expression:
        if isinstance(written, str):
            return written
        items = [*map(spelled, written)]
        match items:
            case ["=", _, ["=", *_] as inner]:
                return inner
            case ["Splat", ["Float", str(number)] | str(number), *options] if _is_float(number):
                exact = "1e999" if float(number) == math.inf else number
                return form("Splat", form("Float", exact), *options)
            case ["{", *_] if REGIONS in items[1::2]:
                at = 2 + 2 * items[1::2].index(REGIONS)
                items[at] = _combiner(items[at])
            case ["for", ["[", _, lower, upper, step], *_]:
                small = form("stablehlo.remainder", "_", form("Splat", "9"))
                named = [(lower, small), (upper, small)] if chance.random() < 0.5 else []
                named.append((step, form("Splat", "_")))
                bounds.extend(form("=", *pair) for pair in named if _is_name(pair[0]))
            case _ if is_op(written) and "&" in items:
                at = items.index("&")
                name = show(items[at + 1])
                count = chance.choice(_LENGTHS) if name == "_" else lengths[name]
                names = (f"{name}{HIDDEN}{k}" for k in range(count))
                items[at : at + 2] = ["_"] * count if name == "_" else names
        return Form(items)

    return [*map(spelled, query), *bounds]


def _is_float(atom: str) -> bool:
    return isinstance(literal(atom), float) and atom != "nan"


def _is_name(written: Expression) -> bool:
    return isinstance(written, str) and is_variable(written) and written != "_"


def _combiner(regions: Expression) -> Expression:
    match regions:
        case ["[", ["body", str(name)]]:
            return f'"{name.removeprefix("stablehlo.")}"'
        case ["[", str(variable)]:
            return variable
    return regions if isinstance(regions, str) else "_"


class _TensorWriter(Writer):
    """Its branches and loops are StableHLO's."""

    DIALECT = "stablehlo"

    def value(self, written: Expression, block: Block, type: Term = None) -> Value:
        self._u.unify(type := type or Unknown(), ("tensor", Unknown(), Unknown()))
        self._u.restrict(type, ANY)
        if head(written) != "sliced":
            return super().value(written, block, type)
        _, shape, element = self._u.known(type)
        stack = self.value(written[1], block, ("tensor", listed([Unknown()], shape), element))
        counter, sizes = self.value(written[2], block), self._u.items(shape)
        zeros = [self.value(form("Splat", "0"), block, counter.type) for _ in sizes]
        lengths = Fields({"slice_sizes": listed([1, *sizes])})
        read = self._apply("dynamic_slice", [stack, counter, *zeros], block, lengths)
        row = replace(self.new(), type=type)
        block.lines.append(Call("stablehlo.reshape", [read], None, row, self._u).generic())
        return row

    def _apply(self, name: str, operands: list[Value], block: Block, fields: Term = None) -> Value:
        call = Call(f"stablehlo.{name}", operands, fields, self.new(), self._u)
        block.lines.append(RECIPES[call.name](call))
        return call.result

    def _region(self, arguments: Sequence[Value], block: Block, results: Sequence[Value]) -> str:
        typed = ", ".join(f"{value.name}: {self._u.type_text(value.type)}" for value in arguments)
        end = f'"stablehlo.return"({names_of(results)}) : ({self._types(results)}) -> ()'
        return f"{{\n^bb0({typed}):\n{block.text()}\n{end}\n}}"

    def _types(self, values: Sequence[Value]) -> str:
        return ", ".join(self._u.type_text(value.type) for value in values)

    def _choice(
        self, condition: Expression, arms: Sequence[Expression], block: Block, result: Value
    ) -> Value:
        test = self.value(condition, block, ("tensor", NIL, "i1"))
        inner = [Block(block), Block(block)]
        values = [self.value(*pair, result.type) for pair in zip(arms, inner, strict=True)]

        def regions() -> str:
            texts = (self._region((), arm, [v]) for arm, v in zip(inner, values, strict=True))
            return f"({', '.join(texts)})"

        call = Call("stablehlo.if", [test], None, result, self._u)
        block.lines.append(call.generic(region=regions))
        return result

    def _loop(self, written: Form, block: Block) -> list[Value]:
        u, (_, header, variable, next_) = self._u, written
        type = "tensor", NIL, Unknown()
        u.restrict(type, WHOLE)
        lower, upper, step = (self.value(bound, block, type) for bound in header[2:])
        if not {lower, upper}.isdisjoint(self.inputs.names.values()):
            u.choose(type[2], _NARROW)
        firsts = [lower, self.value(variable[2], block)]
        tested, carried, results = (
            [replace(self.new(), type=value.type) for value in firsts] for _ in range(3)
        )
        test, inner = Block(block), Block(block)
        less = Fields({"comparison_direction": "#stablehlo<comparison_direction LT>"})
        goes_on = self._apply("compare", [tested[0], upper], test, less)
        inner.names.update(zip(map(str, (header[1], variable[1])), carried, strict=True))
        value = self.value(next_, inner, firsts[1].type)
        nexts = [self._apply("add", [carried[0], step], inner), value]

        def line() -> str:
            self._require_few_trips(lower, upper)
            regions = self._region(tested, test, [goes_on]), self._region(carried, inner, nexts)
            start = f'{names_of(results)} = "stablehlo.while"({names_of(firsts)})'
            types = self._types(firsts)
            return f"{start} ({', '.join(regions)}) : ({types}) -> ({types})"

        block.lines.append(line)
        return results[1:]
