"""Turns the types, ops and loops that rules spelled out into ones that can be printed."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from egsink._analysis.effects import FunctionEffects
from egsink._dialects.back_end import unwrapped
from egsink._dialects.description import Description
from egsink._lowering.lowered import LoweredFunction
from egsink._lowering.spellings import REGIONS
from egsink._saturation.canonical import CanonicalTables
from egsink._terms import data
from egsink._terms.data import Data
from egsink._terms.graph import Graph, IllegalChoiceError, Node, Place
from egsink._terms.terms import ROLE_NUMBERS, Kind, Role, Tag
from egsink_mlir import parse, types, verify
from egsink_mlir.errors import Error
from egsink_mlir.implied import complete
from egsink_mlir.ir import Block, Op, Region, Value

NESTED = {
    "Nil": (),
    "Item": (1,),
    "Entry": (1, 2),
    "Integer": (),
    "Array": (0,),
    "Struct": (1,),
    "Text": (),
}
"""For each constructor of data, the columns that hold other data."""
_ROLES = {number: role for role, number in ROLE_NUMBERS.items()}
_UNKNOWN: Data = ("unknown",)


class _UnfitError(Error):
    """What a rule built is no valid op here."""


class Made:
    def __init__(self, tables: CanonicalTables, functions: Sequence[LoweredFunction]) -> None:
        self._catalog = functions[0].catalog
        self._functions = {function.root: function for function in functions}
        self._rows: dict[int, Data] = {
            row[-1]: (name, *row[:-1]) for name in NESTED for row in tables.take(name)
        }
        shaped = tables.take("Type")
        self.has_new_types = any(row[0] not in self._catalog.type_names for row in shaped)
        self._name_types(shaped)
        self.kinds: dict[int, Kind] = {}
        """By class. Each only stands in until its operands' types are known."""
        self._parts: dict[Kind, tuple[int, int]] = {}
        for name, type, results, _, attributes, role, _, eclass in tables.take("Made"):
            kind = Kind(
                -1, name, type, type, 0, 0, _ROLES.get(role, Role.VALUE), None, is_made=True
            )
            self.kinds[eclass], self._parts[kind] = kind, (results, attributes)
        self._completed: dict[object, Kind] = {}

    def _data(self, eclass: int, depth: int = 0) -> Data:
        if eclass not in self._rows or depth > len(self._rows):
            return _UNKNOWN
        name, *columns = self._rows[eclass]
        parts = (
            self._data(x, depth + 1) if k in NESTED[name] else x for k, x in enumerate(columns)
        )
        return name, *parts

    def _name_types(self, rows: list[tuple[int, str, int, int, int]]) -> None:
        """An element may be a new type itself."""
        names = self._catalog.type_names
        while ready := [row for row in rows if row[3] in names]:
            rows = [row for row in rows if row[3] not in names]
            for number, kind, shape, element, _ in ready:
                if (sizes := self._shape(shape)) is not None:
                    text = data.shaped_text(kind, sizes, self._element(element))
                    if names.setdefault(number, text) != text:
                        raise IllegalChoiceError("two types have the same number")

    def _element(self, type: int) -> str:
        has_back_end = any(each.vocabulary.back_end for each in self._functions.values())
        text = self._catalog.type_names[type]
        return unwrapped(text) if has_back_end else text

    def _shape(self, eclass: int) -> list[int] | None:
        try:
            sizes = [*data.numbers_in(self._data(eclass))]
        except ValueError:
            return None
        return sizes if min(sizes, default=0) >= data.DYNAMIC else None

    def finish(self, graph: Graph) -> None:
        """Leaves out the nodes that cannot be printed, and notes why."""
        for nodes in graph.nodes:
            for node in [node for node in nodes if self._is_unfinished(node)]:
                function = self._function_at(node.place)
                try:
                    self._finish(node, graph, function)
                except _UnfitError as error:
                    nodes.remove(node)
                    if str(error):
                        graph.mistakes.setdefault(function.op, str(error))

    def _is_unfinished(self, node: Node) -> bool:
        if node.tag is Tag.CONST:
            return node.type < data.UNREADABLE and node.type not in self._catalog.type_names
        return node.kind is not None and (
            node.kind.is_made or (node.kind.id < 0 and node.tag is Tag.NEST)
        )

    def _function_at(self, place: Place) -> LoweredFunction:
        while place.parent is not None:
            place = place.parent
        return self._functions[place.scope]

    def _finish(self, node: Node, graph: Graph, function: LoweredFunction) -> None:
        if node.kind is None:
            self._type_name(node.type)
        elif node.tag is Tag.NEST:
            self._finish_loop(node, graph, function)
        else:
            taken = tuple(self._type_of(operand, graph) for operand in node.operands)
            if (key := (node.kind, taken, function)) not in self._completed:
                self._completed[key] = self._kind(node.kind, taken, function)
            node.kind = self._completed[key]

    def _type_name(self, number: int) -> str:
        if number not in self._catalog.type_names:
            raise _UnfitError("a rule built a type that does not exist")
        return self._catalog.type_names[number]

    def _type_of(self, eclass: int, graph: Graph) -> str:
        sources = [eclass]
        for node in (node for source in sources for node in graph.nodes[source]):
            if node.tag not in (Tag.IN, Tag.USE):
                return self._type_name(node.type % data.UNREADABLE)
            sources += (each for each in node.operands if each not in sources)
        raise _UnfitError  # Nothing computes this operand, which may be as its rule means it.

    def _finish_loop(self, node: Node, graph: Graph, function: LoweredFunction) -> None:
        """Gives a fresh body its form, and the loop from which emission learns its variables."""
        vocabulary = function.vocabulary
        for exit in graph.nodes[node.operands[-1]]:
            scope = exit.place.scope
            if scope.is_fresh and scope.op is not None and scope.form is None:
                counted = vocabulary.counted_loop(like=scope.op.name)
                scope.form = counted.form if counted else None
            elif scope.is_fresh and scope.op is None:
                loop = vocabulary.branch and vocabulary.counted_loop(like=vocabulary.branch.name)
                counter, _, _, *others = (self._type_of(x, graph) for x in node.operands[:-1])
                if (
                    loop is None
                    or exit.place.scope.is_flat
                    or loop.form.inclusive
                    or loop.form.counter not in (None, counter)
                ):
                    raise _UnfitError
                block = Block([Value(type) for type in (counter, *others)])
                exit.place.scope.op = Op(loop.name, regions=[Region([block])])
                exit.place.scope.form = loop.form

    def _kind(self, bare: Kind, operands: tuple[str, ...], function: LoweredFunction) -> Kind:
        kind = Kind(-1, bare.name, bare.type, bare.type, 0, 0, bare.role, None, is_made=True)
        results, attributes = map(self._data, self._parts[bare])
        op = kind.template = Op(bare.name, [*map(Value, operands)])
        try:
            op.results = [Value(self._type_name(type)) for type in data.numbers_in(results)]
            for key, value in reversed([*data.entries_in(attributes)]):
                self._set(kind, op, key, value, function)
            complete(op)
            verify(op)
        except ValueError:
            raise _UnfitError(f"a rule gave '{op.name}' attributes that are not valid") from None
        except Error as error:
            cause = getattr(error, "cause", error)
            raise _UnfitError(f"a rule built a '{op.name}' that is not valid: {cause}") from None
        _check(kind, op, function)
        return kind

    def _set(self, kind: Kind, op: Op, key: str, value: Data, function: LoweredFunction) -> None:
        spellings, text = self._catalog.spellings, data.attribute_text(value)
        hidden = spellings.hidden.get(text)
        if isinstance(hidden, Kind):
            if key != REGIONS or hidden.template is None:
                raise ValueError
            op.regions, kind.weights = hidden.template.regions, hidden.weights
            return
        entry = function.effects.environment.dialects.entry(op.name)
        is_property = (op.name, key) in spellings.properties or (entry and key in entry.understood)
        (op.properties if is_property else op.attributes)[key] = hidden or _canonical(text)


@cache
def _canonical(text: str) -> str:
    ops = parse(f'"rule.op"() {{value = {text}, end}} : () -> ()').ops
    if len(ops) != 1 or ops[0].attributes.keys() != {"value", "end"}:
        raise ValueError
    return ops[0].attributes["value"]


def _check(kind: Kind, op: Op, function: LoweredFunction) -> None:
    """That it does no more than its place in the rule allows."""
    holder = Op("", regions=[Region([Block(op.operands, [op])])])
    known = FunctionEffects(holder, function.effects.environment)
    facts, effects = known.descriptions[op], known.total[op]
    if not facts.described:
        raise _UnfitError(f"a rule built a '{op.name}' that is not described, for {facts.misfit}")
    if facts.is_call:
        _check_call(op, facts, function)
    needs = Role.STATEMENT if effects.ordered else Role.LOAD if effects.reads else Role.VALUE
    if ROLE_NUMBERS[needs] > ROLE_NUMBERS[kind.role]:
        cause = f"a rule built a '{op.name}' with effects as a value, and not in (do ...)"
        raise _UnfitError(cause)
    if effects.pinned or effects.stack or facts.stays or facts.affine_operands:
        raise _UnfitError(f"a rule built a '{op.name}', which cannot stand just anywhere")


def _check_call(op: Op, facts: Description, function: LoweredFunction) -> None:
    """A rule may name a function that this module lacks, or that has another type in it."""
    made = function.effects.descriptions.items()
    known = {
        _type_of_call(call) for call, each in made if each.callee and each.callee == facts.callee
    }
    offered = function.effects.environment.signatures.get(facts.callee or "")
    if _type_of_call(op) not in (offered, *known):
        raise _UnfitError


def _type_of_call(call: Op) -> str:
    taken, given = ([value.type for value in each] for each in (call.operands, call.results))
    return types.function_text(taken, given)
