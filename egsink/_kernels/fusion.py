"""Which values XLA will store, and in which kernels it will compute the others, how often.

This follows XLA's fusion pass, which goes from readers to producers. A kernel is known by the node
whose value it stores.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from egsink._dataflow.nodes import Node, splat
from egsink._kernels.traits import AS_IT_IS, Read, Traits

MAX_COPIES = 15
"""XLA stores a value that one kernel would compute at more different indices."""
MAX_KERNELS = 12
"""Beyond this the model takes a value to be stored, which bounds its own work."""
MAX_FOLDED = 4096
"""The elements of a value that XLA is taken to compute while compiling, if it can."""

Uses = Mapping[tuple[Node, int], float]
"""Evaluations, by kernel and index. They are negative where they are not vectorized."""


class Share(NamedTuple):
    """A value's evaluations in one kernel."""

    vector: float
    scalar: float
    indices: int
    """How many of its uses there are vectorized."""
    uses: int


class Fate(NamedTuple):
    uses: Uses
    is_stored: bool
    shares: Mapping[Node, Share]


UNUSED = Fate({}, False, {})
_NO_SHARE = Share(0.0, 0.0, 0, 0)


def is_folded(node: Node) -> bool:
    return node.is_constant and (node.kind.type.size <= MAX_FOLDED or splat(node) is not None)


def fate_of(node: Node, fates: Mapping[Node, Fate], traits: Callable[[Node], Traits]) -> Fate:
    """From those of its users."""
    own = traits(node)
    if not node.users or node.role == "constant":
        return UNUSED
    if not own.fuses:
        return _stored(node, own)
    readers: list[tuple[Fate, Read]] = []
    is_demanded = False
    for user in node.users:
        reads = traits(user).reads
        for position, operand in enumerate(user.operands):
            if operand is node:
                read = reads[position] if position < len(reads) else None
                if read is None or user.reads_in(position) is not node.scope:
                    is_demanded |= not is_folded(user) and not _is_absorbed(node, user)
                elif (reader := (fates.get(user, UNUSED), read)) not in readers[-4:]:
                    readers.append(reader)
    if is_folded(node):
        is_filled = is_demanded and node.kind.type.size > 1 and splat(node) is not None
        return _stored(node, own) if is_filled else UNUSED
    if is_demanded and not own.is_copied:
        return _stored(node, own)
    if own.is_dear and any(read.repeats for _, read in readers):
        return _stored(node, own)
    if len(readers) == 1 and readers[0][1] == AS_IT_IS and not readers[0][0].is_stored:
        fused = readers[0][0]
    else:
        fused = _fate(_uses(node, readers), is_stored=False)
    if _is_too_shared(fused, own):
        return _stored(node, own)
    return (
        _fate({**fused.uses, (node, 0): own.evaluations}, is_stored=True) if is_demanded else fused
    )


def _stored(node: Node, own: Traits) -> Fate:
    return Fate({(node, 0): own.evaluations}, True, {node: Share(own.evaluations, 0.0, 1, 1)})


def _uses(node: Node, readers: list[tuple[Fate, Read]]) -> Uses:
    uses: dict[tuple[Node, int], float] = {}
    is_one = node.kind.type.size == 1
    for fate, read in readers:
        if read == AS_IT_IS:
            uses.update(fate.uses)
            continue
        ratio, offset, is_scalar, _ = read
        for (kernel, index), count in fate.uses.items():
            scaled = max(abs(count) * ratio, 1.0)
            uses[kernel, 0 if is_one else index + offset] = (
                -scaled if is_scalar or count < 0 else scaled
            )
    return uses


def _fate(uses: Uses, *, is_stored: bool) -> Fate:
    shares: dict[Node, Share] = {}
    for (kernel, _), count in uses.items():
        vector, scalar, indices, seen = shares.get(kernel, _NO_SHARE)
        if count < 0:
            shares[kernel] = Share(vector, scalar - count, indices, seen + 1)
        else:
            shares[kernel] = Share(vector + count, scalar, indices + 1, seen + 1)
    return Fate(uses, is_stored, shares)


def _is_absorbed(node: Node, user: Node) -> bool:
    """Whether the user reads the node's operand as it lies in memory."""
    return node.role == "transpose" and user.role == "dot" and node.scope is user.scope


def _is_too_shared(fused: Fate, own: Traits) -> bool:
    kernels = len(fused.shares)
    if (own.is_dear and kernels > 1) or (own.is_read_once and len(fused.uses) > kernels):
        return True
    return own.vector > 0 and (kernels > MAX_KERNELS or len(fused.uses) > MAX_COPIES * kernels)
