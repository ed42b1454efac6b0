"""Options, with the files that they name read and checked."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from egsink._costfile import Costs, load_costs
from egsink._dialects.registry import Dialects
from egsink._extraction import pricing
from egsink._extraction.graph import Choice, Graph
from egsink._extraction.timeline import Alternatives
from egsink._options import Options
from egsink._rulebook.rulebook import Rulebook
from egsink_mlir.errors import Error
from egsink_mlir.ir import Op

_FORCED: dict[str, tuple[str, pricing.Policy]] = {
    "control-flow-sink": ("sink", pricing.sink_everything),
    "expand-if-regions": ("expand-if", pricing.expand_everything),
    "while-if-down": ("while-if", pricing.remove_every_if),
}


@dataclass(frozen=True)
class Pass:
    """Rules, and what chooses among their results. Without a policy, the cost model does."""

    rulebook: Rulebook
    policy: pricing.Policy | None = None
    extract: Callable[[Alternatives, Graph], Choice] | None = None
    """Replaces the search."""


class Setup:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.costs = Costs() if options.costs is None else load_costs(options.costs)
        self.dialects = Dialects(options.dialects, costs=self.costs.ops)
        self.prices = pricing.Prices(self._op_cost, self.costs.size_price, self.dialects)
        self.rulebook = Rulebook.load(options.rules, self.dialects)
        self.passes = self._passes()

    def _passes(self) -> list[Pass]:
        options = self.options
        selected = self.rulebook.select(options.only, options.disable)
        for name in options.force:
            if name not in _FORCED:
                raise Error(f"error: cannot force '{name}'; expected one of {', '.join(_FORCED)}")
        forced = [_FORCED[name] for name in options.force]
        passes = [Pass(self.rulebook.select([f], options.disable), policy) for f, policy in forced]
        return passes or [Pass(selected)]

    @cached_property
    def uses_summaries(self) -> bool:
        return any("memory" in each.rulebook.families for each in self.passes)

    def _op_cost(self, op: Op, default: float) -> float:
        model = self.options.cost_model
        if model is None:
            return default
        cost = model.cost(op, default)
        if not 0 <= cost < math.inf:
            raise Error(f"error: the cost model gave {cost} for '{op.name}'")
        return cost
