"""What limits the places where rules are tried."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from egsink._terms.terms import Scope, Term
from egsink_mlir.ir import Op

VIEWS_PER_COPY = 16


@dataclass(slots=True)
class Limits:
    copies: float
    """How many more ops rules may be asked to copy."""
    op_cost: Callable[[Op], float]
    may_move: Callable[[Op, Op], bool] | None = None
    expand_everything: bool = False
    new_branches: bool = True
    exhausted: bool = False

    def spend(self, ops: float) -> bool:
        if ops > self.copies:
            self.exhausted = True
            return False
        self.copies -= ops
        return True

    def spend_views(self, scopes: int) -> bool:
        """Sinking through one scope takes a few rows, where copying an op takes dozens."""
        return self.spend(scopes / VIEWS_PER_COPY)

    def allows(self, term: Term, destination: Scope) -> bool:
        if self.may_move is None or term.op is None or destination.op is None:
            return True
        return self.may_move(term.op, destination.op)
