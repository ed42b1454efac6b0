"""What one node adds to the time of its scope: its kernel, and the copies that XLA will insert."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import NamedTuple

from egsink._dataflow.kinds import POINTWISE
from egsink._dataflow.nodes import Node, Scope, splat
from egsink._dataflow.types import Shape, Type
from egsink._kernels import libraries
from egsink._kernels.fusion import UNUSED, Fate
from egsink._kernels.tables import Machine
from egsink._kernels.traits import LONG_ROW, VECTOR_LANES, Traits, long_sizes
from egsink._kernels.vectors import Load, code_of, computed_shape, unrolled_argmax_ops

NARROW_FACTOR = 2.0
"""On the ops of a kernel whose last axis is too short for a vector."""
LONG_CHAIN = 100
"""In a kernel of this many ops, each takes twice as long, as it waits for the one before."""
EXPOSED = 0.4
"""Computing and storing overlap, but for this share of the shorter."""
MAX_UNROLLED_ROW = 100
MIN_RAGGED = 256
RAGGED_SHARE = 0.5
"""In a loop that is one kernel, XLA keeps a loop for each axis. LLVM neither unrolls nor vectorizes
a short last one with many ops, which then takes about this share of its scalar time."""
MASKED_ROWS = 3, 5, 6, 7
COPY_SHARE = 0.6
"""A plain copy is faster than a kernel that stores as much."""
MAX_KEPT_BYTES = 2 << 20
PAGING = 0.2
"""Nanoseconds for each byte of a larger buffer, whose pages each call may have to map again."""
HANDOVER = 1000.0
"""Nanoseconds for a fence outside loops. With a few more kernels, XLA hands them to a thread."""
_MAX_SEARCHED = 16
_WRITERS = ("update", "scatter")
_WINDOW_READERS = ("dynamic-slice", "gather", "slice")


class Charge(NamedTuple):
    scope: Scope
    time: float
    kernels: float = 1.0
    libraries: int = 0
    """Ops that keep XLA from making one kernel of a loop around them."""
    doubts: int = 0
    """Ops for which it may fail when it is told to."""
    outside: float = 0.0
    """The change in time outside a loop that is one kernel, where XLA writes other code."""
    scatters: int = 0
    stalls: float = 0.0
    """More time in a loop that is one kernel and has a scatter, for which the code differs too."""


def bill(
    node: Node, fates: Mapping[Node, Fate], load: Load, traits: Traits, machine: Machine
) -> list[Charge]:
    if not node.users:
        return []
    scope, role = node.scope, node.role
    charges = [_copy(node, user.scope, machine) for user in _overwriters(node)]
    if role == "choice":
        if any(map(_is_turned, node.operands[1:])):
            # XLA keeps such a value in another layout, and then converts it for the branch.
            type, times = node.kind.type, machine.times
            each = max(times["transpose"], times["transpose_row"] / _last_axis(type.shape))
            charges.append(Charge(scope, 2 * type.size * each, 2.0))
        for arm, value in zip(node.operands[0].regions, node.operands[1:], strict=True):
            if value.scope is not arm or _is_shared(value, "choice"):
                charges.append(_copy(node, arm, machine))
    elif role == "variable":
        charges += _variable(node, machine)
    elif role == "fence":
        charges.append(_copy(node, scope, machine))
        if not scope.loop:
            paged = node.kind.type.bytes * (node.kind.type.bytes > MAX_KEPT_BYTES)
            charges.append(Charge(scope, HANDOVER + paged * PAGING, 0.0))
    elif role == "stacked":
        time, outside = _kernel(node, fates, load, traits, machine)
        charges.append(Charge(node.reads_in(2), time, outside=outside))
    elif fates.get(node, UNUSED).is_stored and node.kind.template.name:
        calls, (time, outside) = traits.calls_library, _kernel(node, fates, load, traits, machine)
        if role == "convolution" and scope.loop and not libraries.is_plain_convolution(node.kind):
            time = libraries.convolution_products(node.kind) * machine.times["naive_product"]
            calls = False
        elif role == "dot" and _is_plain_product(node):
            is_turned = not calls and _has_turned_factor(node)
            time += is_turned * machine.times["library"]
            calls |= is_turned
            if all(user.role == "transpose" for user in node.users):
                # XLA swaps the factors instead, so the kernel behind it transposes nothing.
                time = max(time - node.kind.type.size * machine.times["transpose"], time / 2)
        elif role == "reshape" and not load.vector:
            return charges
        stalls = _stalls(node.kind.type, machine) / 2 * traits.fuses
        is_doubtful, is_scatter = not traits.is_plain, role == "scatter"
        charges.append(Charge(scope, time, 1.0, calls, is_doubtful, outside, is_scatter, stalls))
    elif not traits.is_plain:
        charges.append(Charge(scope, 0.0, 0.0, 0, 1))
    return charges


def _kernel(
    node: Node, fates: Mapping[Node, Fate], load: Load, traits: Traits, machine: Machine
) -> tuple[float, float]:
    """Its time, and how much longer it takes outside a loop that is one kernel."""
    shape = computed_shape(node)
    last = _last_axis(shape)
    vector = load.vector * (1 + min(load.ops / LONG_CHAIN, 1.0))
    memory = machine.storing(traits.written)

    def time(work: float) -> float:
        return max(work, memory) + EXPOSED * min(work, memory) + traits.fixed

    if traits.evaluations < VECTOR_LANES / 2 and node.role != "reduce":
        work = load.scalar
    elif (code := code_of(node, load, fates)).is_tiled:
        return time(_tiled(node.kind.type, vector, load.scalar, machine)), 0.0
    else:
        is_narrow = last < VECTOR_LANES and node.role != "reduce" and bool(traits.reads)
        work = min(load.scalar, vector * NARROW_FACTOR) if is_narrow else vector
        work = (work + code.scalar_share * (load.scalar - work)) * code.computed_share
        if node.role == "reshape" and last == traits.evaluations:
            # In one loop over all elements, each broadcast has to divide for its index.
            work += min(load.spreads, 2) * last * machine.times["flat_index"]
    if not machine.is_recent and load.spreads and VECTOR_LANES < last < LONG_ROW:
        work = load.scalar
    is_ragged = last < LONG_ROW and last * load.ops > MAX_UNROLLED_ROW
    if machine.is_recent:
        is_ragged &= last % VECTOR_LANES > 0 and traits.evaluations >= MIN_RAGGED
    else:
        is_ragged &= traits.evaluations >= MIN_RAGGED / 2
    if not machine.is_recent and _is_scalar_in_older_loop(node, load):
        return time(load.scalar), time(work) - time(load.scalar)
    inside = time(max(work, load.scalar * RAGGED_SHARE) if is_ragged else work)
    if load.branches > 1:
        return inside, time(load.scalar) - inside
    return inside, 0.0 if last < VECTOR_LANES else time(work) - inside


def _is_scalar_in_older_loop(node: Node, load: Load) -> bool:
    """In a loop that is one kernel, the older XLA vectorizes less than it does elsewhere."""
    shape = computed_shape(node)
    if load.spreads and 1 < (last := _last_axis(shape)) < VECTOR_LANES:
        is_ragged_column = shape[-1] == 1 and last in MASKED_ROWS
        if is_ragged_column or last * load.ops > MAX_UNROLLED_ROW / 2:
            return True
    return unrolled_argmax_ops(node, load) > MAX_UNROLLED_ROW


def _tiled(type: Type, vector: float, scalar: float, machine: Machine) -> float:
    """Each row is filled up to whole vectors."""
    row = type.shape[-1]
    filled = math.ceil(row / VECTOR_LANES) * VECTOR_LANES / row
    return min(vector * filled, scalar) + _stalls(type, machine)


def _stalls(type: Type, machine: Machine) -> float:
    """A short row that is stored under a mask holds up the load of the next."""
    row = type.shape[-1] if len(type.shape) > 1 else 0
    return type.size / row * machine.times["masked_row"] if row in MASKED_ROWS else 0.0


def _last_axis(shape: Shape) -> int:
    return (long_sizes(shape) or [1])[-1]


def _copy(node: Node, scope: Scope, machine: Machine) -> Charge:
    return Charge(scope, machine.storing(node.kind.type.bytes) * COPY_SHARE)


def _is_turned(value: Node) -> bool:
    """Whether it is an elementwise function of a transpose that moves the last axis."""
    pending = [value]
    for node in pending:
        if node.role == "transpose":
            shape = node.operands[0].kind.type.shape
            long = [axis for axis in node.kind.get("permutation") if shape[axis] > 1]
            if long and long[-1] != max(long):
                return True
        elif node.role in (*POINTWISE, "reshape") and len(pending) < _MAX_SEARCHED:
            pending += (x for x in node.operands if x.kind.type.size == value.kind.type.size)
    return False


def _is_shared(value: Node, role: str) -> bool:
    return sum(count for user, count in value.users.items() if user.role == role) > 1


def _variable(variable: Node, machine: Machine) -> list[Charge]:
    (first, after), body = variable.operands, variable.scope
    assert body.parent is not None
    charges = []
    if first.role == "argument" or splat(first) is not None or len(first.users) > 1:
        charges.append(_copy(first, body.parent, machine))
    if after.scope is not body or after.role == "argument" or _is_shared(after, "variable"):
        charges += [_copy(after, body, machine)] * 2
    elif after.role == "choice" and after.operands[0].regions[0].chance is not None:
        charges.append(_copy(after, body, machine))
    elif len(variable.arguments[1].users) > 1 and after.role not in (*_WRITERS, "choice"):
        # Another kernel may read the old value after the new one is ready.
        charges.append(Charge(body, machine.storing(after.kind.type.bytes) / 2, 0.5))
    return charges


def _overwriters(node: Node) -> list[Node]:
    """The users that need a copy of the node, as they write to it and something else reads it."""
    if node.role == "constant":
        return []
    writers = [user for user in node.users if user.role in _WRITERS and user.operands[0] is node]
    if not writers or node.is_constant:
        return []
    is_foreign = node.role == "argument" and node.variable is None
    is_read = any(user.role not in _WRITERS + _WINDOW_READERS for user in node.users)
    is_read |= any(user.scope is not writers[0].scope for user in node.users)
    if is_foreign or is_read or writers[0].scope.loop is not node.scope.loop:
        return writers
    return writers[1:]


def _is_plain_product(dot: Node) -> bool:
    types = (*dot.kind.operands, dot.kind.type)
    return all(len(each.shape) == 2 and min(each.shape) > 1 for each in types)


def _has_turned_factor(dot: Node) -> bool:
    """XLA folds a transpose on either side into the product, and then calls a library for it."""
    rows, columns = dot.kind.type.shape
    is_naive = libraries.is_naive_product(rows, columns, dot.kind.operands[0].size // rows)
    return not is_naive and any(each.role == "transpose" for each in (*dot.operands, *dot.users))
