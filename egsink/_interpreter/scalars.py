"""The meaning of arith, math and index ops on scalars, for running and for constant folding."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from egsink._forms import signed
from egsink._interpreter import float_ops, integer_ops
from egsink._interpreter.faults import Undefined
from egsink._interpreter.floats import FORMATS, Rounding
from egsink._interpreter.integer_ops import Function
from egsink._interpreter.plain import is_plain
from egsink._interpreter.values import (
    Datum,
    attribute_text,
    flags_of,
    is_scalar,
    number,
    parse_scalar,
    width_of,
)
from egsink_mlir.ir import Op
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

CONSTANTS = frozenset({"arith.constant", "index.constant", "index.bool.constant"})
SEE_NAN_BITS = ("arith.bitcast", "math.copysign")
_MAY_PICK_A_ZERO = ("arith.maxnumf", "arith.minnumf")
TARGET_DEPENDENT = (*SEE_NAN_BITS, *_MAY_PICK_A_ZERO)

_INDEX_AS_ARITH = {
    **{name: f"{name}i" for name in ("add", "sub", "mul", "and", "or", "xor", "shl", "cmp")},
    **{
        f"{name}{sign}": f"{name}{sign}i"
        for name in ("div", "ceildiv", "floordiv", "rem", "max", "min", "shr")
        for sign in "su"
    },
    "casts": "index_cast",
    "castu": "index_castui",
}


class Meaning(NamedTuple):
    """What an op computes. With several results, `function` gives a tuple, or None for poison."""

    function: Function
    sees_poison: bool = False
    """If not, a poison operand makes every result poison, and `function` is not called."""

    def apply(self, *operands: Datum) -> Datum:
        return self.function(*operands) if self.sees_poison or None not in operands else None


def arith_name(op: str) -> str:
    """Without its dialect, and for an op of `index`, that of the `arith` op like it."""
    dialect, _, name = op.partition(".")
    return _INDEX_AS_ARITH.get(name, "") if dialect == "index" else name


def meaning_of(op: Op, index_width: int = DEFAULT_INDEX_WIDTH) -> Meaning | None:
    """None if the op is not one of these dialects' or has a type that is not a known scalar."""
    dialect, name = op.name.partition(".")[0], arith_name(op.name)
    if dialect not in ("arith", "math", "index") or not op.results:
        return None
    if op.name == "arith.select" and op.operands[0].type == "i1":
        return Meaning(lambda c, a, b: None if c is None else a if c else b, sees_poison=True)
    if not all(is_scalar(value.type) for value in (*op.operands, *op.results)):
        return None
    if op.name in CONSTANTS:
        value = parse_scalar(op.get("value") or "", op.results[0].type, index_width)
        return Meaning(lambda: value)
    if not op.operands:
        return Meaning(lambda: index_width) if op.name == "index.sizeof" else None
    width = width_of(op.operands[0].type, index_width)
    if width is None:
        function = _on_floats(op, name, index_width)
        return function and Meaning(float_ops.with_fastmath(function, flags_of(op)))
    if name in integer_ops.DIVISIONS:
        return Meaning(integer_ops.division(name, width, flags_of(op)), sees_poison=True)
    function = _on_integers(op, name, width, index_width)
    return function and Meaning(function)


def _on_integers(op: Op, name: str, width: int, index_width: int) -> Function | None:
    target, flags = op.results[0].type, flags_of(op)
    match name:
        case "cmpi" if spelled := op.get("pred"):
            return integer_ops.comparison(spelled.rstrip(">").split()[-1], width)
        case "cmpi":
            return integer_ops.comparison(integer_ops.PREDICATES[number(op, "predicate")], width)
        case "extsi" | "extui" | "trunci" | "index_cast" | "index_castui":
            is_signed = name in ("extsi", "index_cast")
            return integer_ops.resize(width, width_of(target, index_width) or 0, is_signed, flags)
        case "sitofp" | "uitofp":
            return float_ops.from_integer(width, FORMATS[target], name == "sitofp", flags)
        case "bitcast":
            return FORMATS[target].from_bits if target in FORMATS else int
    return integer_ops.arithmetic(name, width, flags)


def _on_floats(op: Op, name: str, index_width: int) -> Function | None:
    format, target = FORMATS[op.operands[0].type], op.results[0].type
    match name:
        case "cmpf":
            return float_ops.comparison(number(op, "predicate"))
        case "extf":
            return float
        case "truncf":
            return float_ops.narrow(FORMATS[target], Rounding(number(op, "roundingmode")))
        case "fptosi" | "fptoui":
            return float_ops.to_integer(width_of(target, index_width) or 0, name == "fptosi")
        case "fpowi":
            return float_ops.integer_power(format, width_of(op.operands[1].type, index_width) or 0)
        case "bitcast" if target in FORMATS:
            return lambda a: FORMATS[target].from_bits(format.to_bits(a))
        case "bitcast":
            return format.to_bits
    return float_ops.arithmetic(name, format)


def depends_on_target(op: Op, operands: Sequence[Datum]) -> bool:
    """Whether these operands leave the op a choice: a NaN's bits, or which of two zeros."""
    if op.name in SEE_NAN_BITS:
        return bool(operands[-1] != operands[-1])
    if op.name in _MAY_PICK_A_ZERO and operands[0] == operands[1] == 0:
        return math.copysign(1, operands[0]) != math.copysign(1, operands[1])
    return False


def constant_result(
    op: Op, operands: Sequence[str], index_width: int = DEFAULT_INDEX_WIDTH
) -> str | None:
    """The attribute for a one-result op's value, given the attributes of its constant operands.

    None unless every target computes that very value: not for poison, NaN, undefined behaviour,
    an approximate function, or an index computation that 32 and 64 bits disagree on. An
    `index_width` other than the default was stated by the module, and is the only one tried.
    """
    name = op.name.partition(".")[2]
    if len(op.results) != 1 or name in float_ops.APPROXIMATE or name == "fpowi":
        return None
    types = [value.type for value in (*op.operands, *op.results)]
    if not all(map(is_scalar, types)) or not is_plain(op):
        return None
    result = _evaluate(op, operands, index_width)
    if result is None or result != result:
        return None
    if "index" in types and index_width == DEFAULT_INDEX_WIDTH:
        expected = result & 0xFFFFFFFF if types[-1] == "index" else result
        if _evaluate(op, operands, 32) != expected:
            return None
    if types[-1] == "index":
        # The attribute has 64 bits under any layout, and is extended by its sign.
        whole = signed(result, index_width)
        result = whole % (1 << DEFAULT_INDEX_WIDTH)
        if signed(result, DEFAULT_INDEX_WIDTH) != whole:
            return None
    return attribute_text(result, types[-1])


def _evaluate(op: Op, attributes: Sequence[str], index_width: int) -> Datum:
    meaning = meaning_of(op, index_width)
    operands = [
        parse_scalar(text, value.type, index_width)
        for text, value in zip(attributes, op.operands, strict=True)
    ]
    if meaning is None or depends_on_target(op, operands):
        return None
    try:
        return meaning.function(*operands)
    except Undefined:
        return None
