"""Whether inlining a call is likely to pay, by what later rules may save once they see its code."""

from __future__ import annotations

from egsink._analysis.bodies import Body
from egsink._analysis.effects import FunctionEffects
from egsink._analysis.laziness import eager_values
from egsink._extraction.pricing import Prices
from egsink._passes.draft import Draft
from egsink_mlir.ir import Op

MAX_COPIED_CALLEE = 200
"""A larger function is inlined only at its last use."""
MIN_SHARE = 0.1
"""Of the callee's cost. A copy must promise to save this much."""
MIN_SHARE_OF_LAST = 0.01
"""The same at the last use of a loop, which LLVM would first unroll and then simplify again."""
FOLDED_SHARE = 0.25
"""Of the ops that read a constant argument, how many are taken to fold."""
MAX_LAZY_OPS = 64
"""How far back the work is priced that only some runs of a callee need."""


def surely_pays(callee: Body) -> bool:
    """Wherever the call stands, and whatever it passes."""
    return callee.is_last_use and not callee.has_loop


class Gains:
    def __init__(self, draft: Draft, effects: FunctionEffects, prices: Prices) -> None:
        self._effects = effects
        self._prices = prices
        self._weights = draft.weights
        self._eager = eager_values(draft.function, effects.defined_by, effects.environment.bodies)

    def pays(self, call: Op, callee: Body, frequency: float) -> bool:
        if not callee.is_last_use and callee.size > MAX_COPIED_CALLEE:
            return False
        gain = self._lazy_work(call, callee) / 2 + FOLDED_SHARE * self._constant_work(call, callee)
        own = self._prices.op_cost(call) - callee.cost
        share = MIN_SHARE_OF_LAST * callee.has_loop if callee.is_last_use else MIN_SHARE
        added = 0 if callee.is_last_use else callee.size
        saved = frequency * (own + min(gain, callee.cost))
        return own + gain > share * callee.cost and saved > (added - 1) * self._prices.size_price

    def _constant_work(self, call: Op, callee: Body) -> float:
        """Without the constants that every call passes, which the callee folds by itself."""
        effects = self._effects
        known = effects.environment.constants.get(effects.descriptions[call].callee or "")
        given = known.given if known and known.all_calls_known else ()
        return sum(
            work
            for k, (value, work) in enumerate(zip(call.operands, callee.work_on, strict=False))
            if effects.defined_by.computing(value, "constant") and not any(given[k : k + 1])
        )

    def _lazy_work(self, call: Op, callee: Body) -> float:
        """The cost of what is computed only for operands that the callee may not read."""
        effects, work = self._effects, dict[Op, None]()
        pending = [value for k, value in enumerate(call.operands) if k in callee.lazy_arguments]
        while pending and len(work) < MAX_LAZY_OPS:
            value = pending.pop()
            op = effects.defined_by.get(value)
            if op and value not in self._eager and op not in work and not effects.total[op].ordered:
                work[op] = None
                pending += op.operands
        return sum(self._prices.whole_cost(op, self._weights, effects.descriptions) for op in work)
