"""Instantiates a value rule's pattern: with each type, op, predicate, flag and constant."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import TypeVar

from egsink._base.flags import OVERFLOW, as_properties
from egsink._dialects.conditions import element_of
from egsink._dialects.registry import Dialects
from egsink._interpreter.floats import FORMATS
from egsink._interpreter.values import width_of
from egsink._rulebook.actions import CLAIMS
from egsink._rulebook.files import Rule
from egsink._rulebook.rulebook import Rulebook
from egsink._rulebook.sexp import Expression, Form, form, head, is_variable, show
from egsink._rulebook.signatures import predicates_of, signature_of
from egsink._rulecheck.expressions import Tree, argument, constant, sized
from egsink._rulecheck.samples import any_number, numbers_of
from egsink._terms.terms import bits_float
from egsink_mlir import types
from egsink_mlir.layout import DEFAULT_INDEX_WIDTH

SMALL, LARGE = 2500, 200
"""How many instances are tried around one type. If there are more, they are sampled."""
WIDE_CONSTANTS = 4
MAX_DEPTH = 2
"""How many helper relations deep an operand is instantiated."""

# Each type, its share, and the types that it is cast to and from.
_TYPES = {
    "i4": (SMALL, ("i2", "i8", "index")),
    "i3": (SMALL, ("i2", "i4")),
    "i2": (SMALL, ("i3", "f16")),
    "i1": (SMALL, ("i2", "i4", "f32")),
    "i8": (LARGE, ("i16", "i32", "f16")),
    "i24": (LARGE, ("i7", "i33", "index")),
    "i32": (LARGE, ("i8", "i64", "index", "f32")),
    "i64": (LARGE, ("i32", "index", "f64")),
    "index": (LARGE, ("i32", "i64")),
    "f32": (LARGE, ("f16", "f64", "i32")),
    "f16": (LARGE, ("f32", "i8")),
    "f64": (LARGE, ("f32", "i64")),
    "vector<2xi4>": (LARGE, ("vector<2xi1>", "vector<2xi2>", "vector<2xi8>")),
    "vector<2xf32>": (LARGE, ("vector<2xi1>", "vector<2xf64>", "vector<2xi32>")),
}
_WITH_NARROW_INDEX = {"index": (LARGE, ("i8", "i32", "i64"))}
_STRUCTURE = frozenset(
    ("In", "Gamma", "Branch", "Get", "Nest", "Exit", "Scope", "Cons", "loads", "spelled", "Type")
)
_FLAGS = {
    **dict.fromkeys(("arith.addi", "arith.subi", "arith.muli", "arith.shli"), OVERFLOW),
    **dict.fromkeys(("arith.divsi", "arith.divui", "arith.shrsi", "arith.shrui"), ("exact",)),
}

T = TypeVar("T")
Instance = tuple[Tree, ...]


def is_value_rule(rule: Rule) -> bool:
    """Whether it claims something of plain ops, in one scope, wherever they stand."""
    matches_values = not rule.reads.isdisjoint(("Op", "Const", "Poison"))
    is_scalar = rule.writes.isdisjoint(("Made", "Fresh", "Type"))
    return is_local(rule) and matches_values and is_scalar and not rule.writes.isdisjoint(CLAIMS)


def is_local(rule: Rule) -> bool:
    return not any(name in _STRUCTURE or name.startswith("try-") for name in rule.reads)


def instances(
    rule: Rule,
    rulebook: Rulebook,
    dialects: Dialects,
    seed: int,
    limit: int = SMALL,
    index_width: int = DEFAULT_INDEX_WIDTH,
) -> list[Tree]:
    """Expressions that the rule may match. Its guards decide which of them it does."""
    builder = _Builder(rule, rulebook, dialects, index_width)
    found: dict[Tree, None] = {}
    named = _named_types(rule)
    every = dict.fromkeys(named, (LARGE, ("i8", "i64"))) | _TYPES
    is_narrow = index_width != DEFAULT_INDEX_WIDTH
    for type, (share, partners) in (_WITH_NARROW_INDEX if is_narrow else every).items():
        has_partners = builder.has_casts or type.startswith("vector")
        builder.types = list(dict.fromkeys((type, "i1", *(*partners, *named) * has_partners)))
        for instance in _explore(builder.build, min(share, limit), Random(seed)):
            found.update(dict.fromkeys(instance))
    if is_narrow:
        return [tree for tree in found if any(each.type == "index" for each in tree.walk())]
    return list(found)


def numbers_in(rule: Form) -> list[int]:
    """Its own numbers and their neighbours, near which a guard or a result may change."""
    written = re.findall(r"(?<=[\s\[])-?[0-9]+(?=[\s)\]}])", show(rule))
    return [int(number) + step for number in written for step in (-1, 0, 1)]


def _named_types(rule: Rule) -> list[str]:
    widths = re.findall(r"(?::type i?|:from i?|\(integer \S+ )([0-9]+)[\s)]", show(rule.written))
    return [f"i{width}" for width in dict.fromkeys(widths) if 0 < int(width) <= 64]


class _MisfitError(Exception):
    """The choices so far give no valid program."""


class _Choices:
    """Follows a path through a tree of choices, and then goes on at random or by first options."""

    def __init__(self, path: list[int], chance: Random | None = None) -> None:
        self.path = path
        self.widths: list[int] = []
        self._chance = chance

    def __call__(self, options: Sequence[T]) -> T:
        if not options:
            raise _MisfitError
        depth = len(self.widths)
        if depth == len(self.path):
            self.path.append(self._chance.randrange(len(options)) if self._chance else 0)
        self.widths.append(len(options))
        return options[self.path[depth]]

    def next_path(self) -> list[int]:
        """Empty after the last."""
        path = self.path[: len(self.widths)]
        while path and path[-1] + 1 == self.widths[len(path) - 1]:
            path.pop()
        return [*path[:-1], path[-1] + 1] if path else []


def _explore(build: Callable[[_Choices], Instance], limit: int, chance: Random) -> list[Instance]:
    def attempt(choices: _Choices) -> Iterator[Instance]:
        with contextlib.suppress(_MisfitError):
            yield build(choices)

    found: list[Instance] = []
    path: list[int] = []
    for _ in range(limit):
        found += attempt(choices := _Choices(path))
        if not (path := choices.next_path()):
            return found
    return [instance for _ in range(limit) for instance in attempt(_Choices([], chance))]


class _Builder:
    def __init__(
        self, rule: Rule, rulebook: Rulebook, dialects: Dialects, index_width: int, depth: int = 0
    ) -> None:
        self._index_width = index_width
        self.types: list[str] = []
        self._landmarks = numbers_in(rule.written)
        self._terms: dict[str, Form] = {}
        self._roots: list[Expression] = []
        for fact in rule.query:
            self._note(fact)
        inner = {slot for term in self._terms.values() for slot in _slots(term)}
        self._roots = [root for root in self._roots if show(root) not in inner]
        self._names = _NameRanges(rule, rulebook, dialects)
        kinds = [self._kind(op) for fact in rule.query for op in _ops(fact)]
        self.has_casts = any(
            signature_of(n).cast for kind in kinds for n in self._names.of(kind[1])
        )
        self._sources: dict[str, list[tuple[_Builder, Expression]]] = {}
        """For a variable that a helper relation constrains, what the helper's rules match there."""
        operands = {slot for slot in inner if slot not in self._terms}
        for variable, helper, term in (
            _helpers(rule, operands, rulebook) if depth < MAX_DEPTH else ()
        ):
            builder = _Builder(helper, rulebook, dialects, index_width, depth + 1)
            if builder.shapes(term):
                self._sources.setdefault(variable, []).append((builder, term))
                self.has_casts |= builder.has_casts
        self._fitting: dict[tuple[str, str, int], list[str]] = {}
        self._choose = _Choices([])
        self._made: dict[str, Tree | None] = {}
        self._picked: dict[str, object] = {}

    def _note(self, fact: Expression) -> None:
        if head(fact) != "=":
            self._roots += _outermost_ops(fact)
            return
        for side, other in ((fact[1], fact[2]), (fact[2], fact[1])):
            if head(other) == "value-of" and isinstance(other[1], str):
                self._terms.setdefault(other[1], form("Int", side))
            elif isinstance(side, str) and head(other) in ("Op", "Const", "Poison", "Kind"):
                assert isinstance(other, Form)
                self._terms[side] = other
                self._roots += [side] * (head(other) != "Kind")
            elif head(other) == "Op":
                self._roots.append(other)

    def build(self, choose: _Choices) -> Instance:
        self._choose, self._made, self._picked = choose, {}, {}
        return tuple([self._tree(root, choose(self.types)) for root in self._roots])

    def shapes(self, term: Expression) -> bool:
        """Whether the rule says anything about the form of this term."""
        return isinstance(term, str) and (term in self._terms or term in self._sources)

    def _leaf(self, variable: str, type: str) -> Tree:
        source: tuple[_Builder, Expression] | None = self._choose(
            [None, *self._sources.get(variable, ())]
        )
        if source is None:
            return argument(variable.partition("~")[0], type)
        helper, term = source
        return helper.build_term(term, type, self.types, self._choose)

    def build_term(self, term: Expression, type: str, types: list[str], choose: _Choices) -> Tree:
        self.types, self._choose, self._made, self._picked = types, choose, {}, {}
        return self._tree(term, type)

    def _pick(self, variable: Expression, options: Sequence[T]) -> T:
        """One choice for each variable, wherever it appears."""
        key = show(variable)
        if key not in self._picked:
            self._picked[key] = self._choose(options)
        try:
            return options[options.index(self._picked[key])]
        except ValueError:
            raise _MisfitError from None

    def _tree(self, term: Expression, type: str) -> Tree:
        if isinstance(term, str):
            if term not in self._made:
                self._made[term] = None  # A pattern may hold itself, and no program does.
                is_leaf = term not in self._terms
                self._made[term] = (
                    self._leaf(term, type) if is_leaf else self._tree(self._terms[term], type)
                )
            tree = self._made[term]
            if tree is None or tree.type != type:
                raise _MisfitError
            return tree
        name = head(term)
        if name == "Op":
            return self._op(term, type)
        if name == "Poison":
            return Tree("ub.poison", type)
        if (
            name not in ("Int", "Const")
            or types.shaped(type)
            or (name == "Int" and type in FORMATS)
        ):
            raise _MisfitError
        number = term[-1]
        if isinstance(number, Form) or is_variable(number):
            options = self._constants(sized(type, self._index_width))
            return constant(self._pick(f"{show(number)} {type}", options), type, self._index_width)
        if type in FORMATS:
            return constant(FORMATS[type].round(bits_float(int(number))), type)
        return constant(int(number) % (1 << (width_of(type) or 1)), type)

    def _constants(self, type: str) -> list[int | float]:
        if type in FORMATS:
            return [n for n in numbers_of(type) if math.isfinite(n)]
        near = (n % (1 << (width_of(type) or 1)) for n in self._landmarks)
        wide = (any_number(type, Random(seed)) for seed in range(WIDE_CONSTANTS))
        return list(dict.fromkeys((*numbers_of(type), *near, *wide)))

    def _kind(self, op: Form) -> Form:
        kind = op[2] if isinstance(op[2], Form) else self._terms.get(op[2])
        if kind is not None and head(kind) == "Kind":
            return kind
        return form("Kind", *(f"{show(op[2])}~{column}" for column in range(5)))

    def _op(self, op: Form, type: str) -> Tree:
        _, names, stated, stated_last, variant, attributes = self._kind(op)
        slots = [slot for slot in op[4:] if head(slot) != "None"]
        fitting = self._fitting.get(key := (show(names), type, len(slots)))
        if fitting is None:
            fitting = [n for n in self._names.of(names) if can_give(n, type, len(slots))]
            self._fitting[key] = fitting
        name = self._pick(names, fitting) if is_variable(show(names)) else self._choose(fitting)
        signature = signature_of(name)
        if _fixed_type(stated) not in (None, type):
            raise _MisfitError
        last = type
        if signature.shape in ("compare", "cast"):
            sources = [fixed] if (fixed := _fixed_type(stated_last)) else self.types
            last = self._choose([source for source in sources if can_take(name, source, type)])
        properties: tuple[tuple[str, str], ...] = ()
        if predicates_of(name):
            is_fixed = isinstance(variant, str) and not is_variable(variant)
            predicate = (
                variant if is_fixed else self._pick(variant, range(len(predicates_of(name))))
            )
            properties = (("predicate", f"{predicate} : i64"),)
        elif attributes != "0":
            flags = self._choose([[], *([flag] for flag in _FLAGS.get(name, ()))])
            properties = tuple(as_properties(flags).items())
        operand_types = [last] * len(slots[: signature.operands])
        if signature.shape == "select":
            operand_types[0] = self._choose(["i1", "vector<2xi1>"][: 1 + bool(types.shaped(type))])
        operands = tuple([self._tree(*pair) for pair in zip(slots, operand_types, strict=False)])
        return Tree(name, type, operands, properties)


class _NameRanges:
    """The ops that a name in a pattern stands for."""

    def __init__(self, rule: Rule, rulebook: Rulebook, dialects: Dialects) -> None:
        self._all = [
            name
            for dialect in ("arith", "index", "math")
            for name in dialects.names(dialect)
            if name.startswith(dialect) and "constant" not in name
            if signature_of(name).shape != "unknown"
        ]
        stated = [action for other in rulebook.rules for action in other.actions]
        self._listed: dict[str, list[str]] = {}
        for fact in rule.query:
            rows = [row for row in stated if head(row) == head(fact)]
            for column, item in enumerate(fact):
                if column and isinstance(item, str) and rows:
                    cells = {show(row[column]) for row in rows}
                    if not all(cell[0] == '"' for cell in cells):
                        cells = {show(cell) for row in stated for cell in row}
                    self._listed[item] = [name for name in self._all if f'"{name}"' in cells]

    def of(self, name: Expression) -> list[str]:
        text = show(name)
        return [text.strip('"')] if text[0] == '"' else self._listed.get(text, self._all)


def _helpers(
    rule: Rule, variables: set[str], rulebook: Rulebook
) -> Iterator[tuple[str, Rule, Expression]]:
    """Each variable in a fact, a rule that derives such facts, and what that rule puts there."""
    pending = list(rule.query)
    for fact in pending:
        pending += (item for item in fact if isinstance(item, Form))
        name = head(fact)
        columns = [
            (k, v) for k, v in enumerate(fact) if k and isinstance(v, str) and v in variables
        ]
        if not columns or name in ("Op", "=", "type-of", "scope-of"):
            continue
        for helper in rulebook.rules:
            if helper is not rule and name in helper.writes and is_local(helper):
                for action in helper.actions:
                    row = action[1] if head(action) == "set" else action
                    if head(row) == name:
                        yield from ((variable, helper, row[k]) for k, variable in columns)


def _slots(term: Form) -> Iterator[str]:
    return (show(slot) for op in _ops(term) for slot in op[4:])


def _ops(term: Expression) -> Iterator[Form]:
    for op in _outermost_ops(term):
        yield op
        for slot in op[1:]:
            yield from _ops(slot)


def _outermost_ops(term: Expression) -> list[Form]:
    if isinstance(term, str):
        return []
    return [term] if head(term) == "Op" else [op for item in term for op in _outermost_ops(item)]


def _fixed_type(number: Expression) -> str | None:
    if isinstance(number, Form) or not number.isdecimal():
        return None
    return f"i{number}" if int(number) else "index"


def _domain(type: str) -> str:
    return "float" if element_of(type) in FORMATS else "integer"


def _bits(type: str) -> int:
    element = element_of(type)
    return FORMATS[element].width if element in FORMATS else width_of(element) or 0


def can_give(name: str, type: str, slots: int) -> bool:
    signature = signature_of(name)
    if signature.shape == "unknown":
        return False
    if (signature.operands or 0) > slots or signature.gives not in (None, _domain(type)):
        return False
    if name.startswith("index."):
        return type == "index" if signature.shape == "uniform" else not types.shaped(type)
    return signature.shape != "compare" or element_of(type) == "i1"


def can_take(name: str, source: str, target: str) -> bool:
    signature = signature_of(name)
    same_shape = bool(types.shaped(source)) == bool(types.shaped(target))
    if not same_shape or signature.takes not in (None, _domain(source)):
        return False
    indices = (source, target).count("index")
    if signature.cast in (None, "index"):
        return signature.cast is None or indices == 1
    growth = _bits(target) - _bits(source)
    fits = {"widen": growth > 0, "narrow": growth < 0, "bits": growth == 0, "convert": True}
    return not indices and fits[signature.cast]
