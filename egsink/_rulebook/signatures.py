"""How the types of an op's operands and result relate, for the ops that patterns understand."""

from __future__ import annotations

from functools import cache
from typing import Literal, NamedTuple

Domain = Literal["integer", "float"]
Shape = Literal["uniform", "compare", "cast", "select", "unknown"]

_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
PREDICATES = {"arith.cmpi": _INTEGER_PREDICATES.split(), "arith.cmpf": _FLOAT_PREDICATES.split()}
UNNAMEABLE = {
    **dict.fromkeys(
        ("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended", "math.sincos"),
        "has two results",
    ),
    "index.cmp": "has a predicate that rules cannot read",
}


class Signature(NamedTuple):
    shape: Shape
    """`uniform`: one type throughout. All but `unknown` work on vectors, element by element."""
    operands: int | None = None
    takes: Domain | None = None
    gives: Domain | None = None
    cast: Literal["widen", "narrow", "index", "convert", "bits"] | None = None


_CASTS = {
    "arith.extsi arith.extui": Signature("cast", 1, "integer", "integer", "widen"),
    "arith.trunci": Signature("cast", 1, "integer", "integer", "narrow"),
    "arith.extf": Signature("cast", 1, "float", "float", "widen"),
    "arith.truncf": Signature("cast", 1, "float", "float", "narrow"),
    "arith.sitofp arith.uitofp": Signature("cast", 1, "integer", "float", "convert"),
    "arith.fptosi arith.fptoui": Signature("cast", 1, "float", "integer", "convert"),
    "arith.bitcast": Signature("cast", 1, None, None, "bits"),
    "arith.index_cast arith.index_castui index.casts index.castu": Signature(
        "cast", 1, "integer", "integer", "index"
    ),
}
_OTHERS = {
    "arith.cmpi": Signature("compare", 2, "integer", "integer"),
    "arith.cmpf": Signature("compare", 2, "float", "integer"),
    "math.isfinite math.isinf math.isnan math.isnormal": Signature(
        "compare", 1, "float", "integer"
    ),
    "arith.select": Signature("select", 3),
    "arith.negf": Signature("uniform", 1, "float", "float"),
    "math.absi math.ctlz math.cttz math.ctpop": Signature("uniform", 1, "integer", "integer"),
    "math.ipowi": Signature("uniform", 2, "integer", "integer"),
    "math.atan2 math.copysign math.powf": Signature("uniform", 2, "float", "float"),
    "math.fma math.clampf": Signature("uniform", 3, "float", "float"),
    "math.fpowi arith.scaling_extf arith.scaling_truncf": Signature("unknown", 2),
    "index.sizeof": Signature("unknown", 0),
}
_LISTED = {name: found for names, found in (_CASTS | _OTHERS).items() for name in names.split()}


@cache
def signature_of(name: str) -> Signature:
    dialect = name.partition(".")[0]
    if name in _LISTED:
        return _LISTED[name]
    if dialect == "math":
        return Signature("uniform", 1, "float", "float")
    if dialect in ("arith", "index"):
        domain: Domain = "float" if name.endswith("f") else "integer"
        return Signature("uniform", 2, domain, domain)
    return Signature("unknown")
