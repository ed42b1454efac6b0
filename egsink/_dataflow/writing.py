"""Writes the program of a graph back as ops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Protocol

from egsink._dataflow.bodies import RETURN
from egsink._dataflow.graph import Graph
from egsink._dataflow.locations import Locations
from egsink._dataflow.loops import final_of, variables
from egsink._dataflow.nodes import PARTS, Node, Scope
from egsink._dataflow.types import tensor
from egsink._emission.ops import copy_op
from egsink_mlir.ir import Block, Op, Region, Value

_IMPLIED = PARTS | {"argument", "variable", "end"}


class Outliner(Protocol):
    """Makes calls that XLA does not inline."""

    def fence(self, value: Value) -> Op: ...
    def one_kernel(self, loop: Op, constants: Mapping[Value, Op]) -> list[Op]: ...


class Writer:
    def __init__(
        self, graph: Graph, locations: Locations, outline: Outliner, one_kernel: Container[Node]
    ) -> None:
        """`one_kernel` has the loops that XLA must be told to compile as one kernel."""
        self._graph = graph
        self._locations = locations
        self._outline = outline
        self._one_kernel = one_kernel
        self._values: dict[Node, Value] = {}
        self._constants: dict[Value, Op] = {}
        self._nodes: dict[Scope, list[Node]] = defaultdict(list)
        for node in graph.live():
            if node.role not in _IMPLIED:
                self._nodes[node.scope].append(node)

    def block(self, source: Block) -> Block:
        """With the arguments and the terminator of the block that was read."""
        graph, end = self._graph, source.ops[-1]
        self._values.update(zip(graph.arguments, source.arguments, strict=True))
        ops = self._ops(graph.root)
        results = self._read(graph.end.operands[: len(end.operands)])
        return Block(source.arguments, [*ops, replace(end, operands=results)], source.name)

    def _read(self, nodes: list[Node]) -> list[Value]:
        return [self._values[node] for node in nodes]

    def _define(self, node: Node | None, type: str) -> Value:
        value = Value(type)
        if node is not None:
            self._values[node] = value
        return value

    def _ops(self, scope: Scope) -> list[Op]:
        ops: list[Op] = []
        for node in self._nodes[scope]:
            if node.role == "loop":
                made = [self._loop(node)]
            elif node.role == "branch":
                made = self._branch(node)
            elif node.role == "fence":
                made = [self._outline.fence(*self._read(node.operands))]
                self._values[node] = made[0].results[0]
            else:
                made = [self._op(node)]
            for op in made:
                self._locate(op, node)
            if node.role == "constant":
                self._constants[made[0].results[0]] = made[0]
            elif node in self._one_kernel:
                made = self._outline.one_kernel(made[0], self._constants)
                self._locate(made[-1], node)
            ops += made
        return ops

    def _locate(self, op: Op, node: Node) -> None:
        op.location = self._locations.of(node.origin)
        if node.origin is not None:
            op.line, op.column = node.origin.op.line, node.origin.op.column

    def _op(self, node: Node) -> Op:
        kind, count = node.kind, len(node.kind.operands)
        source = kind.template
        op = Op(kind.name, self._read(node.operands[:count]), [Value(t.text) for t in kind.results])
        op.properties, op.attributes = dict(source.properties), dict(source.attributes)
        if source.regions:
            op.regions = copy_op(source).regions
            inputs = self._read(node.operands[count : count + len(kind.captured)])
            captured = dict(zip(kind.captured, inputs, strict=True))
            for inner in (inner for inner in op.walk() if captured and inner is not op):
                inner.operands = [captured.get(value, value) for value in inner.operands]
        if len(op.results) == 1:
            self._values[node] = op.results[0]
        for user in node.users if len(op.results) > 1 else ():
            if user.role == "result":
                self._values[user] = op.results[user.kind.position]
        return op

    def _parts(self, holder: Node, role: str) -> list[Node]:
        return sorted((user for user in holder.users if user.role == role), key=lambda n: n.id)

    def _region(self, arguments: list[Value], ops: list[Op], results: list[Value]) -> Region:
        return Region([Block(arguments, [*ops, Op(RETURN, results)])])

    def _loop(self, loop: Node) -> Op:
        carried, buffers = variables(loop), self._parts(loop, "stacked")
        firsts = self._read(
            [each.operands[0] for each in carried] + [b.operands[1] for b in buffers]
        )
        arguments = [[Value(first.type) for first in firsts] for _ in loop.regions]
        for k, variable in enumerate(carried):
            self._values.update(
                zip(variable.arguments, (each[k] for each in arguments), strict=True)
            )
        test, body = map(self._ops, loop.regions)
        nexts = self._read([variable.operands[1] for variable in carried])
        for buffer, before in zip(buffers, arguments[1][len(carried) :], strict=True):
            operands = [before, *self._read(buffer.operands[2:])]
            body.append(Op("stablehlo.dynamic_update_slice", operands, [Value(before.type)]))
            self._locate(body[-1], buffer)
            nexts += body[-1].results
        finals = [*(final_of(loop, variable) for variable in carried), *buffers]
        results = [
            self._define(node, first.type) for node, first in zip(finals, firsts, strict=True)
        ]
        regions = [
            self._region(arguments[0], test, self._read(loop.operands[0].operands[:1])),
            self._region(arguments[1], body, nexts),
        ]
        return Op("stablehlo.while", firsts, results, regions=regions)

    def _branch(self, branch: Node) -> list[Op]:
        choices, selector = self._parts(branch, "choice"), self._read(branch.operands[:1])
        regions = []
        for k, arm in enumerate(branch.regions, 1):
            ops = self._ops(arm)
            regions.append(self._region([], ops, self._read([c.operands[k] for c in choices])))
        results = [self._define(choice, choice.kind.type.text) for choice in choices]
        if branch.operands[0].kind.type.element != "i1":
            return [Op("stablehlo.case", selector, results, regions=regions)]
        if branch.regions[0].chance is None:
            return [Op("stablehlo.if", selector, results, regions=regions)]
        # As JAX writes a `cond`, which is the form that XLA handles best.
        index = Op("stablehlo.convert", selector, [Value(tensor((), "i32").text)])
        return [index, Op("stablehlo.case", index.results[:], results, regions=regions[::-1])]
