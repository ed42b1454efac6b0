"""The scf dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _literals
from .._elements import (
    MixedTuple,
    NextRegion,
    Results,
    assignments,
    read_assignments,
    read_carried,
    typed_arguments,
    write_carried,
)
from .._forms import Argument, Draft, Element, View, types_of
from .._properties import ATTRIBUTE, I64_ARRAY, UNIT, Lossy
from .._syntax import Dialect
from ..types import function_text

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("scf")


@dialect.directive
class ForHeader(Element):
    """`%i = %a to %b step %c iter_args(...) -> (...) : type`."""

    def read(self, parser: Parser, draft: Draft) -> None:
        counter = parser.use()
        parser.expect("=")
        draft.uses["lower"] = [parser.use()]
        parser.expect_word("to")
        draft.uses["upper"] = [parser.use()]
        parser.expect_word("step")
        draft.uses["step"] = [parser.use()]
        read_carried(parser, draft, "iter_args", "inits")
        type = parser.type() if parser.accept(":") else "index"
        draft.types["lower"] = [type]
        draft.arguments.insert(0, Argument(counter, type))

    def write(self, view: View) -> None:
        type = view.op.operands[0].type
        counter, *carried = view.name_arguments([type, *types_of(view.groups["inits"])])
        lower, upper, step = map(view.names.of, view.op.operands[:3])
        view.write(f"{view.names.of(counter)} = {lower} to {upper} step {step}")
        write_carried(view, "iter_args", "inits", carried)
        if type != "index":
            view.write(f" : {type}")


@dialect.directive
class WhileHeader(Element):
    """` (%a = %x) : (types) -> types`."""

    def read(self, parser: Parser, draft: Draft) -> None:
        names, draft.uses["inits"] = read_assignments(parser) if parser.at("(") else ([], [])
        parser.expect(":")
        start = parser.position
        draft.types["inits"], draft.types["results"] = parser.signature()
        draft.arguments = typed_arguments(names, draft.types["inits"], start)

    def write(self, view: View) -> None:
        inits = view.op.operands
        arguments = view.name_arguments(types_of(inits))
        if inits:
            view.write(" " + assignments(view, arguments, inits))
        view.write(" : " + function_text(types_of(inits), types_of(view.op.results)))


@dialect.directive
class SwitchRegions(NextRegion):
    """`case 1 {...} default {...}`. The default is the op's first region."""

    def read(self, parser: Parser, draft: Draft) -> None:
        values = []
        while parser.accept_word("case"):
            values.append(parser.integer())
            super().read(parser, draft)
        parser.expect_word("default")
        super().read(parser, draft)
        draft.op.regions.insert(0, draft.op.regions.pop())
        draft.op.properties["cases"] = _literals.dense_array("i64", values)

    def write(self, view: View) -> None:
        values = I64_ARRAY.items(view.take("cases"))
        if len(view.regions) != len(values) + 1:
            raise Lossy
        view.regions.insert(0, view.regions.pop())
        for label in [*(f"case {value}" for value in values), "default"]:
            view.write(f"\n{view.indent}{label} ")
            super().write(view)


@dialect.directive
class Counters(Element):
    """`(%i, %j)`, one for each lower bound."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.arguments = parser.enclosed("()", parser.counter)

    def write(self, view: View) -> None:
        view.write(f"({view.values(view.name_arguments(['index'] * len(view.groups['lower'])))})")


@dialect.directive
class ReducedResults(Results):
    """` -> types`, which are those of the initial values too."""

    def read(self, parser: Parser, draft: Draft) -> None:
        super().read(parser, draft)
        draft.types["inits"] = draft.types["results"]

    def write(self, view: View) -> None:
        if types_of(view.op.results) != types_of(view.groups["inits"]):
            raise Lossy
        super().write(view)


@dialect.directive
class Reductions(NextRegion):
    """One region for each operand."""

    def read(self, parser: Parser, draft: Draft) -> None:
        for i in range(len(draft.uses.get("values", ()))):
            if i:
                parser.expect(",")
            super().read(parser, draft)

    def write(self, view: View) -> None:
        if view.attributes and not view.op.operands:
            raise Lossy  # The dictionary would be read as a region.
        for i in range(len(view.op.operands)):
            view.write(", " if i else " ")
            super().write(view)


@dialect.directive
class ForallHeader(Counters):
    """`(%i) in (4)` or `(%i) = (0) to (4) step (1)`, then `shared_outs(...) -> (...)`."""

    lower = MixedTuple("lower", "staticLowerBound")
    upper = MixedTuple("upper", "staticUpperBound")
    step = MixedTuple("step", "staticStep")

    def read(self, parser: Parser, draft: Draft) -> None:
        super().read(parser, draft)
        if parser.accept_word("in"):
            self.upper.read(parser, draft)
            draft.op.properties.update(self._from_zero_by_one(len(draft.arguments)))
        else:
            parser.expect("=")
            self.lower.read(parser, draft)
            parser.expect_word("to")
            self.upper.read(parser, draft)
            parser.expect_word("step")
            self.step.read(parser, draft)
        read_carried(parser, draft, "shared_outs", "outputs")

    def write(self, view: View) -> None:
        rank = len(I64_ARRAY.items(view.properties.get("staticUpperBound", "")))
        arguments = view.name_arguments(["index"] * rank + types_of(view.groups["outputs"]))
        view.write(f"({view.values(arguments[:rank])})")
        implied = self._from_zero_by_one(rank)
        bounds = [(" = ", self.lower), (" to ", self.upper), (" step ", self.step)]
        if (
            implied.items() <= view.properties.items()
            and not view.groups["lower"] + view.groups["step"]
        ):
            bounds = [(" in ", self.upper)]
            for name in implied:
                view.take(name)
        for text, bound in bounds:
            view.write(text)
            bound.write(view)
        write_carried(view, "shared_outs", "outputs", arguments[rank:])

    def _from_zero_by_one(self, rank: int) -> dict[str, str]:
        return {
            "staticLowerBound": _literals.dense_array("i64", [0] * rank),
            "staticStep": _literals.dense_array("i64", [1] * rank),
        }


BOUNDS = "lower*: index, upper*: index, step*: index"

dialect.op("yield", "values* ->", "$attrs{ $values : !values}", terminator=True)
dialect.op(
    "if",
    "condition: i1 -> results*",
    " $condition@Results() @NextRegion()@Else()$attrs",
    ends_with="scf.yield",
)
dialect.op(
    "for",
    "lower, upper: lower, step: lower, inits* -> results*",
    "{ unsigned$unsignedCmp} @ForHeader() @NextRegion()$attrs",
    {"unsignedCmp": UNIT},
    were_attributes="unsignedCmp",
    ends_with="scf.yield",
)
dialect.op(
    "while", "inits* -> results*", "@WhileHeader() @NextRegion() do @NextRegion()$attributes"
)
dialect.op(
    "condition", "condition: i1, args* ->", "($condition)$attrs{ $args : !args}", terminator=True
)
dialect.op(
    "execute_region",
    "-> results*",
    "@Results(){ no_inline$no_inline} @NextRegion()$attrs",
    {"no_inline": UNIT},
    were_attributes="no_inline",
)
dialect.op(
    "index_switch",
    "selector: index -> results*",
    " $selector$attrs{ -> !results}@SwitchRegions(explicit)",
    {"cases": ATTRIBUTE},
    ends_with="scf.yield",
)
dialect.op(
    "parallel",
    f"{BOUNDS}, inits* -> results*",
    " @Counters() = ($lower) to ($upper) step ($step){ init ($inits)}@ReducedResults()"
    " @NextRegion()$attrs",
    segments=True,
    ends_with="scf.reduce",
)
dialect.op("reduce", "values* ->", "{($values : !values)}@Reductions()$attrs", terminator=True)
dialect.op("reduce.return", "value ->", " $value$attrs : !value", terminator=True)
dialect.op(
    "forall",
    f"{BOUNDS}, outputs* -> results*",
    " @ForallHeader() @NextRegion()$attrs",
    dict.fromkeys(["staticLowerBound", "staticUpperBound", "staticStep", "mapping"], ATTRIBUTE),
    segments=True,
    ends_with="scf.forall.in_parallel",
)
dialect.op("forall.in_parallel", "->", " @NextRegion()$attrs", terminator=True, unterminated=True)
