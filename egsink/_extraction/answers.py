"""Gives nodes the ids that an extractor sees, and reads its answers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from egsink._base.depth import deep_recursion
from egsink._base.plugins import ChoiceError
from egsink._extraction.choices import Extraction, judged, steered
from egsink._extraction.timeline import Alternatives
from egsink._terms.graph import Choice, Graph

Answer = Mapping[str, str]
"""For the id of a class, the id of one of its nodes."""


class Answers:
    def __init__(self, graph: Graph, functions: Sequence[Alternatives]) -> None:
        self.graph = graph
        self.functions = functions
        self.ids = {
            node: f"{eclass}.{position}"
            for function in functions
            for eclass, nodes in function.nodes.items()
            for position, node in enumerate(nodes)
        }
        self._nodes = {id: node for node, id in self.ids.items()}

    def named(self, choices: Iterable[Choice]) -> dict[str, str]:
        return {str(eclass): self.ids[node] for each in choices for eclass, node in each.items()}

    def completed(self, answer: Answer) -> list[Choice]:
        """The nodes that each function needs."""
        if not isinstance(answer, Mapping):
            given = type(answer).__name__
            raise ChoiceError(f"error: a choice maps class ids to node ids; found a {given}")
        chosen: Choice = {}
        for eclass, id in answer.items():
            node = self._nodes.get(id) if isinstance(id, str) else None
            if node is None or str(node.owner) != eclass:
                raise ChoiceError(f"error: class {eclass!r} has no node with the id {id!r}")
            chosen[node.owner] = node
        parts = []
        for function in self.functions:
            part: Choice = {}
            pending = [function.root]
            while pending:
                if (number := pending.pop()) not in part:
                    node = chosen.get(number) or self._input.get(number)
                    part[number] = node = node or function.nodes[number][0]
                    pending += node.children
            parts.append(part)
        return parts

    @deep_recursion()
    def accepted(self, answer: Answer) -> list[Extraction]:
        """Raises `ChoiceError` unless every function can be emitted."""
        found = []
        for function, part in zip(self.functions, self.completed(answer), strict=True):
            each = judged(self.graph, function, part)
            if each.emitted is None:
                where = f"the function on line {function.function.op.line}"
                raise ChoiceError(f"error: the choice for {where} is illegal: {each.refusal}")
            moves = sum(node is not function.original.get(c) for c, node in part.items())
            found.append(replace(each, moves=moves))
        return found

    @deep_recursion()
    def repaired(self, answer: Answer) -> list[Choice]:
        return list(map(self._repaired, self.functions, self.completed(answer)))

    def _repaired(self, function: Alternatives, wanted: Choice) -> Choice:
        if judged(self.graph, function, wanted).emitted:
            return wanted
        return steered(self.graph, function, lambda n: n is not wanted.get(n.owner)).choice

    @cached_property
    def _input(self) -> Choice:
        """The input's own nodes, put in order where equalities alone broke its chain of states."""
        with deep_recursion():
            parts = [steered(self.graph, function, lambda _: 0.0) for function in self.functions]
        return {eclass: node for part in parts for eclass, node in part.choice.items()}
