"""What a run can show of float ops whose flags let them be regrouped.

While all floats are round numbers, such as 3 or 0.25, nothing is rounded, and any grouping gives
the same value.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from egsink._base.flags import FAST_MATH, as_properties
from egsink._dialects.conditions import element_of
from egsink._interpreter.floats import FORMATS, Format
from egsink._interpreter.tensors.tensor import Array, Tensor
from egsink._interpreter.values import Datum, flags_of
from egsink_mlir import types
from egsink_mlir.ir import Op

RELAXING_FLAGS = FAST_MATH - {"nnan", "ninf"}
"""These let an op give another value, where the other two only make poison."""
REGROUPING_FLAGS = RELAXING_FLAGS - {"nsz"}
_READ_SIGNS_OF_ZEROS = ("divf", "copysign", "bitcast", "atan2", "powf", "fpowi", "rsqrt")

# A round result of these is the true one, and no sign of a zero can change it.
_ALGEBRAIC = frozenset(
    (
        *("addf", "subf", "mulf", "divf", "negf", "absf", "fma", "powf"),
        *("fpowi", "maximumf", "minimumf", "maxnumf", "minnumf", "cmpf", "extf", "truncf"),
        *("sitofp", "uitofp", "fptosi", "fptoui"),
        *("floor", "ceil", "trunc", "round", "roundeven", "remf", "sqrt"),
    )
)


@dataclass(slots=True)
class Evidence:
    """Counts of the runs in which an op with a relaxing flag ran."""

    differences: int = 0
    """Those that rounding may explain."""
    round_differences: int = 0
    """The ones among them that had round numbers for inputs."""
    round_agreements: int = 0
    exact_agreements: int = 0
    """The ones among the last in which nothing was rounded, or only by a little."""

    def leaves_doubt(self) -> bool:
        if not self.round_differences:
            return bool(self.differences) and not self.round_agreements
        return self.exact_agreements <= self.round_differences


def is_relaxed(op: Op) -> bool:
    return not RELAXING_FLAGS.isdisjoint(flags_of(op))


def is_regrouped(op: Op) -> bool:
    return not REGROUPING_FLAGS.isdisjoint(flags_of(op))


def reads_sign_of_zero(op: Op, operands: Sequence[Datum]) -> bool:
    if op.name.partition(".")[2] not in _READ_SIGNS_OF_ZEROS:
        return False
    return any((_array(value) == 0).any() for value in operands)


def is_moderate(values: Sequence[Datum], format: Format) -> bool:
    """Whether they are real numbers, of which a product of a few does not overflow or vanish."""
    limit = format.largest**0.25
    sizes = (abs(_array(value)) for value in values)
    return all(((size == 0) | ((size >= 1 / limit) & (size <= limit))).all() for size in sizes)


def with_flags(op: Op, flags: frozenset[str]) -> Op:
    """An arith or math op on floats with these flags as well, and any other op as it is."""
    if not flags or not op.name.startswith(("arith.", "math.")) or not op.operands:
        return op
    if not types.is_float(element_of(op.operands[0].type)):
        return op
    # As an attribute, because an op that takes no such property would count as unknown.
    properties = {key: text for key, text in op.properties.items() if key != "fastmath"}
    fastmath = as_properties(flags | flags_of(op))["fastmath"]
    return replace(op, properties=properties, attributes=op.attributes | {"fastmath": fastmath})


def exactness_test(op: Op) -> Callable[[Sequence[Datum]], bool] | None:
    """Says, from an op's operands and then its results, that it surely rounded nothing.

    None unless it is an arith or math op that has to do with floats.
    """
    dialect, _, name = op.name.partition(".")
    elements = [element_of(v.type) for v in (*op.operands, *op.results)]
    formats = {k: FORMATS[element] for k, element in enumerate(elements) if element in FORMATS}
    if dialect not in ("arith", "math") or not formats or not op.operands or name == "select":
        return None
    bits = min(format.fraction_bits for format in formats.values())

    def is_exact(values: Sequence[Datum]) -> bool:
        # The fractions have so few places that no product or quotient is rounded to one of them.
        floats, places = [_array(values[k]) for k in formats], bits // 5
        is_round = _are_multiples(floats, 0, bits) or _are_multiples(
            floats, places, bits - 2 * places
        )
        if name not in _ALGEBRAIC or not is_round:
            return False
        # A power may underflow to 0.
        return name not in ("powf", "fpowi") or bool(((floats[-1] != 0) | (floats[0] == 0)).all())

    return is_exact


def _array(value: Datum) -> Array:
    """Poison counts as 1, and what is no number as NaN."""
    if isinstance(value, Tensor):
        return value.data
    return np.asarray(1.0 if value is None else value if isinstance(value, float) else np.nan)


def _are_multiples(arrays: Sequence[Array], places: int, bits: int) -> bool:
    """Of 2 ** -places, up to 2 ** bits. One bit is spare, for constants combined before the run."""
    return all(
        (abs(each) <= 2.0**bits).all() and (each % 2.0**-places == 0).all() for each in arrays
    )
