"""Gives loops and basic blocks the new variables that a choice has for them."""

from __future__ import annotations

from collections.abc import Mapping

from egsink._dialects.registry import Dialects
from egsink._emission.values import Values
from egsink._forms import CountedLoop, Jump
from egsink._terms.graph import IllegalChoiceError, Place
from egsink._terms.terms import Tag
from egsink_mlir.ir import Block, Op, Value


def declare(values: Values, place: Place, block: Block, type_names: Mapping[int, str]) -> None:
    """A basic block gets its arguments later, along with the jumps to it."""
    for key, node in values.layout.variables[place].items():
        variable = values.variables[Tag.CARRIED, place, key] = Value(type_names[node.type])
        block.arguments += [variable] * bool(key[0])


def extend_counted_loop(values: Values, loop: Op, place: Place) -> None:
    form = place.scope.form
    for key in values.layout.variables[place]:
        if not isinstance(form, CountedLoop):
            raise IllegalChoiceError(f"'{loop.name}' takes no new variables")
        values.variables[Tag.FINAL, place, key] = form.add_variable(loop, *map(values.one, key))


def extend_jumps(values: Values, blocks: Mapping[Place, Block], dialects: Dialects) -> None:
    added = {
        block: [node for key, node in values.layout.variables[place].items() if not key[0]]
        for place, block in blocks.items()
    }
    jumps = []
    for place, end in ((place, block.ops[-1]) for place, block in blocks.items()):
        if not any(added[target] for target in end.successors):
            continue
        form = dialects.describe(end).form
        nodes = (node for target in end.successors for node in added[target])
        if not isinstance(form, Jump) or not all(place in node.ends for node in nodes):
            raise IllegalChoiceError("an edge has no value for a new argument")
        passed = [
            given + [values.one(n.operands[1 + n.ends.index(place)]) for n in added[target]]
            for given, target in zip(form.passed(end), end.successors, strict=True)
        ]
        jumps.append((form, end, passed))
    for block, nodes_of_block in added.items():
        block.arguments += (values.variables[n.tag, n.place, n.operands] for n in nodes_of_block)
    for form, end, passed in jumps:
        form.set_passed(end, passed)
