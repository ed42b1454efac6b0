"""Emits a function: its blocks, and the ops whose regions were optimized."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from egsink._analysis.frequency import Weights
from egsink._emission import ops, variables
from egsink._emission.spelling import branch_op
from egsink._emission.values import Values
from egsink._forms import Arms, Branch, CountedLoop, Jump, Switch, WhileLoop, body, end_of
from egsink._lowering.catalog import YIELD
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import STATE, TOKEN, Role, Tag
from egsink_mlir.ir import Block, Op, Region, Value


def emit(graph: Graph, function: LoweredFunction, choice: Choice) -> tuple[Op, Weights]:
    """The function that the choice describes, and the weights of its blocks."""
    with closing(_Emitter(graph, function, choice)) as emitter:
        return emitter.function()


class _Emitter:
    def __init__(self, graph: Graph, function: LoweredFunction, choice: Choice) -> None:
        self._graph = graph
        self._function = function
        self._choice = choice
        self._values = Values(graph, function, choice, self._region_op)
        self._layout = self._values.layout
        self._weights = self._values.weights
        self._unfilled: dict[Op, tuple[Branch | Switch, Arms[Block]]] = {}
        """A switch gets its regions last, since it may still join the one around it."""
        self._scope_of = {scope.block: scope for scope in function.scopes}

    def function(self) -> tuple[Op, Weights]:
        source = self._function.op
        op = ops.like(source, source.name, source.operands)
        op.results = source.results
        op.regions = [self._region(self._choice[self._graph.class_of[self._function.exit.id]])]
        for branch, (form, arms) in self._unfilled.items():
            if not form.fill(branch, arms):
                raise IllegalChoiceError(f"'{branch.name}' cannot have these cases")
        return op, self._weights

    def close(self) -> None:
        """Its callbacks form cycles, which would leave the whole graph to the garbage collector."""
        self._values.forwarders.clear()
        del self._values

    def _region_op(self, node: Node) -> None:
        values = self._values
        place, block = node.place, values.block
        regions = node.arms or [self._choice[exit].place for exit in node.operands[node.number :]]
        read = [outer for region in regions for outer in self._layout.outer_reads[region]]
        values.of(node.anchor)
        operands = values.of_all(node.operands[: 1 if node.arms else node.number])
        values.of_all(tuple(read))
        for region in regions:
            values.of_all(tuple(key[0] for key in self._layout.variables[region]))
        if node.is_inline:
            self._inline(node, read, block)
        elif node.tag is Tag.BRANCH:
            self._branch(node, read, block)
        elif node.tag is Tag.NEST:
            self._nest(node, operands, block)
        else:
            raise IllegalChoiceError("a region is used as a value")
        values.place, values.block = place, block

    def _inline(self, node: Node, read: list[int], outer: Block) -> None:
        values, before = self._values, self._values.state
        results = [self._choice[c] for c in self._layout.results[node.owner]]
        has_effects = any(result.type == STATE for result in results)
        for state in (each for each in read if has_effects and each in values.states):
            values.finish_reads(state)
        values.emit_scope(node.arms[0], outer)
        values.values[node.owner] = []
        for result in results:
            values.values[result.owner] = values.of(result.operands[1])
            if result.type == STATE:
                values.require_state(result.operands[1])
                values.states[result.owner] = values.state
        if not has_effects and values.state is not before:
            raise IllegalChoiceError("an effect has no place in the order")

    def _branch(self, node: Node, read: list[int], outer: Block) -> None:
        values, choice = self._values, self._choice
        selector, spelling = values.one(node.operands[0]), branch_op(node, self._function)
        if spelling is None:
            raise IllegalChoiceError("the function's dialect has no such branch")
        name, form = spelling
        gammas = [choice[c] for c in self._layout.results[node.owner]]
        gammas.sort(key=lambda gamma: self._layout.position(gamma.owner) or 0)
        joins = [gamma for gamma in gammas if gamma.type == STATE]
        results = [gamma for gamma in gammas if gamma.type not in (STATE, TOKEN)]
        if results and not form.results:
            raise IllegalChoiceError(f"'{name}' cannot have results")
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
            block.ops.append(ops.like(end, form.end, yielded))
            self._weights[block] = arm.weight
            blocks.append(block)
        op = ops.like(node.arms[0].scope.op, name, [selector])
        if isinstance(form, Branch) and not node.number and "egsink.probability" in op.attributes:
            op.attributes["egsink.probability"] = f"{self._weights[blocks[1]]:.6e} : f64"
        self._unfilled[op] = (
            form,
            self._joined(node, op, Arms([(node.number, blocks[0])], blocks[1])),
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

    def _joined(self, node: Node, op: Op, arms: Arms[Block]) -> Arms[Block]:
        """A default that only goes on with the same switch adds its cases to this one."""
        rest, end = arms.default.ops[0], arms.default.ops[-1]
        goes_on = (rest.name, rest.operands, rest.line) == (op.name, op.operands, op.line)
        if not (goes_on and len(arms.default.ops) == 2 and node.arms[1].scope.is_switch_rest):
            return arms
        cases, default = self._unfilled.pop(rest)[1]
        for block in (*dict(cases).values(), default):
            yielded = dict(zip(rest.results, block.ops[-1].operands, strict=True))
            block.ops[-1].operands = [yielded.get(value, value) for value in end.operands]
            self._weights[block] *= self._weights[arms.default]
        return Arms(arms.cases + cases, default)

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
            if is_ordered:
                values.states[node.owner] = values.state
            elif values.state is not before:
                raise IllegalChoiceError("an effect has no place in the order")
            return
        if template is None:
            op = self._counted_loop(exits[0], operands)
        else:
            own = len(template.operands)
            op = ops.like(template, template.name, operands[:own])
            op.results = [Value(result.type, result.name) for result in template.results]
            op.regions = [Region() for _ in template.regions]
            for exit in exits:
                values.state = before
                op.regions[exit.place.scope.region] = self._region(exit, captured=operands[own:])
        for exit in exits:
            variables.extend_counted_loop(values, op, exit.place)
        outer.ops.append(op)
        values.values[node.owner] = op.results
        values.state = values.states[node.owner] = object() if is_ordered else before

    def _counted_loop(self, exit: Node, operands: list[Value]) -> Op:
        """One that a rule made, of a while loop or of another counted one."""
        source, form = exit.place.scope.op, exit.place.scope.form
        counted = source and self._function.vocabulary.counted_loop(like=source.name)
        if source is None or counted is None or not isinstance(form, CountedLoop):
            raise IllegalChoiceError("the function's dialect has no counted loop")
        op = ops.like(source, counted.name, form.arrange(operands))
        op.attributes = dict(source.attributes)
        carried = [Value(old.type, old.name, old.location) for old in body(source).arguments]
        counter = Value(operands[0].type, carried.pop(0).name if source.name == op.name else None)
        op.results = [Value(variable.type) for variable in carried]
        op.regions = [self._region(exit, [counter, *carried])]
        body(op).ops[-1] = ops.like(end_of(op), form.end, end_of(op).operands)
        # The variable that counted is now unused, and leaves its name to the counter.
        pending = list(body(op).ops)
        for inner in pending:
            blocks = [block for region in inner.regions for block in region.blocks]
            if inner in self._unfilled:
                cases, default = self._unfilled[inner][1]
                blocks = [*dict(cases).values(), default]
            pending += (each for block in blocks for each in block.ops)
        used = {operand for inner in pending for operand in inner.operands}
        unused = (v.name for v in carried if v not in used and v.type == counter.type)
        counter.name = counter.name or next(unused, None)
        return op

    def _while(self, exit: Node, inits: list[Value], outer: Block) -> list[Value]:
        """Whatever later code reads of the before region is forwarded."""
        values, choice = self._values, self._choice
        test, again, out = (choice[eclass] for eclass in exit.operands)
        source, form = exit.place.scope.op, exit.place.scope.form
        if source is None or not isinstance(form, WhileLoop):
            raise IllegalChoiceError("a test ends a region that is no loop")
        before, after = self._block(exit.place), Block()
        self._enter(exit.place, before)
        values.of(test.anchor)
        condition = ops.like(end_of(source), form.test, [])
        condition.operands = [values.one(test.operands[0])]
        for place in test.arms:
            values.of_all(tuple(self._layout.outer_reads[place]))
        local = {*before.arguments, *(result for op in before.ops for result in op.results)}
        before.ops.append(condition)
        added = self._layout.variables[exit.place]
        loop = ops.like(source, source.name, inits + [values.one(first) for first, _ in added])
        loop.regions = [Region([before]), Region([after])]
        outer.ops.append(loop)
        slots: dict[Value, int] = {}

        def add_slot(value: Value) -> None:
            slots[value] = len(slots)
            after.arguments.append(Value(value.type, value.name))
            loop.results.append(Value(value.type))

        def forward(value: Value, received: list[Value]) -> Value:
            if value in local and value not in slots:
                if not form.forwards:
                    raise IllegalChoiceError(f"'{loop.name}' hands on only its variables")
                add_slot(value)
                condition.operands.append(value)
            return received[slots[value]] if value in local else value

        for variable in () if form.forwards else before.arguments:
            add_slot(variable)
        tested = values.state
        values.forwarders[again.place] = lambda value: forward(value, after.arguments)
        values.forwarders[out.place] = lambda value: forward(value, loop.results)
        ends = []
        for arm, block in ((again, after), (out, outer)):
            values.state = tested
            values.emit_scope(arm.place, block)
            ends.append(values.of_all(choice[arm.operands[0]].operands))
            if arm.anchor:
                values.require_state(arm.anchor)
        ends[0] += (values.one(last) for _, last in added)
        after.ops.append(ops.like(end_of(source, 1), form.end, ends[0]))
        for result, named in zip(ends[1], source.results, strict=True):
            if result in loop.results and result.name is None:
                result.name = named.name
        self._weights[before] = exit.place.weight
        self._weights[after] = exit.place.weight * again.place.weight
        return ends[1]

    def _block(self, place: Place) -> Block:
        source = place.scope.block or Block()
        return Block([Value(a.type, a.name, a.location) for a in source.arguments], [], source.name)

    def _enter(self, place: Place, block: Block, captured: Sequence[Value] = ()) -> None:
        values = self._values
        values.arguments[place] = [*block.arguments, *captured]
        variables.declare(values, place, block, self._graph.type_names)
        if place in self._layout.own_state:
            values.state = values.first_states[place] = object()
        values.emit_scope(place, block)

    def _region(
        self, entry: Node, arguments: list[Value] | None = None, captured: Sequence[Value] = ()
    ) -> Region:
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
            self._enter(place, block, captured if exit is entry else ())
            end = self._terminator(choice[self._layout.source(exit.operands[0])], blocks)
            for below in exit.operands[1:]:
                values.of_all(tuple(self._layout.outer_reads[choice[below].place]))
            block.ops.append(end)
            if exit.anchor:
                values.require_state(exit.anchor)
            if place not in self._layout.own_state and values.state is not outer_state:
                raise IllegalChoiceError("an effect has no place in the order")
            self._weights[block] = runs[place] = runs[place.parent] * place.weight
        places = {exit.place: blocks[exit.place.scope.id] for exit in exits}
        variables.extend_jumps(values, places, self._function.effects.environment.dialects)
        constants = values.constants.pop(entry.place, {}).values()
        blocks[entry.place.scope.id].ops[:0] = sorted(constants, key=lambda c: c.line or 1 << 62)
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
        template = kind.template
        if template is None and kind.name == YIELD:
            return Op(YIELD, values.of_all(node.operands))
        if template is None:
            return self._jump(node, source, blocks)
        form = self._function.effects.descriptions[template].form
        if isinstance(form, Jump) and form.has_selector and self._is_jump(node.operands[-1]):
            selector, *ways = node.operands
            op = ops.like(template, template.name, [values.one(selector)])
            targets = [self._choice[self._layout.source(way)] for way in ways]
            op.successors = [self._target(target, blocks) for target in targets]
            form.set_passed(op, [values.of_all(target.operands) for target in targets])
            return op
        operands = values.of_all(node.operands)
        is_own = template is source and not node.place.scope.is_fresh
        op = (
            ops.from_template(template, operands, {})
            if is_own
            else ops.like(template, template.name, operands)
        )
        op.successors = [blocks[self._scope_of[block].id] for block in template.successors]
        return op

    def _is_jump(self, eclass: int) -> bool:
        kind = self._choice[self._layout.source(eclass)].kind
        return kind is not None and kind.role is Role.TERMINATOR

    def _jump(self, node: Node, source: Op | None, blocks: dict[int, Block]) -> Op:
        name = self._function.vocabulary.jump(like=source.name) if source else None
        if name is None:
            raise IllegalChoiceError("the function's dialect has no plain jump")
        op = ops.like(source, name, self._values.of_all(node.operands))
        op.successors = [self._target(node, blocks)]
        return op

    def _target(self, jump: Node, blocks: dict[int, Block]) -> Block:
        if jump.kind is None or jump.kind.template is not None or jump.kind.variant not in blocks:
            raise IllegalChoiceError("a way out of a block is no plain jump")
        return blocks[jump.kind.variant]
