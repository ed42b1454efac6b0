"""Puts a copy of a callee's code in the place of its call. A callback says where."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from egsink._analysis.bodies import Body
from egsink._analysis.effects import Environment
from egsink._analysis.frequency import MAX_FREQUENCY, Weights
from egsink._emission.ops import copy_weighted, like
from egsink._passes.debug_info import DebugInfo
from egsink._passes.portability import plain_jump
from egsink_mlir.ir import Block, Op, Region, Value


class Site(NamedTuple):
    call: Op
    frequency: float
    """Runs for each run of the function."""
    depth: int
    """0 in the function's own blocks."""


def splice_calls(
    function: Op,
    weights: Weights,
    environment: Environment,
    debug_info: DebugInfo,
    choose: Callable[[Site, Body], bool],
) -> None:
    """Changes the function and its weights in place. The calls in new code are offered too."""
    splicer = _Splicer(function, weights, environment, debug_info, choose)
    splicer.region(function.regions[0], 1.0, 0)
    for op in function.walk() if splicer.replacements else ():
        op.operands = list(map(splicer.resolved, op.operands))


class _Splicer:
    def __init__(
        self,
        function: Op,
        weights: Weights,
        environment: Environment,
        debug_info: DebugInfo,
        choose: Callable[[Site, Body], bool],
    ) -> None:
        self._function = function
        self._weights = weights
        self._environment = environment
        self._debug_info = debug_info
        self._choose = choose
        self.replacements: dict[Value, Value] = {}

    def resolved(self, value: Value) -> Value:
        if value in self.replacements:
            self.replacements[value] = self.resolved(self.replacements[value])
        return self.replacements.get(value, value)

    def region(self, region: Region, runs: float, depth: int) -> None:
        """The blocks and ops that are still to come lie on stacks, with the next one last."""
        blocks, region.blocks = region.blocks[::-1], []
        while blocks:
            region.blocks.append(block := blocks.pop())
            frequency = min(runs * self._weights.get(block, 0.0), MAX_FREQUENCY)
            ops, block.ops = block.ops[::-1], []
            while ops:
                facts = self._environment.dialects.describe(op := ops.pop())
                callee = self._environment.bodies.get(facts.callee or "")
                if callee is not None and self._choose(Site(op, frequency, depth), callee):
                    self._splice(op, callee, block, ops, blocks)
                    continue
                block.ops.append(op)
                for inner in op.regions if facts.is_open and not facts.has_payload else ():
                    self.region(inner, frequency, depth + 1)

    def _splice(
        self, call: Op, callee: Body, block: Block, ops: list[Op], blocks: list[Block]
    ) -> None:
        code, weights = copy_weighted(callee.function, callee.weights)
        self._debug_info.relocate(code, call, self._function)
        self._weights.update(weights)
        entry, *others = code.regions[0].blocks
        self.replacements.update(zip(entry.arguments, call.operands, strict=True))
        if others:
            after = self._join(call, code)
            after.ops = ops[::-1]
            ops.clear()
            runs = self._weights[after] = self._weights[block]
            self._weights.update({other: runs * weights[other] for other in others})
            blocks += (after, *reversed(others))
            results = after.arguments
        else:
            results = entry.ops.pop().operands
        self.replacements.update(zip(call.results, results, strict=True))
        ops += reversed(entry.ops)

    def _join(self, call: Op, code: Op) -> Block:
        """A new block, to which the code jumps where it returned."""
        jump = plain_jump(code, self._environment.vocabulary)
        assert jump is not None
        after = Block([Value(result.type, result.name, call.location) for result in call.results])
        for block in code.regions[0].blocks:
            if not (end := block.ops[-1]).successors:
                block.ops[-1] = like(end, jump, end.operands)
                block.ops[-1].successors = [after]
        return after
