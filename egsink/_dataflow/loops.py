"""Takes from loops the variables that they need not carry, and finds the buffers that they fill."""

from __future__ import annotations

from egsink._dataflow.graph import Graph
from egsink._dataflow.nodes import Node
from egsink_mlir import types


def variables(loop: Node) -> list[Node]:
    return [operand for operand in loop.operands if operand.role == "variable"]


def final_of(loop: Node, variable: Node) -> Node | None:
    return next((user for user in loop.users if user.variable is variable), None)


def views(variable: Node) -> list[Node]:
    """Its value in the test, in the body and, if it is read there, behind the loop."""
    assert variable.scope.holder is not None
    return [*variable.arguments, *filter(None, [final_of(variable.scope.holder, variable)])]


def tidy_loops(graph: Graph) -> None:
    for loop in [node for node in graph.nodes if node.role == "loop"]:
        for variable in variables(loop):
            if loop.users:
                _tidy_variable(graph, loop, variable)
    _drop_unread_variables(graph)
    graph.commit()


def _tidy_variable(graph: Graph, loop: Node, variable: Node) -> None:
    (first, after), (in_test, in_body) = variable.operands, variable.arguments
    final = final_of(loop, variable)
    # A loop keeps XLA from merging a float that it carries with the constants around it.
    if after is in_body or (after is first and not types.is_float(first.kind.type.element)):
        for node in (in_test, in_body, final):
            if node and node.users:
                graph.replace(node, first)
    elif final and after.role == "update" and after.operands[0] is in_body and not in_test.users:
        is_only_written = in_body.users == {after: 1} and after.users == {variable: 1}
        if is_only_written and not after.kind.template.attributes:
            parts = [loop, first, *after.operands[1:]]
            graph.replace(
                final, graph.part("stacked", first.kind.type, parts, loop.scope, after.origin)
            )


def _drop_unread_variables(graph: Graph) -> None:
    """Counting users cannot find those that only feed each other."""
    needed, pending = {graph.end}, [graph.end]
    for node in pending:
        reads = node.operands
        if node.role == "loop":
            reads = [operand for operand in reads if operand.role != "variable"]
        elif node.variable is not None:
            reads = [*reads, node.variable]
        for operand in reads:
            if operand not in needed:
                needed.add(operand)
                pending.append(operand)
    for loop in (node for node in pending if node.role == "loop"):
        if not needed.issuperset(loop.operands):
            graph.set_operands(loop, [operand for operand in loop.operands if operand in needed])
