"""What a caller can ask of the optimizer. The command line is a thin view of this."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, Protocol

from egsink._base.errors import UsageError
from egsink._base.flags import FAST_MATH
from egsink_mlir.errors import Error

if TYPE_CHECKING:
    from egsink._extraction.view import Graph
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
        """Whether `op` may move into a region of `destination`, which may be the function.

        It can only forbid: the rules still decide what is legal. Both ops are copies of the
        input's, with its lines. For a branch that a rule would add, `destination` is a sample.
        """


class Extractor(Protocol):
    def extract(self, graph: Graph) -> Mapping[str, str]:
        """Chooses nodes: for the id of a class, the id of one of its nodes.

        A class that is left out keeps what the input has. A choice that is no program raises
        `ChoiceError`; `graph.repair` turns any choice into a legal one.
        """


@dataclass(frozen=True, kw_only=True)
class Options:
    """Compares by value, and pickles if its cost model, move filter and extractor do."""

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
    fast_math: Sequence[str] = ()
    """Flags that every float op is taken to have, such as `"nnan,ninf,nsz"`."""
    finite_loops: bool = False
    """Takes every while loop without effects to end, so that it may be skipped."""
    new_branches: bool | None = None
    """Whether a rule may add a branch that the input lacks. By default, only for the CPU."""
    platform: str = "cpu"
    """Where XLA will run StableHLO. What was tuned on the CPU applies only there."""
    jaxlib: str | None = None
    """The version whose XLA will compile it. By default the installed one, or else the newest."""
    candidates: int = 0
    """How many whole StableHLO modules `Result.candidates` may hold."""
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
    extractor: Extractor | None = None

    @property
    def may_add_branches(self) -> bool:
        return self.platform == "cpu" if self.new_branches is None else self.new_branches

    def __post_init__(self) -> None:
        for name in ("only", "disable", "force", "rules", "dialects", "pin_attributes"):
            given = getattr(self, name)
            if given is not None or name != "only":
                object.__setattr__(self, name, _several(name, given))
        object.__setattr__(self, "fast_math", _fast_math_flags(self.fast_math))
        for name in ("max_rows", "timeout"):
            limit = getattr(self, name)
            if limit is not None and not (isinstance(limit, int | float) and 0 < limit < math.inf):
                raise Error(f"error: {name} must be a positive number, not {limit!r}")
        if type(self.candidates) is not int or self.candidates < 0:
            raise Error(f"error: candidates must be a count, not {self.candidates!r}")
        if self.jaxlib is not None and not re.match(r"\d{1,9}\.\d{1,9}(\.|$)", str(self.jaxlib)):
            raise UsageError(f"error: jaxlib must be a version such as 0.12, not {self.jaxlib!r}")
        plugins = {"cost_model": "cost", "move_filter": "may_move", "extractor": "extract"}
        for name, method in plugins.items():
            plugin = getattr(self, name)
            if isinstance(plugin, type) or not (plugin is None or hasattr(plugin, method)):
                raise Error(f"error: {name} must be an object with a method '{method}'")


def _fast_math_flags(given: object) -> tuple[str, ...]:
    """Sorted, with `fast` spelled out."""
    listed = {
        flag.strip() for item in _several("fast_math", given) for flag in f"{item}".split(",")
    }
    for flag in sorted(listed - {"", "fast", *FAST_MATH}):
        known = ", ".join(sorted(FAST_MATH))
        raise UsageError(f"error: no fast-math flag is named '{flag}'; expected {known} or fast")
    return tuple(sorted(FAST_MATH if "fast" in listed else listed - {""}))


def _several(name: str, given: object) -> tuple[object, ...]:
    """A string is one item, though Python would iterate over its letters."""
    items = tuple(given) if isinstance(given, Iterable) and not isinstance(given, str) else (given,)
    if not all(isinstance(item, str | os.PathLike) for item in items):
        raise Error(f"error: {name} must be a string or path, or several, not {given!r}")
    return items
