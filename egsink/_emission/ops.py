"""Builds single ops: from a kind, as a constant, or as a copy."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._analysis import control
from egsink._lowering.catalog import PREDICATED, bits_float
from egsink._rulebook.signatures import signature_of
from egsink._terms.graph import IllTypedError
from egsink._terms.terms import Kind
from egsink_mlir import types
from egsink_mlir.ir import Block, Op, Region, Value


def like(source: Op | None, name: str, operands: list[Value]) -> Op:
    """A new op that stands where `source` stood, with its attributes if it is the same op."""
    op = Op(name, operands)
    if source is not None:
        op.location, op.line, op.column = source.location, source.line, source.column
        if source.name == name:
            op.properties, op.attributes = dict(source.properties), dict(source.attributes)
    return op


def from_kind(kind: Kind, operands: list[Value], origin: Op | None, type: str) -> Op:
    """`origin` gives the location and the names. `type` serves a kind that has no template."""
    op = like(origin, kind.name, operands)
    template = kind.template
    if template is None:
        op.properties, op.attributes, op.results = {}, {}, [Value(type)]
        if kind.name in PREDICATED:
            op.properties["predicate"] = f"{kind.variant} : i64"
    else:
        op.name = template.name
        op.properties, op.attributes = dict(template.properties), dict(template.attributes)
        op.results = [Value(result.type) for result in template.results]
        if template.regions:
            own = len(template.operands)
            captured = dict(zip(control.captured_values(template), operands[own:], strict=True))
            op.operands, op.regions = operands[:own], copy_regions(template, captured)
    if origin is not None and len(origin.results) == len(op.results):
        for result, named in zip(op.results, origin.results, strict=True):
            result.name = named.name
    return op


def check_operands(kind: Kind, operands: list[Value]) -> None:
    """Where nothing says which types an op takes, it takes those that it has in the input."""
    template = kind.template
    if not kind.attributes and signature_of(kind.name).shape != "unknown":
        return
    if template is not None:
        known = template.operands + (control.captured_values(template) if template.regions else [])
        expected, found = ([value.type for value in values] for values in (known, operands))
        if found != expected:
            cause = f"a rule gave '{template.name}' the operands ({', '.join(found)})"
            raise IllTypedError(f"{cause} in place of ({', '.join(expected)})")


def sample_op(kind: Kind, operands: int, type_names: Mapping[int, str]) -> Op:
    """An op of a kind that only rules made, for a cost model to look at."""
    values = [Value(type_names[kind.operand_type]) for _ in range(operands)]
    return from_kind(kind, values, None, type_names[kind.type])


def constant(type: str, number: int) -> Op:
    if type == "i1":
        text = name = "true" if number else "false"
    elif types.is_float(type):
        mantissa, _, exponent = repr(bits_float(number)).partition("e")
        point = "" if "." in mantissa else ".0"
        text, name = f"{mantissa}{point}{exponent and 'e'}{exponent} : {type}", "cst"
    else:
        text, name = f"{number} : {type}", f"c{number}" if type == "index" else f"c{number}_{type}"
    return Op("arith.constant", [], [Value(type, name)], {"value": text})


def copy_op(op: Op, blocks: dict[Block, Block] | None = None) -> Op:
    """A deep copy of an op that captures nothing. `blocks` receives the copy of each block."""
    return _Copier({}, op, {} if blocks is None else blocks).op(op)


def copy_regions(op: Op, captured: Mapping[Value, Value]) -> list[Region]:
    return _Copier(captured, op, {}).op(op).regions


class _Copier:
    def __init__(
        self, captured: Mapping[Value, Value], root: Op, blocks: dict[Block, Block]
    ) -> None:
        self._values = values = dict(captured)
        self._blocks = blocks
        # Definitions come first, because a use may precede its definition.
        for op in root.walk():
            values.update((value, Value(value.type, value.name)) for value in op.results)
            for block in (block for region in op.regions for block in region.blocks):
                arguments = [Value(a.type, a.name, a.location) for a in block.arguments]
                values.update(zip(block.arguments, arguments, strict=True))
                blocks[block] = Block(arguments, [], block.name)

    def op(self, source: Op) -> Op:
        op = like(source, source.name, [self._values.get(v, v) for v in source.operands])
        op.results = [self._values[value] for value in source.results]
        op.successors = [self._blocks.get(block, block) for block in source.successors]
        for region in source.regions:
            op.regions.append(Region([self._blocks[block] for block in region.blocks]))
            for block in region.blocks:
                self._blocks[block].ops = [self.op(inner) for inner in block.ops]
        return op
