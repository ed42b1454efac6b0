"""Writes an e-graph for other tools: egraph-serialize's JSON, Graphviz, and egglog itself."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping, Sequence

from egsink._driver.round import MAIN_PHASES
from egsink._extraction.view import Graph, Node
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._saturation.saturate import program, raw_table
from egsink._terms.terms import Row


def serialized(graph: Graph) -> str:
    """The format names a child class by one of its nodes."""
    nodes = {
        node.id: {
            "op": node.op,
            "eclass": node.eclass,
            "children": [graph.classes[child][0].id for child in node.children],
            "cost": node.cost,
            "line": node.line,
        }
        for members in graph.classes.values()
        for node in members
    }
    return json.dumps({"nodes": nodes, "root_eclasses": graph.roots}, indent=1) + "\n"


def dot(graph: Graph, choice: Mapping[str, str]) -> str:
    """A cluster for each class. The chosen nodes are filled."""
    lines = [
        "digraph egraph {",
        "  compound=true",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica]',
    ]
    for eclass, members in graph.classes.items():
        lines.append(f'  subgraph cluster_{eclass} {{ style="dashed,rounded"; label="{eclass}"')
        for node in members:
            fill = ", fillcolor=palegreen" if choice.get(eclass) == node.id else ""
            lines.append(f'    "{node.id}" [label="{_label(node)}"{fill}]')
        lines.append("  }")
    lines += (
        f'  "{node.id}" -> "{graph.classes[child][0].id}" [lhead=cluster_{child}]'
        for members in graph.classes.values()
        for node in members
        for child in node.children
    )
    return "\n".join([*lines, "}\n"])


def _label(node: Node) -> str:
    label = node.op.replace("\\", "\\\\").replace('"', '\\"')
    return f"{label}\\nline {node.line}, cost {node.cost:.3g}" if node.size and node.line else label


def egg(
    rulebook: Rulebook,
    rules: Sequence[Rule],
    facts: Mapping[str, Sequence[Row]],
    steps: Sequence[str],
) -> str:
    """These rules, the input's rows that they read, and as many steps as were run."""
    present = [name for name, rows in facts.items() if rows]
    used = {name for rule in rules for name in rule.reads | rule.writes}
    loaded = [rulebook.declarations[name] for name in present if name in used]
    lines = [";; Tables and rules", *program(rulebook, rules, loaded, MAIN_PHASES), ";; The input"]
    for relation in loaded:
        rows = dict.fromkeys(facts[relation.name])
        lines += (f"({raw_table(relation)} {' '.join(map(json.dumps, row))})" for row in rows)
    lines += [";; The schedule", "(run load 1)"]
    lines += (f"(run with-{phase} {len(list(run))})" for phase, run in itertools.groupby(steps))
    return "\n".join([*lines, "(print-size)\n"])
