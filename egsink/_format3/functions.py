"""The functions that rules can call. docs/tensor-rules.md lists them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import chain, product
from typing import Any

from egsink._base.flags import FAST_MATH
from egsink._dataflow.attributes import Integer, Struct, struct
from egsink._dataflow.bodies import Body
from egsink._dataflow.kinds import CHEAP_WORK, POINTWISE
from egsink._dataflow.nodes import Node, counting, splat
from egsink._dataflow.shapes import without
from egsink._dataflow.types import Type, integer_bits, integer_range, tensor
from egsink._format3.site import NoMatchError, RuleError, Site
from egsink._format3.validity import is_element
from egsink._format3.watching import MAX_ITEMS, TOO_LONG
from egsink_mlir import types

MAX_NUMBER = 1 << 64
MAX_SEARCHED = 32
"""How many ops `sources`, `reaches`, `chain-length` and `follows-dear-op` look at."""
_FIRST_WITH_OWN_LAPACK = 0, 12, 2
"""Earlier releases of jaxlib call SciPy's OpenBLAS, whose Cholesky takes NaN for positive."""
_COPIED_OPERANDS = {
    **dict.fromkeys(("select", "stacked"), slice(1, 3)),
    **dict.fromkeys(
        ("result", "broadcast", "reshape", "transpose", "slice", "dynamic-slice"), slice(1)
    ),
}


def _itemwise(combine: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    """On lists it works item by item, and a number stands for a list of its own."""

    def pair(first: Any, second: Any) -> Any:
        if type(first) is tuple:
            if type(second) is not tuple:
                return tuple(pair(item, second) for item in first)
            if len(first) != len(second):
                raise NoMatchError
            return tuple(map(pair, first, second))
        if type(second) is tuple:
            return tuple(pair(first, item) for item in second)
        if not isinstance(first, int | float) or not isinstance(second, int | float):
            raise TypeError("expected numbers or lists of them")
        result = combine(first, second)
        if type(result) is int and abs(result) >= MAX_NUMBER:
            raise NoMatchError
        return result

    return lambda first, second, *more: reduce(pair, more, pair(first, second))


def _divide(first: float, second: float) -> float:
    """Integers divide toward zero."""
    if isinstance(first, int) and isinstance(second, int):
        return abs(first) // abs(second) * (1 if (first < 0) == (second < 0) else -1)
    return first / second


def _ordering(compare: Callable[[Any, Any], bool]) -> Callable[[Any, Any], bool]:
    itemwise = _itemwise(compare)
    return lambda a, b: all(found) if type(found := itemwise(a, b)) is tuple else found


def same(first: Any, second: Any) -> bool:
    if isinstance(first, Node):
        return isinstance(second, Node) and first.equals is second.equals
    if type(first) is tuple and type(second) is tuple:
        return len(first) == len(second) and all(map(same, first, second))
    if isinstance(first, Body) and isinstance(second, str):
        return first.combiner == second
    if first == 0 and second == 0:
        return math.copysign(1, first) == math.copysign(1, second)
    return bool(first == second)


def _not(fact: bool) -> bool:
    if not isinstance(fact, bool):
        raise TypeError("expected true or false")
    return not fact


def _bounded(length: float) -> None:
    if length > MAX_ITEMS:
        raise RuleError(TOO_LONG)


def _range(first: int, stop: int | None = None, step: int = 1) -> tuple[int, ...]:
    _bounded(len(numbers := range(first) if stop is None else range(first, stop, step)))
    return tuple(numbers)


def _repeat(item: Any, count: int) -> tuple[Any, ...]:
    _bounded(count)
    return (item,) * count


def _append(*lists: tuple[Any, ...]) -> tuple[Any, ...]:
    _bounded(sum(map(len, lists)))
    return tuple(chain(*lists))


def _indices(shape: Sequence[int]) -> tuple[tuple[int, ...], ...]:
    _bounded(math.prod(shape))
    return tuple(product(*map(range, shape)))


def _position(items: tuple[Any, ...], item: Any) -> Any:
    if type(item) is tuple:
        return tuple(_position(items, each) for each in item)
    if item not in items:
        raise NoMatchError
    return items.index(item)


def _with(items: tuple[Any, ...], positions: Any, values: Any) -> tuple[Any, ...]:
    changed = [*items]
    if type(positions) is not tuple:
        positions, values = (positions,), (values,)
    elif type(values) is not tuple:
        values = (values,) * len(positions)
    for position, value in zip(positions, values, strict=True):
        changed[position] = value
    return tuple(changed)


def _tensor(shape: tuple[int, ...], element: str) -> Type:
    if not is_element(element):
        raise RuleError(f"{element!r} is no type of elements")
    return tensor(tuple(int(operator.index(size)) for size in shape), element)


def _type(value: Node | Type) -> Type:
    return value if isinstance(value, Type) else value.kind.type


def _element(value: Node | Type | str) -> str:
    return value if isinstance(value, str) else _type(value).element


def _get(holder: Node | Struct | dict[str, Any], key: str, default: Any = ()) -> Any:
    if isinstance(holder, Node):
        return holder.kind.get(key, default)
    return (holder.fields if isinstance(holder, Struct) else holder).get(key, default)


def _follows_dear_op(node: Node) -> bool:
    pending = [node]
    for each in pending:
        if each.role in POINTWISE and len(each.users) == 1 and len(pending) < MAX_SEARCHED:
            if each.kind.work not in CHEAP_WORK:
                return True
            pending += each.operands
    return False


def _loop(node: Node) -> int | bool:
    loop = node.scope.loop
    return loop.id if loop else False


def _is_invariant(value: Node, node: Node) -> bool:
    loop = node.scope.loop
    return loop is not None and value.scope.encloses(loop.scope)


def is_counter(node: Node) -> bool:
    loop = node.scope.holder if node.role == "argument" else None
    counted = counting(loop) if loop else None
    return counted is not None and counted.counter is node.variable


def _initial(node: Node) -> Node:
    if node.variable is None:
        raise NoMatchError
    return node.variable.operands[0]


def _trips(node: Node) -> int:
    """Of a loop, or of the one that carries a value."""
    loop = node.variable.scope.holder if node.variable else node
    counted = counting(loop) if loop and loop.role == "loop" else None
    if counted is None or counted.trips is None:
        raise NoMatchError
    return counted.trips


def _is_loop_test(mask: Node) -> bool:
    """Whether the loop around it goes on just while one of its elements is true."""
    loop = mask.scope.loop
    test = loop.operands[0].operands[0] if loop else None
    if test is None or test.role != "reduce":
        return False
    pending, seen = [(test.operands[0], mask)], set()
    for first, second in pending:
        if first.equals is second.equals or first in seen:
            continue
        if first.kind is not second.kind or first.variable is not second.variable:
            return False
        seen.add(first)
        pending += zip(first.operands, second.operands, strict=False)
    return True


def _reaches(node: Node, *names: str) -> bool:
    """Whether such an op is computed for this value alone."""
    pending = [node]
    for each in pending:
        if len(each.users) <= 1 and each.scope is node.scope:
            if each.kind.name in names:
                return True
            if len(pending) < MAX_SEARCHED and not each.regions:
                pending += (operand for operand in each.operands if not operand.is_constant)
    return False


def _chain_length(node: Node) -> int:
    """How many ops of its name lead up to it without another in between, at most about 32."""
    pending = [node]
    for each in pending:
        if len(pending) < MAX_SEARCHED:
            pending += (x for x in each.operands if x.kind.name == node.kind.name)
    return len(pending)


def _sources(node: Node) -> tuple[Node, ...]:
    """The ops that compute its elements, behind those that only move or pick them."""
    found, pending = [], [node]
    for each in pending:
        if each.role not in _COPIED_OPERANDS:
            found.append(each)
            continue
        copied = each.operands[_COPIED_OPERANDS[each.role]]
        pending += (x for x in dict.fromkeys(copied) if not x.is_constant and x not in pending)
        if len(pending) > MAX_SEARCHED:
            raise NoMatchError
    return (*found,)


def _number(node: Node) -> float:
    if (number := splat(node)) is None:
        raise NoMatchError
    return number


def _has_flags(site: Site, flag: str, *more: str) -> bool:
    for unknown in sorted({flag, *more} - FAST_MATH):
        raise RuleError(f"no fast-math flag is named {unknown!r}")
    return site.fast_math.issuperset((flag, *more))


def _lane_axis(site: Site, value: Node | Type) -> int:
    shape = _type(value).shape
    return int(_position(shape, site.lanes or max(shape, default=0)))


def _integer(number: int, element: str = "i64") -> int:
    return operator.index(number) if element == "i64" else Integer(number, element)


def _struct(name: str, fields: dict[str, Any]) -> Struct:
    return struct(name, fields.items())


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": _itemwise(operator.add),
    "-": _itemwise(operator.sub),
    "*": _itemwise(operator.mul),
    "/": _itemwise(_divide),
    "%": _itemwise(lambda a, b: a - b * int(_divide(a, b))),
    "min": _itemwise(min),
    "max": _itemwise(max),
    "abs": lambda number: abs(number),
    "=": same,
    "!=": lambda first, second: not same(first, second),
    "<": _ordering(operator.lt),
    "<=": _ordering(operator.le),
    ">": _ordering(operator.gt),
    ">=": _ordering(operator.ge),
    "not": _not,
    "Int": lambda number: operator.index(number),
    "Float": lambda number: float(number),
    "text": lambda *parts: "".join(parts),
    # Lists
    "length": lambda items: len(items),
    "item": lambda items, position: items[position],
    "result": lambda position, items: items[position],
    "take": lambda items, count: items[:count],
    "drop": lambda items, count: items[count:],
    "range": _range,
    "repeat": _repeat,
    "append": _append,
    "indices": _indices,
    "reversed": lambda items: items[::-1],
    "sorted": lambda items: tuple(sorted(items)),
    "sum": lambda items: sum(items),
    "product": lambda items: math.prod(items),
    "permuted": lambda items, positions: tuple(items[position] for position in positions),
    "without": without,
    "with": _with,
    "position": _position,
    "member": lambda item, items: any(same(item, each) for each in items),
    "identity": lambda items: items == tuple(range(len(items))),
    "positive": lambda items: all(item > 0 for item in items),
    # Types and attributes
    "tensor": _tensor,
    "type-of": _type,
    "shape": lambda value: _type(value).shape,
    "rank": lambda value: len(_type(value).shape),
    "size": lambda value: _type(value).size,
    "element": _element,
    "float": lambda value: types.is_float(_element(value)),
    "integer": lambda value: (integer_bits(_element(value)) or 0) > 1,
    "least": lambda value: integer_range(_element(value)).start,
    "greatest": lambda value: integer_range(_element(value)).stop - 1,
    "get": _get,
    "Array": lambda items: tuple(items),
    "Integer": _integer,
    "Struct": _struct,
    # Values
    "name": lambda node: node.kind.name,
    "value-of": _number,
    "outputs": lambda body: body.outputs,
    "sources": _sources,
    "effect-free": lambda node: not node.has_effects,
    "pointwise": lambda node: node.role in POINTWISE,
    "constant": lambda node: node.is_constant,
    "loop": _loop,
    "invariant": _is_invariant,
    "counter": is_counter,
    "carried": lambda node: node.role == "argument" and node.variable is not None,
    "initial": _initial,
    "trips": _trips,
    "loop-test": _is_loop_test,
    "readers": lambda node: (*node.users,),
    "private": lambda node: len(node.users) <= 1,
    "reaches": _reaches,
    "follows-dear-op": _follows_dear_op,
    "chain-length": _chain_length,
}

SITE_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "fast-math": _has_flags,
    "lapack-reports-nan": lambda site: site.jaxlib >= _FIRST_WITH_OWN_LAPACK,
    "lane-axis": _lane_axis,
    "stalled-loop": lambda site, node: site.stalls(node) and _loop(node),
    "any": Site.any,
    "stored": Site.stored,
    "apply": Site.apply,
    "sliced": Site.sliced,
}
"""These are given the site first."""
