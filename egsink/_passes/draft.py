"""A copy of a function that passes change in place, with a record of what they did."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from egsink._analysis.frequency import Weights
from egsink._passes.normalize import Removals
from egsink._passes.registry import Pass
from egsink_mlir.ir import Op


class Refusal(NamedTuple):
    """Why a pass left a call as it is."""

    by: Pass
    kind: Literal["guard", "cost", "budget"]
    text: str


@dataclass(eq=False)
class Draft:
    function: Op
    weights: Weights
    applied: dict[Op, Pass] = field(default_factory=dict)
    """The calls that are gone."""
    refused: dict[Op, Refusal] = field(default_factory=dict)
    removals: Removals = field(default_factory=lambda: Removals({}, {}))
    """What normalizing took out of the passes' results."""
