"""Which rules the core runs, in which order, and what chooses among their results."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from egsink._extraction import pricing
from egsink._hints import offer
from egsink._hints.limits import Limits
from egsink._lowering.lowered import LoweredFunction
from egsink._options import Options
from egsink._rulebook.rulebook import Rulebook
from egsink_mlir.errors import Error

MAX_FORCED_ROUNDS = 8

_FORCED: dict[str, tuple[str, pricing.Policy]] = {
    "control-flow-sink": ("sink", pricing.sink_everything),
    "expand-if-regions": ("expand-if", pricing.expand_everything),
    "while-if-down": ("while-if", pricing.remove_every_if),
}


@dataclass(frozen=True)
class Plan:
    """Rules, and what chooses among their results. Without a policy, the cost model does."""

    rulebook: Rulebook
    policy: pricing.Policy | None = None
    offer_hints: Callable[[LoweredFunction, Limits, frozenset[str]], None] = offer.offer_hints
    max_rounds: int = 1 << 30
    """Rounds that lower the cost must end. Under a policy, moves could go on forever."""


def plans_for(options: Options, rulebook: Rulebook, others: Sequence[str]) -> list[Plan]:
    """`others` are the families that options may name besides those of the rulebook."""
    select = partial(rulebook.select, disable=options.disable, others=others)
    selected = select(options.only)
    for name in options.force:
        if name not in _FORCED:
            raise Error(f"error: cannot force '{name}'; expected one of {', '.join(_FORCED)}")
    forced = [_FORCED[name] for name in options.force]
    plans = [
        Plan(select([family]), policy, max_rounds=MAX_FORCED_ROUNDS) for family, policy in forced
    ]
    return plans or [Plan(selected)]
