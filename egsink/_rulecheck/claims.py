"""Runs one rule on expressions, and reads back what it claims about them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from egsink._analysis.effects import Environment
from egsink._base.clock import Clock
from egsink._dialects.vocabulary import Vocabulary
from egsink._driver.plans import Plan
from egsink._driver.round import MAIN, graph_of, lower_all
from egsink._driver.setup import Setup
from egsink._driver.subject import Subject
from egsink._emission import ops
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import CORE, Rulebook
from egsink._rulebook.sexp import Expression, form, head
from egsink._rulecheck.expressions import Tree, arguments_of, as_function
from egsink._saturation.saturate import saturate
from egsink._terms.graph import Graph
from egsink._terms.terms import Tag
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

MIN_ROWS, ROWS_PER_OP = 3000, 40
"""Without merging, a rule whose result it matches again never stops. Its first steps suffice."""


class Claim(NamedTuple):
    """`new` may stand in for `old`."""

    old: Tree
    new: Tree
    has_new: bool
    """The program computes `new` anyway."""
    is_reverse: bool
    """It goes from the rule's replacement back to what the rule matched."""


def claims_of(
    rule: Rule,
    trees: Sequence[Tree],
    rulebook: Rulebook,
    setup: Setup,
    index_width: int = DEFAULT_INDEX_WIDTH,
) -> list[Claim]:
    """Nothing is merged, so each class stays one expression, and each claim is one `may-use` row.

    A constant's class is read back as that constant alone, just as when a program is optimized.
    """

    def probe(other: Rule) -> Rule | None:
        if other is rule:
            actions = tuple(each for action in rule.actions for each in _directed(action))
            return replace(rule, actions=actions, phase="main")
        return other if other.family == CORE or other.writes.isdisjoint(CLAIMS) else None

    parameters = arguments_of(trees)
    function = as_function("instances", parameters, trees)
    rows = MIN_ROWS + ROWS_PER_OP * len(function.regions[0].blocks[0].ops)
    subject = Subject(function, Environment(setup.dialects, index_width=index_width), setup)
    lowered = lower_all([subject], setup, Plan(rulebook.with_rules(probe)), MAIN)
    _, tables = saturate(lowered.start, replace(setup.budget, rows=rows), Clock())
    return _read(graph_of(lowered, tables), parameters, subject.current.environment.vocabulary)


def _directed(action: Expression) -> list[Expression]:
    if head(action) != "union":
        return [action]
    return [form("may-use", action[1], action[2]), form("may-use", action[2], action[1])]


def _read(graph: Graph, parameters: Sequence[Tree], vocabulary: Vocabulary) -> list[Claim]:
    @cache
    def tree(eclass: int) -> Tree | None:
        node = next((node for node in graph.nodes[eclass] if node.tag is not Tag.USE), None)
        type = graph.type_names.get(node.type) if node else None
        if node is None or type is None:
            return None
        if node.tag is Tag.ARG:
            return parameters[node.number]
        if node.tag is Tag.POISON:
            return Tree("ub.poison", type)
        operands = tuple(filter(None, map(tree, node.operands)))
        if node.tag is Tag.CONST:
            op = ops.constant(type, node.number, vocabulary)
        elif node.tag is Tag.OP and node.kind and len(operands) == len(node.operands):
            op = node.kind.template or ops.from_kind(node.kind, [], type, vocabulary, {})
        else:
            return None
        return Tree(op.name, type, operands, tuple(op.properties.items()))

    uses = (node for nodes in graph.nodes for node in nodes if node.tag is Tag.USE)
    pairs = [(use.owner, use.operands[0]) for use in uses]
    claims = []
    for a, b in pairs:
        has_old, has_new = bool(graph.terms[a]), bool(graph.terms[b])
        if (has_old or has_new) and (old := tree(a)) and (new := tree(b)):
            is_reverse = has_new and (not has_old or old in new.walk())
            claims.append(Claim(old, new, has_new, is_reverse))
    return sorted(claims, key=lambda claim: claim.is_reverse)
