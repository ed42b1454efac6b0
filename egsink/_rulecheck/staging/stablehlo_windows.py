"""Recipes for StableHLO's reductions, sorts, gathers and scatters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, permutations

from egsink._rulecheck.staging.sketch import Call, Line, Value
from egsink._rulecheck.staging.stablehlo_ops import (
    WHOLE,
    arrays,
    kinds_of,
    picked,
    shapes_of,
    subsets,
    text_of,
)
from egsink._rulecheck.staging.unknowns import MisfitError, Term, Unknown, listed
from egsink._terms.data import NIL

_COMBINERS = ("add", "add", "multiply", "maximum", "minimum", "or")
_GATHER = (
    *("offset_dims", "collapsed_slice_dims", "start_index_map"),
    *("operand_batching_dims", "start_indices_batching_dims"),
)
_SCATTER = (
    *("update_window_dims", "inserted_window_dims", "scatter_dims_to_operand_dims"),
    *("input_batching_dims", "scatter_indices_batching_dims"),
)


def _body(call: Call, options: Sequence[str]) -> Line:
    """It applies an op, compares in a direction, or for `second` gives its second argument."""
    u = call.unknowns
    name = text_of(call, "regions", options) or "add"
    u.restrict(call.result.type, WHOLE if name.isupper() else kinds_of(name))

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
    sizes, _, _ = u.alike(source, result, call.attribute("window_dimensions"))

    def given(key: str) -> Term:
        """One that is free is often left out."""
        term = u.known(call.attribute(key))
        return None if isinstance(term, Unknown) and u.chance.random() < 0.4 else term

    keys = "window_strides", "base_dilations", "window_dilations"
    lists = {"window_dimensions": call.attribute("window_dimensions")} | {k: given(k) for k in keys}
    columns = [u.items(each, len(sizes)) if each else [1] * len(sizes) for each in lists.values()]
    padding = given("padding") if sizes else None
    pairs = u.items(padding, len(sizes)) if padding else [listed([0, 0])] * len(sizes)
    edges = [u.items(pair, 2) for pair in pairs]
    for size, pooled, edge, *window in zip(sizes, u.items(result), edges, *columns, strict=True):
        for number in window:
            u.choose_later(number, lambda: [1, 1, 1, 2, 3], is_open=True)
        for number in edge:
            u.choose_later(number, lambda: [0, 0, 0, 1, 1, 2, -1], is_open=True)
        u.derive(pooled, _window_count, size, *edge, *window)
    stated = arrays(call, *(key for key, term in lists.items() if term))

    def properties() -> dict[str, str]:
        text = f"dense<{[[*map(u.number, edge)] for edge in edges]}> : tensor<{len(sizes)}x2xi64>"
        return stated() | {"padding": text if padding else ""}

    return call.generic(properties, _body(call, _COMBINERS))


def _window_count(
    size: int, low: int, high: int, length: int, step: int, gap: int, spread: int
) -> int:
    """`gap` dilates the operand, and `spread` the window."""
    padded = low + (size and (size - 1) * gap + 1) + high
    if padded < 0:
        raise MisfitError
    return len(range((length - 1) * spread, padded, step or 1))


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

    `keys` name the fields for the windows' axes, for those left out, for those indexed, and for
    the batch axes of the whole and of the indices.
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
    # The numbers of one index lie along this axis. If there is only one, it may be left out.
    along = u.choose(u.field(numbers, "index_vector_dim", 0), [1, 1, 1, 0, 2])
    batch = [Unknown() for _ in range(along + u.chance.choice([0, 0, 0, 1]))]
    is_implied = len(indexed) == 1 and along == len(batch) and u.chance.random() < 0.2
    layout = batch if is_implied else [*batch[:along], len(indexed), *batch[along:]]
    u.unify(*shapes_of(call, indices, kinds=WHOLE), listed(layout))
    free = [axis for axis in range(len(sizes)) if axis not in indexed]
    lanes = picked(u, fields[3], [(), (), free[: len(batch)]])
    partners = picked(u, fields[4], permutations(map(layout.index, batch), len(lanes)))
    for lane, partner in zip(lanes, partners, strict=True):
        u.unify(listed([sizes[lane], lengths[lane]]), listed([layout[partner], 1]))
    kept = [length for axis, length in enumerate(lengths) if axis not in (*dropped, *lanes)]
    rank = len(batch) + len(kept)
    places = picked(u, fields[0], combinations(range(rank), len(kept)))
    u.unify(every, listed([(kept if axis in places else batch).pop(0) for axis in range(rank)]))
    values = places, dropped, indexed, lanes, partners, along
    stated = zip((*keys, "index_vector_dim"), values, strict=True)
    return ", ".join(f"{key} = {value}" for key, value in stated if value)


def _gather(call: Call) -> Line:
    source, indices = call.operands
    whole, result = shapes_of(call, source, call.result)
    shapes = whole, call.attribute("slice_sizes"), result
    fields = _windows(call, call.attribute("dimension_numbers"), _GATHER, indices, shapes)
    sizes = arrays(call, "slice_sizes")
    return call.generic(lambda: {"dimension_numbers": f"#stablehlo.gather<{fields}>", **sizes()})


def _scatter(call: Call) -> Line:
    (source, indices, updates), key = call.operands, "scatter_dimension_numbers"
    whole, every, result = shapes_of(call, source, updates, call.result)
    call.unknowns.unify(whole, result)
    fields = _windows(call, call.attribute(key), _SCATTER, indices, (whole, Unknown(), every))
    body = _body(call, ("second", *_COMBINERS))
    return call.generic(lambda: {key: f"#stablehlo.scatter<{fields}>"}, body)


RECIPES: dict[str, Callable[[Call], Line]] = {
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _reduce_window,
    "stablehlo.sort": _sort,
    "stablehlo.gather": _gather,
    "stablehlo.scatter": _scatter,
}
