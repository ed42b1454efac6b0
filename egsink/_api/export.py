"""Writes an e-graph for other tools: egraph-serialize's JSON, Graphviz, and egglog itself."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping

from egsink._extraction.view import Graph, Node
from egsink._saturation.live import inputs_of, program, raw_table
from egsink._saturation.record import Saturation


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


def egg(saturation: Saturation) -> str:
    """The rules that matched, the input's rows that they read, and as many steps as were run."""
    matched = saturation.matches
    rules = [r for r in saturation.rulebook.rules if r.phase == "load" or matched[r.name]]
    lines = [";; Tables and rules", *program(saturation, rules), ";; The input"]
    for relation in inputs_of(saturation, rules):
        rows = dict.fromkeys(saturation.facts[relation.name])
        lines += (f"({raw_table(relation)} {' '.join(map(json.dumps, row))})" for row in rows)
    steps = (step.phase for step in saturation.steps[1:])
    lines += [";; The schedule", "(run load 1)"]
    lines += (f"(run with-{phase} {len(list(run))})" for phase, run in itertools.groupby(steps))
    return "\n".join([*lines, "(print-size)\n"])
