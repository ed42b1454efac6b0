"""StableHLO's elementwise ops, in terms of arith and math.

None of them makes poison. Where the specification leaves a result open, it is XLA's on the CPU.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from egsink._interpreter.float_ops import OUTCOMES
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.integer_ops import PREDICATES
from egsink._interpreter.scalars import Meaning
from egsink._interpreter.tensors.context import Arithmetic
from egsink._interpreter.tensors.kernels import one_by_one
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import width_of

Elementwise = Callable[..., Tensor]
"""Takes an `Arithmetic`, and then the operands."""

_FLOAT_DIRECTIONS = {"EQ": "=", "NE": "<>?", "LT": "<", "LE": "<=", "GT": ">", "GE": ">="}


def _is_unsigned(element: str) -> bool:
    return element == "i1" or element.startswith("u")


def _like(tensor: Tensor, number: int) -> Tensor:
    width = width_of(tensor.element)
    return Tensor.full(tensor.element, number % (1 << width) if width else float(number))


def _by_kind(floats: str, signed: str = "", unsigned: str = "", bits: str = "") -> Elementwise:
    """One op for each kind of element. A kind that is left out is treated as the one before it."""

    def compute(apply: Arithmetic, *operands: Tensor) -> Tensor:
        element = operands[0].element
        if element in FORMATS:
            return apply(floats, *operands)
        name = (element == "i1" and bits) or (_is_unsigned(element) and unsigned) or signed
        return apply(name or floats, *operands)

    return compute


add = _by_kind("arith.addf", "arith.addi", bits="arith.ori")
multiply = _by_kind("arith.mulf", "arith.muli")
_maximum = _by_kind("arith.maximumf", "arith.maxsi", "arith.maxui")
_minimum = _by_kind("arith.minimumf", "arith.minsi", "arith.minui")


def compare(apply: Arithmetic, direction: str, a: Tensor, b: Tensor) -> Tensor:
    if a.element in FORMATS:
        name, predicate = "arith.cmpf", OUTCOMES.index(_FLOAT_DIRECTIONS[direction])
    else:
        sign = "" if direction in ("EQ", "NE") else "u" if _is_unsigned(a.element) else "s"
        name, predicate = "arith.cmpi", PREDICATES.index(sign + direction.lower())
    return apply(name, a, b, to="i1", predicate=f"{predicate} : i64")


def convert(apply: Arithmetic, a: Tensor, target: str) -> Tensor:
    source, sign = a.element, "u" if _is_unsigned(a.element) else "s"
    if source == target:
        return a
    if target == "i1":
        return compare(apply, "NE", a, _like(a, 0))
    if target in FORMATS:
        return apply("arith.truncf" if source in FORMATS else f"arith.{sign}itofp", a, to=target)
    if source not in FORMATS:
        # An extension to fewer bits truncates.
        return apply(f"arith.ext{sign}i", a, to=target)
    count = 1 << (width_of(target) or 0)
    low = 0 if _is_unsigned(target) else -count // 2

    def saturate(value: float) -> int:
        return 0 if math.isnan(value) else int(max(low, min(value, low + count - 1))) % count

    return one_by_one(Meaning(saturate), [target], apply.host.charge)(a)[0]


def _negate(apply: Arithmetic, a: Tensor) -> Tensor:
    return apply("arith.negf", a) if a.element in FORMATS else apply("arith.subi", _like(a, 0), a)


def _sign(apply: Arithmetic, a: Tensor) -> Tensor:
    below = apply("arith.select", compare(apply, "LT", a, _like(a, 0)), _like(a, -1), a)
    return apply("arith.select", compare(apply, "GT", a, _like(a, 0)), _like(a, 1), below)


def _logistic(apply: Arithmetic, a: Tensor) -> Tensor:
    one = _like(a, 1)
    return apply("arith.divf", one, add(apply, one, apply("math.exp", _negate(apply, a))))


def _division(stem: str) -> Elementwise:
    """x / 0 is -1, x % 0 is x, and the minimum divided by -1 wraps."""
    divide = _by_kind(f"arith.{stem}f", f"arith.{stem}si", f"arith.{stem}ui")

    def compute(apply: Arithmetic, a: Tensor, b: Tensor) -> Tensor:
        if a.element in FORMATS:
            return divide(apply, a, b)
        is_remainder, special = stem == "rem", {0: a if stem == "rem" else _like(a, -1)}
        if not _is_unsigned(a.element):
            special[-1] = _like(a, 0) if is_remainder else _negate(apply, a)
        tests = {divisor: compare(apply, "EQ", b, _like(b, divisor)) for divisor in special}
        for test in tests.values():
            b = apply("arith.select", test, _like(b, 1), b)
        result = divide(apply, a, b)
        for divisor, value in special.items():
            result = apply("arith.select", tests[divisor], value, result)
        return result

    return compute


def _shift(name: str) -> Elementwise:
    """A shift by the width or more leaves no bit of the operand but its sign."""

    def compute(apply: Arithmetic, a: Tensor, b: Tensor) -> Tensor:
        amount = apply("arith.minui", b, _like(b, (width_of(a.element) or 0) - 1))
        shifted = apply(name, a, amount)
        if name == "arith.shrsi":
            return shifted
        return apply("arith.select", compare(apply, "EQ", amount, b), shifted, _like(a, 0))

    return compute


ON_FLOATS = {
    **{name: f"math.{name}" for name in ("sqrt", "rsqrt", "cbrt", "log", "tan", "tanh")},
    "floor": "math.floor",
    "ceil": "math.ceil",
    "sine": "math.sin",
    "cosine": "math.cos",
    "exponential": "math.exp",
    "exponential_minus_one": "math.expm1",
    "round_nearest_afz": "math.round",
    "round_nearest_even": "math.roundeven",
    "log_plus_one": "math.log1p",
    "atan2": "math.atan2",
    "power": "math.powf",
}
"""These have a meaning here on floats alone."""
ELEMENTWISE: dict[str, Elementwise] = {
    **{name: _by_kind(meant) for name, meant in ON_FLOATS.items()},
    **{name: _by_kind(f"arith.{name}i") for name in ("and", "or", "xor")},
    "add": add,
    "subtract": _by_kind("arith.subf", "arith.subi"),
    "multiply": multiply,
    "divide": _division("div"),
    "remainder": _division("rem"),
    "maximum": _maximum,
    "minimum": _minimum,
    "clamp": lambda apply, low, a, high: _minimum(apply, _maximum(apply, a, low), high),
    "select": _by_kind("arith.select"),
    "negate": _negate,
    "sign": _sign,
    "abs": _by_kind("math.absf", "math.absi"),
    "logistic": _logistic,
    "is_finite": lambda apply, a: apply("math.isfinite", a, to="i1"),
    "not": lambda apply, a: apply("arith.xori", a, _like(a, -1)),
    "popcnt": _by_kind("math.ctpop"),
    "count_leading_zeros": _by_kind("math.ctlz"),
    "shift_left": _shift("arith.shli"),
    "shift_right_logical": _shift("arith.shrui"),
    "shift_right_arithmetic": _shift("arith.shrsi"),
}
