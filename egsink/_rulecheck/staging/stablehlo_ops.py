"""Recipes for StableHLO's ops on elements and shapes, after its specification."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import combinations, permutations

from egsink._interpreter.tensors.stablehlo_elements import ELEMENTWISE, ON_FLOATS
from egsink._rulecheck.staging.sketch import Call, Line, Value
from egsink._rulecheck.staging.unknowns import (
    FLOATS,
    MisfitError,
    Term,
    Unknown,
    Unknowns,
    kind_of,
    listed,
)
from egsink._terms.data import NIL

MAX_RESHAPED = 1 << 16
"""Elements. Finding the factors of more would take long."""
WHOLE, _BIT = frozenset({"integer", "unsigned"}), frozenset({"bit"})
_NUMBERS, _BITS = WHOLE | FLOATS, WHOLE | _BIT
_ORDERED, _COMPLEX = _NUMBERS | _BITS, frozenset({"complex"})
ANY = _ORDERED | _COMPLEX
_KINDS = {
    **dict.fromkeys(("add", "multiply", "second"), ANY),
    **dict.fromkeys(("maximum", "minimum"), _ORDERED),
    **dict.fromkeys(("and", "or", "xor", "not"), _BITS),
    **dict.fromkeys(("subtract", "divide", "negate"), _NUMBERS | _COMPLEX),
    **dict.fromkeys(("remainder", "power"), _NUMBERS),
    **dict.fromkeys(("abs", "sign"), FLOATS | {"integer"}),
    "logistic": FLOATS,
}
_COMPARED_AS = {
    "float": ["FLOAT", "FLOAT", "TOTALORDER"],
    "integer": ["SIGNED"],
    **{kind: ["UNSIGNED"] for kind in ("unsigned", "bit")},
}
_PRECISIONS = [
    f"[#stablehlo<precision {name}>, #stablehlo<precision {name}>]"
    for name in ("DEFAULT", "HIGHEST")
]


def shape_of(call: Call, value: Value, element: Term = None) -> Term:
    shape = Unknown()
    call.unknowns.unify(value.type, ("tensor", shape, element or Unknown()))
    return shape


def shapes_of(call: Call, *values: Value, kinds: frozenset[str] = ANY) -> list[Term]:
    """Of tensors with one element type."""
    element = Unknown()
    shapes = [shape_of(call, value, element) for value in values]
    call.unknowns.restrict(element, kinds)
    return shapes


def picked(u: Unknowns, target: Term, options: Iterable[Sequence[int]]) -> list[int]:
    return u.numbers(u.choose(target, map(listed, options)))


def subsets(rank: int) -> list[tuple[int, ...]]:
    return [each for count in range(1, rank + 1) for each in combinations(range(rank), count)]


def _array(numbers: Sequence[int]) -> str:
    return f"array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"


def arrays(call: Call, *keys: str) -> Callable[[], dict[str, str]]:
    return lambda: {key: _array(call.unknowns.numbers(call.attribute(key))) for key in keys}


def text_of(call: Call, key: str, options: Sequence[str]) -> str:
    """One that the pattern spells out stands. An empty one is left out."""
    given = call.unknowns.known(call.attribute(key))
    return str(call.unknowns.choose(given, options) if isinstance(given, Unknown) else given or "")


def kinds_of(name: str) -> frozenset[str]:
    """The elements that an elementwise op takes."""
    return _KINDS.get(name, FLOATS if name in ON_FLOATS else WHOLE)


def _elementwise(call: Call) -> Line:
    kinds = kinds_of(call.name.partition(".")[2])
    call.unknowns.unify(*shapes_of(call, *call.operands, call.result, kinds=kinds))
    return call.generic()


def _convert(call: Call) -> Line:
    (x,) = call.operands
    taken, given = (FLOATS, _BIT) if call.name.endswith("is_finite") else (_ORDERED, _ORDERED)
    shapes = shapes_of(call, x, kinds=taken) + shapes_of(call, call.result, kinds=given)
    call.unknowns.unify(*shapes)
    return call.generic()


def _compare(call: Call) -> Line:
    u, (a, b) = call.unknowns, call.operands
    u.unify(*shapes_of(call, a, b, kinds=_ORDERED), shape_of(call, call.result, "i1"))
    directions = [
        f"#stablehlo<comparison_direction {d}>" for d in ("EQ", "NE", "LT", "LE", "GT", "GE")
    ]
    direction = text_of(call, "comparison_direction", directions)

    def properties() -> dict[str, str]:
        names = _COMPARED_AS[kind_of(u.element(a.type))]
        stated = text_of(call, "compare_type", [f"#stablehlo<comparison_type {x}>" for x in names])
        return {"comparison_direction": direction, "compare_type": stated}

    return call.generic(properties)


def _select(call: Call) -> Line:
    u, (condition, a, b) = call.unknowns, call.operands
    u.unify(*(shapes := shapes_of(call, a, b, call.result)))
    u.choose(shape_of(call, condition, "i1"), [shapes[0], shapes[0], NIL])
    return call.generic()


def _clamp(call: Call) -> Line:
    low, x, high, result = shapes_of(call, *call.operands, call.result, kinds=_NUMBERS)
    call.unknowns.unify(x, result)
    for bound in (low, high):
        call.unknowns.choose(bound, [x, NIL])
    return call.generic()


def permute(call: Call, source: Term, result: Term) -> list[int]:
    u = call.unknowns
    sizes, _, _ = u.alike(source, result, call.attribute("permutation"))
    order = picked(u, call.attribute("permutation"), permutations(range(len(sizes))))
    u.unify(result, listed([sizes[axis] for axis in order]))
    return order


def _transpose(call: Call) -> Line:
    permute(call, *shapes_of(call, *call.operands, call.result))
    return call.generic(arrays(call, "permutation"))


def _reverse(call: Call) -> Line:
    u, (source, result) = call.unknowns, shapes_of(call, *call.operands, call.result)
    u.unify(source, result)
    picked(u, call.attribute("dimensions"), subsets(len(u.items(source))))
    return call.generic(arrays(call, "dimensions"))


def _reshape(call: Call) -> Line:
    u, (source, result) = call.unknowns, shapes_of(call, *call.operands, call.result)
    old, new = u.items(source), u.items(result)

    def factors(position: int) -> list[int]:
        whole, used = (math.prod(map(u.number, sizes)) for sizes in (old, new[:position]))
        if not used or whole % used or whole > MAX_RESHAPED:
            return []
        rest = whole // used
        is_last = position == len(new) - 1
        return [rest] if is_last else [n for n in range(1, rest + 1) if rest % n == 0]

    for position, size in enumerate(new):
        u.choose_later(size, partial(factors, position))
    u.unify(1, 1, *([] if new else old))
    return call.generic()


def _broadcast_in_dim(call: Call) -> Line:
    u, (source, result) = call.unknowns, shapes_of(call, *call.operands, call.result)
    old, _ = u.alike(source, axes := call.attribute("broadcast_dimensions"))
    if isinstance(u.known(result), Unknown):
        u.items(result, len(old) + u.chance.choice([0, 1, 1, 1, 2]))
    new = u.items(result)
    for size, axis in zip(
        old, picked(u, axes, permutations(range(len(new)), len(old))), strict=True
    ):
        if u.known(size) != 1:
            u.choose(size, [new[axis]] * 5 + [1])
    return call.generic(arrays(call, "broadcast_dimensions"))


def _iota(call: Call) -> Line:
    u, (shape,) = call.unknowns, shapes_of(call, call.result, kinds=_NUMBERS)
    axis = u.choose(call.attribute("iota_dimension"), range(len(u.items(shape))))
    return call.generic(lambda: {"iota_dimension": f"{axis} : i64"})


def _slice(call: Call) -> Line:
    u, keys = call.unknowns, ("start_indices", "limit_indices", "strides")

    def relate(size: Term, result: Term, start: Term, limit: Term, stride: Term) -> None:
        u.choose_later(size, lambda: [2, 3, 5, 8, 9], is_open=True)
        u.choose_later(start, lambda: [0, *range(u.number(size) // 2 + 1)], is_open=True)
        ends = partial(_limits, u, start, size)
        u.choose_later(limit, ends)
        u.choose_later(stride, lambda: [1, 1, 2, 3], is_open=True)
        u.derive(result, lambda a, b, step: len(range(a, b, step or 1)), start, limit, stride)

    shapes = shapes_of(call, *call.operands, call.result)
    for axis in zip(*u.alike(*shapes, *map(call.attribute, keys)), strict=True):
        relate(*axis)
    return call.generic(arrays(call, *keys))


def _limits(u: Unknowns, start: Term, size: Term) -> list[int]:
    """Mostly near the end, which leaves room for a second slice."""
    every = range(u.number(start), u.number(size) + 1)
    return [*every, *[*every[1:][-2:]] * 6]


def _pad(call: Call) -> Line:
    u, keys = call.unknowns, ("edge_padding_low", "edge_padding_high", "interior_padding")
    source, filler, result = shapes_of(call, *call.operands, call.result)
    u.unify(filler, NIL)
    for size, padded, low, high, gap in zip(
        *u.alike(source, result, *map(call.attribute, keys)), strict=True
    ):
        for edge in (low, high):
            u.choose_later(edge, lambda: [0, 0, 1, 1, 2, 3, -1], is_open=True)
        u.choose_later(gap, lambda: [0, 0, 1, 2], is_open=True)
        u.derive(padded, lambda n, a, b, g: n + a + b + g * max(n - 1, 0), size, low, high, gap)
    return call.generic(arrays(call, *keys))


def _concatenate(call: Call) -> Line:
    u, (first, *others) = call.unknowns, call.operands
    axes = list(zip(*u.alike(*shapes_of(call, call.result, first, *others)), strict=True))
    joined = u.choose(call.attribute("dimension"), range(len(axes)))
    for axis, (whole, *parts) in enumerate(axes):
        if axis == joined:
            u.derive(whole, lambda *sizes: sum(sizes), *parts)
        else:
            u.unify(whole, *parts)
    return call.generic(lambda: {"dimension": f"{joined} : i64"})


def _window(call: Call, whole: Term, part: Term, starts: Sequence[Value]) -> None:
    u = call.unknowns
    u.unify(NIL, *shapes_of(call, *starts, kinds=WHOLE))

    def lengths(size: Term) -> range:
        return range(1, u.number(size) + 1)

    for size, length in zip(*(u.items(each, len(starts)) for each in (whole, part)), strict=True):
        u.choose_later(length, partial(lengths, size))


def _dynamic_slice(call: Call) -> Line:
    whole, part = shapes_of(call, call.operands[0], call.result)
    call.unknowns.unify(part, call.attribute("slice_sizes"))
    _window(call, whole, part, call.operands[1:])
    return call.generic(arrays(call, "slice_sizes"))


def _dynamic_update_slice(call: Call) -> Line:
    whole, part, result = shapes_of(call, *call.operands[:2], call.result)
    call.unknowns.unify(whole, result)
    _window(call, whole, part, call.operands[2:])
    return call.generic()


def _dot_general(call: Call) -> Line:
    """The result may have wider elements than the factors."""
    u, numbers = call.unknowns, call.attribute("dot_dimension_numbers")
    sides = [u.items(shape) for shape in shapes_of(call, *call.operands, kinds=_NUMBERS)]
    free, fields = [list(range(len(side))) for side in sides], dict[str, list[int]]()
    for role, counts in (("contracting", [1, 1, 1, 1, 0, 2]), ("batching", [0, 0, 1])):
        lists = [u.field(numbers, f"{side}_{role}_dimensions", NIL) for side in ("lhs", "rhs")]
        if isinstance(u.known(lists[0]), Unknown) and isinstance(u.known(lists[1]), Unknown):
            u.items(lists[0], min(u.chance.choice(counts), *map(len, free)))
        count = len(u.alike(*lists)[0])
        left, right = (picked(u, lists[k], permutations(free[k], count)) for k in (0, 1))
        u.unify(listed([sides[0][k] for k in left]), listed([sides[1][k] for k in right]))
        free = [[k for k in free[0] if k not in left], [k for k in free[1] if k not in right]]
        fields |= {f"lhs_{role}_dimensions": left, f"rhs_{role}_dimensions": right}
    kept = [sides[0][k] for k in (*fields["lhs_batching_dimensions"], *free[0])]
    u.unify(
        *shapes_of(call, call.result, kinds=_NUMBERS), listed(kept + [sides[1][k] for k in free[1]])
    )
    precision = text_of(call, "precision_config", ["", *_PRECISIONS])

    def properties() -> dict[str, str]:
        require_widening(u, call.operands[0], call.result)
        order = sorted(fields, key=lambda key: key[4:] + key[:3])
        stated = ", ".join(f"{key} = {fields[key]}" for key in order if fields[key])
        return {"dot_dimension_numbers": f"#stablehlo.dot<{stated}>", "precision_config": precision}

    return call.generic(properties)


def require_widening(u: Unknowns, factor: Value, product: Value) -> None:
    old, new = u.element(factor.type), u.element(product.type)
    if old != new and (kind_of(old) != kind_of(new) or _bits(old) >= _bits(new)):
        raise MisfitError


def _bits(element: str) -> int:
    return int(element.lstrip("ubif"))


_RECIPES: dict[str, Callable[[Call], Line]] = {
    **dict.fromkeys(ELEMENTWISE, _elementwise),
    "convert": _convert,
    "is_finite": _convert,
    "compare": _compare,
    "select": _select,
    "clamp": _clamp,
    "transpose": _transpose,
    "reverse": _reverse,
    "reshape": _reshape,
    "broadcast_in_dim": _broadcast_in_dim,
    "iota": _iota,
    "slice": _slice,
    "pad": _pad,
    "concatenate": _concatenate,
    "dynamic_slice": _dynamic_slice,
    "dynamic_update_slice": _dynamic_update_slice,
    "dot_general": _dot_general,
}
RECIPES = {f"stablehlo.{name}": recipe for name, recipe in _RECIPES.items()}
