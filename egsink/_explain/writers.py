"""The ops that may be the last to write what a load reads, from the chain of memory states."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from egsink._analysis.effects import FunctionEffects
from egsink._explain.inputs import Inputs
from egsink._terms.terms import Scope, Tag, Term, items, outermost
from egsink_mlir.ir import Block, Op


@dataclass(frozen=True)
class _Cell:
    format: int
    footprint: int
    address: tuple[Hashable, ...]
    operands: list[Term]
    has_constant_index: bool
    contents: dict[Hashable, Hashable]
    """What the rules know it to hold, by state."""


class Writers:
    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        self._terms, stated = inputs.terms.all, inputs.terms.rows

        def rows(name: str) -> dict[int, list[int]]:
            return {int(r[0]): list(map(int, r[1:])) for r in stated.get(name, ())}

        self._steps, self._bounds = rows("step"), rows("bounds")
        self._loads, self._stores, self._indexed = rows("loads"), rows("stores"), rows("indexed")
        self._written_on_entry = {
            first: written for _, first, _, written, *_ in stated.get("enters", ())
        }
        self._ends: dict[Op | None, list[Term]] = defaultdict(list)
        self._jumps: dict[Block | None, list[Term]] = defaultdict(list)
        for term in (term for function in inputs.functions for term in function.input_terms):
            if term.tag is Tag.EXIT and term.children[0].tag is not Tag.NONE:
                targets = term.scope.block.ops[-1].successors if term.scope.block else []
                for ends in [self._jumps[t] for t in targets] or [self._ends[term.scope.op]]:
                    ends.append(term)
        self._addresses: dict[tuple[Term, ...], tuple[Hashable, ...]] = {}
        self._contents: dict[Hashable, dict[Hashable, Hashable]] = defaultdict(dict)
        """By cell, and then by state."""
        for (state, format, base, at), content in inputs.snapshot.table("Cell").items():
            self._contents[format, inputs.identity(base), inputs.identity(at)][state] = content

    def is_load(self, term: Term) -> bool:
        return term.tag is Tag.OP and term.kind is not None and term.kind.id in self._loads

    def of(self, load: Term, start: Term | None = None, stop: Term | None = None) -> list[Op]:
        """Walks back from `start`, by default the load. The function stands for its caller."""
        assert load.kind is not None
        format, footprint = self._loads[load.kind.id][:2]
        operands = [outermost(item) for slot in load.children[1:] for item in items(slot)]
        address = self._address(load.children[1:3])
        has_constant = any(operand.tag is Tag.CONST for operand in operands)
        contents = self._contents[format, *address]
        cell = _Cell(format, footprint, address, operands, has_constant, contents)
        found: dict[Op, None] = {}
        seen = set()
        pending = [(start or load.children[0], True)]
        while pending:
            state, is_same_cell = pending.pop()
            state = outermost(state)
            if state is not stop and (state, is_same_cell) not in seen:
                seen.add((state, is_same_cell))
                step = self._entry if state.tag is Tag.ARG else self._statement
                pending += step(state, cell, is_same_cell, found)
        return sorted(found, key=lambda op: op.line)

    def _effects(self, scope: Scope) -> FunctionEffects:
        return self._inputs.function_of(scope).effects

    def _address(self, slots: tuple[Term, ...]) -> tuple[Hashable, ...]:
        if slots not in self._addresses:
            classes = map(self._inputs.class_of, slots)
            self._addresses[slots] = tuple(map(self._inputs.identity, classes))
        return self._addresses[slots]

    def _entry(
        self, state: Term, cell: _Cell, is_same_cell: bool, found: dict[Op, None]
    ) -> list[tuple[Term, bool]]:
        scope = state.scope
        assert scope.op is not None
        if scope.outer_state is None:
            found[scope.op] = None
            return []
        earlier = [(scope.outer_state, is_same_cell)]
        if not int(self._written_on_entry.get(state.id, -1)) & cell.footprint:
            return earlier
        # In an earlier iteration, an address that the loop computes named another cell.
        is_invariant = is_same_cell and not any(t.scope.lies_in(scope) for t in cell.operands)
        if jumps := self._jumps.get(scope.block):
            return [
                (end.children[0], is_invariant if end.scope.id >= scope.id else is_same_cell)
                for end in jumps
            ]
        if self._effects(scope).own[scope.op].writes:
            found[scope.op] = None
        ends = [end for end in self._ends[scope.op] if not _is_way_out(end.scope)]
        return earlier + [(end.children[0], is_invariant) for end in ends]

    def _statement(
        self, state: Term, cell: _Cell, is_same_cell: bool, found: dict[Op, None]
    ) -> list[tuple[Term, bool]]:
        number, written = self._steps[state.id][:2]
        before, site = self._terms[number], state.children[0]
        assert state.op is not None
        if not written & cell.footprint or (is_same_cell and self._passes(state, before, cell)):
            earlier = [before]
        elif state.tag is Tag.GAMMA:
            earlier = list(state.children[1:])
        elif site.tag is Tag.NEST:
            if self._effects(state.scope).own[state.op].writes:
                found[state.op] = None
            ends = self._ends[state.op]
            earlier = [e.children[0] for e in [e for e in ends if _is_way_out(e.scope)] or ends]
            if not any(self._bounds[region.id][0] for region in site.regions):
                earlier.append(before)
        else:
            found[state.op] = None
            earlier = [] if is_same_cell and self._defines(site, cell) else [before]
        return [(term, is_same_cell) for term in earlier]

    def _passes(self, after: Term, before: Term, cell: _Cell) -> bool:
        """Whether a statement that may write the cell's memory is known to miss the cell."""
        site = after.children[0]
        if (
            cell.has_constant_index
            and self._stores_like(site, cell)
            and cell.format in self._indexed
        ):
            stored = [item for slot in site.children[2:] for item in items(slot)]
            pairs = zip(map(outermost, stored), cell.operands, strict=False)
            if self._address(site.children[2:3]) == cell.address[:1] and any(
                a.tag is Tag.CONST and b.tag is Tag.CONST and a.number != b.number for a, b in pairs
            ):
                return True
        content = cell.contents.get(self._inputs.class_of(after))
        return content is not None and content == cell.contents.get(self._inputs.class_of(before))

    def _stores_like(self, statement: Term, cell: _Cell) -> bool:
        row = self._stores.get(statement.kind.id) if statement.kind else None
        return row is not None and row[0] == cell.format

    def _defines(self, statement: Term, cell: _Cell) -> bool:
        """Whether it stores to this very cell, or allocates it."""
        assert statement.op is not None
        if self._stores_like(statement, cell):
            return self._address(statement.children[2:]) == cell.address
        allocates = self._effects(statement.scope).descriptions[statement.op].effects == {
            "allocate"
        }
        return allocates and [base.op for base in cell.operands[:1]] == [statement.op]


def _is_way_out(scope: Scope) -> bool:
    """The arm of a while loop's test that leaves the loop has no block."""
    return scope.block is None
