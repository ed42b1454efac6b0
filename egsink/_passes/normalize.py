"""Runs on the input, and on what each round emits."""

from __future__ import annotations

from typing import NamedTuple

from egsink._analysis.effects import Environment, FunctionEffects
from egsink._passes.liveness import drop_unused
from egsink._passes.sharing import share_equal
from egsink_mlir.ir import Block, Op


class Removals(NamedTuple):
    """Constants are left out."""

    shared: dict[Op, Op]
    """For each op that is gone, the equal one that took its place."""
    dropped: dict[Op, Block]
    """The ops that nothing needed, without those inside them, and where they stood."""


def normalize(function: Op, environment: Environment) -> tuple[FunctionEffects, Removals]:
    """Changes the function in place."""
    effects = FunctionEffects(function, environment)
    facts = effects.descriptions
    dropped, is_changed = drop_unused(function, effects)
    if is_changed:
        effects = FunctionEffects(function, environment)
    if shared := share_equal(function, effects):
        effects = FunctionEffects(function, environment)
    return effects, Removals(
        {op: twin for op, twin in shared.items() if not facts[op].constant},
        {op: block for op, block in dropped.items() if not facts[op].constant},
    )
