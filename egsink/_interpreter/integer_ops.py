"""What each integer op of arith, math and index computes from operands that are not poison."""

from __future__ import annotations

import operator
from collections.abc import Callable

from egsink._forms import signed
from egsink._interpreter.faults import Undefined
from egsink._interpreter.values import Datum

Function = Callable[..., Datum]
Flags = frozenset[str]

PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
"""In the order of `arith.cmpi`'s numbers."""

_WRAPPING = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}


def _truncating_quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


DIVISIONS: dict[str, Callable[[int, int], int]] = {
    "divui": operator.floordiv,
    "divsi": _truncating_quotient,
    "floordivsi": operator.floordiv,
    "ceildivui": lambda a, b: -(-a // b),
    "ceildivsi": lambda a, b: -(-a // b),
    "remui": operator.mod,
    "remsi": lambda a, b: a - b * _truncating_quotient(a, b),
}


def division(name: str, width: int, flags: Flags) -> Function:
    """Unlike the other functions here it sees poison, which may stand for 0 or the minimum."""
    compute, is_signed, exact = DIVISIONS[name], name.endswith("si"), "exact" in flags
    mask, top = (1 << width) - 1, 1 << (width - 1)

    def divide(a: int | None, b: int | None) -> int | None:
        if not b:
            raise Undefined("division by poison" if b is None else "division by zero")
        if is_signed and b == mask and a in (None, top):
            raise Undefined(f"signed division of {'the minimum' if a else 'poison'} by -1")
        if a is None:
            return None
        if is_signed:
            a, b = (a ^ top) - top, (b ^ top) - top
        return None if exact and a % b else compute(a, b) & mask

    return divide


def comparison(predicate: str, width: int) -> Function:
    compare = getattr(operator, predicate[-2:])
    # Flipping the sign bit turns signed order into unsigned order.
    flip = 1 << (width - 1) if predicate[0] == "s" else 0
    return lambda a, b: 1 if compare(a ^ flip, b ^ flip) else 0


def resize(source: int, target: int, is_signed: bool, flags: Flags) -> Function:
    mask = (1 << target) - 1

    def convert(a: int) -> int | None:
        result = (signed(a, source) if is_signed else a) & mask
        if flags and (
            ("nuw" in flags and result != a)
            or ("nsw" in flags and signed(result, target) != signed(a, source))
            or ("nneg" in flags and signed(a, source) < 0)
        ):
            return None
        return result

    return convert


def _wrapping(
    compute: Callable[[int, int], int], width: int, flags: Flags, shift: bool
) -> Function:
    mask = (1 << width) - 1

    def checked(a: int, b: int) -> int | None:
        if shift and b >= width:
            return None
        whole = compute(a, b)
        if "nuw" in flags and whole != whole & mask:
            return None
        if "nsw" in flags:
            signed_whole = compute(signed(a, width), b if shift else signed(b, width))
            if signed_whole != signed(whole & mask, width):
                return None
        return whole & mask

    return checked if flags or shift else lambda a, b: compute(a, b) & mask


def _shift_right(width: int, is_signed: bool, exact: bool) -> Function:
    mask, flip = (1 << width) - 1, 1 << (width - 1) if is_signed else 0

    def shift(a: int, b: int) -> int | None:
        if b >= width or (exact and a & ((1 << b) - 1)):
            return None
        return ((a ^ flip) - flip) >> b & mask

    return shift


def _power(a: int, b: int, width: int) -> int:
    if signed(b, width) >= 0:
        return pow(a, b, 1 << width)
    if a == 0:
        raise Undefined("zero to a negative power")
    return pow(a, b & 1, 1 << width) if abs(signed(a, width)) == 1 else 0


def arithmetic(name: str, width: int, flags: Flags) -> Function | None:
    """The op whose operands all have one width, by its name in arith or math."""
    mask, top = (1 << width) - 1, 1 << (width - 1)

    def halves(whole: int) -> tuple[int, int]:
        return whole & mask, whole >> width & mask

    match name:
        case "addi" | "subi" | "muli":
            return _wrapping(_WRAPPING[name], width, flags, shift=False)
        case "shli":
            return _wrapping(operator.lshift, width, flags, shift=True)
        case "shrui" | "shrsi":
            return _shift_right(width, name == "shrsi", "exact" in flags)
        case "ori" if "disjoint" in flags:
            return lambda a, b: None if a & b else a | b
    plain: dict[str, Function] = {
        "andi": operator.and_,
        "ori": operator.or_,
        "xori": operator.xor,
        "maxui": max,
        "minui": min,
        "maxsi": lambda a, b: max(a ^ top, b ^ top) ^ top,
        "minsi": lambda a, b: min(a ^ top, b ^ top) ^ top,
        "addui_extended": lambda a, b: halves(a + b),
        "mului_extended": lambda a, b: halves(a * b),
        "mulsi_extended": lambda a, b: halves(signed(a, width) * signed(b, width)),
        "absi": lambda a: abs(signed(a, width)) & mask,
        "ctlz": lambda a: width - a.bit_length(),
        "cttz": lambda a: (a & -a).bit_length() - 1 if a else width,
        "ctpop": int.bit_count,
        "ipowi": lambda a, b: _power(a, b, width),
    }
    return plain.get(name)
