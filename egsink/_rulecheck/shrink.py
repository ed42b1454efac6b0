"""Makes a failing module small, by edits that keep it valid and failing."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial

from egsink._base.flags import FLAG_PROPERTIES
from egsink._interpreter.fingerprint import blocks_of
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.scalars import CONSTANTS
from egsink._interpreter.symbols import Symbols, has_body
from egsink._interpreter.values import attribute_text, is_scalar
from egsink_mlir import parse, print_module, types, verify
from egsink_mlir.errors import Error
from egsink_mlir.ir import Block, Module, Op, Region, Value

Edit = Callable[[], None]
"""Each makes the module smaller, or turns an op into constants, so shrinking ends."""

_ARMS = ("scf.if", "scf.index_switch", "scf.execute_region")
_MAX_REPLACEMENTS = 3


def shrink(text: str, still_fails: Callable[[str], bool]) -> str:
    """A module for which `still_fails` holds, and which no single edit can make smaller."""
    tried = {text}
    while True:
        before, position = text, 0
        # Edits change the module in place, so each starts from a fresh parse.
        while edit := next(itertools.islice(_edits(module := parse(text)), position, None), None):
            edit()
            candidate = _valid_text(module)
            if candidate is not None and candidate not in tried and still_fails(candidate):
                text = candidate
            else:
                position += 1
            tried.add(candidate or text)
        if text == before:
            return text


def _valid_text(module: Module) -> str | None:
    try:
        verify(module)
        text = print_module(module)
        verify(parse(text))
    except Error:
        return None
    return text


def _edits(module: Module) -> Iterator[Edit]:
    top_level = [
        module.ops,
        *(b.ops for op in module.ops if not has_body(op) for b in blocks_of(op)),
    ]
    referenced = _referenced(module)
    for ops in top_level:
        for op in ops:
            if op.get("sym_name") and op not in referenced:
                yield partial(ops.remove, op)
    for function in filter(has_body, module.walk()):
        yield from _function_edits(function, is_called=function in referenced)


def _referenced(module: Module) -> set[Op | None]:
    symbols = Symbols(module)
    return {
        symbols.find(text, op)
        for op in module.walk()
        for text in (op.properties | op.attributes).values()
        if text.startswith("@")
    }


def _function_edits(function: Op, is_called: bool) -> Iterator[Edit]:
    used = {value for op in function.walk() for value in op.operands}
    if function.name == "func.func" and not is_called:
        yield from _signature_edits(function, used)
    for region in [region for op in function.walk() for region in op.regions]:
        for block in region.blocks:
            if block.ops:
                yield from _branch_edits(function, region, block)
            for op in reversed(block.ops[:-1]):
                yield from _op_edits(function, block, op, used)


def _signature_edits(function: Op, used: set[Value]) -> Iterator[Edit]:
    blocks = function.regions[0].blocks
    returns = [block.ops[-1] for block in blocks if block.ops[-1].name == "func.return"]
    inputs, results = map(list, types.function(function.get("function_type") or "") or ((), ()))

    def drop(position: int, listed: list[str], holders: list[list[Value]]) -> None:
        del listed[position]
        for values in holders:
            del values[position]
        function.properties["function_type"] = types.function_text(inputs, results)

    for position in range(len(results)):
        yield partial(drop, position, results, [op.operands for op in returns])
    for position, argument in enumerate(blocks[0].arguments):
        if argument not in used:
            yield partial(drop, position, inputs, [blocks[0].arguments])


def _op_edits(function: Op, block: Block, op: Op, used: set[Value]) -> Iterator[Edit]:
    def replace(ops: list[Op], old: list[Value], new: list[Value]) -> None:
        position = block.ops.index(op)
        block.ops[position : position + 1] = ops
        _substitute(function, old, new)

    needed = [result for result in op.results if result in used]
    if not needed:
        yield partial(replace, [], [], [])
    elif op.name not in CONSTANTS:
        if len(needed) == 1:
            arguments = function.regions[0].blocks[0].arguments
            alike = [v for v in dict.fromkeys(op.operands + arguments) if v.type == needed[0].type]
            for value in alike[:_MAX_REPLACEMENTS]:
                yield partial(replace, [], needed, [value])
        for number in (0, 1) if all(is_scalar(value.type) for value in needed) else ():
            yield partial(replace, [_constant(value, number) for value in needed], [], [])
    for body in (region.blocks[0] for region in op.regions if len(region.blocks) == 1):
        if (run_once := _run_once(op, body)) is not None:
            arguments, results = run_once
            old = op.results + body.arguments
            first = dict(zip(body.arguments, arguments, strict=True))
            yield partial(
                replace, body.ops[:-1], old, [first.get(v, v) for v in results] + arguments
            )
    if op.name == "scf.while" and len(op.regions[1].blocks[0].ops) > 1:
        yield partial(_merge_while_regions, function, op)
    for position, result in enumerate(op.results):
        if op.name in _ARMS and result not in used:
            yield partial(_drop_result, op, position)
    for flag in FLAG_PROPERTIES:
        if flag in op.properties:
            yield partial(op.properties.__delitem__, flag)


def _run_once(op: Op, body: Block) -> tuple[list[Value], list[Value]] | None:
    """The arguments and results of `body`, if it can take its op's place."""
    yielded = body.ops[-1].operands if body.ops else []
    if op.name in _ARMS:
        return [], yielded
    if op.name == "scf.for":
        return op.operands[:1] + op.operands[3:], yielded
    if op.name == "scf.while" and body is op.regions[0].blocks[0]:
        return op.operands, yielded[1:]
    return None


def _merge_while_regions(function: Op, loop: Op) -> None:
    """Move the body ahead of the condition, from where it can take the loop's place."""
    before, after = (region.blocks[0] for region in loop.regions)
    before.ops[-1:-1], after.ops = after.ops[:-1], after.ops[-1:]
    after.ops[0].operands = list(loop.operands)
    _substitute(function, after.arguments, before.ops[-1].operands[1:])


def _constant(result: Value, number: int) -> Op:
    text = attribute_text(float(number) if result.type in FORMATS else number, result.type)
    return Op("arith.constant", [], [result], {"value": text})


def _drop_result(op: Op, position: int) -> None:
    del op.results[position]
    for region in op.regions:
        for block in region.blocks:
            if block.ops[-1].name == "scf.yield":
                del block.ops[-1].operands[position]


def _substitute(function: Op, old: list[Value], new: list[Value]) -> None:
    replacements = dict(zip(old, new, strict=True))
    for op in function.walk():
        op.operands = [replacements.get(value, value) for value in op.operands]


def _branch_edits(function: Op, region: Region, block: Block) -> Iterator[Edit]:
    branch = block.ops[-1]

    def always(target: Block, operands: list[Value]) -> None:
        block.ops[-1] = Op("cf.br", operands, successors=[target])
        _drop_unreachable(region)

    def merge(target: Block) -> None:
        block.ops[-1:] = target.ops
        region.blocks.remove(target)
        _substitute(function, target.arguments, branch.operands)

    if branch.name in ("cf.cond_br", "cf.switch"):
        start = 1
        for target in branch.successors:
            yield partial(always, target, branch.operands[start : start + len(target.arguments)])
            start += len(target.arguments)
    elif branch.name == "cf.br":
        target = branch.successors[0]
        entries = sum(other.ops[-1].successors.count(target) for other in region.blocks)
        if entries == 1 and target is not block:
            yield partial(merge, target)


def _drop_unreachable(region: Region) -> None:
    reached, pending = set(), region.blocks[:1]
    while pending:
        if (block := pending.pop()) not in reached:
            reached.add(block)
            pending += block.ops[-1].successors
    region.blocks = [block for block in region.blocks if block in reached]
