"""What the memref and tensor dialects have in common."""

from .._properties import ATTRIBUTE, I64_ARRAY
from .._syntax import Dialect

SLICE = "offsets*: index, sizes*: index, strides*: index"
SLICE_FORMAT = (
    "@Mixed(offsets, static_offsets) @Mixed(sizes, static_sizes) @Mixed(strides, static_strides)"
)
SLICE_PROPERTIES = dict.fromkeys(["static_offsets", "static_sizes", "static_strides"], ATTRIBUTE)


def declare_shared_ops(dialect: Dialect, *, slice: str, casts: str) -> None:
    dialect.op(casts, "source -> result", " $source$attrs : !source to !result")
    dialect.op("dim", "source, axis: index -> result: index", "$attrs $source, $axis : !source")
    dialect.op("rank", "source -> result: index", " $source$attrs : !source")
    dialect.op("reshape", "source, shape -> result", " $source($shape)$attrs : @Signature()")
    dialect.op(
        "collapse_shape",
        "source -> result",
        " $source $reassociation$attrs : !source into !result",
        {"reassociation": ATTRIBUTE},
    )
    dialect.op(
        "expand_shape",
        "source, sizes*: index -> result",
        " $source $reassociation output_shape @Mixed(sizes, static_output_shape)$attrs"
        " : !source into !result",
        {"reassociation": ATTRIBUTE, "static_output_shape": I64_ARRAY},
    )
    dialect.op(
        slice,
        f"source, {SLICE} -> result",
        f" $source{SLICE_FORMAT}$attrs : !source to !result",
        SLICE_PROPERTIES,
        segments=True,
    )
