"""Looks from a value back to the op that gives it."""

from __future__ import annotations

import re
from collections.abc import Mapping

from egsink._dialects.back_end import unwrapped
from egsink._dialects.description import Conversion, Description, Operation
from egsink._forms import CountedLoop, body, signed
from egsink_mlir import attributes, types
from egsink_mlir.ir import Op, Value

_ELEMENT = re.compile(r"dense<([-+.\w]+)>")


class Definitions(dict[Value, Op]):
    def __init__(self, descriptions: Mapping[Op, Description], index_width: int) -> None:
        super().__init__((result, op) for op in descriptions for result in op.results)
        self.descriptions = descriptions
        self.index_width = index_width

    def computing(self, value: Value, *operations: Operation | Conversion) -> Op | None:
        """The value's op, if it computes one of these."""
        op = self.get(value)
        return op if op is not None and self.descriptions[op].computes in operations else None

    def predicate(self, op: Op) -> str | None:
        meaning = self.descriptions[op].meaning
        return meaning and meaning.predicate

    def width(self, type: str) -> int | None:
        return self.index_width if type == "index" else types.integer_width(unwrapped(type))

    def literal(self, value: Value) -> str | None:
        """The attribute of a constant, which for a tensor of rank 0 is that of its element.

        One of another type counts only if it is a long integer.
        """
        op = self.computing(value, "constant")
        text = (op and op.get("value")) or ""
        stated = attributes.type_of(text)
        if stated == value.type != unwrapped(value.type):
            element = _ELEMENT.match(text)
            return element and f"{element[1]} : {unwrapped(value.type)}"
        if stated in ("i64", "index") and stated != value.type and self.width(value.type):
            return f"{text.partition(' : ')[0]} : {value.type}"
        return text if stated == value.type else None

    def integer(self, value: Value) -> int | None:
        """The value of an integer or index constant of up to 64 bits, as a signed number."""
        width = self.width(value.type)
        if not width or width > 64:
            return None
        number = attributes.integer(self.literal(value) or "")
        return None if number is None else signed(number, width)

    def trips(self, op: Op) -> int | None:
        """How often a counted loop runs, if its bounds say."""
        form = self.descriptions[op].form
        if not isinstance(form, CountedLoop):
            return None
        return form.trips(op, self.integer, self.width(body(op).arguments[0].type) or 64)
