"""Builds single ops: from a kind, as a constant, or as a copy."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._analysis.frequency import Weights
from egsink._analysis.identity import all_operands, captured_values
from egsink._base.flags import flags_in
from egsink._dialects.conditions import element_of
from egsink._dialects.vocabulary import Spelling, Vocabulary
from egsink._terms.graph import IllegalChoiceError, IllTypedError
from egsink._terms.terms import Kind, bits_float
from egsink_mlir import types
from egsink_mlir.implied import add_flags
from egsink_mlir.ir import Block, Op, Region, Value


def like(source: Op | None, name: str, operands: list[Value]) -> Op:
    """A new op that stands where `source` stood, with its attributes if it is the same op."""
    op = Op(name, operands)
    if source is not None:
        op.location, op.line, op.column = source.location, source.line, source.column
        if source.name == name:
            op.properties, op.attributes = dict(source.properties), dict(source.attributes)
    return op


def from_kind(
    kind: Kind, operands: list[Value], type: str, vocabulary: Vocabulary, blocks: dict[Block, Block]
) -> Op:
    """`type` serves a kind that has no template. `blocks` receives the copy of each block."""
    if kind.template is not None:
        return from_template(kind.template, operands, blocks)
    spelling = vocabulary.spell(kind.name, kind.variant, operands[-1].type if operands else "")
    if spelling is None:
        raise IllegalChoiceError(f"the function's dialect has no op that means '{kind.name}'")
    op = spelled(spelling, operands, [Value(type)])
    add_flags(op, flags_in(-kind.attributes))
    return op


def spelled(spelling: Spelling, operands: list[Value], results: list[Value]) -> Op:
    return Op(spelling.name, operands, results, dict(spelling.properties))


def from_template(template: Op, operands: list[Value], blocks: dict[Block, Block]) -> Op:
    """Nothing says which other types it would take, so it must get those that it had."""
    expected, found = (
        [value.type for value in each] for each in (all_operands(template), operands)
    )
    if found != expected:
        cause = f"a rule gave '{template.name}' the operands ({', '.join(found)})"
        raise IllTypedError(f"{cause} in place of ({', '.join(expected)})")
    own = len(template.operands)
    op = like(template, template.name, operands[:own])
    op.results = [Value(result.type) for result in template.results]
    if template.regions:
        captured = dict(zip(captured_values(template), operands[own:], strict=True))
        op.regions = _Copier(captured, template, blocks).op(template).regions
    return op


def inherit(op: Op, origin: Op | None) -> None:
    """Gives it the place in the text, and the names, of the op that it stands for."""
    op.location, op.line, op.column = (
        (origin.location, origin.line, origin.column) if origin else (None, 0, 0)
    )
    if origin is not None and len(origin.results) == len(op.results):
        for result, named in zip(op.results, origin.results, strict=True):
            result.name = named.name


def constant(type: str, number: int, vocabulary: Vocabulary) -> Op:
    """For a tensor or vector, every element is that number."""
    text, name = _literal(element_of(type), number)
    if element_of(type) != type:
        text = f"dense<{text.partition(' : ')[0]}> : {type}"
    return Op(vocabulary.computing("constant").name, [], [Value(type, name)], {"value": text})


def _literal(type: str, number: int) -> tuple[str, str]:
    """The attribute, and a name for the value."""
    if type == "i1":
        text = name = "true" if number else "false"
    elif types.is_float(type):
        mantissa, _, exponent = repr(bits_float(number)).partition("e")
        point = "" if "." in mantissa else ".0"
        text, name = f"{mantissa}{point}{exponent and 'e'}{exponent} : {type}", "cst"
    else:
        text, name = f"{number} : {type}", f"c{number}" if type == "index" else f"c{number}_{type}"
    return text, name


def copy_op(op: Op, blocks: dict[Block, Block] | None = None) -> Op:
    """A deep copy of an op. `blocks` receives the copy of each block."""
    return _Copier({}, op, {} if blocks is None else blocks).op(op)


def copy_weighted(function: Op, weights: Weights) -> tuple[Op, Weights]:
    copies: dict[Block, Block] = {}
    copy = copy_op(function, copies)
    return copy, {copies[block]: weight for block, weight in weights.items() if block in copies}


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
