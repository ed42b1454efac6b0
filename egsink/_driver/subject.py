"""One function on its way through the rounds."""

from __future__ import annotations

from egsink._analysis import frequency
from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import Environment
from egsink._analysis.frequency import Weights
from egsink._analysis.identity import captured_values
from egsink._dialects import marks
from egsink._dialects.registry import Dialects
from egsink._driver.setup import Setup
from egsink._emission.ops import copy_op
from egsink._extraction.pricing import Prices
from egsink._normalize.stage import normalize
from egsink_mlir.ir import Block, Op


class Version:
    """The function after some round, with nothing unused in it."""

    def __init__(self, op: Op, weights: Weights, environment: Environment, prices: Prices) -> None:
        self.effects = normalize(op, environment).effects
        self.op = op
        self.weights = weights
        self.cost, self.size = prices.of_function(op, weights, self.effects.descriptions)
        self.operands = sum(len(inner.operands) for inner in self.effects.descriptions)


class Subject:
    """Frequencies are estimated once, on the input, so that all versions are priced alike."""

    def __init__(
        self, op: Op, environment: Environment, setup: Setup, counts: dict[Block, int] | None = None
    ) -> None:
        self.environment = environment
        weights = frequency.estimate(op, setup.dialects, setup.costs)
        if counts is not None:
            weights = frequency.measured(op, counts, weights)
        self.cost_before, self.size_before = setup.prices.of_function(op, weights)
        copies: dict[Block, Block] = {}
        copy = copy_op(op, copies)
        weights = {copies[block]: weight for block, weight in weights.items()}
        self.current = self.best = Version(copy, weights, environment, setup.prices)
        self.rounds = 0
        self.stopped = "saturated"
        self.mistakes: dict[str, None] = {}
        """What rules got wrong, for which their results were left out."""

    def note_limit(self, limit: str) -> None:
        if self.stopped == "saturated":
            self.stopped = limit

    def correct(self, weights: Weights, prices: Prices) -> None:
        """Takes frequencies that rules proved. The input was mispriced by the same amount."""
        current = self.current
        current.weights = current.weights | weights
        error = prices.of_function(current.op, current.weights)[0] - current.cost
        self.cost_before += error
        for version in {current, self.best}:
            version.cost += error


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
