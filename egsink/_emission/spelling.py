"""Which ops print a node in its function's own dialect, and which nodes that leaves out."""

from __future__ import annotations

from egsink._dialects.vocabulary import Named
from egsink._forms import Branch, Switch, WhileLoop
from egsink._lowering.catalog import JUMP
from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import STATE, TOKEN, Role, Tag


def branch_op(node: Node, function: LoweredFunction) -> Named[Branch | Switch] | None:
    """The op that a Branch came from, unless a rule has made it a test of another type."""
    scope = node.arms[0].scope
    if node.is_inline or (scope.is_fresh and scope.is_flat):
        return None
    if scope.op is not None and scope.site is not None and isinstance(scope.form, Branch | Switch):
        is_same_type = node.type == scope.site.children[1].type
        if is_same_type and (isinstance(scope.form, Branch) or node.number == scope.site.number):
            return Named(scope.op.name, scope.form)
    found = function.vocabulary.branch if node.type == 1 else None
    return Named(found.name, found.form) if found else None


def is_printable(node: Node, graph: Graph, function: LoweredFunction) -> bool:
    """For a node that a rule made. Emission refuses the others, and this saves trying them."""
    scope, kind = node.place.scope, node.kind
    if node.tag is Tag.IN:
        form = scope.form
        if not (scope.is_loop_arm and isinstance(form, WhileLoop) and not form.forwards):
            return True
        # Such a loop hands its arms the variables, and nothing that its test computes.
        return any(
            n.kind is None or n.type in (STATE, TOKEN) for n in graph.nodes[node.operands[0]]
        )
    if node.tag is Tag.GAMMA and node.type not in (STATE, TOKEN):
        branches = (n for n in graph.nodes[node.operands[0]] if n.tag is Tag.BRANCH)
        return all(op.form.results for n in branches if (op := branch_op(n, function)))
    if kind is not None and kind.name == JUMP and kind.variant in graph.joins:
        # A new edge would have no value for that block's new argument.
        return any(term.kind is kind for term in graph.terms[node.owner])
    if node.tag is Tag.BRANCH:
        return node.is_loop_test or node.is_inline or branch_op(node, function) is not None
    if (
        kind is not None
        and kind.template is None
        and kind.role is Role.VALUE
        and node.tag is Tag.OP
    ):
        type = graph.type_names.get(kind.operand_type, "")
        return function.vocabulary.spell(kind.name, kind.variant, type) is not None
    return True


def splits_fixed_switch(node: Node) -> bool:
    """Whether it stands between two cases of a switch that numbers its cases by position."""
    scope = node.place.scope
    has_fixed_cases = isinstance(scope.form, Switch) and scope.form.cases is None
    return scope.is_switch_rest and has_fixed_cases and node.size > 0
