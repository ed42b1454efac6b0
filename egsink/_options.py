"""What a caller can ask of the optimizer. The command line is a thin view of this."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from egsink_mlir.ir import Op

File = str | os.PathLike[str]
Forced = Literal["control-flow-sink", "expand-if-regions", "while-if-down"]


class CostModel(Protocol):
    def cost(self, op: Op, default: float) -> float:
        """What one run of `op` costs, without the ops in its regions: finite, and at least 0.

        `default` is the built-in answer. Ops with the same name, types and attributes must get
        the same cost; `op` may be a sample that is in no function.
        """


class MoveFilter(Protocol):
    def may_move(self, op: Op, destination: Op) -> bool:
        """Whether to try moving `op` into a region of `destination`, which may be the function.

        It can only forbid: the rules still decide what is legal.
        """


@dataclass(frozen=True, kw_only=True)
class Options:
    only: Sequence[str] | None = None
    """The rule families to run. None runs them all."""
    disable: Sequence[str] = ()
    force: Sequence[Forced] = ()
    """Applies one family wherever it is legal, paying or not. Several run in this order."""
    rules: Sequence[File] = ()
    """Rule files. Each is a family named after the file, and replaces a built-in of that name."""
    dialects: Sequence[File] = ()
    pin_attributes: Sequence[str] = ()
    function: str | None = None
    """Optimizes only the functions of this name."""
    costs: File | None = None
    profile: File | None = None
    max_rows: int | None = None
    """The size at which an e-graph stops growing. By default it grows with the function."""
    timeout: float | None = None
    """Seconds for each e-graph. Only this can make the output differ between runs."""
    no_rules: bool = False
    """Reads and prints, and changes nothing."""
    generic: bool = False
    verify: bool = False
    """Runs each changed function before and after, and raises if they differ."""
    strict: bool = False
    """Raises on a fault of egsink's own, where the default keeps the function and warns."""
    cost_model: CostModel | None = None
    move_filter: MoveFilter | None = None
