"""Runs the passes that remove calls from one function, before any rule sees it."""

from __future__ import annotations

from collections.abc import Collection

from egsink._analysis.effects import Environment
from egsink._analysis.frequency import Weights
from egsink._emission.ops import copy_weighted
from egsink._extraction.pricing import Prices
from egsink._passes.debug_info import DebugInfo
from egsink._passes.draft import Draft
from egsink._passes.inlining import inline_calls
from egsink._passes.normalize import normalize
from egsink._passes.registry import INLINE, TAIL_CALLS, Pass
from egsink._passes.tail_calls import loop_tail_calls
from egsink_mlir.ir import Op

MAX_LEVELS = 16
"""Of calls in inlined code. The last use of a function without loops takes no level."""


def remove_calls(
    function: Op,
    weights: Weights,
    environment: Environment,
    passes: Collection[Pass],
    prices: Prices,
    debug_info: DebugInfo,
) -> Draft:
    """Leaves `function` as it is."""
    draft, prices = Draft(*copy_weighted(function, weights)), prices.within(environment)
    size_before = prices.of_function(function, weights)[1]
    effects, _ = normalize(draft.function, environment)
    for _ in range(MAX_LEVELS):
        done = len(draft.applied)
        draft.refused.clear()
        if TAIL_CALLS in passes:
            loop_tail_calls(draft, effects)
        if INLINE in passes and len(draft.applied) == done:
            inline_calls(draft, effects, prices, debug_info, size_before)
        if len(draft.applied) == done:
            break
        effects, removals = normalize(draft.function, environment)
        draft.removals.shared.update(removals.shared)
        draft.removals.dropped.update(removals.dropped)
    blocks = (b for op in draft.function.walk() for region in op.regions for b in region.blocks)
    draft.weights = {block: draft.weights[block] for block in blocks if block in draft.weights}
    return draft
