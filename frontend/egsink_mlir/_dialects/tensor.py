"""The tensor dialect."""

from .._properties import I64, I64_ARRAY, UNIT
from .._syntax import Dialect
from ._shaped import SLICE, SLICE_FORMAT, SLICE_PROPERTIES, declare_shared_ops

dialect = Dialect("tensor")

INSERT_SLICE = f" $source into $dest{SLICE_FORMAT}$attrs : !source into !dest"

declare_shared_ops(dialect, slice="extract_slice", casts="cast bitcast")
dialect.op("empty", "sizes*: index -> result", "($sizes)$attrs : !result")
dialect.op(
    "extract",
    "source, indices*: index -> result: element(source)",
    " $source[$indices]$attrs : !source",
)
dialect.op(
    "insert",
    "value: element(dest), dest, indices*: index -> result: dest",
    " $value into $dest[$indices]$attrs : !dest",
)
dialect.op("from_elements", "values*: element(result) -> result", "{ $values}$attrs : !result")
dialect.op(
    "splat", "value: element(result), sizes*: index -> result", " $value{[$sizes]}$attrs : !result"
)
dialect.op("concat", "inputs* -> result", " dim($dim) $inputs$attrs : @Signature()", {"dim": I64})
dialect.op(
    "insert_slice",
    f"source, dest, {SLICE} -> result: dest",
    INSERT_SLICE,
    SLICE_PROPERTIES,
    segments=True,
)
dialect.op(
    "parallel_insert_slice",
    f"source, dest, {SLICE} ->",
    INSERT_SLICE,
    SLICE_PROPERTIES,
    segments=True,
)
dialect.op(
    "gather",
    "source, indices -> result",
    " $source[$indices] gather_dims($gather_dims){ unique$unique}$attrs : @Signature()",
    {"gather_dims": I64_ARRAY, "unique": UNIT},
)
dialect.op(
    "scatter",
    "source, dest, indices -> result",
    " $source into $dest[$indices] scatter_dims($scatter_dims){ unique$unique}$attrs"
    " : @Signature()",
    {"scatter_dims": I64_ARRAY, "unique": UNIT},
)
dialect.op("generate", "sizes*: index -> result", "{ $sizes} @NextRegion()$attrs : !result")
dialect.op(
    "pad",
    "source, low*: index, high*: index -> result",
    " $source{ nofold$nofold} low@Mixed(low, static_low) high@Mixed(high, static_high)"
    " @NextRegion()$attrs : !source to !result",
    {"static_low": I64_ARRAY, "static_high": I64_ARRAY, "nofold": UNIT},
    segments=True,
)
dialect.op("yield", "value ->", " $value$attrs : !value", terminator=True)
