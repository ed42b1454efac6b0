"""Emits a function: its blocks, and the ops whose regions were optimized."""

from __future__ import annotations

from egsink._analysis import control
from egsink._analysis.frequency import Weights
from egsink._emission import ops
from egsink._emission.values import Values
from egsink._lowering.function import LoweredFunction
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import STATE, TOKEN, Role, Tag
from egsink_mlir.ir import Block, Op, Region, Value


def emit(graph: Graph, function: LoweredFunction, choice: Choice) -> tuple[Op, Weights]:
    """The function that the choice describes, and the weights of its blocks."""
    return _Emitter(graph, function, choice).function()


class _Emitter:
    def __init__(self, graph: Graph, function: LoweredFunction, choice: Choice) -> None:
        self._graph = graph
        self._function = function
        self._choice = choice
        self._values = Values(graph, function, choice, self._region_op)
        self._layout = self._values.layout
        self._weights: Weights = {}
        self._scope_of = {scope.block: scope for scope in function.scopes}

    def function(self) -> tuple[Op, Weights]:
        source = self._function.op
        op = ops.like(source, source.name, source.operands)
        op.results = source.results
        op.regions = [self._region(self._choice[self._graph.class_of[self._function.exit.id]])]
        constants = sorted(self._values.constants.values(), key=lambda c: c.line or 1 << 62)
        control.body(op).ops[:0] = constants
        return op, self._weights

    def _region_op(self, node: Node) -> None:
        values = self._values
        place, block = node.place, values.block
        regions = node.arms or [self._choice[exit].place for exit in node.operands[node.number :]]
        read = [outer for region in regions for outer in self._layout.outer_reads[region]]
        values.of(node.anchor)
        operands = values.of_all(node.operands[: 1 if node.arms else node.number])
        values.of_all(tuple(read))
        if node.tag is Tag.BRANCH:
            self._branch(node, read, block)
        elif node.tag is Tag.NEST:
            self._nest(node, operands, block)
        else:
            raise IllegalChoiceError("a region is used as a value")
        values.place, values.block = place, block

    def _branch(self, node: Node, read: list[int], outer: Block) -> None:
        values, choice = self._values, self._choice
        selector = values.one(node.operands[0])
        gammas = [choice[c] for c in self._layout.results[node.owner]]
        gammas.sort(key=lambda gamma: self._layout.position(gamma.owner) or 0)
        joins = [gamma for gamma in gammas if gamma.type == STATE]
        results = [gamma for gamma in gammas if gamma.type not in (STATE, TOKEN)]
        for outer_read in read if joins else ():
            if outer_read in values.states:
                values.finish_reads(outer_read)
        before, blocks = values.state, []
        for side, arm in enumerate(node.arms, 1):
            block = Block()
            values.state = before
            values.emit_scope(arm, block)
            yielded = [values.one(gamma.operands[side]) for gamma in results]
            for join in joins:
                values.require_state(join.operands[side])
            if not joins and values.state is not before:
                raise IllegalChoiceError("an effect has no place in the order")
            end = arm.scope.block.ops[-1] if arm.scope.block else None
            block.ops.append(ops.like(end, "scf.yield", yielded))
            self._weights[block] = arm.weight
            blocks.append(block)
        op = (
            self._if(node, selector, blocks)
            if node.type == 1
            else self._switch(node, selector, blocks)
        )
        op.results = [Value(value.type) for value in blocks[0].ops[-1].operands]
        outer.ops.append(op)
        values.state = object() if joins else before
        values.states.update((join.owner, values.state) for join in joins)
        values.values.update((eclass, []) for eclass in (node.owner, *(g.owner for g in gammas)))
        for gamma, result in zip(results, op.results, strict=True):
            values.values[gamma.owner] = [result]
            if (term := self._layout.origin(gamma.owner)) and term.value:
                result.name = term.value.name

    def _if(self, node: Node, condition: Value, blocks: list[Block]) -> Op:
        op = ops.like(node.arms[0].scope.op, "scf.if", [condition])
        then, otherwise = blocks if node.number else reversed(blocks)
        if not node.number and "egsink.probability" in op.attributes:
            op.attributes["egsink.probability"] = f"{self._weights[then]:.6e} : f64"
        is_empty = len(otherwise.ops) == 1 and not otherwise.ops[0].operands
        op.regions = [Region([then]), Region([] if is_empty else [otherwise])]
        return op

    def _switch(self, node: Node, selector: Value, blocks: list[Block]) -> Op:
        """One case and a default. A default that only goes on with the same switch joins it."""
        op = ops.like(node.arms[0].scope.op, "scf.index_switch", [selector])
        case, default = blocks
        cases, regions = str(node.number), [Region([default]), Region([case])]
        rest, end = default.ops[0], default.ops[-1]
        goes_on = rest.name == op.name and rest.operands == [selector] and rest.line == op.line
        if goes_on and len(default.ops) == 2 and node.arms[1].scope.is_switch_rest:
            cases += ", " + rest.properties["cases"].removeprefix("array<i64: ")[:-1]
            regions = [rest.regions[0], Region([case]), *rest.regions[1:]]
            for (block,) in (region.blocks for region in rest.regions):
                yielded = dict(zip(rest.results, block.ops[-1].operands, strict=True))
                block.ops[-1].operands = [yielded.get(value, value) for value in end.operands]
                self._weights[block] *= self._weights[default]
        op.properties["cases"] = f"array<i64: {cases}>"
        op.regions = regions
        return op

    def _nest(self, node: Node, operands: list[Value], outer: Block) -> None:
        values = self._values
        assert node.kind is not None
        exits = [self._choice[exit] for exit in node.operands[node.number :]]
        is_ordered = node.anchor in values.states
        if is_ordered:
            values.finish_reads(node.anchor)
            values.require_state(node.anchor)
        before, template = values.state, node.kind.template
        if exits and self._choice[exits[0].operands[0]].tag is Tag.BRANCH:
            values.values[node.owner] = self._while(exits[0], operands, outer)
            values.states[node.owner] = values.state
            return
        if template is None:
            op = self._uplifted_loop(exits[0], operands)
        else:
            op = ops.like(template, template.name, operands)
            op.results = [Value(result.type, result.name) for result in template.results]
            op.regions = [Region() for _ in template.regions]
            for exit in exits:
                values.state = before
                op.regions[exit.place.scope.region] = self._region(exit)
        outer.ops.append(op)
        values.values[node.owner] = op.results
        values.state = values.states[node.owner] = object() if is_ordered else before

    def _uplifted_loop(self, exit: Node, operands: list[Value]) -> Op:
        source = exit.place.scope.op
        assert source is not None
        op = ops.like(source, "scf.for", operands)
        op.attributes = dict(source.attributes)
        variables = list(zip(control.body(source).arguments, operands[3:], strict=True))
        blanks = [old for old, init in variables if init.type == operands[0].type and not init.name]
        counter = Value(operands[0].type, blanks[0].name if blanks else None)
        arguments = [counter, *(Value(old.type, old.name, old.location) for old, _ in variables)]
        op.results = [Value(old.type) for old, _ in variables]
        op.regions = [self._region(exit, arguments)]
        return op

    def _while(self, exit: Node, inits: list[Value], outer: Block) -> list[Value]:
        """Whatever later code reads of the before region is forwarded."""
        values, choice = self._values, self._choice
        test, again, out = (choice[eclass] for eclass in exit.operands)
        source = exit.place.scope.op
        assert source is not None
        before, after = self._block(exit.place), Block()
        self._enter(exit.place, before)
        values.of(test.anchor)
        condition = ops.like(control.body(source).ops[-1], "scf.condition", [])
        condition.operands = [values.one(test.operands[0])]
        for place in test.arms:
            values.of_all(tuple(self._layout.outer_reads[place]))
        local = {*before.arguments, *(result for op in before.ops for result in op.results)}
        before.ops.append(condition)
        loop = ops.like(source, "scf.while", inits)
        loop.regions = [Region([before]), Region([after])]
        outer.ops.append(loop)
        slots: dict[Value, int] = {}

        def forward(value: Value, received: list[Value]) -> Value:
            if value not in local:
                return value
            if value not in slots:
                slots[value] = len(slots)
                condition.operands.append(value)
                after.arguments.append(Value(value.type, value.name))
                loop.results.append(Value(value.type))
            return received[slots[value]]

        tested = values.state
        values.forwarders[again.place] = lambda value: forward(value, after.arguments)
        values.forwarders[out.place] = lambda value: forward(value, loop.results)
        ends = []
        for arm, block in ((again, after), (out, outer)):
            values.state = tested
            values.emit_scope(arm.place, block)
            ends.append(values.of_all(choice[arm.operands[0]].operands))
            values.require_state(arm.anchor)
        after.ops.append(ops.like(control.body(source, 1).ops[-1], "scf.yield", ends[0]))
        for result, named in zip(ends[1], source.results, strict=True):
            if result in loop.results and result.name is None:
                result.name = named.name
        self._weights[before] = exit.place.weight
        self._weights[after] = exit.place.weight * again.place.weight
        return ends[1]

    def _block(self, place: Place) -> Block:
        source = place.scope.block or Block()
        return Block([Value(a.type, a.name, a.location) for a in source.arguments], [], source.name)

    def _enter(self, place: Place, block: Block) -> None:
        values = self._values
        values.arguments[place] = block.arguments
        if place in self._layout.own_state:
            values.state = values.first_states[place] = object()
        values.emit_scope(place, block)

    def _region(self, entry: Node, arguments: list[Value] | None = None) -> Region:
        """The blocks of one region, which the exits nest along the dominator tree."""
        values, choice = self._values, self._choice
        exits = [entry]
        for exit in exits:
            exits += [choice[below] for below in exit.operands[1:]]
        blocks = {exit.place.scope.id: self._block(exit.place) for exit in exits}
        if arguments is not None:
            blocks[entry.place.scope.id].arguments = arguments
        outer_state = values.state
        runs = {entry.place.parent: 1.0}
        for exit in exits:
            place, block = exit.place, blocks[exit.place.scope.id]
            values.state = outer_state
            self._enter(place, block)
            end = self._terminator(choice[self._layout.source(exit.operands[0])], blocks)
            for below in exit.operands[1:]:
                values.of_all(tuple(self._layout.outer_reads[choice[below].place]))
            block.ops.append(end)
            if exit.anchor:
                values.require_state(exit.anchor)
            if place not in self._layout.own_state and values.state is not outer_state:
                raise IllegalChoiceError("an effect has no place in the order")
            self._weights[block] = runs[place] = runs[place.parent] * place.weight
        if len(exits) > 1:
            assert entry.place.scope.op is not None
            source = entry.place.scope.op.regions[entry.place.scope.region]
            return Region([blocks[self._scope_of[block].id] for block in source.blocks])
        return Region(list(blocks.values()))

    def _terminator(self, node: Node, blocks: dict[int, Block]) -> Op:
        kind, values = node.kind, self._values
        if kind is None or kind.role is not Role.TERMINATOR:
            raise IllegalChoiceError("a block does not end in a terminator")
        source = node.place.scope.block.ops[-1] if node.place.scope.block else None
        if kind.template is None:
            op = ops.like(source, "cf.br", values.of_all(node.operands))
            op.successors = [blocks[kind.variant]]
            return op
        if kind.name == "cf.cond_br":
            condition, *ways = node.operands
            op = ops.like(kind.template, kind.name, [values.one(condition)])
            jumps = [self._terminator(self._choice[self._layout.source(w)], blocks) for w in ways]
            op.successors = [jump.successors[0] for jump in jumps]
            control.set_branch_operands(op, [jump.operands for jump in jumps])
            return op
        op = ops.like(kind.template, kind.template.name, values.of_all(node.operands))
        if not kind.template.successors and kind.template is source:
            ops.check_operands(kind, op.operands)
        op.successors = [blocks[self._scope_of[block].id] for block in kind.template.successors]
        return op
