"""The nodes and scopes of a graph.

Most nodes are ops. The others spell control flow, so that each result can be replaced alone:

| Role | Operands | Stands for |
|---|---|---|
| `argument` | | A function's argument, or a loop's variable inside the loop |
| `result` | op | One of several results |
| `branch` | selector, each arm's `end` | An `if` or a `case` |
| `choice` | branch, each arm's value | A result of a branch |
| `loop` | the `end` of the test and of the body, each `variable` | A `while` |
| `variable` | first value, next value | A value that a loop carries |
| `final` | loop | A variable, behind its loop |
| `stacked` | loop, first value, update, indices | A buffer that a loop only writes to |
| `end` | values | The end of a scope |
| `fence` | value | The same value, which XLA has to store |

A node with effects has the one before it as a last operand, and a scope's `end` has the last.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from egsink._dataflow.kinds import Kind, Number
from egsink._dataflow.types import integer_bits, integer_range
from egsink_mlir.ir import Op

PORTS = frozenset(("choice", "stacked"))
"""Results whose operands are computed inside or ahead of the branch or loop that gives them."""
PARTS = PORTS | {"result", "final"}


class Origin(NamedTuple):
    """An op of the input, and the call through which it was reached."""

    op: Op
    caller: Origin | None


@dataclass(slots=True, eq=False, repr=False)
class Scope:
    parent: Scope | None
    holder: Node | None = None
    chance: float | None = None
    """For an arm that a rule made, how often it is taken to run."""

    def encloses(self, inner: Scope | None) -> bool:
        while inner is not None and inner is not self:
            inner = inner.parent
        return inner is self

    def outward(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope is not None:
            yield scope
            scope = scope.parent

    @property
    def loop(self) -> Node | None:
        """The innermost one around it."""
        return next(
            (s.holder for s in self.outward() if s.holder and s.holder.role == "loop"), None
        )


@dataclass(slots=True, eq=False, repr=False)
class Node:
    id: int
    kind: Kind
    role: str
    operands: list[Node]
    scope: Scope
    origin: Origin | None
    position: float
    """Higher than that of all it needs, while it is in the program."""
    equals: list[Node]
    """Its class: the nodes that are known to have its value. They all share this list."""
    users: dict[Node, int] = field(default_factory=dict)
    """Empty if it is not in the program."""
    regions: tuple[Scope, ...] = ()
    variable: Node | None = None
    """For a loop's argument or final value."""
    arguments: tuple[Node, ...] = ()
    """For a variable, what the test and the body see."""
    is_constant: bool = False
    """It can be computed from constants alone."""
    has_effects: bool = False
    successor: Node | None = None
    """A simpler node that has taken its place for good."""
    leader: int = 0
    """The lowest id in its class."""

    def __repr__(self) -> str:
        return f"<{self.kind.name} {self.id}: {self.kind.type.text}>"

    def reads_in(self, position: int) -> Scope:
        """The scope in which one of its operands is read."""
        if self.role == "choice" and position:
            return self.operands[0].regions[position - 1]
        if self.role == "stacked" and position > 1:
            return self.operands[0].regions[1]
        if self.role == "variable" and not position and self.scope.parent:
            return self.scope.parent
        if self.regions and (inner := self.operands[position]).scope in self.regions:
            return inner.scope
        return self.scope


def needs(node: Node) -> list[Node]:
    """What must be computed before it, or inside it."""
    if not node.regions:
        return node.operands
    ports = (user for user in node.users if user.role in PORTS and user.operands[0] is node)
    return node.operands + [operand for port in ports for operand in port.operands[1:]]


def followers(node: Node) -> list[Node]:
    """The reverse of `needs`."""
    return [
        user.operands[0] if user.role in PORTS and user.operands[0] is not node else user
        for user in node.users
    ]


def splat(node: Node) -> Number | None:
    """The number that fills it, if that is known."""
    while node.role in ("broadcast", "reshape") and node.is_constant:
        node = node.operands[0]
    return node.kind.splat


class Counting(NamedTuple):
    """A loop that goes on while its counter is below a bound."""

    counter: Node
    """The variable."""
    lower: Node
    upper: Node
    step: Node
    trips: int | None


def counting(loop: Node) -> Counting | None:
    """None also if the counter might wrap around."""
    test = loop.operands[0].operands[0]
    if test.role != "compare" or not test.kind.get("comparison_direction").endswith(" LT>"):
        return None
    argument, upper = test.operands
    counter, element = argument.variable, argument.kind.type.element
    if argument.role != "argument" or counter is None or argument.scope is not loop.regions[0]:
        return None
    lower, after = counter.operands
    if after.kind.name != "stablehlo.add" or after.operands[0] is not counter.arguments[1]:
        return None
    first, last, step = splat(lower), splat(upper), splat(after.operands[1])
    if not isinstance(step, int) or step < 1 or (integer_bits(element) or 0) < 2:
        return None
    can_wrap = step > 1 and (last is None or last + step > integer_range(element).stop)
    if can_wrap or not upper.scope.encloses(loop.scope):
        return None
    trips = None if first is None or last is None else max(0, -(int(first - last) // step))
    return Counting(counter, lower, upper, after.operands[1], trips)
