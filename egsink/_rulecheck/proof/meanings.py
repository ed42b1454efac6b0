"""What ops compute, as z3 formulas. A test holds them against the interpreter."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any, NamedTuple

import z3

from egsink._interpreter.float_ops import OUTCOMES
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.integer_ops import DIVISIONS, PREDICATES
from egsink._interpreter.scalars import arith_name
from egsink._interpreter.values import width_of

Formula = Any
HasFlag = Callable[[str], Formula]
NEVER = z3.BoolVal(False)
NEAREST = z3.RNE()


class Symbolic(NamedTuple):
    bits: Formula
    """A bit vector, or a float."""
    is_poison: Formula = NEVER
    is_undefined: Formula = NEVER
    """Computing it is undefined behaviour."""


def sort_of(type: str) -> Formula:
    if format := FORMATS.get(type):
        return z3.FPSort(format.width - format.fraction_bits - 1, format.fraction_bits + 1)
    return z3.BitVecSort(width_of(type))


def resized(bits: Formula, width: int, *, signed: bool) -> Formula:
    if width <= bits.size():
        return z3.Extract(width - 1, 0, bits)
    return (z3.SignExt if signed else z3.ZeroExt)(width - bits.size(), bits)


def apply(
    op: str, type: str, operands: Sequence[Symbolic], variant: Formula, has: HasFlag
) -> Symbolic | None:
    """None for an op that is not modelled. `variant` is a comparison's predicate."""
    name, values = arith_name(op), [operand.bits for operand in operands]
    if name == "select":
        condition, yes, no = operands
        picks = condition.bits == 1
        chosen = z3.If(picks, yes.is_poison, no.is_poison)
        return Symbolic(z3.If(picks, yes.bits, no.bits), z3.Or(condition.is_poison, chosen))
    if name in DIVISIONS:
        return _division(name, operands[0], operands[1], has)
    if z3.is_fp(values[0]):
        own = _on_floats(name, type, values, variant, has)
    else:
        own = _on_integers(name, type, values, variant, has)
    if own is None:
        return None
    return Symbolic(own.bits, z3.Or(own.is_poison, *(each.is_poison for each in operands)))


def _bit(condition: Formula) -> Formula:
    return z3.If(condition, z3.BitVecVal(1, 1), z3.BitVecVal(0, 1))


def _by_number(number: Formula, options: Sequence[Formula]) -> Symbolic:
    return Symbolic(_bit(z3.Or(*(z3.And(number == k, each) for k, each in enumerate(options)))))


def _division(name: str, dividend: Symbolic, divisor: Symbolic, has: HasFlag) -> Symbolic:
    a, b = dividend.bits, divisor.bits
    undefined = z3.Or(divisor.is_poison, b == 0)
    if name.endswith("si"):
        may_be_least = z3.Or(dividend.is_poison, a == 1 << (a.size() - 1))
        undefined = z3.Or(undefined, z3.And(b == -1, may_be_least))
        quotient, rest, is_negative = a / b, z3.SRem(a, b), (a < 0) != (b < 0)
    else:
        quotient, rest, is_negative = z3.UDiv(a, b), z3.URem(a, b), NEVER
    bits = {
        "div": quotient,
        "rem": rest,
        "floordiv": z3.If(z3.And(rest != 0, is_negative), quotient - 1, quotient),
        "ceildiv": z3.If(z3.And(rest != 0, z3.Not(is_negative)), quotient + 1, quotient),
    }[name[:-2]]
    is_inexact = z3.And(has("exact"), rest != 0) if name.startswith("div") else NEVER
    return Symbolic(bits, z3.Or(dividend.is_poison, is_inexact), undefined)


_ORDERS = {
    "eq": operator.eq, "ne": operator.ne,
    "slt": operator.lt, "sle": operator.le, "sgt": operator.gt, "sge": operator.ge,
    "ult": z3.ULT, "ule": z3.ULE, "ugt": z3.UGT, "uge": z3.UGE,
}  # fmt: skip
_EXTREMES = {"minsi": "slt", "maxsi": "sgt", "minui": "ult", "maxui": "ugt"}
_WRAPPING = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}


def _on_integers(
    name: str, type: str, values: list[Formula], variant: Formula, has: HasFlag
) -> Symbolic | None:
    if len(values) == 1:
        return _on_one_integer(name, type, values[0], has)
    a, b = values
    width = a.size()
    is_too_far = z3.UGT(b, width - 1)
    if compute := _WRAPPING.get(name):
        bits, wide = compute(a, b), 2 * width
        wraps = (
            z3.And(
                has(flag),
                resized(bits, wide, signed=signed)
                != compute(resized(a, wide, signed=signed), resized(b, wide, signed=signed)),
            )
            for flag, signed in (("nsw", True), ("nuw", False))
        )
        return Symbolic(bits, z3.Or(*wraps))
    if name in _EXTREMES:
        return Symbolic(z3.If(_ORDERS[_EXTREMES[name]](a, b), a, b))
    match name:
        case "cmpi":
            return _by_number(variant, [_ORDERS[each](a, b) for each in PREDICATES])
        case "shli":
            bits = a << b
            lost = z3.And(has("nsw"), bits >> b != a), z3.And(has("nuw"), z3.LShR(bits, b) != a)
            return Symbolic(bits, z3.Or(is_too_far, *lost))
        case "shrsi" | "shrui":
            bits = a >> b if name == "shrsi" else z3.LShR(a, b)
            return Symbolic(bits, z3.Or(is_too_far, z3.And(has("exact"), bits << b != a)))
        case "ori":
            return Symbolic(a | b, z3.And(has("disjoint"), a & b != 0))
        case "andi" | "xori":
            return Symbolic(a & b if name == "andi" else a ^ b)
    return None


def _on_one_integer(name: str, type: str, a: Formula, has: HasFlag) -> Symbolic | None:
    width, sort = a.size(), sort_of(type)
    digits = [z3.Extract(k, k, a) for k in range(width)]
    match name:
        case "extsi" | "index_cast":
            return Symbolic(resized(a, sort.size(), signed=True))
        case "extui" | "index_castui":
            return Symbolic(resized(a, sort.size(), signed=False), z3.And(has("nneg"), a < 0))
        case "trunci":
            bits = resized(a, sort.size(), signed=False)
            flags = (("nsw", True), ("nuw", False))
            lost = (z3.And(has(flag), resized(bits, width, signed=s) != a) for flag, s in flags)
            return Symbolic(bits, z3.Or(*lost))
        case "sitofp":
            return Symbolic(z3.fpSignedToFP(NEAREST, a, sort))
        case "uitofp":
            return Symbolic(z3.fpUnsignedToFP(NEAREST, a, sort), z3.And(has("nneg"), a < 0))
        case "absi":
            return Symbolic(z3.If(a < 0, -a, a))
        case "ctpop":
            return Symbolic(reduce(operator.add, (resized(d, width, signed=False) for d in digits)))
        case "ctlz" | "cttz":
            zeros = z3.BitVecVal(width, width)
            for count, digit in reversed(list(enumerate(digits[:: -1 if name == "ctlz" else 1]))):
                zeros = z3.If(digit == 1, z3.BitVecVal(count, width), zeros)
            return Symbolic(zeros)
    return None


_ROUNDED = {
    "addf": z3.fpAdd, "subf": z3.fpSub, "mulf": z3.fpMul, "divf": z3.fpDiv,
    "sqrt": z3.fpSqrt, "fma": z3.fpFMA,
}  # fmt: skip
_TO_INTEGRAL = {
    "floor": z3.RTN(), "ceil": z3.RTP(), "trunc": z3.RTZ(), "roundeven": NEAREST, "round": z3.RNA(),
}  # fmt: skip


def _on_floats(
    name: str, type: str, values: list[Formula], variant: Formula, has: HasFlag
) -> Symbolic | None:
    a, b = values[0], values[-1]
    if name in _ROUNDED:
        bits = _ROUNDED[name](NEAREST, *values)
    elif name in _TO_INTEGRAL:
        bits = z3.fpRoundToIntegral(_TO_INTEGRAL[name], a)
    elif name in ("negf", "absf"):
        bits = z3.fpNeg(a) if name == "negf" else z3.fpAbs(a)
    elif name in ("extf", "truncf"):
        bits = z3.fpFPToFP(NEAREST, a, sort_of(type))
    elif name in ("minimumf", "maximumf"):
        is_less = z3.Or(z3.fpLT(a, b), z3.And(z3.fpEQ(a, b), z3.fpIsNegative(a)))
        chosen = z3.If(is_less == (name == "minimumf"), a, b)
        bits = z3.If(z3.fpIsNaN(a), a, z3.If(z3.fpIsNaN(b), b, chosen))
    elif name == "cmpf":
        is_unordered = z3.Or(z3.fpIsNaN(a), z3.fpIsNaN(b))
        signs = {"<": z3.fpLT(a, b), "=": z3.fpEQ(a, b), ">": z3.fpGT(a, b), "?": is_unordered}
        bits = _by_number(variant, [z3.Or(NEVER, *map(signs.get, each)) for each in OUTCOMES]).bits
    else:
        return None
    ruled_out = (
        z3.And(has(flag), test(value))
        for flag, test in (("nnan", z3.fpIsNaN), ("ninf", z3.fpIsInf))
        for value in (*values, bits)
        if z3.is_fp(value)
    )
    return Symbolic(bits, z3.Or(*ruled_out))
