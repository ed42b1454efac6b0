"""Whether a kernel is vectorized. Its shape decides that, and the ops that are fused into it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from egsink._dataflow.kinds import POINTWISE, TRANSCENDENTAL
from egsink._dataflow.nodes import Node, splat
from egsink._dataflow.types import Shape
from egsink._kernels.fusion import UNUSED, Fate, Share
from egsink._kernels.traits import (
    LONG_ROW,
    MAX_UNROLLED_AXIS,
    VECTOR_LANES,
    Traits,
    is_library_reduction,
    long_axes,
    long_sizes,
)

MAX_UNROLLED_OPS = 200
"""LLVM unrolls a last axis into more ops only if it would not fill whole vectors."""
MAX_UNROLLED_ARGMAX = 360
"""It unrolls an argmax into this many ops, and vectorizes only one that it has unrolled."""
STRIDED_SHARE = 0.2
"""Vectors across rows that are longer than a vector cost as much as this share in scalar code."""
MIN_ELEMENTS = 128
"""A smaller kernel is quick either way."""
_LOADS_AND_STORE = 3
_OPS_OF_ARGMAX = 13
_MAX_SEARCHED = 32


class Load(NamedTuple):
    """The ops of one kernel."""

    vector: float = 0.0
    scalar: float = 0.0
    """Both are the time of all of them, if the kernel is vectorized and if it is not."""
    branches: int = 0
    ops: int = 0
    spreads: int = 0


class Code(NamedTuple):
    is_tiled: bool = False
    """XLA vectorizes it, along the last axis. It does so for elementwise ops without a constant."""
    scalar_share: float = 0.0
    """Otherwise LLVM does, and leaves out this share of the elements."""
    is_masked: bool = False
    """It selects whole rows."""
    computed_share: float = 1.0
    """Of a select of long rows, LLVM computes only the side that each row takes."""


def code_of(kernel: Node, load: Load, fates: Mapping[Node, Fate]) -> Code:
    """LLVM unrolls a short last axis, and vectorizes the axis before it as far as it can."""
    if ops := unrolled_argmax_ops(kernel, load):
        return Code(scalar_share=ops > MAX_UNROLLED_ARGMAX)
    shape = computed_shape(kernel)
    *_, before, last = (0, 0, *long_sizes(shape))
    if kernel.role == "reduce" or not (load.ops or load.spreads) or math.prod(shape) < MIN_ELEMENTS:
        return Code()
    fused = _fused_into(kernel, fates)
    has_broadcast = load.spreads or any(x.role == "broadcast" or x.is_constant for x in fused)
    if not has_broadcast and len(shape) > 1 and all(x.role in POINTWISE for x in fused):
        is_reshaped = any(_is_batch_of_vectors(x) for node in fused for x in node.operands)
        is_tiled = len(fused) < _MAX_SEARCHED and not is_reshaped and not _joins_library(kernel)
        return Code(is_tiled=is_tiled)
    if any(_computes_dear(x.operands, fused) for x in fused if _branches_on_index(x)):
        return Code(scalar_share=1.0)
    is_unrolled = last * (load.ops + _LOADS_AND_STORE) <= MAX_UNROLLED_OPS
    is_unrolled |= bool(load.spreads) and (last < LONG_ROW or last % VECTOR_LANES > 0)
    moves = load.ops > 2 and any(x.role not in (*POINTWISE, "reshape") for x in fused)
    by_row = [x for x in fused if x.role == "select" and _picks_rows(x.operands[0], fused)]
    selects_dear = any(_computes_dear(x.operands[1:], fused) for x in by_row)
    if not (before and last <= MAX_UNROLLED_AXIS and is_unrolled and (has_broadcast or moves)):
        return Code(computed_share=0.5 if selects_dear and last > MAX_UNROLLED_AXIS else 1.0)
    if last < MAX_UNROLLED_AXIS and selects_dear:
        left = 1.0  # LLVM makes a branch of the select.
    elif before in (4, 8):
        left = 0.0
    else:
        left = 1.0 if before < LONG_ROW else before % VECTOR_LANES / before
    left = max(left, STRIDED_SHARE * (last > VECTOR_LANES))
    return Code(False, 0.0 if left and _joins_library(kernel) else left, bool(by_row))


def unrolled_argmax_ops(kernel: Node, load: Load) -> float:
    """For each of its results. It is 0 for a kernel that does not reduce several arrays at once."""
    if kernel.role != "reduce" or len(kernel.kind.results) == 1:
        return 0
    return kernel.kind.operands[0].size / kernel.kind.results[0].size * (load.ops + _OPS_OF_ARGMAX)


def branches_in(kernel: Node, share: Share, own: Traits) -> int:
    """What a value adds to the inner loop of a kernel that computes it. A call counts as two."""
    if own.is_outlined and share.uses > 1:
        is_unrolled = max(long_sizes(computed_shape(kernel))[-1:], default=0) <= LONG_ROW
        return 2 if share.indices or is_unrolled else 0
    return own.branches * share.indices


def computed_shape(node: Node) -> Shape:
    return (node.operands[2] if node.role == "stacked" else node).kind.type.shape


def _is_batch_of_vectors(node: Node) -> bool:
    """XLA computes such a product as one of matrices, and its reader then has to reshape it."""
    batch = len(node.kind.get("lhs_batching_dimensions")) if node.role == "dot" else 0
    return batch > 0 and len(node.kind.type.shape) == batch + 1


def _fused_into(kernel: Node, fates: Mapping[Node, Fate]) -> list[Node]:
    """With its constants, and up to a limit."""
    found = [kernel]
    for node in found:
        reads = node.operands[2:3] if node.role == "stacked" else node.operands
        for x in reads if len(found) < _MAX_SEARCHED and not node.is_constant else ():
            is_inside = kernel in fates.get(x, UNUSED).shares or splat(x) is not None
            if is_inside and x not in found:
                found.append(x)
    return found


def _behind(tops: Iterable[Node], fused: list[Node]) -> list[Node]:
    """Those that the kernel computes, with all that it computes for them."""
    found = [x for x in tops if x in fused]
    for node in found:
        found += (x for x in dict.fromkeys(node.operands) if x in fused and x not in found)
    return found


def _computes_dear(values: Iterable[Node], fused: list[Node]) -> bool:
    """A division or a root is one instruction, for which LLVM keeps no branch."""
    ops = (x for x in _behind(values, fused) if x.role == "pointwise" and not x.is_constant)
    return any(x.kind.work in TRANSCENDENTAL for x in ops)


def _branches_on_index(node: Node) -> bool:
    """Whether it picks among its operands in the innermost loops."""
    if node.role not in ("pad", "concatenate"):
        return False
    whole, part = node.kind.type.shape, node.kind.operands[0].shape
    axis = max((k for k, size in enumerate(part) if size != whole[k]), default=0)
    return len(whole) > 1 and math.prod(whole[axis + 1 :]) < LONG_ROW


def _picks_rows(mask: Node, fused: list[Node]) -> bool:
    """Whether it is the same along each row, and may differ from one row to the next."""
    varying, pending = set[int](), [mask]
    for node in pending:
        if node.role == "broadcast":
            axes = node.kind.get("broadcast_dimensions")
            varying.update(axes[axis] for axis in long_axes(node.kind.operands[0].shape))
        elif node.role == "iota":
            varying.add(node.kind.get("iota_dimension"))
        elif node.role in POINTWISE and node in fused and len(pending) < _MAX_SEARCHED:
            pending += node.operands
        else:
            return False
    return bool(varying) and [max(varying)] == long_axes(mask.kind.type.shape)[-2:-1]


def _joins_library(node: Node) -> bool:
    """XLA's library takes in the elementwise ops ahead of and behind a large reduction."""
    pending = [node]
    for each in pending:
        if each.role in (*POINTWISE, "broadcast") and len(pending) < _MAX_SEARCHED / 2:
            pending += each.operands
    near = (each for each in (*node.users, *pending) if each.role == "reduce")
    return any(is_library_reduction(each.kind) for each in near)
