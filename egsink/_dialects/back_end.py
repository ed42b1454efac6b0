"""A compiler that takes a dialect's tensors as plain values, and fuses and stores them itself."""

from __future__ import annotations

from dataclasses import dataclass, fields

from egsink._base.toml import Node
from egsink._dialects.costfile import MAX_COST
from egsink_mlir import types


@dataclass(frozen=True)
class BackEnd:
    """The keys of `[back_end]`, which docs/forms.md explains."""

    poison: bool = True
    kernel: float = 0.0
    fused: float = 0.0
    store: float = 0.0
    margin: float = 0.0


def read_back_end(node: Node) -> BackEnd:
    members = node.table([field.name for field in fields(BackEnd)])
    poison = members.pop("poison").boolean() if "poison" in members else True
    costs = {key: each.number(1 if key == "margin" else MAX_COST) for key, each in members.items()}
    return BackEnd(poison, **costs)


def unwrapped(type: str) -> str:
    """The element of a tensor of rank 0. Any other type is returned as it is."""
    shaped = types.shaped(type) if type.startswith("tensor<") else None
    return shaped.element if shaped and shaped.shape == () and not shaped.layout else type


def wrapped(scalar: str) -> str:
    return f"tensor<{scalar}>"
