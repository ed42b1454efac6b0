"""Which code one device runs by itself.

Elsewhere, XLA's partitioner may turn any op into a collective, and shardings spread along the ops
as they stand. A new branch could then deadlock, and a rewritten op could lose its sharding.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from egsink_mlir import attributes
from egsink_mlir.ir import Block, Module, Op, Region

_AXIS = re.compile(r'("(?:[^"\\]|\\.)*") ?= ?(\d+)')
_NAME = re.compile(r'"(?:[^"\\]|\\.)*"')
_SHARDING = re.compile(r"(?:sdy|mhlo)\.sharding\b|\"Sharding\"")
_MANUAL = "sdy.manual_computation"


def is_partitioned(module: Module) -> bool:
    """A module that does not give its number of partitions is taken to be if it has a sharding."""
    counts = [text for op in module.ops if (text := op.get("mhlo.num_partitions"))]
    if counts:
        return any(attributes.integer(text) != 1 for text in counts)
    for op in module.walk():
        texts = (*op.attributes, *op.attributes.values(), *op.properties.values())
        if op.name.startswith("sdy.") or any(map(_SHARDING.search, texts)):
            return True
    return False


def manual_regions(module: Module, function: Op) -> Iterator[Region]:
    """The bodies of `shard_map` and `pmap` that leave no axis of any mesh to the partitioner."""
    manuals = [op for op in function.walk() if op.name == _MANUAL]
    meshes = (
        [op.get("mesh") or "" for op in module.walk() if op.name == "sdy.mesh"] if manuals else []
    )
    for op in manuals:
        texts = (*meshes, *op.properties.values())
        axes = {name for text in texts for name, size in _AXIS.findall(text) if size != "1"}
        if axes.issubset(_NAME.findall(op.get("manual_axes") or "")):
            yield from (region for region in op.regions if len(region.blocks) == 1)


def reads_same_arguments(old: Block, new: Block) -> bool:
    """XLA drops an unread operand of `shard_map`, whose sharding then spreads to nothing."""

    def read(block: Block) -> list[bool]:
        values = {value for top in block.ops for op in top.walk() for value in op.operands}
        return [argument in values for argument in block.arguments]

    return read(old) == read(new)
