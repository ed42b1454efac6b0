"""The numbers of the cost model, and the file that `--costs` reads them from."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from egsink._base import toml

FORMAT = 1
MAX_COST = 1e12
"""Keeps sums of costs finite, and exact enough to compare."""

_MAXIMA = {"size_price": MAX_COST, "branch_probability": 1.0, "trip_count": MAX_COST}
_OP_NAME = re.compile(r"[^\s.*]+\.(\*|[^\s*]+)")


@dataclass(frozen=True)
class Costs:
    ops: Mapping[str, float] = field(default_factory=dict)
    """Base costs by op name or `dialect.*`. They replace those of the dialect descriptions."""
    size_price: float = 0.05
    """What each op in the program costs, whether it runs or not."""
    branch_probability: float = 0.5
    """How often a condition is true, when nothing else says."""
    trip_count: float = 16.0
    """How often a loop repeats, when nothing else says."""


def load_costs(path: str | os.PathLike[str]) -> Costs:
    members = toml.load(path, FORMAT, [*_MAXIMA, "ops"])
    numbers = {key: members[key].number(top) for key, top in _MAXIMA.items() if key in members}
    ops: dict[str, float] = {}
    if "ops" in members:
        _read_ops(members["ops"], "", ops)
    return Costs(ops, **numbers)


def _read_ops(table: toml.Node, prefix: str, ops: dict[str, float]) -> None:
    """Without quotes, TOML reads `arith.addi = 1` as nested tables; both spellings work."""
    for key, member in table.table().items():
        name = prefix + key
        if isinstance(member.value, dict):
            _read_ops(member, f"{name}.", ops)
        elif name in _MAXIMA:
            raise member.error(f"'{name}' belongs above [ops]", at_key=True)
        elif not _OP_NAME.fullmatch(name):
            raise member.error(f"expected 'dialect.op' or 'dialect.*', not '{name}'", at_key=True)
        elif name in ops:
            raise member.error(f"'{name}' has two costs", at_key=True)
        else:
            ops[name] = member.number(MAX_COST)
