"""Which values XLA will store, and in which kernels it will compute the others, how often.

This follows XLA's fusion pass, which goes from readers to producers. A kernel is known by the node
whose value it stores.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple

from egsink._dataflow.nodes import Node, splat
from egsink._kernels.traits import Traits

MAX_COPIES = 15
"""XLA stores a value that one kernel would compute at more different indices."""
MAX_KERNELS = 12
"""Beyond this the model takes a value to be stored, which bounds its own work."""
MAX_FOLDED = 4096
"""The elements of a value that XLA is taken to compute while compiling, if it can."""

Uses = Mapping[tuple[Node, int], float]
"""Evaluations, by kernel and index. They are negative where they are not vectorized."""


class Fate(NamedTuple):
    uses: Uses
    is_stored: bool


UNUSED = Fate({}, False)


def is_folded(node: Node) -> bool:
    return node.is_constant and (node.kind.type.size <= MAX_FOLDED or splat(node) is not None)


def fate_of(node: Node, fates: Mapping[Node, Fate], traits: Callable[[Node], Traits]) -> Fate:
    """From those of its users."""
    own = traits(node)
    if not node.users or node.role == "constant":
        return UNUSED
    if not own.fuses:
        return Fate({(node, 0): own.evaluations}, True)
    uses: dict[tuple[Node, int], float] = {}
    is_demanded = is_repeated = False
    for user in node.users:
        reads, outer = traits(user).reads, fates.get(user, UNUSED).uses
        for position, operand in enumerate(user.operands):
            if operand is not node:
                continue
            read = reads[position] if position < len(reads) else None
            if read is None or user.reads_in(position) is not node.scope:
                is_demanded |= not is_folded(user) and not _is_absorbed(node, user)
                continue
            ratio, offset, is_scalar, repeats = read
            is_repeated |= repeats
            for (kernel, index), count in outer.items():
                count = max(abs(count) * ratio, 1.0) * (-1 if is_scalar or count < 0 else 1)
                uses[kernel, index + offset if node.kind.type.size > 1 else 0] = count
    if is_folded(node):
        is_filled = is_demanded and node.kind.type.size > 1 and splat(node) is not None
        return Fate({(node, 0): own.evaluations}, True) if is_filled else UNUSED
    if _is_too_shared(uses, own, is_repeated):
        return Fate({(node, 0): own.evaluations}, True)
    if is_demanded:
        return Fate({**(uses if own.is_copied else {}), (node, 0): own.evaluations}, True)
    return Fate(uses, False)


def _is_absorbed(node: Node, user: Node) -> bool:
    """Whether the user reads the node's operand as it lies in memory."""
    return node.role == "transpose" and user.role == "dot" and node.scope is user.scope


def _is_too_shared(uses: Uses, own: Traits, is_repeated: bool) -> bool:
    if own.is_dear and is_repeated:
        return True
    if len(uses) < 2:
        return False
    kernels = len({kernel for kernel, _ in uses})
    if own.is_dear and kernels > 1:
        return True
    return own.vector > 0 and (kernels > MAX_KERNELS or len(uses) > MAX_COPIES * kernels)
