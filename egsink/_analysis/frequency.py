"""How often each block runs, for each run of the op that holds it."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._analysis.blocks import FlowGraph, Loops
from egsink._analysis.chances import Chances, number_attribute
from egsink._analysis.definitions import Definitions
from egsink._dialects.costfile import Costs
from egsink._dialects.description import Description
from egsink._dialects.registry import Dialects
from egsink._forms import Branch, CountedLoop, Jump, Switch, WhileLoop, body
from egsink_mlir import attributes
from egsink_mlir.dominators import successors
from egsink_mlir.ir import Block, Op, Region
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

Weights = dict[Block, float]

MAX_FREQUENCY = 1e9
"""Deep loop nests stop growing here, so that a sum of costs still shows small differences."""


def estimate(function: Op, dialects: Dialects, costs: Costs) -> Weights:
    return _Estimator(function, dialects, costs).weights


def measured(function: Op, counts: Mapping[Block, int], estimated: Weights) -> Weights:
    """Weights from a profile. Inside code that never ran, the estimates stand."""
    weights = dict(estimated)
    pending = [(function, counts.get(body(function), 0))]
    while pending:
        op, runs = pending.pop()
        for block in (block for region in op.regions for block in region.blocks if runs):
            count = counts.get(block, 0)
            weights[block] = count / runs
            pending += ((inner, count) for inner in block.ops if inner.regions)
    return weights


def absolute(function: Op, weights: Weights) -> Weights:
    """How often each block runs for each call of the function."""
    frequencies: Weights = {}
    pending = [(function, 1.0)]
    while pending:
        op, runs = pending.pop()
        for block in (block for region in op.regions for block in region.blocks):
            frequencies[block] = min(runs * weights.get(block, 0.0), MAX_FREQUENCY)
            pending += ((inner, frequencies[block]) for inner in block.ops if inner.regions)
    return frequencies


class _Estimator:
    def __init__(self, function: Op, dialects: Dialects, costs: Costs) -> None:
        self._costs = costs
        self._descriptions = {op: dialects.describe(op) for op in function.walk()}
        self._defined_by = Definitions(self._descriptions, DEFAULT_INDEX_WIDTH)
        self._chances = Chances(self._defined_by, costs.branch_probability)
        self.weights: Weights = {}
        for op, description in self._descriptions.items():
            if op.regions:
                runs = [1.0] if op is function else self._region_runs(op, description)
                for region, count in zip(op.regions, runs, strict=True):
                    if region.blocks:
                        self._spread(region, count)

    def _region_runs(self, op: Op, description: Description) -> list[float]:
        match form := description.form:
            case Branch():
                chance = self._chances.of_branch(op)
                return [chance, 1 - chance]
            case Switch():
                return self._switch_runs(op, form)
            case WhileLoop():
                trips = self._while_trips(op, form)
                return [trips + 1, trips]
        known = number_attribute(op, "egsink.trips"), self._defined_by.trips(op)
        trips = _first(*known, description.repetitions, self._costs.trip_count)
        if isinstance(form, CountedLoop) and form.has_operand_bounds:
            self._chances.expect_ends(op, form, trips)
        optional = sum(region.upper == 1 and not region.lower for region in description.regions)
        return [
            max(region.lower, trips)
            if region.upper is None
            else region.lower + (region.upper - region.lower) / max(2, optional)
            for region in description.regions
        ]

    def _switch_runs(self, op: Op, form: Switch) -> list[float]:
        cases = form.arms(op).cases
        chances = {region: self._chances.of_value(op.operands[0], case) for case, region in cases}
        known = {region: chance for region, chance in chances.items() if chance is not None}
        if len(known) == len(cases) and (rest := 1 - sum(known.values())) >= 0:
            return [known.get(region, rest) for region in range(len(op.regions))]
        return [1 / len(op.regions)] * len(op.regions)

    def _while_trips(self, loop: Op, form: WhileLoop) -> float:
        tests = list(self._chances.loop_tests(form.condition(loop)))
        counted = [self._chances.counted_trips(loop, form, test) for test, stays in tests if stays]
        trips = _first(number_attribute(loop, "egsink.trips"), *counted, self._costs.trip_count)
        for test, stays in tests:
            leaves = 1 / (trips + 1) / len(tests)
            self._chances.expect(test, 1 - leaves if stays else leaves)
        return trips

    def _spread(self, region: Region, runs: float) -> None:
        """Follows forward edges; a loop's header runs once more than the loop repeats."""
        weights = self.weights
        weights.update(dict.fromkeys(region.blocks, 0.0))
        weights[region.blocks[0]] = runs
        if len(region.blocks) == 1:
            return
        graph = FlowGraph(region)
        loops = Loops(graph)
        exits = loops.exits()
        for block in graph.order:
            if loops.is_header(block):
                weights[block] = min(weights[block] * (self._costs.trip_count + 1), MAX_FREQUENCY)
            targets = successors(block)
            shares = self._edge_shares(block.ops[-1]) if len(targets) > 1 else [1.0] * len(targets)
            if (header := loops.innermost(block)) is not None and weights[block]:
                leaving = weights[header] / (self._costs.trip_count + 1) / max(1, exits[header])
                inside = [loops.holds(header, target) for target in targets]
                shares = _with_exit_share(shares, inside, min(0.5, leaving / weights[block]))
            for target, share in zip(targets, shares, strict=True):
                if not graph.goes_back(block, target):
                    weights[target] += weights[block] * share

    def _edge_shares(self, jump: Op) -> list[float]:
        given = attributes.dense_array(jump.get("branch_weights") or "") or []
        if len(given) == len(jump.successors) and min(given) >= 0 and max(given) > 0:
            return [weight / sum(given) for weight in given]
        form = self._descriptions[jump].form
        if isinstance(form, Jump) and form.cases is None:
            chance = self._chances.of_branch(jump)
            return [chance, 1 - chance]
        return [1 / len(jump.successors)] * len(jump.successors)


def _first(*numbers: float | None) -> float:
    return next(number for number in numbers if number is not None)


def _with_exit_share(shares: list[float], inside: list[bool], leaving: float) -> list[float]:
    if all(inside) or not any(inside):
        return shares
    staying = sum(inside)
    return [(1 - leaving) / staying if i else leaving / (len(inside) - staying) for i in inside]
