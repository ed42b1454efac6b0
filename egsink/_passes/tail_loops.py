"""Writes out the loop that a function's calls to itself stand for."""

from __future__ import annotations

from collections.abc import Collection

from egsink._analysis import frequency
from egsink._analysis.frequency import Weights
from egsink._dialects.vocabulary import Vocabulary
from egsink._emission import ops
from egsink._forms import TRUE, body
from egsink_mlir.ir import Block, Op, Region, Value


def write_loop(
    function: Op, calls: Collection[Op], jump: str | None, vocabulary: Vocabulary, weights: Weights
) -> None:
    """Changes the function in place. Like a call's price, its weights count one more run."""
    runs = frequency.absolute(function, weights)
    again = sum(often for block, often in runs.items() for op in block.ops if op in calls)
    blocks, start = function.regions[0].blocks, body(function)
    weights.update({block: weights[block] * (1 + again) for block in blocks})
    entry = Block([Value(a.type, a.name, a.location) for a in start.arguments])
    weights[entry] = 1.0
    if jump is None:
        weights[_Nested(function, calls, vocabulary, weights).wrap(entry)] = again
        return
    for block in (block for block in blocks if block.ops[-2:-1] and block.ops[-2] in calls):
        block.ops[-2:] = [_jump(block.ops[-2], jump, block.ops[-2].operands, start)]
    entry.ops = [_jump(function, jump, list(entry.arguments), start)]
    blocks.insert(0, entry)


def _jump(source: Op, name: str, operands: list[Value], target: Block) -> Op:
    op = ops.like(source, name, operands)
    op.successors = [target]
    return op


class _Nested:
    """Each branch on the way to a call also yields whether to go on, and the next arguments."""

    def __init__(
        self, function: Op, calls: Collection[Op], vocabulary: Vocabulary, weights: Weights
    ) -> None:
        self._function = function
        self._calls = calls
        self._vocabulary = vocabulary
        self._weights = weights
        self._arguments = body(function).arguments
        self._changing = [
            k
            for k, old in enumerate(self._arguments)
            if any(c.operands[k] is not old for c in calls)
        ]
        self._constants: list[Op] = []

    def wrap(self, entry: Block) -> Block:
        """Returns the loop's second block."""
        branch, before = self._vocabulary.branch, body(self._function)
        named = branch and self._vocabulary.while_loop(like=branch.name)
        assert named is not None
        end = before.ops[-1]
        results, (goes_on, *nexts) = self._leave(before)
        before.ops[-1] = ops.like(end, named.form.test, [goes_on, *nexts, *results])
        before.ops[:0] = self._constants
        before.arguments = [self._arguments[k] for k in self._changing]
        inits = [entry.arguments[k] for k in self._changing]
        entry.arguments = [
            new if old in before.arguments else old
            for new, old in zip(entry.arguments, self._arguments, strict=True)
        ]
        after = Block([Value(value.type) for value in nexts + results])
        after.ops = [ops.like(end, named.form.end, after.arguments[: len(nexts)])]
        loop = ops.like(self._function, named.name, inits)
        loop.regions = [Region([before]), Region([after])]
        loop.results = [Value(value.type) for value in after.arguments]
        end.operands = loop.results[len(nexts) :]
        entry.ops = [loop, end]
        self._function.regions[0].blocks = [entry]
        return after

    def _leave(self, block: Block) -> tuple[list[Value], list[Value]]:
        """What the block yields, and then whether to go on and with what."""
        last, yielded = block.ops[-2:-1], list(block.ops[-1].operands)
        if not last or not any(op in self._calls for op in last[0].walk()):
            return yielded, [self._constant("i1", 0), *(self._arguments[k] for k in self._changing)]
        if last[0] in self._calls:
            call = block.ops.pop(-2)
            nexts = [self._constant("i1", TRUE), *(call.operands[k] for k in self._changing)]
            return [self._constant(value.type, 0) for value in call.results], nexts
        return yielded, self._extend(last[0])

    def _extend(self, branch: Op) -> list[Value]:
        taken = body(branch)
        for region in branch.regions:
            if not region.blocks:
                region.blocks = [Block([], [ops.like(None, taken.ops[-1].name, [])])]
                self._weights[region.blocks[0]] = 1 - self._weights[taken]
            results, added = self._leave(region.blocks[0])
            region.blocks[0].ops[-1].operands = results + added
        branch.results = branch.results + [Value(value.type) for value in added]
        return branch.results[-len(added) :]

    def _constant(self, type: str, number: int) -> Value:
        self._constants.append(ops.constant(type, number, self._vocabulary))
        return self._constants[-1].results[0]
