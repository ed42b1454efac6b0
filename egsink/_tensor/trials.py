"""Tries a change on the program, and keeps it if it clearly pays."""

from __future__ import annotations

from collections.abc import Callable

from egsink._dataflow.graph import IllegalMoveError
from egsink._dataflow.nodes import Node
from egsink._kernels.price import Price

MIN_SHARE = 0.001
"""Of the whole price, what a change must save."""
DOUBT = 0.33
"""Of the price of the kernels that it touches, what a change must save, as the model errs."""
MIN_WORK = 60_000
WORK_PER_OP = 25
"""The price may look at `MIN_WORK` nodes, plus this many for each look that the input took."""


class Trials:
    def __init__(self, price: Price, caution: float, *, may_regroup: bool) -> None:
        self.price, self.graph, self.caution = price, price.graph, caution
        self._may_regroup = may_regroup
        self._max_work = MIN_WORK + WORK_PER_OP * price.work
        self.total = price.total()
        self.graph.commit()

    @property
    def is_spent(self) -> bool:
        return self.price.work > self._max_work

    def is_worth_trying(self, stake: float) -> bool:
        return stake > 2 * MIN_SHARE * self.total and not self.is_spent

    def needed(self, stake: float) -> float:
        return self.caution * max(MIN_SHARE * self.total, DOUBT * stake) + 1e-9 * self.total

    def gain(self, change: Callable[[], object]) -> float | None:
        """Makes the change, which must then be kept or dropped. None if it is not legal."""
        try:
            change()
        except IllegalMoveError:
            return None
        if not self._may_regroup and any(_meets(*edge) for edge in self.graph.new_edges):
            return None
        return self.total - self.price.total()

    def keep(self) -> None:
        self.total = self.price.total()
        self.graph.commit()

    def drop(self) -> None:
        self.graph.roll_back()


def _meets(operand: Node, user: Node) -> bool:
    """Whether XLA would now merge two float constants, as in `(x * c) * c`."""
    if not user.users or user.scope is not operand.scope or user.is_constant or operand.is_constant:
        return False
    family = _family(user)
    if family is None or _family(operand) != family or not _has_constant(operand):
        return False
    others = [each for each in user.operands if each is not operand] or [operand]
    is_scaled = family == "multiply" and _family(others[0]) == family and _has_constant(others[0])
    return others[0].is_constant or is_scaled


def _family(node: Node) -> str | None:
    kind = node.kind
    if node.role != "pointwise" or not kind.type.element.startswith(("f", "bf", "complex")):
        return None
    return {"add": "add", "multiply": "multiply", "divide": "multiply"}.get(kind.work)


def _has_constant(node: Node) -> bool:
    return any(operand.is_constant for operand in node.operands)
