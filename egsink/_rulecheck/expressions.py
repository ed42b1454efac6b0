"""Straight-line code as trees, which can be written as a function and evaluated."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from egsink._base.functions import function_of
from egsink._checking.arbitrary import SPLAT
from egsink._dialects.conditions import element_of
from egsink._forms import signed
from egsink._interpreter.scalars import TARGET_DEPENDENT, Meaning, depends_on_target, meaning_of
from egsink._interpreter.values import Datum, attribute_text
from egsink_mlir.ir import Op, Value
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

ARGUMENT = "argument"
Evaluator = Callable[[Sequence[Datum]], Datum]


class Tree(NamedTuple):
    name: str
    type: str
    operands: tuple[Tree, ...] = ()
    properties: tuple[tuple[str, str], ...] = ()

    def walk(self) -> Iterator[Tree]:
        for operand in self.operands:
            yield from operand.walk()
        yield self


class TargetChoiceError(Exception):
    """The result is up to the target, so no outcome is wrong."""


def argument(name: str, type: str) -> Tree:
    return Tree(ARGUMENT, type, (), (("name", name),))


def sized(type: str, index_width: int) -> str:
    return f"i{index_width}" if type == "index" else type


def constant(value: int | float, type: str, index_width: int = DEFAULT_INDEX_WIDTH) -> Tree:
    if type == "index":
        value = signed(int(value) % (1 << index_width), index_width) % (1 << DEFAULT_INDEX_WIDTH)
    return Tree("arith.constant", type, (), (("value", attribute_text(value, type)),))


def arguments_of(trees: Iterable[Tree]) -> list[Tree]:
    return list({leaf: None for tree in trees for leaf in tree.walk() if leaf.name == ARGUMENT})


def as_function(name: str, parameters: Sequence[Tree], results: Sequence[Tree]) -> Op:
    values = {leaf: Value(leaf.type, leaf.properties[0][1]) for leaf in parameters}
    arguments = list(values.values())
    ops: list[Op] = []

    def value(tree: Tree) -> Value:
        if tree not in values:
            operands = [value(operand) for operand in tree.operands]
            values[tree] = Value(tree.type)
            ops.append(Op(tree.name, operands, [values[tree]], dict(tree.properties)))
        return values[tree]

    returned = [value(tree) for tree in results]
    return function_of(name, arguments, ops, returned)


def evaluator(
    tree: Tree, parameters: Sequence[Tree], index_width: int = DEFAULT_INDEX_WIDTH
) -> Evaluator | None:
    """Computes one element, if the tree is on vectors. None if some op has no known meaning."""
    if tree.name == ARGUMENT:
        position = parameters.index(tree)
        return lambda values: values[position]
    if tree.name == "ub.poison":
        return lambda _: None
    op, meaning = _meaning(
        tree.name, tree.type, tuple(o.type for o in tree.operands), tree.properties, index_width
    )
    parts = [found for o in tree.operands if (found := evaluator(o, parameters, index_width))]
    if meaning is None or len(parts) != len(tree.operands):
        return None
    apply, may_choose = meaning.apply, tree.name in TARGET_DEPENDENT

    def evaluate(values: Sequence[Datum]) -> Datum:
        operands = [part(values) for part in parts]
        if may_choose and depends_on_target(op, operands):
            raise TargetChoiceError
        return apply(*operands)

    return evaluate


@lru_cache(maxsize=4096)
def _meaning(
    name: str,
    type: str,
    operands: tuple[str, ...],
    properties: tuple[tuple[str, str], ...],
    index_width: int,
) -> tuple[Op, Meaning | None]:
    values = [Value(element_of(each)) for each in (*operands, type)]
    op = Op(name, values[:-1], values[-1:], dict(properties))
    if splat := SPLAT.fullmatch(op.get("value") or ""):
        op.properties["value"] = f"{splat[1]} : {element_of(type)}"
    return op, meaning_of(op, index_width)
