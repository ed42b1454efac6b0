"""What lowering any region needs: opening a scope, its ops, and closing it."""

from __future__ import annotations

from collections.abc import Callable

from egsink._analysis.effects import PURE, Effects
from egsink._analysis.footprints import widen
from egsink._forms import Form
from egsink._lowering.lowered import Cursor, LoweredFunction, Span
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
        lower_whole = self.function.lower_whole
        for op in block.ops[:-1]:
            state, token = at.state, at.token
            if op.regions and self._enters(op):
                self._region_op(self, op, at)
            else:
                lower_whole(op, at)
            if self.function.shows_statements:
                self.function.spans[op] = Span(at.scope, state, token, at.state, at.token)

    def _enters(self, op: Op) -> bool:
        description = self.effects.descriptions[op]
        # Only a term of its own can be anchored to the state that it reads.
        only_reads = self.effects.own[op].reads and not self.effects.total[op].ordered
        is_due = self.function.enters_payloads or not description.has_payload
        return description.is_open and is_due and not only_reads

    def form_of(self, op: Op) -> Form | None:
        """None for an op that must keep its place or its shape, whatever its form."""
        descriptions = self.effects.descriptions
        if self.effects.own[op].pinned or op in self.function.fixed:
            return None
        inside = (inner for region in op.regions for b in region.blocks for inner in b.ops[:-1])
        return None if any(descriptions[inner].stays for inner in inside) else descriptions[op].form

    def enter(
        self, at: Cursor, weight: float, op: Op, bounds: tuple[int, int], form: Form | None
    ) -> Cursor:
        scope, description = self.terms.scope(at.scope, weight, op), self.effects.descriptions[op]
        scope.outer_state, scope.form, scope.facts = at.state, form, description
        scope.is_flat |= description.has_payload
        effects = self.effects.total[op]
        self.terms.state("bounds", scope.id, *bounds)
        if not scope.is_closed:
            self.terms.state("open", scope.id)
        if not effects.pinned:
            self.terms.state("unpinned", scope.id)
        if description.allocation_scope:
            effects = self.effects.with_regions(PURE, op)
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
