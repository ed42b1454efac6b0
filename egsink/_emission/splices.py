"""Writes out the code that an inlined call or an unrolled loop stands for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from egsink._analysis.frequency import Weights
from egsink._dialects.vocabulary import Vocabulary
from egsink._emission.ops import copy_blocks, like
from egsink._emission.tail_calls import write_loop
from egsink._terms.terms import Splice
from egsink_mlir.ir import Block, Op, Region, Value


def write_out(
    function: Op, splices: Mapping[Op, Splice], vocabulary: Vocabulary, weights: Weights
) -> None:
    """Changes the function in place, and adds the weights of new blocks."""
    if tails := {op: splice.jump for op, splice in splices.items() if splice.is_tail_call}:
        write_loop(function, tails, next(iter(tails.values())), vocabulary, weights)
    writer = _Writer(splices, weights)
    for region in [region for op in function.walk() for region in op.regions]:
        region.blocks = [part for block in region.blocks for part in writer.block(block)]
    for op in function.walk():
        op.operands = list(map(writer.resolved, op.operands))


class _Writer:
    def __init__(self, splices: Mapping[Op, Splice], weights: Weights) -> None:
        self._splices = splices
        self._weights = weights
        self._replacements: dict[Value, Value] = {}

    def resolved(self, value: Value) -> Value:
        while value in self._replacements:
            value = self._replacements[value]
        return value

    def block(self, block: Block) -> list[Block]:
        """The block, and the further ones that a callee of several blocks cuts it into."""
        parts, ops, block.ops = [block], block.ops, []
        for op in ops:
            splice = self._splices.get(op)
            if splice is None:
                parts[-1].ops.append(op)
                continue
            write = self._inline if splice.callee else self._unroll
            self._replacements.update(zip(op.results, write(op, splice, parts), strict=True))
        return parts

    def _inline(self, call: Op, splice: Splice, parts: list[Block]) -> list[Value]:
        assert splice.callee is not None
        region, runs = splice.callee.function.regions[0], self._weights[parts[0]]
        entry, *others = self._copy(region, call.operands, splice.callee.weights)
        for op in (
            inner for block in (entry, *others) for top in block.ops for inner in top.walk()
        ):
            if op.location and call.location:
                op.location = f"loc(callsite({op.location[4:-1]} at {call.location[4:-1]}))"
            else:
                op.location = call.location or op.location
        parts[-1].ops += entry.ops
        if splice.jump is None:
            return parts[-1].ops.pop().operands
        after = Block([Value(result.type, result.name) for result in call.results])
        for block in (parts[-1], *others):
            if not block.ops[-1].successors:
                block.ops[-1] = like(block.ops[-1], splice.jump, block.ops[-1].operands)
                block.ops[-1].successors = [after]
        self._weights.update({block: runs * self._weights[block] for block in others})
        self._weights[after] = runs
        parts += (*others, after)
        return after.arguments

    def _unroll(self, loop: Op, splice: Splice, parts: list[Block]) -> list[Value]:
        assert splice.form is not None
        (before, after), forwards = loop.regions, splice.form.forwards

        def run(region: Region, arguments: list[Value]) -> list[Value]:
            (block,) = self._copy(region, arguments, self._weights)
            parts[-1].ops += block.ops[:-1]
            return block.ops[-1].operands

        def test(variables: list[Value]) -> list[Value]:
            passed = run(before, variables)[1:]
            return passed if forwards else variables

        values = test(loop.operands)
        for _ in range(splice.trips):
            values = test(run(after, values))
        return values

    def _copy(self, region: Region, arguments: Sequence[Value], weights: Weights) -> list[Block]:
        copies = copy_blocks(region)
        self._weights.update({new: weights[old] for old, new in copies.items() if old in weights})
        entry = copies[region.blocks[0]]
        self._replacements.update(zip(entry.arguments, arguments, strict=True))
        return [copies[block] for block in region.blocks]
