"""Reads a block into a graph, with the code of its callees in place of the calls."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import Kinds
from egsink._dataflow.nodes import Node, Origin, Scope, splat
from egsink._dataflow.types import TUPLE, Type, type_named
from egsink._forms import Branch, Switch, WhileLoop
from egsink_mlir.errors import Error
from egsink_mlir.ir import Block, Op, Value

MAX_OPS = 400_000

Inliner = Callable[[Op], Block | None]
"""Gives the code that a call is to be replaced by."""


class TooManyOpsError(Error):
    """Calls multiply a function's size."""


def read_graph(block: Block, kinds: Kinds, inliner: Inliner) -> Graph:
    graph = Graph(kinds)
    reader = _Reader(graph, inliner)
    types = (type_named(value.type) for value in block.arguments)
    graph.arguments = [graph.part("argument", each, [], graph.root, None) for each in types]
    values = dict(zip(block.arguments, graph.arguments, strict=True))
    results = reader.block(block, values, graph.root, None)
    graph.start(reader.end(results, graph.root))
    return graph


def new_variable(graph: Graph, type: Type, regions: Sequence[Scope]) -> tuple[Node, ...]:
    """A variable's arguments, in the test and in the body."""
    return tuple(graph.part("argument", type, [], scope, None) for scope in regions)


def new_loop(
    graph: Graph,
    ends: list[Node],
    variables: Sequence[tuple[tuple[Node, ...], Node, Node]],
    origin: Origin | None,
    earlier: Sequence[Node] = (),
) -> tuple[Node, list[Node]]:
    """The loop and its results. A variable is given by its arguments, first and next value."""
    test, body = (end.scope for end in ends)
    assert body.parent is not None
    made = [carried(graph, *variable, origin) for variable in variables]
    loop = graph.part("loop", TUPLE, [*ends, *made, *earlier], body.parent, origin)
    loop.regions, test.holder, body.holder = (test, body), loop, loop
    return loop, [new_final(graph, loop, variable) for variable in made]


def carried(
    graph: Graph, arguments: tuple[Node, ...], first: Node, after: Node, origin: Origin | None
) -> Node:
    variable = graph.part("variable", TUPLE, [first, after], arguments[1].scope, origin)
    variable.arguments = arguments
    for argument in arguments:
        argument.variable = variable
    return variable


def new_final(graph: Graph, loop: Node, variable: Node) -> Node:
    final = graph.part("final", variable.arguments[0].kind.type, [loop], loop.scope, loop.origin)
    final.variable = variable
    return final


def new_branch(
    graph: Graph,
    selector: Node,
    ends: list[Node],
    origin: Origin | None,
    earlier: Sequence[Node] = (),
) -> Node:
    """A boolean picks the first arm if it is true. An integer picks an arm by its position."""
    scope = ends[0].scope.parent
    assert scope is not None
    branch = graph.part("branch", TUPLE, [selector, *ends, *earlier], scope, origin)
    branch.regions = tuple(end.scope for end in ends)
    for arm in branch.regions:
        arm.holder = branch
    return branch


class _Reader:
    def __init__(self, graph: Graph, inliner: Inliner) -> None:
        self._graph = graph
        self._inliner = inliner
        self._last_effect: dict[Scope, Node] = {}
        self._count = 0

    def block(
        self, block: Block, values: dict[Value, Node], scope: Scope, caller: Origin | None
    ) -> list[Node]:
        """Returns what its terminator passes on."""
        graph = self._graph
        self._count += len(block.ops)
        if self._count > MAX_OPS:
            raise TooManyOpsError(f"it has more than {MAX_OPS:,} ops once its calls are inlined")
        for op in block.ops[:-1]:
            operands, origin = [values[value] for value in op.operands], Origin(op, caller)
            form = graph.kinds.dialects.describe(op).form if op.regions else None
            if callee := self._inliner(op):
                given = dict(zip(callee.arguments, operands, strict=True))
                results = self.block(callee, given, scope, origin)
            elif isinstance(form, WhileLoop) and not form.forwards and not op.attributes:
                results = self._loop(origin, operands, values, scope)
            elif isinstance(form, Branch | Switch) and not op.attributes:
                results = self._branch(origin, operands[0], values, scope)
            else:
                kind = graph.kinds.of(op)
                operands += (values[value] for value in kind.captured)
                if kind.is_pure:
                    node = graph.add(kind, operands, scope, origin)
                else:
                    node = graph.add(kind, operands + self._earlier(scope), scope, origin)
                    self._last_effect[scope] = node
                results = graph.results(node)
            values.update(zip(op.results, results, strict=True))
        return [values[value] for value in block.ops[-1].operands]

    def end(self, results: list[Node], scope: Scope) -> Node:
        end = self._graph.part("end", TUPLE, results + self._earlier(scope), scope, None)
        end.has_effects = scope in self._last_effect
        return end

    def _earlier(self, scope: Scope) -> list[Node]:
        return [self._last_effect[scope]] if scope in self._last_effect else []

    def _ordered_after(self, ends: list[Node], scope: Scope) -> list[Node]:
        return self._earlier(scope) if any(end.has_effects for end in ends) else []

    def _note_effects(self, holder: Node, ends: list[Node]) -> None:
        if any(end.has_effects for end in ends):
            holder.has_effects, self._last_effect[holder.scope] = True, holder

    def _loop(
        self, origin: Origin, firsts: list[Node], values: dict[Value, Node], scope: Scope
    ) -> list[Node]:
        test, body = (region.blocks[0] for region in origin.op.regions)
        regions = Scope(scope), Scope(scope)
        changing = {}
        for k, first in enumerate(firsts):
            seen: tuple[Node, ...] = first, first
            if body.ops[-1].operands[k] is not body.arguments[k]:
                seen = changing[k] = new_variable(self._graph, first.kind.type, regions)
            values[test.arguments[k]], values[body.arguments[k]] = seen
        ends = [self.end(self.block(test, values, regions[0], origin.caller), regions[0])]
        nexts = self.block(body, values, regions[1], origin.caller)
        ends.append(self.end([], regions[1]))
        variables = [(seen, firsts[k], nexts[k]) for k, seen in changing.items()]
        earlier = self._ordered_after(ends, scope)
        loop, finals = new_loop(self._graph, ends, variables, origin, earlier)
        self._note_effects(loop, ends)
        behind = dict(zip(changing, finals, strict=True))
        return [behind.get(k, first) for k, first in enumerate(firsts)]

    def _branch(
        self, origin: Origin, selector: Node, values: dict[Value, Node], scope: Scope
    ) -> list[Node]:
        regions, fixed = origin.op.regions, splat(selector)
        if isinstance(fixed, int):
            # JAX picks code for a platform in this way. An index out of range takes the last arm.
            index = 1 - fixed if selector.kind.type.element == "i1" else fixed
            arm = regions[index if 0 <= index < len(regions) else -1]
            return self.block(arm.blocks[0], values, scope, origin.caller)
        arms, ends = [], []
        for region in regions:
            arms.append(self.block(region.blocks[0], values, inner := Scope(scope), origin.caller))
            ends.append(self.end([], inner))
        branch = new_branch(self._graph, selector, ends, origin, self._ordered_after(ends, scope))
        self._note_effects(branch, ends)
        return [
            self._graph.part("choice", given[0].kind.type, [branch, *given], scope, origin)
            for given in zip(*arms, strict=True)
        ]
