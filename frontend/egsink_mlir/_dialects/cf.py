"""The cf dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _literals, attributes, types
from .._elements import Successor, write_successor
from .._forms import Draft, Element, View
from .._properties import ATTRIBUTE, I32_ARRAY, STRING, Lossy
from .._syntax import SEGMENTS, Dialect
from ..ir import Op, Value

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("cf")


@dialect.directive
class Cases(Element):
    """`default: ^a, 1: ^b(%x : i32)`."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        parser.expect_word("default")
        parser.expect(":")
        Successor("default_operands").read(parser, draft)
        values, sizes = [], []
        operands = draft.uses["case_operands"] = []
        while parser.accept(","):
            values.append(parser.integer(bits=65))  # mlir-opt prints them unsigned.
            parser.expect(":")
            before = len(operands)
            Successor("case_operands").read(parser, draft)
            sizes.append(len(operands) - before)
        draft.op.properties["case_operand_segments"] = _literals.dense_array("i32", sizes)
        if values:
            type = f"vector<{len(values)}x{draft.types['flag'][0]}>"
            text = parser.spelled(start, _literals.elements, f"dense<{values}>", type)
            draft.op.properties["case_values"] = text

    def write(self, view: View) -> None:
        sizes = I32_ARRAY.items(view.take("case_operand_segments"))
        operands = view.groups["case_operands"]
        if sum(sizes) != len(operands):
            raise Lossy
        view.write(f"\n{view.indent}  default: ")
        write_successor(view, view.groups["default_operands"])
        start = 0
        for value, size in zip(self._values(view, len(sizes)), sizes, strict=True):
            view.write(f",\n{view.indent}  {value}: ")
            write_successor(view, operands[start : start + size])
            start += size
        view.write(f"\n{view.indent}")

    def _values(self, view: View, count: int) -> list[int | float]:
        if not count:
            return []
        text = view.take("case_values")
        values = attributes.dense_elements(text) or []
        values *= count if len(values) == 1 else 1
        type = f"vector<{count}x{view.op.operands[0].type}>"
        if len(values) != count or attributes.type_of(text) != type:
            raise Lossy
        # MLIR 19 cannot read the least i64 here, and does not extend a sign past 64 bits.
        is_wide = (types.integer_width(view.op.operands[0].type) or 0) > 64
        least = 0 if is_wide else 1 - 2**63
        if not all(least <= value < 2**63 for value in values):
            raise Lossy
        return values


def _default_operands(op: Op) -> list[Value]:
    sizes = attributes.dense_array(op.get(SEGMENTS) or "") or []
    return op.operands[1 : sum(sizes[:2])]


dialect.op("assert", "condition: i1 ->", " $condition, $msg$attrs", {"msg": STRING})
dialect.op("br", "operands* ->", " @Successor(operands)$attrs", terminator=True)
dialect.op(
    "cond_br",
    "condition: i1, true_operands*, false_operands* ->",
    " $condition{ weights($branch_weights)}, @Successor(true_operands),"
    " @Successor(false_operands)$attrs",
    {"branch_weights": I32_ARRAY},
    were_attributes="branch_weights",
    segments=True,
    terminator=True,
)
dialect.op(
    "switch",
    "flag, default_operands*, case_operands* ->",
    " $flag : !flag, [@Cases()]$attrs",
    {"case_values": ATTRIBUTE, "case_operand_segments": ATTRIBUTE},
    unnumbered=_default_operands,
    segments=True,
    terminator=True,
)
