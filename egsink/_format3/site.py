"""The place at which a rule is evaluated, and the terms that it builds there."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from egsink._base.releases import Release, jaxlib_release
from egsink._dataflow.attributes import Dictionary
from egsink._dataflow.bodies import SECOND, Body
from egsink._dataflow.graph import Graph
from egsink._dataflow.kinds import POINTWISE, Number
from egsink._dataflow.loops import views
from egsink._dataflow.nodes import Node, Origin, Scope, splat
from egsink._dataflow.reading import carried, new_branch, new_final, new_loop, new_variable
from egsink._dataflow.shapes import IllShapedError
from egsink._dataflow.types import TUPLE, Shape, Type, integer_bits, tensor
from egsink._format3.validity import check_op, check_type

MAX_STEPS = 200_000
"""Items that the loops of one rule may visit for one match."""

Variables = dict[str, Any]
Code = Callable[[Variables], Any]
SITE, NODES = "~site", "~nodes"
"""Keys among the variables: the site, and the nodes that egglog matched."""


class NoMatchError(Exception):
    """The rule does not apply here."""


class RuleError(Exception):
    """The rule is at fault."""

    def __init__(self, cause: str, place: str | None = None) -> None:
        super().__init__(cause)
        self.cause, self.place = cause, place

    def __str__(self) -> str:
        return f"{self.cause}, at {self.place}" if self.place else self.cause


@dataclass(slots=True)
class Site:
    graph: Graph
    fast_math: frozenset[str]
    may_fence: bool
    stalls: Callable[[Node], bool]
    """Whether a node keeps the loop around it from being one kernel."""
    scope: Scope
    origin: Origin | None
    lanes: int | None = None
    """How many the program seems to have, where that has been guessed."""
    jaxlib: Release = field(default_factory=jaxlib_release)
    expected: Type | None = None
    """The type of the value that is being replaced."""
    branches: dict[Node, Node] = field(default_factory=dict)
    """The new ones by their condition. The changes of a joint move share them."""
    steps: int = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_STEPS:
            raise RuleError(f"it takes more than {MAX_STEPS:,} steps for one match")

    @contextmanager
    def inside(self, scope: Scope) -> Iterator[None]:
        outer, self.scope = self.scope, scope
        try:
            yield
        finally:
            self.scope = outer

    def op(
        self,
        name: str,
        values: dict[str, Any],
        operands: Sequence[Any],
        shape: Shape | None = None,
        element: str | None = None,
    ) -> Node | tuple[Node, ...]:
        """A number among the operands is a tensor like the last of the others, filled with it."""
        terms = [*operands]
        if not all(isinstance(each, Node) for each in terms):
            terms = self._filled(terms)
        types = [term.kind.type for term in terms]
        try:
            check_type(shape, element)
            check_op(self.graph.kinds.dialects, name, values, types)
            kind = self.graph.kinds.built(name, values, types, shape, element)
        except IllShapedError as error:
            raise RuleError(f"it built a '{name}' that is not valid: {error}") from None
        node = self.graph.add(kind, terms, self.scope, self.origin)
        return node if len(kind.results) == 1 else tuple(self.graph.results(node))

    def _filled(self, operands: list[Any]) -> list[Node]:
        terms = [each for each in operands if isinstance(each, Node)]
        if not terms or not all(isinstance(each, Node | int | float) for each in operands):
            raise RuleError("it gave an op an operand that is no tensor")
        like = terms[-1].kind.type
        return [each if isinstance(each, Node) else self.splat(each, like) for each in operands]

    def splat(self, number: Number, type: Type) -> Node:
        if not isinstance(number, int | float) or not type.element:
            raise RuleError("it built a constant without a number, or without elements")
        try:
            kind = self.graph.kinds.constant(number, type.element)
        except IllShapedError as error:
            raise RuleError(f"it built a constant that is not valid: {error}") from None
        scalar = self.graph.add(kind, [], self.scope)
        if not type.shape:
            return scalar
        axes = {"broadcast_dimensions": ()}
        return self.graph.op(
            "stablehlo.broadcast_in_dim", [scalar], self.scope, self.origin, axes, type
        )

    def apply(self, body: Body | str, *arguments: Node) -> Node | tuple[Node, ...]:
        """The body's code, on whole tensors."""
        if isinstance(body, str):
            return arguments[1] if body == SECOND else self.op(body, {}, arguments)
        shape, block = arguments[0].kind.type.shape, body.block
        values = dict(zip(block.arguments, arguments, strict=True))
        for op in block.ops[:-1]:
            kind = self.graph.kinds.of(op)
            if kind.splat is not None:
                made: Any = self.splat(kind.splat, tensor(shape, kind.type.element))
            elif kind.role in POINTWISE and not op.attributes and not kind.type.shape:
                operands = [values[value] for value in op.operands]
                made = self.op(op.name, kind.values, operands, None, kind.type.element)
            else:
                raise NoMatchError
            values[op.results[0]] = made
        results = tuple(values[value] for value in block.ops[-1].operands)
        return results[0] if len(results) == 1 else results

    def any(self, mask: Node) -> Any:
        type = mask.kind.type
        if not type.shape:
            return mask
        axes = tuple(range(len(type.shape)))
        values = Dictionary(dimensions=axes, regions=("stablehlo.or",))
        return self.op("stablehlo.reduce", values, [mask, self.splat(0, tensor((), "i1"))])

    def stored(self, node: Node) -> Node:
        if not self.may_fence or node.role in ("fence", "argument"):
            return node
        return self.graph.fence(node, self.scope, self.origin)

    def choice(self, condition: Node, chance: float, arms: Sequence[Callable[[], Node]]) -> Node:
        graph = self.graph
        if condition.kind.type is not tensor((), "i1") or not 0 <= chance <= 1:
            raise RuleError("'if' needs a scalar boolean, and a chance from 0 to 1")
        if (branch := self.branches.get(condition)) is None:
            scopes = (Scope(self.scope, chance=each) for each in (chance, 1 - chance))
            ends = [graph.part("end", TUPLE, [], scope, None) for scope in scopes]
            branch = self.branches[condition] = new_branch(graph, condition, ends, self.origin)
        values = []
        for scope, arm in zip(branch.regions, arms, strict=True):
            with self.inside(scope):
                values.append(arm())
        if values[0].kind.type is not values[1].kind.type:
            raise RuleError("it built an 'if' whose arms differ in type")
        return graph.part("choice", values[0].kind.type, [branch, *values], self.scope, self.origin)

    def loop(
        self,
        bounds: Sequence[Any],
        firsts: Sequence[Node],
        body: Callable[[list[Node]], list[Node]],
    ) -> list[Node]:
        """`body` is given the counter and the variables, and gives the variables' next values."""
        graph, regions = self.graph, (Scope(self.scope), Scope(self.scope))
        type = next((b.kind.type for b in bounds if isinstance(b, Node)), tensor((), "i32"))
        lower, upper, step = (b if isinstance(b, Node) else self.splat(b, type) for b in bounds)
        if type.shape or (integer_bits(type.element) or 0) < 2:
            raise RuleError("it built a 'for' whose bounds are no scalar integers")
        if (fixed := splat(step)) is not None and fixed < 1:
            raise RuleError("it built a 'for' that does not count up")
        arguments = [new_variable(graph, first.kind.type, regions) for first in (lower, *firsts)]
        with self.inside(regions[0]):
            less = {"comparison_direction": "#stablehlo<comparison_direction LT>"}
            test: Any = self.op("stablehlo.compare", less, [arguments[0][0], upper])
        with self.inside(regions[1]):
            nexts: list[Any] = [self.op("stablehlo.add", {}, [arguments[0][1], step])]
            nexts += body([in_body for _, in_body in arguments])
        if any(a.kind.type is not b.kind.type for a, b in zip(firsts, nexts[1:], strict=True)):
            raise RuleError("it built a 'for' with a variable that changes its type")
        ends = [
            graph.part("end", TUPLE, v, s, None) for v, s in zip(([test], []), regions, strict=True)
        ]
        listed = list(zip(arguments, (lower, *firsts), nexts, strict=True))
        return new_loop(graph, ends, listed, self.origin)[1][1:]

    def carry(
        self,
        variable: Node,
        first: Callable[[], Node],
        after: Callable[[Node], Node],
        old: Callable[[Node], Node],
    ) -> tuple[Node, ...]:
        """Another variable of its loop. `old` makes of it what stands for each of the `views`."""
        loop = variable.scope.holder
        if variable.role != "variable" or loop is None:
            raise RuleError("'carry' must replace a matched one")
        with self.inside(loop.scope):
            start = first()
        arguments = new_variable(self.graph, start.kind.type, loop.regions)
        with self.inside(variable.scope):
            made = carried(self.graph, arguments, start, after(arguments[1]), self.origin)
        if made.operands[1].kind.type is not start.kind.type:
            raise RuleError("it built a 'carry' that changes its type")
        values = []
        for value in (*arguments, new_final(self.graph, loop, made))[: len(views(variable))]:
            with self.inside(value.scope):
                values.append(old(value))
        return (*values,)

    def sliced(self, stack: Node, index: Node) -> Any:
        """As a scan reads it."""
        _, *row = stack.kind.type.shape
        zeros = [self.splat(0, index.kind.type) for _ in row]
        part = self.op(
            "stablehlo.dynamic_slice", {"slice_sizes": (1, *row)}, [stack, index, *zeros]
        )
        return self.op("stablehlo.reshape", {}, [part], (*row,))

    def stacked(self, loop: Node, first: Node, inner: Callable[[], list[Any]]) -> Node:
        """`inner` gives the update and its indices."""
        if loop.role != "loop":
            raise RuleError("'stacked' needs the loop of a matched one")
        with self.inside(loop.regions[1]):
            update: Any = self.op("stablehlo.dynamic_update_slice", {}, [first, *inner()])
        parts = [loop, first, *update.operands[1:]]
        return self.graph.part("stacked", first.kind.type, parts, loop.scope, self.origin)
