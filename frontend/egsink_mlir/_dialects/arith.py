"""The arith dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import attributes
from .._brackets import Fault
from .._forms import Draft, Element, View
from .._properties import ATTRIBUTE, UNIT, Flags, Lossy, Numbered
from .._syntax import Dialect

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("arith")


@dialect.directive
class TypedValue(Element):
    """A constant's value, whose type is the result's."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        value = draft.op.properties["value"] = parser.attribute()
        type = attributes.type_of(value)
        if type is None:
            raise Fault("expected a value that has a type", start)
        draft.types["result"] = [type]

    def write(self, view: View) -> None:
        value = view.take("value")
        if attributes.type_of(value) != view.op.results[0].type:
            raise Lossy
        view.write(value)


@dialect.directive
class SelectTypes(Element):
    """The result's type, after the condition's unless that is i1."""

    def read(self, parser: Parser, draft: Draft) -> None:
        first = parser.type()
        condition, result = (first, parser.type()) if parser.accept(",") else ("i1", first)
        draft.types.update(condition=[condition], result=[result])

    def write(self, view: View) -> None:
        condition, result = view.op.operands[0].type, view.op.results[0].type
        view.write(result if condition == "i1" else f"{condition}, {result}")


_FAST = "#arith.fastmath", "reassoc nnan ninf nsz arcp contract afn", ",", "fast"
FASTMATH = {"fastmath": Flags(*_FAST)}
# On casts MLIR tells no flags from `none`.
CAST_FASTMATH = {"fastmath": Flags(*_FAST, optional=True)}
OVERFLOW = {"overflowFlags": Flags("#arith.overflow", "nsw nuw", ", ")}
ROUNDING = {
    "roundingmode": Numbered("to_nearest_even downward upward toward_zero to_nearest_away", "i32")
}

UNARY = "operand: result -> result"
BINARY = "lhs: result, rhs: result -> result"
COMPARISON = "lhs, rhs: lhs -> result: boolean(lhs)"

dialect.op("constant", "-> result", "$attrs @TypedValue()", {"value": ATTRIBUTE})
dialect.op(
    "addi subi muli shli", BINARY, " $lhs, $rhs{ overflow$overflowFlags}$attrs : !result", OVERFLOW
)
dialect.op(
    "divsi divui shrsi shrui",
    BINARY,
    " $lhs, $rhs{ exact$isExact}$attrs : !result",
    {"isExact": UNIT},
    were_attributes="isExact",
)
dialect.op(
    "andi ori xori remsi remui ceildivsi ceildivui floordivsi maxsi maxui minsi minui",
    BINARY,
    " $lhs, $rhs$attrs : !result",
)
dialect.op(
    "addf subf mulf divf remf maximumf minimumf maxnumf minnumf",
    BINARY,
    " $lhs, $rhs{ fastmath$fastmath}$attrs : !result",
    FASTMATH,
)
dialect.op("negf", UNARY, " $operand{ fastmath$fastmath}$attrs : !result", FASTMATH)
dialect.op(
    "addui_extended", "lhs: sum, rhs: sum -> sum, overflow", " $lhs, $rhs$attrs : !sum, !overflow"
)
dialect.op(
    "mulsi_extended mului_extended",
    "lhs, rhs: lhs -> low: lhs, high: lhs",
    " $lhs, $rhs$attrs : !lhs",
)
dialect.op(
    "cmpi",
    COMPARISON,
    " $predicate, $lhs, $rhs$attrs : !lhs",
    {"predicate": Numbered("eq ne slt sle sgt sge ult ule ugt uge")},
)
dialect.op(
    "cmpf",
    COMPARISON,
    " $predicate, $lhs, $rhs{ fastmath$fastmath}$attrs : !lhs",
    {
        "predicate": Numbered("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"),
        **FASTMATH,
    },
)
dialect.op(
    "select",
    "condition, yes: result, no: result -> result",
    " $condition, $yes, $no$attrs : @SelectTypes()",
)
dialect.op(
    "bitcast extsi extui fptosi fptoui sitofp uitofp index_cast index_castui",
    "in -> out",
    " $in$attrs : !in to !out",
)
dialect.op(
    "trunci",
    "in -> out",
    " $in{ overflow$overflowFlags}$attrs : !in to !out",
    OVERFLOW,
    were_attributes="overflowFlags",
)
dialect.op("extf", "in -> out", " $in{ fastmath$fastmath}$attrs : !in to !out", CAST_FASTMATH)
dialect.op(
    "truncf",
    "in -> out",
    " $in{ $roundingmode}{ fastmath$fastmath}$attrs : !in to !out",
    {**ROUNDING, **CAST_FASTMATH},
)
dialect.op(
    "scaling_extf",
    "in, scale -> out",
    " $in, $scale{ fastmath$fastmath}$attrs : !in, !scale to !out",
    CAST_FASTMATH,
)
dialect.op(
    "scaling_truncf",
    "in, scale -> out",
    " $in, $scale{ $roundingmode}{ fastmath$fastmath}$attrs : !in, !scale to !out",
    {**ROUNDING, **CAST_FASTMATH},
)
