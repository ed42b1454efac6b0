"""Where control flow hands values on, the types on both sides must agree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from . import attributes, types
from ._brackets import Fault
from ._forms import types_of
from .ir import Op, Value

Groups = dict[str, list[Value]]


class Flow(NamedTuple):
    receiver: str
    wanted: Sequence[str]
    given: Sequence[Value]


def _entry(op: Op, index: int, regions: int) -> list[Value]:
    """The arguments of one of the op's regions, of which it must have that many."""
    if len(op.regions) != regions or not op.regions[index].blocks:
        raise Fault(f"'{op.name}' lacks a region, or has one too many")
    return op.regions[index].blocks[0].arguments


def function_type(op: Op) -> tuple[tuple[str, ...], tuple[str, ...]]:
    parts = types.function(op.get("function_type") or "")
    if parts is None or op.get("sym_name") is None or len(op.regions) != 1:
        raise Fault(f"'{op.name}' needs a sym_name, a function_type and one region")
    return parts


def _function(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    inputs, _ = function_type(op)
    if op.regions[0].blocks:
        yield Flow("the function's type", inputs, _entry(op, 0, 1))


def _return(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    if parent and parent.name == "func.func":
        yield Flow("the function's result", function_type(parent)[1], op.operands)


def _yield(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    if parent and parent.name == "scf.while":
        yield Flow("the loop's first region", types_of(_entry(parent, 0, 2)), op.operands)
    elif parent and parent.name in _RETURN_WHAT_IS_YIELDED:
        yield Flow(f"the result of '{parent.name}'", types_of(parent.results), op.operands)


def _condition(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    if parent and parent.name == "scf.while":
        yield Flow("the loop's result", types_of(parent.results), groups["args"])
        yield Flow("the loop's second region", types_of(_entry(parent, 1, 2)), groups["args"])


def _while(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    yield Flow("the loop's first region", types_of(_entry(op, 0, 2)), op.operands)


def _for(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    counter = groups["lower"] if op.name == "scf.for" else [Value("index")]
    yield Flow("the loop's body", types_of(_entry(op, 0, 1)), counter + groups["inits"])
    yield Flow("the loop's result", types_of(op.results), groups["inits"])


def _if(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    yield Flow("the first region", types_of(_entry(op, 0, 2)), [])
    if op.results and not op.regions[1].blocks:
        raise Fault(f"'{op.name}' has results, so it needs an else region")


def _branch(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    handed = [values for name, values in groups.items() if name.endswith("operands")]
    if op.name == "cf.switch":
        rest = iter(handed.pop())
        sizes = attributes.dense_array(op.get("case_operand_segments") or "") or []
        handed += [[value for _, value in zip(range(size), rest, strict=False)] for size in sizes]
    if len(handed) != len(op.successors):
        raise Fault(f"'{op.name}' needs {len(handed)} successors")
    for block, values in zip(op.successors, handed, strict=True):
        yield Flow(f"the block ^{block.name or ''}", types_of(block.arguments), values)


def _constant(op: Op, groups: Groups, parent: Op | None) -> Iterator[Flow]:
    type = attributes.type_of(op.get("value") or "")
    if type is None:
        raise Fault(f"'{op.name}' needs a value that has a type")
    yield Flow("the constant's value", [type], op.results)


_RETURN_WHAT_IS_YIELDED = {
    "scf.if", "scf.for", "scf.execute_region", "scf.index_switch", "affine.if", "affine.for",
}  # fmt: skip

FLOWS: dict[str, Callable[[Op, Groups, Op | None], Iterator[Flow]]] = {
    "func.func": _function,
    "func.return": _return,
    "arith.constant": _constant,
    "scf.yield": _yield,
    "scf.condition": _condition,
    "scf.while": _while,
    "scf.for": _for,
    "scf.if": _if,
    "affine.yield": _yield,
    "affine.for": _for,
    "affine.if": _if,
    "cf.br": _branch,
    "cf.cond_br": _branch,
    "cf.switch": _branch,
}
