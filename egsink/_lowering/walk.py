"""What lowering any region needs: opening a scope, its ops, and closing it."""

from __future__ import annotations

from collections.abc import Callable

from egsink._analysis import control
from egsink._analysis.effects import PURE, Effects
from egsink._analysis.footprints import widen
from egsink._lowering.function import Cursor, LoweredFunction
from egsink._terms.terms import STATE, Scope, Term
from egsink_mlir.ir import Block, Op

UNBOUNDED = -1


class Walk:
    def __init__(
        self, function: LoweredFunction, region_op: Callable[[Walk, Op, Cursor], None]
    ) -> None:
        self.function = function
        self._region_op = region_op
        self.terms = function.terms
        self.catalog = function.catalog
        self.effects = function.effects
        self.weights = function.weights

    def ops(self, block: Block, at: Cursor) -> None:
        """Everything in the block but its terminator."""
        at.scope.block = block
        at.scope.size += len(block.ops) - 1
        descriptions, lower_whole = self.effects.descriptions, self.function.lower_whole
        for op in block.ops[:-1]:
            if op.regions and control.is_transparent(op, descriptions[op]):
                self._region_op(self, op, at)
            else:
                lower_whole(op, at)

    def enter(self, at: Cursor, weight: float, op: Op, bounds: tuple[int, int]) -> Cursor:
        scope = self.terms.scope(at.scope, weight, op)
        scope.outer_state = at.state
        effects = self.effects.total.get(op, PURE)
        self.terms.state("bounds", scope.id, *bounds)
        if not effects.pinned:
            self.terms.state("unpinned", scope.id)
        if not effects.stack:
            self.terms.state("without-alloca", scope.id)
        return Cursor(scope, at.state, at.token, at.token)

    def own_state(self, inside: Cursor, outside: Cursor, between: int, within: int) -> None:
        """Starts a scope in a state of its own, which differs from the parent's by `between`."""
        scope = inside.scope
        outer = self.terms.seen_from(outside.scope, outside.state)
        inside.state = scope.first_state = self.terms.argument(scope, STATE, STATE)
        self.terms.state("enters", scope.id, inside.state.id, outer.id, widen(between))
        self.terms.state("writes-within", scope.id, widen(between | within))

    def close(self, at: Cursor, scopes: list[Scope], start: int) -> None:
        end = self.terms.tick()
        for scope in scopes:
            scope.start, scope.end = start, end
            at.scope.size += scope.size

    def arguments(self, block: Block, scope: Scope) -> list[Term]:
        arguments = [
            self.terms.argument(scope, position, self.catalog.type(value.type))
            for position, value in enumerate(block.arguments)
        ]
        for value, term in zip(block.arguments, arguments, strict=True):
            self.function.define(scope, value, term)
        return arguments

    def written_in(self, blocks: list[Block] | set[Block]) -> int:
        effects: Effects = PURE
        for block in blocks:
            for op in block.ops:
                effects = effects.plus(self.effects.total[op])
        return effects.writes
