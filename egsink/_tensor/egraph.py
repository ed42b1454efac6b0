"""The graph's classes in egglog, which finds the ops that each rule's patterns match."""

from __future__ import annotations

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from egsink._dataflow.graph import Graph
from egsink._dataflow.nodes import Node
from egsink._engine import Engine
from egsink._format3.patterns import spelling
from egsink._format3.rules import TensorRule

Match = tuple[TensorRule, tuple[Node, ...]]

_TABLES = """
(sort Value)
(constructor Id (i64) Value)
(function op (i64 String Value) Unit :no-merge)
(function operand (i64 i64 Value) Unit :no-merge)
(function hot (i64) Unit :no-merge)
(function new-op (i64 String) Unit :no-merge)
(function new-operand (i64 i64 i64) Unit :no-merge)
(function equal (i64 i64) Unit :no-merge)
(function subsumed (i64) Unit :no-merge)
(ruleset load)
(ruleset clear)
(ruleset match)
(rule ((new-op n name)) ((set (op n name (Id n)) ())) :ruleset load)
(rule ((new-operand n k x)) ((set (operand n k (Id x)) ())) :ruleset load)
(rule ((equal a b)) ((union (Id a) (Id b))) :ruleset load)
(rule ((subsumed n) (op n name class)) ((delete (op n name class))) :ruleset clear)
""".strip()


class EGraph:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._engine = Engine()
        self._engine.run(_TABLES)
        self._rows: dict[str, list[str]] = defaultdict(list)
        self._known: set[Node] = set()
        self._names: set[str] = set()
        self._waiting: list[TensorRule] = []
        self._queries: dict[str, list[TensorRule]] = {}
        self._widths: set[int] = set()
        self._seen: set[str] = set()

    def use(self, rules: Iterable[TensorRule]) -> None:
        """egglog is slow to take a rule, so each waits until the graph has all its ops."""
        self._waiting += rules

    def add(self, tops: Iterable[Node], *, is_hot: bool = False) -> int:
        """With all that they read. Returns how many were new."""
        pending, count = [node for node in tops if node not in self._known], 0
        self._known.update(pending)
        for node in pending:
            self.state(node)
            count += 1
            for operand in node.operands:
                if operand not in self._known:
                    self._known.add(operand)
                    pending.append(operand)
        self.heat(pending if is_hot else ())
        return count

    def state(self, node: Node) -> None:
        if node.role != "constant" and not node.successor and (found := spelling(node)):
            self._names.add(found[0])
            self._rows["new-op"].append(f"{node.id}\t{found[0]}")
            self._rows["new-operand"] += [f"{node.id}\t{k}\t{x.id}" for k, x in enumerate(found[1])]

    def heat(self, nodes: Iterable[Node]) -> None:
        """Only there are rules tried whose results have to pay."""
        self._rows["hot"] += [str(node.id) for node in nodes]

    def union(self, first: Node, second: Node) -> None:
        self._rows["equal"].append(f"{first.id}\t{second.id}")

    def subsume(self, node: Node) -> None:
        self._rows["subsumed"].append(str(node.id))

    def step(self) -> list[Match]:
        """The matches that no earlier step found, in an order that depends on nothing else."""
        with tempfile.TemporaryDirectory(prefix="egsink-") as directory:
            folder = Path(directory)
            commands = [
                *self._declarations(),
                *self._inputs(folder),
                "(run load 1)",
                "(run clear 1)",
            ]
            self._engine.run("\n".join(commands))
            queries = [*self._queries.values()]
            widths = {queries[int(name)][0].width for name in self._engine.step("match")[1]}
            rows = sorted(row for width in widths for row in self._found(width, folder))
        nodes = self._graph.nodes
        return [
            (rule, tuple([nodes[number] for number in numbers]))
            for query, *numbers in sorted(rows, key=lambda row: row[1])
            for rule in queries[query]
        ]

    def _inputs(self, folder: Path) -> Iterator[str]:
        for table, rows in self._rows.items():
            if rows:
                (folder / table).write_text("\t()\n".join([*rows, ""]), encoding="utf-8")
                yield f"(input {table} {_quoted(folder / table)})"
        self._rows.clear()

    def _declarations(self) -> Iterator[str]:
        """Rules that start to run together, and whose patterns name the same ops, share a query."""
        ready = [rule for rule in self._waiting if rule.needs <= self._names]
        self._waiting = [rule for rule in self._waiting if rule not in ready]
        shared: dict[str, list[TensorRule]] = defaultdict(list)
        for rule in ready:
            # The time of an op says nothing of the work that a branch in its place could skip.
            is_everywhere = rule.subsumes or rule.builds_branch
            shared[rule.query if is_everywhere else f"(hot n0) {rule.query}"].append(rule)
        for query, rules in shared.items():
            number, width = len(self._queries), rules[0].width
            self._queries[str(number)] = rules
            nodes = " ".join(f"n{slot}" for slot in range(width))
            if width not in self._widths:
                self._widths.add(width)
                row = f"(found{width} query {nodes})"
                yield f"(function found{width} ({' '.join(['i64'] * (width + 1))}) Unit :no-merge)"
                yield f"(rule ({row}) ((delete {row})) :ruleset clear)"
            action = f"(set (found{width} {number} {nodes}) ())"
            yield f'(rule ({query}) ({action}) :ruleset match :name "{number}")'

    def _found(self, width: int, folder: Path) -> Iterator[list[int]]:
        path = folder / f"found{width}"
        self._engine.run(f"(print-function found{width} {1 << 31} :file {_quoted(path)} :mode csv)")
        for line in path.read_text(encoding="utf-8").splitlines():
            if line and line not in self._seen:
                self._seen.add(line)
                yield [*map(int, line.split(",")[1 : width + 2])]


def _quoted(path: Path) -> str:
    return json.dumps(str(path), ensure_ascii=False)
