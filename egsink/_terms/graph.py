"""A saturated e-graph as plain Python data. A class is a number; class 0 is `(None)`."""

from __future__ import annotations

from dataclasses import dataclass, field

from egsink._terms.terms import Kind, Role, Scope, Tag, Term, outermost
from egsink_mlir.errors import Error
from egsink_mlir.ir import Op

MAX_ORIGIN_SOURCES = 24


class IllegalChoiceError(Error):
    """The chosen nodes are not a program."""


class IllTypedError(IllegalChoiceError):
    """A rule gave an op operands that it is not known to take."""


@dataclass(slots=True, eq=False, repr=False)
class Place:
    """A scope of the input, or a copy of one."""

    scope: Scope
    parent: Place | None
    weight: float
    """Runs for each run of the parent. Unlike the scope's, it knows what rules decided."""
    frequency: float
    depth: int
    is_input: bool


@dataclass(slots=True, eq=False, repr=False)
class Node:
    tag: Tag
    owner: int
    place: Place
    """For an Exit, the scope that it ends."""
    type: int
    anchor: int = 0
    """The state or token that it follows. For an Exit, its last state."""
    operands: tuple[int, ...] = ()
    """The other classes that it reads, with lists spread out."""
    number: int = 0
    kind: Kind | None = None
    arms: tuple[Place, ...] = ()
    ends: tuple[Place, ...] = ()
    """For a Carried or a Final, the scopes of the operands that follow its first value."""
    children: tuple[int, ...] = ()
    """The anchor and the operands, without class 0."""
    cost: float = 0.0
    size: int = 0
    """How many ops it adds to the program's text, constants and terminators aside."""

    @property
    def is_loop_test(self) -> bool:
        return bool(self.arms) and self.arms[0].scope.is_loop_arm

    @property
    def is_inline(self) -> bool:
        """Whether it is a branch of one arm, which always runs and is printed in its place."""
        return len(self.arms) == 1

    def count_ops(self) -> int:
        if self.tag is Tag.BRANCH and not self.is_inline:
            scope = self.place.scope
            continues_switch = scope.is_switch_rest and scope.op is self.arms[0].scope.op
            return int(not continues_switch and not self.is_loop_test)
        return int(self.kind is not None and self.kind.role not in (Role.TERMINATOR, Role.HOLD))


@dataclass(slots=True)
class Graph:
    nodes: list[list[Node]]
    class_of: list[int]
    """By the number of an input term."""
    terms: list[list[Term]]
    """The input terms of each class, in order."""
    copied_from: dict[int, int]
    """For a class that was rebuilt in another scope, the class of its original."""
    type_names: dict[int, str]
    settled: list[Place] = field(default_factory=list)
    """The arms of the input that turned out to run always or never."""
    stands_for: dict[int, list[int]] = field(default_factory=dict)
    """For a class, those that it copies or may replace, its views from inside, and its results."""
    joins: set[int] = field(default_factory=set)
    """The numbers of the basic blocks that may get a new argument."""
    mistakes: dict[Op, str] = field(default_factory=dict)
    """By function, what a rule built there that had to be left out."""

    def origin(self, node: Node) -> Term | None:
        """The input term that a node stands for: the nearest like it, or else the nearest."""
        nearest = None
        sources = [node.owner]
        for source in sources:
            for term in map(outermost, self.terms[source]):
                if term.op is not None:
                    name = term.kind and term.kind.name
                    if term.tag is node.tag and name == (node.kind and node.kind.name):
                        return term
                    nearest = nearest or term
            if len(sources) < MAX_ORIGIN_SOURCES:
                sources += (c for c in self.stands_for.get(source, ()) if c not in sources)
        return nearest


Choice = dict[int, Node]
"""One node for each class that the program needs."""
