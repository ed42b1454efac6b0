"""Drops what nothing needs: ops, results, loop variables, block arguments and dead blocks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from egsink._analysis import control
from egsink._analysis.blocks import FlowGraph
from egsink._analysis.effects import FunctionEffects
from egsink_mlir.ir import Block, Op, Region, Value

T = TypeVar("T")

_YIELDING = ("scf.if", "scf.index_switch")


def drop_unused(function: Op, effects: FunctionEffects) -> bool:
    """Changes the function in place, and says whether anything was dropped."""
    liveness = _Liveness(effects)
    liveness.link_region(function.regions[0], function)
    liveness.mark(function)
    return liveness.sweep()


class _Liveness:
    def __init__(self, effects: FunctionEffects) -> None:
        self._effects = effects
        self._needs: dict[Op | Value, list[Op | Value]] = defaultdict(list)
        self._live: set[Op | Value] = set()
        self._roots: list[Op | Value] = []
        self._regions: list[Region] = []
        self._trimmed: list[Op] = []
        self._dropped = False

    def link_region(self, region: Region, owner: Op, *, yields_linked: bool = False) -> None:
        self._regions.append(region)
        if len(region.blocks) > 1:
            self._link_jumps(region)
        for block in region.blocks:
            end = block.ops[-1]
            self._needs[owner].append(end)
            if control.branch_operands(end) is not None:
                self._needs[end] += end.operands[: end.name == "cf.cond_br"]
            elif not yields_linked:
                self._needs[end] += end.operands
            if self._effects.total[end].needed:
                self._roots.append(owner)
            for op in block.ops[:-1]:
                self._link_op(op, owner)

    def _link_jumps(self, region: Region) -> None:
        reachable = FlowGraph(region).position
        self._dropped |= len(reachable) < len(region.blocks)
        region.blocks = [block for block in region.blocks if block in reachable]
        for block in region.blocks:
            end = block.ops[-1]
            passed = control.branch_operands(end)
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
        if self._frees_own_allocation(op):
            needs[op.operands[0]].append(op)
        elif self._effects.total[op].needed:
            self._roots.append(op)
        if not op.regions:
            needs[op] += op.operands
        elif not control.is_transparent(op, self._effects.descriptions[op]):
            needs[op] += op.operands + control.captured_values(op)
        else:
            linked = not self._effects.own[op].pinned and self._link_results(op)
            if linked:
                self._trimmed.append(op)
            else:
                needs[op] += op.operands
            for region in op.regions:
                self.link_region(region, op, yields_linked=linked)

    def _frees_own_allocation(self, op: Op) -> bool:
        """Such a free stays exactly if its allocation does."""
        effects = self._effects
        if effects.descriptions[op].effects != {"free"} or len(op.operands) != 1 or op.results:
            return False
        source = effects.defined_by.get(op.operands[0])
        if source is None or effects.total[source].needed or effects.total[op].pinned:
            return False
        return effects.descriptions[source].effects == {"allocate"} and effects.total[op].returns

    def _link_results(self, op: Op) -> bool:
        """Ties each result and loop variable to its own sources, if the op's form is known."""
        ends = [region.blocks[0].ops[-1] for region in op.regions if region.blocks]
        if op.name in _YIELDING:
            self._needs[op] += op.operands
            for end in ends:
                self._link_all(op.results, end.operands)
        elif op.name == "scf.for":
            variables = control.body(op).arguments[1:]
            self._needs[op] += op.operands[:3]
            self._link_all(op.results, variables)
            self._link_all(variables, op.operands[3:])
            self._link_all(variables, ends[0].operands)
        elif op.name == "scf.while":
            variables, forwarded = control.body(op).arguments, control.body(op, 1).arguments
            self._needs[op].append(ends[0].operands[0])
            self._link_all(variables, op.operands)
            self._link_all(variables, ends[1].operands)
            self._link_all(op.results, forwarded)
            self._link_all(forwarded, ends[0].operands[1:])
        else:
            return False
        return True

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

    def sweep(self) -> bool:
        for op in self._trimmed:
            if op in self._live:
                self._trim_results(op)
        for region in self._regions:
            self._trim_jumps(region.blocks)
            for block in region.blocks:
                block.ops = self._kept(block.ops, block.ops)
        return self._dropped

    def _trim_results(self, op: Op) -> None:
        ends = [region.blocks[0].ops[-1] for region in op.regions if region.blocks]
        if op.name in _YIELDING:
            for end in ends:
                end.operands = self._kept(end.operands, op.results)
            op.results = self._kept(op.results, op.results)
        elif op.name == "scf.for":
            arguments = control.body(op).arguments
            variables = arguments[1:]
            for values, first in ((op.operands, 3), (op.results, 0), (ends[0].operands, 0)):
                values[first:] = self._kept(values[first:], variables)
            arguments[1:] = self._kept(variables, variables)
        else:
            before, after = control.body(op), control.body(op, 1)
            op.operands = self._kept(op.operands, before.arguments)
            ends[1].operands = self._kept(ends[1].operands, before.arguments)
            op.results = self._kept(op.results, after.arguments)
            ends[0].operands[1:] = self._kept(ends[0].operands[1:], after.arguments)
            for block in (before, after):
                block.arguments = self._kept(block.arguments, block.arguments)

    def _trim_jumps(self, blocks: list[Block]) -> None:
        for block in blocks:
            end = block.ops[-1]
            if (passed := control.branch_operands(end)) is not None:
                kept = map(self._kept, passed, (target.arguments for target in end.successors))
                control.set_branch_operands(end, list(kept))
        for block in blocks[1:]:
            block.arguments = self._kept(block.arguments, block.arguments)

    def _kept(self, items: Sequence[T], keys: Iterable[Op | Value]) -> list[T]:
        kept = [item for item, key in zip(items, keys, strict=True) if key in self._live]
        self._dropped |= len(kept) < len(items)
        return kept
