"""What one node adds to the time of its scope: its kernel, and the copies that XLA will insert."""

from __future__ import annotations

from typing import NamedTuple

from egsink._dataflow.kinds import POINTWISE
from egsink._dataflow.nodes import Node, Scope, splat
from egsink._dataflow.types import Shape
from egsink._kernels import libraries
from egsink._kernels.fusion import Fate
from egsink._kernels.tables import Machine
from egsink._kernels.traits import (
    LONG_ROW,
    MAX_UNROLLED_AXIS,
    VECTOR_LANES,
    Traits,
    is_library_reduction,
)

NARROW_FACTOR = 2.0
"""On the ops of a kernel whose last axis is too short for a vector."""
LONG_CHAIN = 100
"""In a kernel of this many ops, each takes twice as long, as it waits for the one before."""
EXPOSED = 0.4
"""Computing and storing overlap, but for this share of the shorter."""
MAX_UNROLLED_ROW = 100
MAX_UNROLLED_OPS = 150
MIN_RAGGED = 256
RAGGED_SHARE = 0.5
"""In a loop that is one kernel, XLA keeps a loop for each axis. LLVM neither unrolls nor vectorizes
a short last one with many ops, which then takes about this share of its scalar time."""
COPY_SHARE = 0.6
"""A plain copy is faster than a kernel that stores as much."""
MAX_KEPT_BYTES = 2 << 20
PAGING = 0.2
"""Nanoseconds for each byte of a larger buffer, whose pages each call may have to map again."""
_MAX_SEARCHED = 16
_WRITERS = ("update", "scatter")
_WINDOW_READERS = ("dynamic-slice", "gather", "slice")


class Load(NamedTuple):
    """The ops of one kernel."""

    vector: float = 0.0
    scalar: float = 0.0
    """Both are the time of all of them, if the kernel is vectorized and if it is not."""
    branches: int = 0
    ops: int = 0
    spreads: int = 0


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


def bill(node: Node, fate: Fate, load: Load, traits: Traits, machine: Machine) -> list[Charge]:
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
        if node.kind.type.bytes > MAX_KEPT_BYTES and not scope.loop:
            charges.append(Charge(scope, node.kind.type.bytes * PAGING, 0.0))
    elif role == "stacked":
        time, outside = _kernel(node, load, traits, machine)
        charges.append(Charge(node.reads_in(2), time, outside=outside))
    elif fate.is_stored and node.kind.template.name:
        calls, (time, outside) = traits.calls_library, _kernel(node, load, traits, machine)
        if role == "convolution" and scope.loop and not libraries.is_plain_convolution(node.kind):
            time = libraries.convolution_products(node.kind) * machine.times["naive_product"]
            calls = False
        elif role == "dot" and not calls:
            calls = _has_turned_factor(node)
            time += calls * machine.times["library"]
        elif role == "reshape" and not load.vector:
            return charges
        charges.append(Charge(scope, time, 1.0, calls, not traits.is_plain, outside))
    elif not traits.is_plain:
        charges.append(Charge(scope, 0.0, 0.0, 0, 1))
    return charges


def _kernel(node: Node, load: Load, traits: Traits, machine: Machine) -> tuple[float, float]:
    """Its time, and how much longer it takes outside a loop that is one kernel."""
    shape = _computed_shape(node)
    last = _last_axis(shape)
    vector = load.vector * (1 + min(load.ops / LONG_CHAIN, 1.0))
    is_tiny = traits.evaluations < VECTOR_LANES / 2
    if (is_tiny and node.role != "reduce") or is_unvectorized(node, load):
        work = load.scalar
    elif last < VECTOR_LANES and node.role != "reduce" and bool(traits.reads):
        work = min(load.scalar, vector * NARROW_FACTOR)
    else:
        work = vector
    memory = machine.storing(traits.written)

    def time(work: float) -> float:
        return max(work, memory) + EXPOSED * min(work, memory) + traits.fixed

    is_ragged = last < LONG_ROW and last % VECTOR_LANES and last * load.ops > MAX_UNROLLED_ROW
    is_ragged = is_ragged and traits.evaluations >= MIN_RAGGED
    inside = time(max(work, load.scalar * RAGGED_SHARE) if is_ragged else work)
    if load.branches > 1:
        return inside, time(load.scalar) - inside
    return inside, 0.0 if last < VECTOR_LANES else time(work) - inside


def _computed_shape(node: Node) -> Shape:
    return (node.operands[2] if node.role == "stacked" else node).kind.type.shape


def is_unvectorized(kernel: Node, load: Load) -> bool:
    """LLVM unrolls a short last axis, and vectorizes a short one before it only as one vector."""
    # Even a constant is a broadcast, and few kernels of several ops have none.
    if not (load.spreads or load.ops > 2) or kernel.role == "reduce":
        return False
    *_, before, last = (LONG_ROW, LONG_ROW, *(size for size in _computed_shape(kernel) if size > 1))
    is_short = last <= MAX_UNROLLED_AXIS and before < LONG_ROW and before not in (4, 8)
    is_short &= last * load.ops <= MAX_UNROLLED_OPS or bool(load.spreads)
    return is_short and not _joins_library(kernel)


def _joins_library(node: Node) -> bool:
    """XLA's library takes in the elementwise ops ahead of and behind a large reduction."""
    pending = [node]
    for each in pending:
        if each.role in (*POINTWISE, "broadcast") and len(pending) < _MAX_SEARCHED:
            pending += each.operands
    near = (each for each in (*node.users, *pending) if each.role == "reduce")
    return any(is_library_reduction(each.kind) for each in near)


def _last_axis(shape: Shape) -> int:
    return next((size for size in reversed(shape) if size > 1), 1)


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


def _has_turned_factor(dot: Node) -> bool:
    """XLA folds a transpose on either side into the product, and then calls a library for it."""
    is_matrices = all(len(each.shape) == 2 and min(each.shape) > 1 for each in dot.kind.operands)
    is_tiny = all(max(each.shape, default=1) <= 3 for each in dot.kind.operands)
    return (
        is_matrices
        and not is_tiny
        and any(each.role == "transpose" for each in (*dot.operands, *dot.users))
    )
