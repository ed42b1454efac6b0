"""Emits the ops of one scope in an order that their operands and the chain of states allow.

This is the judge of every extraction: a choice that has a cycle, runs an effect twice or out of
order, or reads memory in a state that is gone, is refused.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from egsink._analysis.frequency import Weights
from egsink._emission import ops
from egsink._emission.layout import Layout
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Choice, Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import STATE, TOKEN, Role, Tag
from egsink_mlir.ir import Block, Op, Value

State = object


class Values:
    def __init__(
        self,
        graph: Graph,
        function: LoweredFunction,
        choice: Choice,
        emit_region_op: Callable[[Node], None],
    ) -> None:
        self.layout = Layout(graph, function, choice)
        self._graph = graph
        self._function = function
        self._choice = choice
        self._emit_region_op = emit_region_op
        self.block = Block()
        self.place: Place | None = None
        self.state: State = object()
        self.values: dict[int, list[Value]] = {0: []}
        """A tuple has several, and a state or token none."""
        self.states: dict[int, State] = {}
        self.arguments: dict[Place, list[Value]] = {}
        self.variables: dict[tuple[Tag, Place, tuple[int, ...]], Value] = {}
        """For a Carried or a Final, by its loop's scope and its first and next values."""
        self.first_states: dict[Place, State] = {}
        self.forwarders: dict[Place, Callable[[Value], Value]] = {}
        """For the arms of a loop's test, how a value of the before region gets there."""
        self.constants: dict[Place, dict[object, Op]] = defaultdict(dict)
        """Those of the function, and of each closed region."""
        self.weights: Weights = {}
        self._homes: dict[Place, Place] = {}
        self._started: set[int] = set()
        self._user: Op | None = None

    def emit_scope(self, place: Place, block: Block) -> None:
        """Ops keep the input's order. One that has moved here comes just before its first use."""
        self.place, self.block = place, block
        positions = [(self.layout.position(c), c) for c in self.layout.ops[place]]
        for _, eclass in sorted([pair for pair in positions if pair[0] is not None]):
            self.of(eclass)
        for position, eclass in reversed(positions):
            if position is None:
                self.of(eclass)

    def of_all(self, classes: tuple[int, ...]) -> list[Value]:
        return [value for eclass in classes for value in self.of(eclass)]

    def one(self, eclass: int) -> Value:
        values = self.of(eclass)
        if len(values) != 1:
            raise IllegalChoiceError("a term that is no value is used as one")
        return values[0]

    def of(self, eclass: int) -> list[Value]:
        found = self.values.get(eclass)
        if found is not None:
            return found
        if eclass in self._started:
            raise IllegalChoiceError("a value depends on itself")
        self._started.add(eclass)
        node = self._choice[eclass]
        tag = node.tag
        if tag is Tag.OP:
            self._emit_op(node)
        elif tag is Tag.IN or tag is Tag.USE:
            self._pass_on(node)
        elif tag is Tag.CONST or tag is Tag.POISON:
            self.values[eclass] = self._constant(node).results
        elif tag is Tag.ARG:
            self._select(
                node, self.arguments.get(node.place, []), self.first_states.get(node.place)
            )
        elif tag is Tag.GET:
            whole = node.operands[0]
            self._select(node, self.of(whole), self.states.get(whole))
        elif tag is Tag.GAMMA:
            self.of(node.operands[0])
        elif tag is Tag.CARRIED or tag is Tag.FINAL:
            self.values[eclass] = [self._variable(node)]
        else:
            self._require_here(node)
            self._emit_region_op(node)
        return self.values[eclass]

    def require_state(self, eclass: int) -> None:
        self.of(eclass)
        if self.states.get(eclass) is not self.state:
            raise IllegalChoiceError("the effects are out of order")

    def finish_reads(self, state: int) -> None:
        """Emits what reads a state, before the statement that ends it."""
        self.of(state)
        for reader in self.layout.state_readers.get(self.layout.source(state), ()):
            if reader not in self._started:
                self.of(reader)

    def _require_here(self, node: Node) -> None:
        if node.place is not self.place:
            raise IllegalChoiceError("a value is needed before its scope can compute it")

    def _pass_on(self, node: Node) -> None:
        source = node.operands[0]
        values = self.of(source)
        if node.tag is Tag.IN and values and node.place.scope.is_closed:
            raise IllegalChoiceError("a value crosses into a closed region")
        if node.tag is Tag.IN and (forward := self.forwarders.get(node.place)):
            values = list(map(forward, values))
        self.values[node.owner] = values
        if source in self.states:
            self.states[node.owner] = self.states[source]

    def _variable(self, node: Node) -> Value:
        key = node.tag, node.place, node.operands
        if node.tag is Tag.FINAL:
            loop, first, last = node.operands
            self.of(loop)
            if not first and node.ends[0].scope.is_loop_arm:
                return self.one(last)
            key = node.tag, node.ends[0], (first, last)
        found = self.variables.get(key)
        if found is None:
            raise IllegalChoiceError("a loop variable has no loop")
        return found

    def _select(self, node: Node, values: list[Value], state: State | None) -> None:
        if node.number == STATE and state is not None:
            self.states[node.owner] = state
        elif node.number != TOKEN and not 0 <= node.number < len(values):
            raise IllegalChoiceError("a result or argument does not exist")
        self.values[node.owner] = [values[node.number]] if node.number >= 0 else []

    def _emit_op(self, node: Node) -> None:
        kind = node.kind
        assert kind is not None
        self._require_here(node)
        term = self.layout.origin(node.owner)
        user, self._user = self._user, term.op if term else self._user
        self.of(node.anchor)
        operands = self.of_all(node.operands)
        origin, self._user = self._user, user
        if kind.role is Role.HOLD:
            self.values[node.owner] = operands
            return
        if kind.role is Role.STATEMENT:
            self.finish_reads(node.anchor)
        if kind.role is not Role.VALUE:
            self.require_state(node.anchor)
        if kind.role is Role.STATEMENT:
            self.state = self.states[node.owner] = object()
        type, copies = self._graph.type_names.get(kind.type, ""), dict[Block, Block]()
        op = ops.from_kind(kind, operands, type, self._function.vocabulary, copies)
        self.weights.update(
            (copy, kind.weights[block]) for block, copy in copies.items() if block in kind.weights
        )
        ops.inherit(op, origin)
        if term is None:
            for result in op.results:
                result.name = None
        self.block.ops.append(op)
        self.values[node.owner] = op.results

    def _constant(self, node: Node) -> Op:
        """Each constant is emitted once, at the start of the function or of its closed region."""
        key = (node.type, node.number) if node.tag is Tag.CONST else node.type
        constants, vocabulary = self.constants[self._home(node.place)], self._function.vocabulary
        if key not in constants:
            if source := self._function.constant_ops.get(key):
                constants[key] = ops.copy_op(source)
            elif node.tag is Tag.POISON:
                result = Value(self._graph.type_names[node.type])
                constants[key] = ops.spelled(vocabulary.computing("poison"), [], [result])
            else:
                type = self._graph.type_names[node.type]
                constants[key] = ops.constant(type, node.number, vocabulary)
        return constants[key]

    def _home(self, place: Place) -> Place:
        if place.parent is None or place.scope.is_closed:
            return place
        if place not in self._homes:
            self._homes[place] = self._home(place.parent)
        return self._homes[place]
