"""How the types of a value op's operands and result relate. A dialect file picks one by name."""

from __future__ import annotations

from typing import Literal, NamedTuple

from egsink._dialects.conditions import element_of
from egsink_mlir import types
from egsink_mlir.ir import Op

Domain = Literal["integer", "float"]


class Signature(NamedTuple):
    shape: Literal["uniform", "compare", "cast", "select", "unknown"]
    """`uniform`: one type throughout. All but `unknown` work on vectors, element by element."""
    operands: int | None = None
    takes: Domain | None = None
    gives: Domain | None = None
    cast: Literal["widen", "narrow", "index", "convert", "bits"] | None = None
    flaw: str | None = None
    """Why no pattern can name such an op."""

    def fits(self, op: Op) -> bool:
        if self.shape == "unknown":
            return True
        if len(op.results) != 1 or self.operands not in (None, len(op.operands)):
            return False
        (result,), taken = op.results, [operand.type for operand in op.operands]
        if self.shape == "select":
            return element_of(taken[0]) == "i1" and taken[1:] == [result.type] * 2
        if len({*taken, *[result.type] * (self.shape == "uniform")}) != 1:
            return False
        if self.shape == "compare" and element_of(result.type) != "i1":
            return False
        if self.cast in ("widen", "narrow") and not self._resizes(taken[0], result.type):
            return False
        return _is_in(taken[0], self.takes) and _is_in(result.type, self.gives)

    def _resizes(self, source: str, target: str) -> bool:
        old, new = (types.integer_width(element_of(type)) for type in (source, target))
        return not (old and new) or (old < new if self.cast == "widen" else old > new)


def _is_in(type: str, domain: Domain | None) -> bool:
    is_integer, is_float = (
        bool(types.integer_width(element_of(type))),
        types.is_float(element_of(type)),
    )
    return {"integer": is_integer, "float": is_float, None: is_integer or is_float}[domain]


UNKNOWN = Signature("unknown")
SIGNATURES = {
    "integer": Signature("uniform", None, "integer", "integer"),
    "float": Signature("uniform", None, "float", "float"),
    "integer-test": Signature("compare", None, "integer", "integer"),
    "float-test": Signature("compare", None, "float", "integer"),
    "select": Signature("select", 3),
    "integer-widen": Signature("cast", 1, "integer", "integer", "widen"),
    "integer-narrow": Signature("cast", 1, "integer", "integer", "narrow"),
    "float-widen": Signature("cast", 1, "float", "float", "widen"),
    "float-narrow": Signature("cast", 1, "float", "float", "narrow"),
    "integer-to-float": Signature("cast", 1, "integer", "float", "convert"),
    "float-to-integer": Signature("cast", 1, "float", "integer", "convert"),
    "index-cast": Signature("cast", 1, "integer", "integer", "index"),
    "same-bits": Signature("cast", 1, None, None, "bits"),
    "any": UNKNOWN,
    "two-results": Signature("unknown", flaw="has two results"),
    "own-predicate": Signature("unknown", flaw="has a predicate that rules cannot read"),
}
