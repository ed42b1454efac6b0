"""What an extractor sees of an e-graph."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from egsink._base.plugins import ChoiceError
from egsink._dialects.conditions import element_of
from egsink._extraction.answers import Answers
from egsink._extraction.choices import origin_of_node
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

    def __init__(self, answers: Answers) -> None:
        self._answers = answers
        classes = {
            str(eclass): tuple(_shown(answers.ids[node], node, answers.graph) for node in nodes)
            for function in answers.functions
            for eclass, nodes in function.nodes.items()
        }
        self.classes: Mapping[str, tuple[Node, ...]] = MappingProxyType(classes)
        """Each class comes after the children of all its nodes, so no choice has a cycle."""
        self.roots: tuple[str, ...] = tuple(str(function.root) for function in answers.functions)
        """One class for each function."""

    def cost(self, choice: Mapping[str, str]) -> float:
        """The sum over the nodes that the program needs, each once. For `{}`, the input's."""
        return sum(node.cost for part in self._answers.completed(choice) for node in part.values())

    def is_legal(self, choice: Mapping[str, str]) -> bool:
        try:
            self._answers.accepted(choice)
        except ChoiceError:
            return False
        return True

    def repair(self, choice: Mapping[str, str]) -> dict[str, str]:
        """The choice where it is legal, and otherwise a legal one that keeps what it can of it."""
        return self._answers.named(self._answers.repaired(choice))

    def _repr_svg_(self) -> str:
        """How a notebook shows it."""
        from egsink._extraction.drawing import drawn

        kept = self._answers.named(self._answers.completed({})).values()
        return drawn(self.classes, set(kept))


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
        is_float = types.is_float(element_of(type))
        return f"{name} {bits_float(node.number) if is_float else node.number} : {type}"
    return name
