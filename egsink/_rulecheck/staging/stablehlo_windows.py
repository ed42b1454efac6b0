"""Recipes for StableHLO's reductions, sorts, gathers and scatters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations

from egsink._rulecheck.staging.sketch import Call, Line, Value
from egsink._rulecheck.staging.stablehlo_ops import WHOLE, arrays, picked, shapes_of, subsets
from egsink._rulecheck.staging.unknowns import Term, Unknown, listed
from egsink._terms.data import NIL

_COMBINERS = ("add", "add", "multiply", "maximum", "minimum")


def _body(call: Call, options: Sequence[str]) -> Line:
    """It applies an op, compares in a direction, or for `second` gives its second argument."""
    u = call.unknowns
    name = u.choose(call.attribute("regions"), options)

    def region() -> str:
        type = result = f"tensor<{u.element(call.result.type)}>"
        start = f'"stablehlo.{name}"(%first, %second)'
        if name.isupper():
            direction = f"comparison_direction = #stablehlo<comparison_direction {name}>"
            start, result = f'"stablehlo.compare"(%first, %second) <{{{direction}}}>', "tensor<i1>"
        code = f"%{name} = {start} : ({type}, {type}) -> {result}" * (name != "second")
        end = f'"stablehlo.return"(%{name}) : ({result}) -> ()'
        return f"({{\n^bb0(%first: {type}, %second: {type}):\n{code}\n{end}\n}})"

    return region


def _reduce(call: Call) -> Line:
    u, (source, start, result) = call.unknowns, shapes_of(call, *call.operands, call.result)
    u.unify(start, NIL)
    sizes = u.items(source)
    gone = picked(u, call.attribute("dimensions"), subsets(len(sizes)))
    u.unify(result, listed([size for axis, size in enumerate(sizes) if axis not in gone]))
    return call.generic(arrays(call, "dimensions"), _body(call, _COMBINERS))


def _reduce_window(call: Call) -> Line:
    u, (source, start, result) = call.unknowns, shapes_of(call, *call.operands, call.result)
    u.unify(start, NIL)
    keys = ["window_dimensions", *["window_strides"] * bool(call.attribute("window_strides"))]
    for size, pooled, window, *stride in zip(
        *u.alike(source, result, *map(call.attribute, keys)), strict=True
    ):
        for number in (window, *stride):
            u.choose_later(number, lambda: [1, 1, 2, 3], is_open=True)
        u.derive(pooled, lambda n, w, s=1: len(range(w - 1, n, s or 1)), size, window, *stride)
    return call.generic(arrays(call, *keys), _body(call, _COMBINERS))


def _sort(call: Call) -> Line:
    """On integers, whose order is total."""
    u, (source, result) = call.unknowns, shapes_of(call, *call.operands, call.result, kinds=WHOLE)
    u.unify(source, result)
    axis = u.choose(call.attribute("dimension"), range(len(u.items(source))))
    stable = "true" if call.attribute("is_stable") else ""
    return call.generic(
        lambda: {"dimension": f"{axis} : i64", "is_stable": stable}, _body(call, ("LT", "GT"))
    )


def _windows(
    call: Call, numbers: Term, keys: Sequence[str], indices: Value, shapes: Sequence[Term]
) -> str:
    """Relates the shapes of a whole, of one window in it and of all windows together.

    `keys` name the fields for the windows' axes, for those left out, and for those indexed.
    """
    u, (whole, window, every) = call.unknowns, shapes
    sizes, lengths = u.alike(whole, window)
    fields = [u.field(numbers, key, NIL) for key in keys]
    indexed = picked(u, fields[2], subsets(len(sizes)))
    dropped = picked(u, fields[1], [(), indexed, indexed, indexed[:1]])
    u.unify(1, *(lengths[axis] for axis in dropped))

    def within(size: Term) -> range:
        return range(1, u.number(size) + 1)

    for size, length in zip(sizes, lengths, strict=True):
        u.choose_later(length, partial(within, size))
    depth = u.choose(u.field(numbers, "index_vector_dim", 0), [1, 1, 1, 0, 2])
    batch = [Unknown() for _ in range(depth)]
    u.unify(*shapes_of(call, indices, kinds=WHOLE), listed([*batch, len(indexed)]))
    kept = [length for axis, length in enumerate(lengths) if axis not in dropped]
    rank = depth + len(kept)
    places = picked(u, fields[0], combinations(range(rank), len(kept)))
    u.unify(every, listed([(kept if axis in places else batch).pop(0) for axis in range(rank)]))
    stated = zip((*keys, "index_vector_dim"), (places, dropped, indexed, depth), strict=True)
    return ", ".join(f"{key} = {value}" for key, value in stated if value)


def _gather(call: Call) -> Line:
    (source, indices), keys = (
        call.operands,
        ("offset_dims", "collapsed_slice_dims", "start_index_map"),
    )
    whole, result = shapes_of(call, source, call.result)
    shapes = whole, call.attribute("slice_sizes"), result
    fields = _windows(call, call.attribute("dimension_numbers"), keys, indices, shapes)
    sizes = arrays(call, "slice_sizes")
    return call.generic(lambda: {"dimension_numbers": f"#stablehlo.gather<{fields}>", **sizes()})


def _scatter(call: Call) -> Line:
    (source, indices, updates), key = call.operands, "scatter_dimension_numbers"
    whole, every, result = shapes_of(call, source, updates, call.result)
    call.unknowns.unify(whole, result)
    keys = "update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"
    fields = _windows(call, call.attribute(key), keys, indices, (whole, Unknown(), every))
    body = _body(call, ("second", *_COMBINERS))
    return call.generic(lambda: {key: f"#stablehlo.scatter<{fields}>"}, body)


RECIPES: dict[str, Callable[[Call], Line]] = {
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _reduce_window,
    "stablehlo.sort": _sort,
    "stablehlo.gather": _gather,
    "stablehlo.scatter": _scatter,
}
