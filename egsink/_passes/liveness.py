"""Drops what nothing needs: ops, results, loop variables, block arguments and dead blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import FunctionEffects
from egsink._analysis.identity import all_operands
from egsink._forms import Channel, Jump
from egsink_mlir.ir import Block, Op, Region, Value

T = TypeVar("T")


def drop_unused(function: Op, effects: FunctionEffects) -> tuple[dict[Op, Block], bool]:
    """Changes the function in place. Returns the dropped ops, and whether anything went."""
    liveness = _Liveness(effects)
    liveness.link_region(function.regions[0], function, {})
    liveness.mark(function)
    return liveness.sweep()


class _Liveness:
    def __init__(self, effects: FunctionEffects) -> None:
        self._effects = effects
        self._needs: dict[Op | Value, list[Op | Value]] = defaultdict(list)
        self._live: set[Op | Value] = set()
        self._roots: list[Op | Value] = []
        self._regions: list[tuple[Region, Op]] = []
        self._channels: list[tuple[Channel, Op]] = []
        self._dropped = False

    def link_region(self, region: Region, owner: Op, passed_from: dict[int, int]) -> None:
        """`passed_from` says where, in a list of operands, those of a channel start."""
        self._regions.append((region, owner))
        if len(region.blocks) > 1:
            self._link_jumps(region)
        for block in region.blocks:
            end = block.ops[-1]
            self._needs[owner].append(end)
            jump = self._jump(end)
            first = jump.has_selector if jump else passed_from.get(id(end.operands))
            self._needs[end] += all_operands(end)[:first]
            if self._effects.total[end].needed:
                self._roots.append(owner)
            for op in block.ops[:-1]:
                self._link_op(op, owner)

    def _jump(self, end: Op) -> Jump | None:
        form = self._effects.descriptions[end].form
        return form if isinstance(form, Jump) else None

    def _link_jumps(self, region: Region) -> None:
        reachable = FlowGraph(region).position
        self._dropped |= len(reachable) < len(region.blocks)
        region.blocks = [block for block in region.blocks if block in reachable]
        for block in region.blocks:
            end = block.ops[-1]
            passed = jump.passed(end) if (jump := self._jump(end)) else None
            for position, successor in enumerate(end.successors):
                if passed is None:
                    self._needs[end] += successor.arguments
                else:
                    self._link_all(successor.arguments, passed[position])

    def _link_op(self, op: Op, owner: Op) -> None:
        needs = self._needs
        for result in op.results:
            needs[result].append(op)
        needs[op].append(owner)
        description = self._effects.descriptions[op]
        form = None if isinstance(description.form, Jump) else description.form
        if self._frees_own_allocation(op):
            needs[op.operands[0]].append(op)
        elif self._effects.total[op].needed or (form and self._effects.own[op].ordered):
            # Only a rule removes a loop that might not end.
            self._roots.append(op)
        if not description.is_open:
            needs[op] += all_operands(op)
            return
        channels = form.channels(op) if form and not self._effects.own[op].pinned else []
        for channel in channels:
            self._link_channel(channel, op)
        passed_from = {id(values): first for each in channels for values, first in each.sources}
        needs[op] += op.operands[: passed_from.get(id(op.operands))]
        for region in op.regions:
            self.link_region(region, op, passed_from)

    def _frees_own_allocation(self, op: Op) -> bool:
        """Such a free stays exactly if its allocation does."""
        effects = self._effects
        if effects.descriptions[op].effects != {"free"} or len(op.operands) != 1 or op.results:
            return False
        source = effects.defined_by.get(op.operands[0])
        if source is None or effects.total[source].needed or effects.total[op].pinned:
            return False
        return effects.descriptions[source].effects == {"allocate"} and effects.total[op].returns

    def _link_channel(self, channel: Channel, op: Op) -> None:
        """A position stays in all of the lists or in none. The first target stands for it."""
        self._channels.append((channel, op))
        leaders, *others = (values[first:] for values, first in channel.targets)
        for targets in others:
            self._link_all(targets, leaders)
        for values, first in channel.sources:
            self._link_all(leaders, values[first:])

    def _link_all(self, users: Sequence[Value], sources: Sequence[Value]) -> None:
        for user, source in zip(users, sources, strict=True):
            self._needs[user].append(source)

    def mark(self, function: Op) -> None:
        pending = [function, *self._roots]
        while pending:
            item = pending.pop()
            if item not in self._live:
                self._live.add(item)
                pending += self._needs.get(item, ())

    def sweep(self) -> tuple[dict[Op, Block], bool]:
        for (sources, targets), op in self._channels:
            if op in self._live:
                leaders = targets[0][0][targets[0][1] :]
                for values, first in sources + targets:
                    values[first:] = self._kept(values[first:], leaders)
        dropped: dict[Op, Block] = {}
        for region, owner in self._regions:
            if owner in self._live:
                self._trim_jumps(region.blocks)
                for block in region.blocks:
                    dropped |= {op: block for op in block.ops if op not in self._live}
                    block.ops = self._kept(block.ops, block.ops)
        return dropped, self._dropped

    def _trim_jumps(self, blocks: list[Block]) -> None:
        for block in blocks:
            end = block.ops[-1]
            if jump := self._jump(end):
                received = (target.arguments for target in end.successors)
                jump.set_passed(end, list(map(self._kept, jump.passed(end), received)))
        for block in blocks[1:]:
            block.arguments = self._kept(block.arguments, block.arguments)

    def _kept(self, items: Sequence[T], keys: Iterable[Op | Value]) -> list[T]:
        kept = [item for item, key in zip(items, keys, strict=True) if key in self._live]
        self._dropped |= len(kept) < len(items)
        return kept
