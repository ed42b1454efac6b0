"""How deep an op's regions and locations nest. The reader has a limit for both."""

from __future__ import annotations

from egsink_mlir.ir import Op


def region_depth(root: Op) -> int:
    """0 for an op without regions."""
    depth, level = 0, root.regions
    while level:
        depth += 1
        ops = (op for region in level for block in region.blocks for op in block.ops)
        level = [region for op in ops for region in op.regions]
    return depth


def call_site_depth(root: Op) -> int:
    """The most call sites that one location spells out, of the op or inside it."""
    return max((op.location or "").count("callsite(") for op in root.walk())
