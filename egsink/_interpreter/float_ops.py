"""What each float op of arith and math computes from operands that are not poison."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from fractions import Fraction

from egsink._forms import signed
from egsink._interpreter.floats import Format, Rounding
from egsink._interpreter.integer_ops import Flags, Function
from egsink._interpreter.values import Datum

# For each `arith.cmpf` predicate, the outcomes that make it true; `?` is unordered.
OUTCOMES = (
    *("", "=", ">", ">=", "<", "<=", "<>", "<=>"),
    *("=?", ">?", ">=?", "<?", "<=?", "<>?", "?", "<=>?"),
)


def comparison(predicate: int) -> Function:
    less, equal, greater, unordered = (int(sign in OUTCOMES[predicate]) for sign in "<=>?")
    return lambda a, b: less if a < b else greater if a > b else equal if a == b else unordered


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _order(value: float) -> tuple[float, float]:
    return value, math.copysign(1, value)


def _extreme(pick: Function, keeps_nan: bool) -> Function:
    def choose(a: float, b: float) -> Datum:
        if a != a or b != b:
            return a if (a != a) == keeps_nan else b
        return pick(a, b, key=_order)

    return choose


def _to_integral(whole: Callable[[float], int]) -> Function:
    return lambda a: math.copysign(whole(a), a) if math.isfinite(a) else a


def _total(function: Function, overflow: Function = lambda *_: math.inf) -> Function:
    """Python raises where C returns NaN or an infinity."""

    def compute(*operands: float) -> Datum:
        try:
            return function(*operands)
        except ValueError:
            return math.nan
        except OverflowError:
            return overflow(*operands)

    return compute


def _logarithm(function: Function, pole: float = 0.0) -> Function:
    return _total(lambda a: -math.inf if a == pole else function(a))


def _infinite_power(a: float, b: float) -> float:
    return math.copysign(math.inf, a) if b % 2 == 1 else math.inf


_power = _total(
    lambda a, b: _infinite_power(a, b) if a == 0 and b < 0 else math.pow(a, b), _infinite_power
)
_square_root = _total(math.sqrt)
_maximum, _minimum = _extreme(max, keeps_nan=True), _extreme(min, keeps_nan=True)

_EXACT: dict[str, Function] = {
    "addf": operator.add,
    "subf": operator.sub,
    "mulf": operator.mul,
    "divf": _divide,
    "remf": _total(math.fmod),
    "negf": operator.neg,
    "absf": math.fabs,
    "copysign": math.copysign,
    "maximumf": _maximum,
    "minimumf": _minimum,
    "maxnumf": _extreme(max, keeps_nan=False),
    "minnumf": _extreme(min, keeps_nan=False),
    "sqrt": _square_root,
    "floor": _to_integral(math.floor),
    "ceil": _to_integral(math.ceil),
    "trunc": _to_integral(math.trunc),
    "roundeven": _to_integral(round),
    "round": _to_integral(lambda a: math.floor(abs(Fraction(a)) + Fraction(1, 2))),
}
APPROXIMATE: dict[str, Function] = {
    name: _total(getattr(math, name))
    for name in (
        *("acos", "acosh", "asin", "asinh", "atan", "atan2", "cbrt", "cos", "cosh"),
        *("erf", "erfc", "exp", "exp2", "expm1", "sin", "tan", "tanh"),
    )
} | {
    "atanh": _total(lambda a: a * math.inf if abs(a) == 1 else math.atanh(a)),
    "sinh": _total(math.sinh, lambda a: a * math.inf),
    "log": _logarithm(math.log),
    "log2": _logarithm(math.log2),
    "log10": _logarithm(math.log10),
    "log1p": _logarithm(math.log1p, pole=-1.0),
    "powf": _power,
    "rsqrt": lambda a: _divide(1.0, _square_root(a)),
    "clampf": lambda a, low, high: _maximum(_minimum(a, high), low),
}
"""The ops whose last digit, or whose answer to NaN, is up to the target."""


def _fused_multiply_add(format: Format, a: float, b: float, c: float) -> float:
    if not (math.isfinite(a) and math.isfinite(b)):
        return a * b + c
    if not math.isfinite(c):
        return c
    exact = Fraction(a) * Fraction(b) + Fraction(c)
    return format.round_exact(exact) if exact else a * b + c


def arithmetic(name: str, format: Format) -> Function | None:
    """The op whose operands all have one format, by its name in arith or math."""
    rounded = format.round
    if compute := _EXACT.get(name) or APPROXIMATE.get(name):
        return compute if format.width == 64 else lambda *operands: rounded(compute(*operands))
    others: dict[str, Function] = {
        "fma": lambda a, b, c: _fused_multiply_add(format, a, b, c),
        "sincos": lambda a: (rounded(APPROXIMATE["sin"](a)), rounded(APPROXIMATE["cos"](a))),
        "isnan": lambda a: int(math.isnan(a)),
        "isinf": lambda a: int(math.isinf(a)),
        "isfinite": lambda a: int(math.isfinite(a)),
        "isnormal": lambda a: int(format.smallest_normal <= abs(a) < math.inf),
    }
    return others.get(name)


def integer_power(format: Format, width: int) -> Function:
    def power(a: float, b: int) -> float:
        exponent = signed(b, width)
        # Beyond this, the magnitude has long been 0, 1 or infinite, and a float cannot hold it.
        magnitude = _power(abs(a), max(-(1 << 1000), min(exponent, 1 << 1000)))
        return format.round(math.copysign(magnitude, a) if exponent & 1 else magnitude)

    return power


def narrow(format: Format, mode: Rounding) -> Function:
    if mode is Rounding.NEAREST_EVEN:
        return format.round
    return lambda a: format.round_exact(Fraction(a), mode) if a and math.isfinite(a) else a


def from_integer(width: int, format: Format, is_signed: bool, flags: Flags) -> Function:
    def convert(a: int) -> float | None:
        if "nneg" in flags and signed(a, width) < 0:
            return None
        a = signed(a, width) if is_signed else a
        return format.round(float(a)) if abs(a) < 1 << 53 else format.round_exact(Fraction(a))

    return convert


def to_integer(width: int, is_signed: bool) -> Function:
    low = -(1 << (width - 1)) if is_signed else 0

    def convert(a: float) -> int | None:
        fits = math.isfinite(a) and low <= int(a) < low + (1 << width)
        return int(a) & ((1 << width) - 1) if fits else None

    return convert


def with_fastmath(function: Function, flags: Flags) -> Function:
    """Make a NaN or infinity that the flags rule out, among operands or results, poison."""
    tests = [test for flag, test in (("nnan", math.isnan), ("ninf", math.isinf)) if flag in flags]

    def checked(*operands: Datum) -> Datum:
        result = function(*operands)
        floats = [value for value in (*operands, result) if isinstance(value, float)]
        return None if any(test(value) for test in tests for value in floats) else result

    return checked if tests else function
