"""Holds every rule to a move filter, by taking forbidden placements out of the saturated graph.

Lowering asks the filter too, but only to save work: one request can move many ops.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from egsink._lowering.lowered import LoweredFunction
from egsink._terms.graph import Graph, Node
from egsink._terms.terms import Role, Scope, Tag, Term
from egsink_mlir.ir import Op, Value


def drop_forbidden(
    graph: Graph, may_move: Callable[[Op, Op], bool], functions: Sequence[LoweredFunction]
) -> None:
    branches = {function.op: function.vocabulary.branch for function in functions}

    def new_branch(scope: Scope) -> Op:
        while scope.parent is not None:
            scope = scope.parent
        branch = branches[scope.op] if scope.op else None
        return Op(branch.name if branch else "", [Value("i1")])

    def is_allowed(node: Node) -> bool:
        term, scope = _moved_term(graph, node), node.place.scope
        if term is None or term.op is None or _is_same_region(term.scope, scope):
            return True
        return may_move(term.op, _owner(scope) or new_branch(scope))

    graph.nodes[:] = [list(filter(is_allowed, nodes)) for nodes in graph.nodes]


def drop_fresh_branches(graph: Graph) -> None:
    """Needed only for a user's rules. The built-in ones ask for theirs through hints."""
    for nodes in graph.nodes:
        nodes[:] = [n for n in nodes if len(n.arms) != 2 or not n.arms[0].scope.is_fresh]


def _moved_term(graph: Graph, node: Node) -> Term | None:
    """None for what is no op, and for an op that the input has in this very place."""
    is_op = node.kind is not None and node.kind.role not in (Role.TERMINATOR, Role.HOLD)
    if not (is_op or node.tag is Tag.BRANCH):
        return None
    if any(term.tag is node.tag for term in graph.terms[node.owner]):
        return None
    return node.arms[0].scope.site if node.arms else graph.origin(node)


def _is_same_region(source: Scope, target: Scope) -> bool:
    """The body of an uplifted loop is the while loop's after region."""
    return source is target or (target.is_fresh and target.op is source.op and source.region == 1)


def _owner(scope: Scope) -> Op | None:
    """The op whose region a scope becomes. The way out of a while loop lies behind that loop."""
    if scope.is_loop_arm and scope.block is None:
        assert scope.parent is not None and scope.parent.parent is not None
        return _owner(scope.parent.parent)
    return scope.op
