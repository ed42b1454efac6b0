"""Lowers blocks, and the ops whose regions are optimized."""

from __future__ import annotations

from egsink._analysis import shapes
from egsink._analysis.blocks import FlowGraph, successors
from egsink._analysis.effects import PURE, Effects
from egsink._analysis.footprints import EVERYTHING, widen
from egsink._lowering.function import Cursor, LoweredFunction
from egsink._lowering.terms import STATE, TOKEN, TRUE, Role, Scope, Term
from egsink_mlir import attributes
from egsink_mlir.ir import Block, Op, Region

MAX_CHAINED_CASES = 32
"""A longer switch is an op with optional regions: code sinks into it, but it is not folded."""
UNBOUNDED = -1

_ONE_REGION_RUNS = ("scf.if", "affine.if", "scf.index_switch")


def lower(function: LoweredFunction) -> None:
    function.finish(_Regions(function).function_body())


class _Regions:
    def __init__(self, function: LoweredFunction) -> None:
        self._function = function
        self._terms = function.terms
        self._catalog = function.catalog
        self._effects = function.effects
        self._weights = function.weights

    def function_body(self) -> Term:
        root, none = self._function.root, self._terms.none
        root.first_state = self._terms.argument(root, STATE, STATE)
        at = Cursor(root, root.first_state, none, none)
        return self._region(self._function.op.regions[0], at, ordered=True)[0]

    def _ops(self, block: Block, at: Cursor) -> None:
        """Everything in the block but its terminator."""
        at.scope.block = block
        at.scope.size += len(block.ops) - 1
        descriptions, lower_whole = self._effects.descriptions, self._function.lower_whole
        for op in block.ops[:-1]:
            if op.regions and shapes.is_transparent(op, descriptions[op]):
                self._region_op(op, at)
            else:
                lower_whole(op, at)

    def _region_op(self, op: Op, at: Cursor) -> None:
        function, effects = self._function, self._effects.total[op]
        self._terms.tick()
        if effects.reads and not effects.ordered:
            function.read_at[self._terms.seen_from(at.scope, at.state)] |= widen(effects.reads)
        special = not self._effects.own[op].pinned and op not in function.fixed
        if special and op.name == "scf.if":
            results = self._branch(op, [(TRUE, 0)], 1, at)
        elif special and op.name == "scf.index_switch" and 1 < len(op.regions) <= MAX_CHAINED_CASES:
            cases = attributes.dense_array(op.get("cases") or "") or []
            results = self._branch(op, [(k, n + 1) for n, k in enumerate(cases)], 0, at)
        elif special and op.name == "scf.while" and not self._holds_values(shapes.body(op)):
            results = self._while(op, at)
        else:
            results = self._nest(op, at)
        for value, term in zip(op.results, results, strict=True):
            function.define(at.scope, value, term)

    def _holds_values(self, block: Block) -> bool:
        """An affine symbol of a before region would be no symbol once it is forwarded."""
        held = self._function.held
        return bool(held) and any(result in held for op in block.ops for result in op.results)

    def _enter(self, at: Cursor, weight: float, op: Op, bounds: tuple[int, int]) -> Cursor:
        scope = self._terms.scope(at.scope, weight, op)
        scope.outer_state = at.state
        effects = self._effects.total.get(op, PURE)
        self._terms.state("bounds", scope.id, *bounds)
        if not effects.pinned:
            self._terms.state("unpinned", scope.id)
        if not effects.stack:
            self._terms.state("without-alloca", scope.id)
        return Cursor(scope, at.state, at.token, at.token)

    def _own_state(self, inside: Cursor, outside: Cursor, between: int, within: int) -> None:
        """Starts a scope in a state of its own, which differs from the parent's by `between`."""
        scope = inside.scope
        outer = self._terms.seen_from(outside.scope, outside.state)
        inside.state = scope.first_state = self._terms.argument(scope, STATE, STATE)
        self._terms.state("enters", scope.id, inside.state.id, outer.id, widen(between))
        self._terms.state("writes-within", scope.id, widen(between | within))

    def _close(self, at: Cursor, scopes: list[Scope], start: int) -> None:
        end = self._terms.tick()
        for scope in scopes:
            scope.start, scope.end = start, end
            at.scope.size += scope.size

    def _arguments(self, block: Block, scope: Scope) -> list[Term]:
        arguments = [
            self._terms.argument(scope, position, self._catalog.type(value.type))
            for position, value in enumerate(block.arguments)
        ]
        for value, term in zip(block.arguments, arguments, strict=True):
            self._function.define(scope, value, term)
        return arguments

    def _branch(self, op: Op, cases: list[tuple[int, int]], default: int, at: Cursor) -> list[Term]:
        """An if, or a switch as a chain of tests. A case is its value and its region."""
        terms, effects = self._terms, self._effects.total[op]
        start = terms.tick()
        runs = [self._weights[r.blocks[0]] if r.blocks else None for r in op.regions]
        (case, region), *rest = cases
        taken = runs[region] or 0.0
        others = sum(1 - taken if runs[k] is None else runs[k] or 0.0 for k in _left(rest, default))
        chance = taken / (taken + others) if taken + others else 0.5
        selector = self._function.read(at.scope, op.operands[0])
        anchor = terms.seen_from(at.scope, at.token)
        arms = self._enter(at, chance, op, (0, 1)), self._enter(at, 1 - chance, op, (0, 1))
        with self._function.nested():
            then = self._arm(op, region, arms[0])
        with self._function.nested():
            arms[1].scope.is_switch_rest = bool(rest)
            otherwise = (
                self._branch(op, rest, default, arms[1])
                if rest
                else self._arm(op, default, arms[1])
            )
        ends = list(zip(then, otherwise, strict=True))
        types = [self._catalog.type(result.type) for result in op.results]
        if effects.ordered:
            ends.append((arms[0].state, arms[1].state))
            types.append(STATE)
        if not effects.returns:
            ends.append((arms[0].token, arms[1].token))
            types.append(TOKEN)
        scopes = arms[0].scope, arms[1].scope
        ends = [(terms.seen_from(scopes[0], a), terms.seen_from(scopes[1], b)) for a, b in ends]
        self._close(at, list(scopes), start)
        branch = terms.branch(scopes, anchor, selector, case)
        results = [terms.gamma(branch, type, *end) for type, end in zip(types, ends, strict=True)]
        for term in (branch, *results):
            term.op = op
        self._function.note_reached(branch, at)
        if len(op.regions) == 2 and all(key.startswith("egsink.") for key in op.attributes):
            terms.state("plain-branch", branch.id)
        if not effects.returns:
            at.token = results.pop()
        if effects.ordered:
            self._function.advance(at, results.pop(), effects)
        return results

    def _arm(self, op: Op, region: int, at: Cursor) -> list[Term]:
        at.scope.region = region
        if not op.regions[region].blocks:
            return []
        block = shapes.body(op, region)
        self._ops(block, at)
        function = self._function
        return [function.read_late(at.scope, function.values[v]) for v in block.ops[-1].operands]

    def _while(self, op: Op, at: Cursor) -> list[Term]:
        """The after region and the way out are the two arms of the before region's test."""
        terms, function, effects = self._terms, self._function, self._effects.total[op]
        before_block, after_block = shapes.body(op), shapes.body(op, 1)
        condition, *forwarded = before_block.ops[-1].operands
        start, tests = terms.clock, self._weights[before_block]
        inits = [function.read(at.scope, value) for value in op.operands]
        state = terms.seen_from(at.scope, at.state)
        before = self._enter(at, tests, op, (1, UNBOUNDED))
        self._own_state(before, at, effects.writes, 0)
        variables = self._arguments(before_block, before.scope)
        yields = self._catalog.region_kind(after_block.ops[-1], Role.TERMINATOR)

        def leave(arm: Cursor, values: list[Term]) -> Term:
            end = terms.op(arm.scope, yields, terms.none, [terms.list_of(values)])
            return terms.exit(arm.scope, terms.seen_from(arm.scope, arm.state), end, terms.none)

        with function.nested():
            self._ops(before_block, before)
            tested = terms.tick()
            selector = function.read(before.scope, condition)
            anchor = terms.seen_from(before.scope, before.token)
            trips = self._weights[after_block]
            after = self._enter(before, trips / (tests or 1), op, (0, UNBOUNDED))
            out = self._enter(before, 1 / (tests or 1), op, (0, UNBOUNDED))
            after.scope.region = 1
            for argument, value in zip(after_block.arguments, forwarded, strict=True):
                function.define(after.scope, argument, function.values[value])
            self._ops(after_block, after)
        nexts = [function.read(after.scope, value) for value in after_block.ops[-1].operands]
        finals = [function.read(out.scope, value) for value in forwarded]
        exits = [leave(after, nexts), leave(out, finals)]
        last_token = terms.seen_from(out.scope, out.token)
        self._close(before, [after.scope, out.scope], tested)
        test = terms.branch((after.scope, out.scope), anchor, selector, TRUE)
        test.op = op
        exit = terms.exit(before.scope, terms.none, test, terms.list_of(exits))
        loop, results = self._finish_nest(op, at, state, inits, [exit], start)

        body = terms.spare_scope(at.scope, trips, op)
        terms.state("while-loop", loop.id, before.scope.id, test.id, body.id)
        for variable, init, next_value in zip(variables, inits, nexts, strict=True):
            terms.state("first-value", before.scope.id, variable.id, init.id)
            terms.state("next-value", before.scope.id, variable.id, next_value.id)
        assert before.scope.first_state is not None
        terms.state("first-value", before.scope.id, before.scope.first_state.id, state.id)
        for last, result in zip(finals, results, strict=True):
            terms.state("final-value", out.scope.id, last.id, result.id)
        terms.state("final-effect", out.scope.id, exits[1].children[0].id, at.state.id)
        terms.state("final-effect", out.scope.id, last_token.id, at.token.id)
        return results

    def _finish_nest(
        self, op: Op, at: Cursor, anchor: Term, operands: list[Term], exits: list[Term], start: int
    ) -> tuple[Term, list[Term]]:
        terms, effects = self._terms, self._effects.total[op]
        scopes = [exit.scope for exit in exits]
        self._close(at, scopes, start)
        kind = self._catalog.region_kind(op, Role.STATEMENT if effects.ordered else Role.VALUE)
        nest = terms.nest(at.scope, kind, anchor, terms.list_of(operands), terms.list_of(exits))
        nest.op = op
        nest.regions = tuple(scopes)
        for scope in scopes:
            scope.site = nest
        self._function.tokens[nest] = at.token
        return nest, self._function.unpack(op, nest, effects, at)

    def _nest(self, op: Op, at: Cursor) -> list[Term]:
        """Any other region op. Its bounds and effects are all that is known of it."""
        terms, effects = self._terms, self._effects.total[op]
        start, token = terms.clock, at.token
        operands = [terms.seen_from(at.scope, t) for t in self._function.operands(op, op.operands)]
        anchor = terms.seen_from(at.scope, at.state if effects.ordered else at.token)
        exits, ends = [], []
        for index, region in enumerate(op.regions):
            if region.blocks:
                bounds = self._bounds(op, index)
                inside = self._enter(at, self._weights[region.blocks[0]], op, bounds)
                inside.scope.region = index
                if effects.ordered:
                    self._own_state(inside, at, self._written_before(op, index), effects.writes)
                else:
                    terms.state("writes-within", inside.scope.id, 0)
                exit, end = self._region(region, inside, ordered=effects.ordered)
                exits.append(exit)
                ends.append(end)
        last_tokens = [terms.seen_from(end.scope, end.token) for end in ends]
        nest, results = self._finish_nest(op, at, anchor, operands, exits, start)
        if self._passes_values_through(op):
            outer_token = terms.seen_from(at.scope, token)
            self._state_flow(op, nest, exits[0], results, at)
            if not effects.returns:
                terms.state("final-effect", exits[0].scope.id, last_tokens[0].id, at.token.id)
                terms.state("skipped-value", exits[0].scope.id, at.token.id, outer_token.id)
        return results

    def _bounds(self, op: Op, region: int) -> tuple[int, int]:
        trips = shapes.trip_count(op, self._function.defined_by)
        if trips is not None:
            return min(trips, 2), min(trips, 2) if trips < 2 else UNBOUNDED
        if op.name == "scf.index_switch" and len(op.regions) == 1:
            return 1, 1
        described = self._effects.descriptions[op].regions[region]
        stops = self._effects.own if len(op.regions) == 1 else self._effects.total
        lower = min(described.lower, 2) if stops[op].returns else 0
        return lower, UNBOUNDED if described.upper is None else min(described.upper, 2)

    def _written_before(self, op: Op, region: int) -> int:
        """What the op may write between its start and a run of this region."""
        if self._bounds(op, region)[1] not in (0, 1):
            return self._effects.total[op].writes
        written = self._effects.own[op].writes
        for index, other in enumerate(op.regions):
            if index != region and op.name not in _ONE_REGION_RUNS:
                written |= self._written_in(other.blocks)
        return written

    def _written_in(self, blocks: list[Block] | set[Block]) -> int:
        effects: Effects = PURE
        for block in blocks:
            for op in block.ops:
                effects = effects.plus(self._effects.total[op])
        return effects.writes

    def _passes_values_through(self, op: Op) -> bool:
        known = op.name in ("scf.for", "scf.execute_region", "scf.index_switch")
        if not known or len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
            return False
        return not (
            self._effects.own[op].pinned or op in self._function.fixed or op.get("no_inline")
        )

    def _state_flow(self, op: Op, nest: Term, exit: Term, results: list[Term], at: Cursor) -> None:
        """How values enter and leave the one block of a for loop or of a region that runs once."""
        state, function, body = self._terms.state, self._function, exit.scope
        block = shapes.body(op)
        lasts = [function.read(body, value) for value in block.ops[-1].operands]
        variables = [function.values[value] for value in block.arguments[1:]]
        operands = [function.read(at.scope, value) for value in op.operands]
        inits = operands[3:]
        if body.first_state is not None:
            state("first-value", body.id, body.first_state.id, nest.children[0].id)
            state("final-effect", body.id, exit.children[0].id, at.state.id)
            state("skipped-value", body.id, at.state.id, nest.children[0].id)
        state("transparent", body.id)
        for last, result in zip(lasts, results, strict=True):
            state("final-value", body.id, last.id, result.id)
        if op.name != "scf.for":
            return
        counter = function.values[block.arguments[0]]
        state("first-value", body.id, counter.id, operands[0].id)
        for variable, init, last, result in zip(variables, inits, lasts, results, strict=True):
            state("first-value", body.id, variable.id, init.id)
            state("next-value", body.id, variable.id, last.id)
            state("skipped-value", body.id, result.id, init.id)
        if not op.get("unsignedCmp"):
            token = self._terms.seen_from(at.scope, function.tokens[nest])
            state(
                "for-loop", nest.id, body.id, token.id, operands[0].id, operands[1].id, counter.type
            )

    def _region(self, region: Region, at: Cursor, *, ordered: bool) -> tuple[Term, Cursor]:
        """Basic blocks nest along the dominator tree. Returns the entry block's exit and end."""
        graph = FlowGraph(region)
        below: dict[Block, list[Block]] = {block: [] for block in graph.order}
        for block in graph.order[1:]:
            below[graph.dominator[block]].append(block)
        # A jump names the scope of its target, so every block has its scope before any is lowered.
        scopes = {graph.order[0]: at.scope}
        for block in graph.order[1:]:
            parent = graph.dominator[block]
            runs = self._weights[parent]
            weight = self._weights[block] / runs if runs else 0.5
            scopes[block] = self._terms.scope(scopes[parent], weight, at.scope.op)
        return self._block(graph.order[0], at, graph, below, scopes, ordered), at

    def _block(
        self,
        block: Block,
        at: Cursor,
        graph: FlowGraph,
        below: dict[Block, list[Block]],
        scopes: dict[Block, Scope],
        ordered: bool,
    ) -> Term:
        terms = self._terms
        with self._function.nested():
            self._arguments(block, at.scope)
            self._ops(block, at)
            end = self._terminator(block.ops[-1], at.scope, scopes)
            state = terms.seen_from(at.scope, at.state) if ordered else terms.none
            start, exits = terms.tick(), []
            for child in below[block]:
                inside = Cursor(scopes[child], at.state, at.token, at.token)
                self._enter_block(child, inside, at, graph, ordered)
                exits.append(self._block(child, inside, graph, below, scopes, ordered))
                self._state_only_edge(child, inside.scope, graph)
        self._close(at, [exit.scope for exit in exits], start)
        return terms.exit(at.scope, state, end, terms.list_of(exits))

    def _enter_block(
        self, block: Block, inside: Cursor, outside: Cursor, graph: FlowGraph, ordered: bool
    ) -> None:
        dominator, between = graph.dominator[block], graph.between(block)
        jump = self._effects.total[dominator.ops[-1]]
        lower = set(successors(dominator)) == {block} and jump.returns
        once = between is not None and block not in between
        inside.scope.outer_state = outside.state
        self._terms.state("bounds", inside.scope.id, int(lower), 1 if once else UNBOUNDED)
        if ordered:
            written = EVERYTHING if between is None else jump.writes | self._written_in(between)
            self._own_state(inside, outside, written, self._written_in([block]))

    def _state_only_edge(self, block: Block, scope: Scope, graph: FlowGraph) -> None:
        """What the jump says about a block that no other jump enters."""
        for position, argument in enumerate(block.arguments):
            self._terms.state("parameter", scope.id, position, self._catalog.type(argument.type))
        if len(graph.predecessors[block]) != 1 or scope.parent is None:
            return
        jump = graph.predecessors[block][0].ops[-1]
        passed = shapes.branch_operands(jump)
        if passed is None or self._effects.own[jump].pinned:
            return
        read, side = self._function.read, jump.successors.index(block)
        self._terms.state("only-edge", scope.id)
        if jump.name == "cf.cond_br":
            condition = read(scope.parent, jump.operands[0])
            self._terms.state("entered-on", scope.id, condition.id, 0 if side else TRUE)
        for argument, value in zip(block.arguments, passed[side], strict=True):
            term = self._function.values[argument]
            self._terms.state("first-value", scope.id, term.id, read(scope.parent, value).id)

    def _terminator(self, op: Op, scope: Scope, scopes: dict[Block, Scope]) -> Term:
        terms, read = self._terms, self._function.read
        passed = shapes.branch_operands(op)
        if passed is None or self._effects.own[op].pinned or (op.name == "cf.br" and op.attributes):
            operands = self._function.operands(op, op.operands)
            slots = [terms.list_of([self._function.read_late(scope, term) for term in operands])]
            kind = self._catalog.region_kind(op, Role.TERMINATOR, readable=False)
        else:
            jumps = [
                terms.op(
                    scope,
                    self._catalog.jump_kind(scopes[target].id),
                    terms.none,
                    [terms.list_of([read(scope, value) for value in values])],
                )
                for target, values in zip(op.successors, passed, strict=True)
            ]
            if op.name == "cf.br":
                jumps[0].op = op
                return jumps[0]
            slots = [read(scope, op.operands[0]), *jumps]
            kind = self._catalog.region_kind(op, Role.TERMINATOR)
        end = terms.op(scope, kind, terms.none, slots)
        end.op = op
        return end


def _left(cases: list[tuple[int, int]], default: int) -> list[int]:
    return [region for _, region in cases] + [default]
