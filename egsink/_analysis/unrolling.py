"""Which loops would fuse into their neighbours' kernels if they were unrolled."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._analysis.bodies import Body
from egsink._analysis.definitions import Definitions
from egsink._analysis.termination import exact_trips
from egsink._dialects.scaling import elements
from egsink._forms import WhileLoop
from egsink_mlir.ir import Op

MAX_TRIPS = 8
MAX_UNROLLED_OPS = 600
"""With those of the functions that it calls. The back end takes long to compile more."""
MAX_MOVED_ELEMENTS = 16
"""A chain of slices or transposes of more is computed again for each element that reads it."""


def unrolled_size(loop: Op, defined_by: Definitions, bodies: Mapping[str, Body]) -> int | None:
    """None unless unrolling it is likely to pay."""
    form = defined_by.descriptions[loop].form
    trips = exact_trips(loop, form, defined_by) if isinstance(form, WhileLoop) else None
    if trips is None or trips > MAX_TRIPS:
        return None
    size = smooth_size(loop, defined_by, bodies, unrolls=True)
    return size * trips if size is not None and size * trips <= MAX_UNROLLED_OPS else None


def smooth_size(
    holder: Op, defined_by: Definitions, bodies: Mapping[str, Body], *, unrolls: bool
) -> int | None:
    """The ops that one run of its regions takes, if each works element by element."""
    total = 0
    for op in (op for region in holder.regions for b in region.blocks for op in b.ops[:-1]):
        facts = defined_by.descriptions[op]
        size: int | None = None
        if facts.callee in bodies:
            size = bodies[facts.callee or ""].smooth_size
        elif facts.form and unrolls:
            size = unrolled_size(op, defined_by, bodies)
        elif facts.fuses:
            is_small = all(elements(value.type) <= MAX_MOVED_ELEMENTS for value in op.operands)
            size = int(not facts.constant) if facts.elementwise or is_small else None
        if size is None:
            return None
        total += size
    return total
