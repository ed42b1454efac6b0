"""The pass `inline-call`: which calls are inlined. `splicing` does it.

f(x)  =>  the body of f, with x for its arguments
"""

from __future__ import annotations

from egsink._analysis.bodies import Body
from egsink._analysis.effects import FunctionEffects
from egsink._analysis.nesting import call_site_depth
from egsink._dialects import marks
from egsink._extraction.pricing import Prices
from egsink._passes.debug_info import DebugInfo
from egsink._passes.draft import Draft, Refusal
from egsink._passes.inline_gains import Gains, surely_pays
from egsink._passes.portability import plain_jump, why_not_portable
from egsink._passes.registry import INLINE
from egsink._passes.splicing import Site, splice_calls
from egsink_mlir import MAX_NESTING

MIN_GROWTH = 4000
"""Inlining may add this many ops to a function, and as many more as it had."""
SMALL_CALLEE, MAX_COLD_GROWTH = 16, 200
"""Outside loops, a copy of a larger callee saves little for the rounds that it takes. So it is made
only while the function has grown by less than this."""
MAX_DEPTH = MAX_NESTING // 2
"""Of regions, and of the call sites in a location. Half of what can be read is left for rules."""


def inline_calls(
    draft: Draft, effects: FunctionEffects, prices: Prices, debug_info: DebugInfo, size_before: int
) -> None:
    """One level of calls, and below them those that surely pay."""
    policy = _Policy(draft, effects, prices, debug_info, size_before)
    splice_calls(draft.function, draft.weights, effects.environment, debug_info, policy.choose)


class _Policy:
    def __init__(
        self,
        draft: Draft,
        effects: FunctionEffects,
        prices: Prices,
        debug_info: DebugInfo,
        size_before: int,
    ) -> None:
        self._draft = draft
        self._known = effects.descriptions
        self._environment = effects.environment
        self._debug_info = debug_info
        self._gains = Gains(draft, effects, prices)
        _, size = prices.of_function(draft.function, draft.weights, self._known)
        self._grown = size - size_before
        self._max_growth = MIN_GROWTH + size_before

    def choose(self, site: Site, callee: Body) -> bool:
        is_inner = site.call not in self._known
        if is_inner and not surely_pays(callee):
            return False  # The next level knows its arguments.
        if cause := self._obstacle(site, callee):
            refusal: Refusal | None = Refusal(INLINE, "guard", cause)
        else:
            # The size of the outer callee included that of an inner one.
            refusal = None if is_inner else self._spend(site, callee)
        if refusal is None:
            self._draft.applied[site.call] = INLINE
        else:
            self._draft.refused.setdefault(site.call, refusal)
        return refusal is None

    def _obstacle(self, site: Site, callee: Body) -> str | None:
        call, caller, code = site.call, self._draft.function, callee.function
        has_blocks = len(code.regions[0].blocks) > 1
        if marks.forbids_inlining(call) or marks.forbids_inlining(code):
            return "it is marked as not to be inlined"
        if not callee.ends_recursion:
            return "its callee may call itself"
        if has_blocks and (site.depth or plain_jump(code, self._environment.vocabulary) is None):
            return "its callee has several blocks, which cannot stand here"
        if callee.has_affine_ops and (site.depth or code.name != caller.name):
            return "its callee's affine symbols would not be valid here"
        if self._environment.depth + site.depth + callee.depth > MAX_DEPTH:
            return "the regions would nest too deep"
        if call_site_depth(call) + callee.call_site_depth > MAX_DEPTH:
            return "the locations would nest too deep"
        if self._debug_info.scope(code) and not self._debug_info.scope(caller):
            return "its callee has debug information, for which this function has no scope"
        return why_not_portable(call, callee, caller, self._environment)

    def _spend(self, site: Site, callee: Body) -> Refusal | None:
        if not self._gains.pays(site.call, callee, site.frequency):
            return Refusal(INLINE, "cost", "inlining it promises too little for its callee's size")
        is_cold_copy = site.frequency <= 1 and not callee.is_last_use and callee.size > SMALL_CALLEE
        if self._grown + callee.size > (MAX_COLD_GROWTH if is_cold_copy else self._max_growth):
            return Refusal(INLINE, "budget", "the function's allowance of copied ops is spent")
        self._grown += callee.size
        return None
