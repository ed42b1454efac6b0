"""One function on its way through the rounds."""

from __future__ import annotations

from dataclasses import dataclass, replace

from egsink._analysis import frequency
from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import Environment, FunctionEffects
from egsink._analysis.frequency import Weights
from egsink._analysis.identity import captured_values
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._emission.ops import copy_weighted
from egsink._extraction.pricing import Prices
from egsink._passes.draft import Draft
from egsink._passes.normalize import Removals, normalize
from egsink_mlir.ir import Block, Op

COST_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Version:
    """The function after some round, with nothing unused in it."""

    op: Op
    weights: Weights
    environment: Environment
    effects: FunctionEffects
    removals: Removals
    cost: float
    size: int
    operands: int


def version_of(op: Op, weights: Weights, environment: Environment, prices: Prices) -> Version:
    """Normalizes `op` in place."""
    effects, removals = normalize(op, environment)
    cost, size = prices.within(environment).of_function(op, weights, effects.descriptions)
    operands = sum(len(inner.operands) for inner in effects.descriptions)
    return Version(op, weights, environment, effects, removals, cost, size, operands)


def has_payloads(version: Version) -> bool:
    """Whether a payload holds more than its terminator."""
    described = version.effects.descriptions.items()
    return any(
        op.regions and facts.has_payload and len([*op.walk()]) > 2 for op, facts in described
    )


def corrected(version: Version, proved: Weights, prices: Prices) -> Version:
    weights = version.weights | proved
    known, prices = version.effects.descriptions, prices.within(version.environment)
    return replace(version, weights=weights, cost=prices.of_function(version.op, weights, known)[0])


def weights_of(op: Op, setup: Setup, counts: dict[Block, int] | None = None) -> Weights:
    estimated = frequency.estimate(op, setup.dialects, setup.costs)
    return estimated if counts is None else frequency.measured(op, counts, estimated)


class Subject:
    """Frequencies are estimated once, on the input, so that all versions are priced alike."""

    def __init__(
        self, op: Op, environment: Environment, setup: Setup, counts: dict[Block, int] | None = None
    ) -> None:
        weights = weights_of(op, setup, counts)
        self.cost_before, self.size_before = setup.prices.within(environment).of_function(
            op, weights
        )
        self.current = self.best = version_of(
            *copy_weighted(op, weights), environment, setup.prices
        )
        removals = self.current.removals
        self.shared, self.dropped = len(removals.shared), len(removals.dropped)
        self.size = self.size_before
        """What limits are measured by: its size once calls are inlined."""
        self.rounds = 0
        self.stopped = "saturated"
        self.held_back: dict[str, None] = {}
        self.mistakes: dict[str, None] = {}
        """What rules got wrong, for which their results were left out."""

    def start_from(self, draft: Draft, prices: Prices) -> None:
        """Takes what passes made of it. That may cost more until rules have run."""
        self.offer(version_of(draft.function, draft.weights, self.current.environment, prices))
        self.size = max(self.size, self.current.size)

    def offer(self, version: Version, *, is_forced: bool = False) -> None:
        """Goes on from this version, and keeps it unless an earlier one is cheaper."""
        self.current = version
        if is_forced or version.cost <= self.best.cost * (1 + COST_NOISE):
            self.best = version
            self.shared += len(version.removals.shared)
            self.dropped += len(version.removals.dropped)

    def note_limit(self, limit: str) -> None:
        if self.stopped == "saturated":
            self.stopped = limit

    def correct(self, current: Version) -> None:
        """Takes frequencies that rules proved. The input was mispriced by the same amount."""
        error, best = current.cost - self.current.cost, self.best
        self.cost_before += error
        self.best = current if best is self.current else replace(best, cost=best.cost + error)
        self.current = current


def reason_to_skip(function: Op, dialects: Dialects) -> str | None:
    if marks.forbids_optimizing(function):
        return "it is marked as not to be optimized"
    if not dialects.has_plain_ends(function):
        return "a block ends in an op with results or regions"
    if captured_values(function):
        return "it reads values from outside"
    for op in function.walk():
        if dialects.describe(op).labels_block:
            return "other code may jump into it by address"
        for region in op.regions:
            if len(region.blocks) > 1 and (op is function or dialects.describe(op).is_open):
                reachable = FlowGraph(region).position
                lost = (o for b in region.blocks if b not in reachable for o in b.ops)
                if not all(dialects.describe(i).described for o in lost for i in o.walk()):
                    return "an unreachable block holds an op that no dialect describes"
    return None
