"""A function as its callers see it: what it costs, and what stands in the way of inlining it."""

from __future__ import annotations

from dataclasses import dataclass

from egsink_mlir.ir import Block, Op


@dataclass(frozen=True)
class Body:
    function: Op
    """As it came, or for a small one as it was optimized. Nothing changes it."""
    weights: dict[Block, float]
    cost: float
    """Of one call, without the price of its size."""
    size: int
    """With the functions that only it calls."""
    lazy_arguments: frozenset[int]
    """The positions of those that some runs do not read."""
    work_on: tuple[float, ...]
    """For each argument, what the ops that read it cost. A constant may fold them."""
    is_last_use: bool
    """It is private and has one use, so that inlining it adds nothing to the module."""
    is_pure: bool
    ends_recursion: bool
    """Every cycle of calls has a function for which this is false."""
    is_portable: bool
    """None of its ops depends on being in this function, and no other."""
    has_affine_ops: bool
    has_loop: bool
    depth: int
    """Of its regions, its own among them."""
    call_site_depth: int
