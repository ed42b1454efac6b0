"""What a run can show of float ops whose flags let them be regrouped.

While all floats are small whole numbers, nothing is rounded, and any grouping gives the same value.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from egsink._base.flags import FAST_MATH, as_properties
from egsink._dialects.conditions import element_of
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import Datum, flags_of
from egsink_mlir import types
from egsink_mlir.ir import Op

RELAXING_FLAGS = FAST_MATH - {"nnan", "ninf"}
"""These let an op give another value, where the other two only make poison."""

# A small whole result of these is the true one, and no sign of a zero can change it.
_ALGEBRAIC = frozenset(
    (
        *("addf", "subf", "mulf", "divf", "negf", "absf", "fma", "powf"),
        *("fpowi", "maximumf", "minimumf", "maxnumf", "minnumf", "cmpf", "extf", "truncf"),
        *("sitofp", "uitofp", "fptosi", "fptoui"),
    )
)


@dataclass(slots=True)
class Evidence:
    """Counts of the runs in which an op with a relaxing flag ran."""

    differences: int = 0
    """Those that rounding may explain."""
    whole_differences: int = 0
    """The ones among them that had whole numbers for inputs."""
    whole_agreements: int = 0
    exact_agreements: int = 0
    """The ones among the last in which nothing was rounded."""

    def leaves_doubt(self) -> bool:
        if not self.whole_differences:
            return bool(self.differences) and not self.whole_agreements
        return self.exact_agreements <= self.whole_differences


def is_relaxed(op: Op) -> bool:
    return not RELAXING_FLAGS.isdisjoint(flags_of(op))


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
    # One bit is spare, for constants that were combined before the run.
    limits = {k: 2.0 ** FORMATS[e].fraction_bits for k, e in enumerate(elements) if e in FORMATS}
    if dialect not in ("arith", "math") or not limits or not op.operands or name == "select":
        return None

    def is_exact(values: Sequence[Datum]) -> bool:
        if name not in _ALGEBRAIC or not all(_is_whole(values[k], n) for k, n in limits.items()):
            return False
        # A power may underflow to 0.
        return name not in ("powf", "fpowi") or _is_zero_only_from_zero(values[0], values[-1])

    return is_exact


def _is_whole(value: Datum, limit: float) -> bool:
    if isinstance(value, Tensor):
        return bool(((np.abs(value.data) <= limit) & (np.rint(value.data) == value.data)).all())
    return value is None or (isinstance(value, float) and abs(value) <= limit and value % 1 == 0)


def _is_zero_only_from_zero(base: Datum, power: Datum) -> bool:
    if isinstance(base, Tensor):
        return bool(((power.data != 0) | (base.data == 0)).all())
    return bool(power != 0 or base == 0)
