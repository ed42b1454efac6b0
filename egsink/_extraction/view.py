"""What an extractor sees of an e-graph, and how its answer is judged."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType

from egsink._base.depth import deep_recursion
from egsink._base.plugins import ChoiceError
from egsink._emission.regions import emit
from egsink._extraction.choices import origin_of_node, steered
from egsink._extraction.timeline import Alternatives
from egsink._terms import graph as inner
from egsink._terms.terms import STATE, TOKEN, Tag, bits_float
from egsink_mlir import types

_POSITIONS = {STATE: "state", TOKEN: "token"}


@dataclass(frozen=True, kw_only=True, slots=True)
class Node:
    id: str
    eclass: str
    op: str
    """An MLIR op's name, or a term such as `In`, `Gamma` or `Const 3 : i32`."""
    children: tuple[str, ...]
    """The classes that it reads."""
    cost: float
    """Its expected cost: the op's own, times `frequency`, plus the price of its size."""
    frequency: float
    """How often its region runs for each call of the function."""
    size: int
    """How many ops it adds to the text, constants and terminators aside."""
    line: int | None
    """Where the input computes this value."""


class Graph:
    """The nodes that can be printed. A choice maps ids of classes to ids of their nodes."""

    def __init__(self, graph: inner.Graph, functions: Sequence[Alternatives]) -> None:
        self._graph = graph
        self._functions = functions
        self._nodes: dict[str, inner.Node] = {}
        classes = {}
        for function in functions:
            for eclass, nodes in function.nodes.items():
                named = {f"{eclass}.{position}": node for position, node in enumerate(nodes)}
                self._nodes |= named
                classes[str(eclass)] = tuple(_shown(*entry, graph) for entry in named.items())
        self._ids = {node: id for id, node in self._nodes.items()}
        self.classes: Mapping[str, tuple[Node, ...]] = MappingProxyType(classes)
        """Each class comes after the children of all its nodes, so no choice has a cycle."""
        self.roots: tuple[str, ...] = tuple(str(function.root) for function in functions)
        """One class for each function."""

    def cost(self, choice: Mapping[str, str]) -> float:
        """The sum over the nodes that the program needs. A shared node counts once."""
        return sum(node.cost for part in self._complete(choice) for node in part.values())

    def is_legal(self, choice: Mapping[str, str]) -> bool:
        try:
            self._legal(choice)
        except ChoiceError:
            return False
        return True

    def repair(self, choice: Mapping[str, str]) -> dict[str, str]:
        """The choice where it is legal, and otherwise a legal one that keeps what it can of it."""
        parts = self._complete(choice)
        return self._named(list(map(self._repaired, self._functions, parts)))

    def _repaired(self, function: Alternatives, wanted: inner.Choice) -> inner.Choice:
        with deep_recursion():
            try:
                emit(self._graph, function.function, wanted)
            except inner.IllegalChoiceError:
                return steered(self._graph, function, lambda n: n is not wanted.get(n.owner))
        return wanted

    def _named(self, parts: Sequence[inner.Choice]) -> dict[str, str]:
        return {str(eclass): self._ids[node] for part in parts for eclass, node in part.items()}

    def _legal(self, choice: Mapping[str, str]) -> list[inner.Choice]:
        """The nodes that each function needs, which the emitter has accepted."""
        parts = self._complete(choice)
        for function, part in zip(self._functions, parts, strict=True):
            try:
                with deep_recursion():
                    emit(self._graph, function.function, part)
            except inner.IllegalChoiceError as error:
                where = f"the function on line {function.function.op.line}"
                raise ChoiceError(f"error: the choice for {where} is illegal: {error}") from None
        return parts

    def _complete(self, choice: Mapping[str, str]) -> list[inner.Choice]:
        if not isinstance(choice, Mapping):
            given = type(choice).__name__
            raise ChoiceError(f"error: a choice maps class ids to node ids; found a {given}")
        chosen: inner.Choice = {}
        for eclass, id in choice.items():
            node = self._nodes.get(id) if isinstance(id, str) else None
            if node is None or str(node.owner) != eclass:
                raise ChoiceError(f"error: class {eclass!r} has no node with the id {id!r}")
            chosen[node.owner] = node
        parts = []
        for function in self._functions:
            part: inner.Choice = {}
            pending = [function.root]
            while pending:
                if (number := pending.pop()) not in part:
                    node = chosen.get(number) or self._input.get(number)
                    part[number] = node = node or function.nodes[number][0]
                    pending += node.children
            parts.append(part)
        return parts

    @cached_property
    def _input(self) -> inner.Choice:
        """The input's own nodes, put in order where equalities alone broke its chain of states."""
        with deep_recursion():
            parts = [steered(self._graph, function, lambda _: 0.0) for function in self._functions]
        return {eclass: node for part in parts for eclass, node in part.items()}


def _shown(id: str, node: inner.Node, graph: inner.Graph) -> Node:
    source = origin_of_node(graph, node)
    return Node(
        id=id,
        eclass=str(node.owner),
        op=_label(node, graph),
        children=tuple(map(str, node.children)),
        cost=node.cost,
        frequency=node.place.frequency,
        size=node.size,
        line=None if source is None else source.line,
    )


def _label(node: inner.Node, graph: inner.Graph) -> str:
    if node.kind is not None:
        return (node.kind.template or node.kind).name
    name = node.tag.name.capitalize()
    if node.tag in (Tag.ARG, Tag.GET):
        return f"{name} {_POSITIONS.get(node.number, node.number)}"
    if node.tag is Tag.CONST and (type := graph.type_names.get(node.type)):
        return f"{name} {bits_float(node.number) if types.is_float(type) else node.number} : {type}"
    return name
