"""Builds single ops to describe."""

from egsink_mlir.ir import Block, Op, Region, Value


def op(name, operands="", results="", *, regions=(), **properties):
    """Types are separated by spaces, and each region is the list of its ops."""
    return Op(
        name,
        [Value(type) for type in operands.split()],
        [Value(type) for type in results.split()],
        properties,
        regions=[Region([Block(ops=list(ops))]) for ops in regions],
    )


def segments(*sizes):
    return {"operandSegmentSizes": f"array<i32: {', '.join(map(str, sizes))}>"}
