"""The affine dialect."""

from __future__ import annotations

import re
from itertools import islice
from typing import TYPE_CHECKING

from .. import _literals, attributes
from .._brackets import Fault, split_list
from .._elements import read_carried, write_carried
from .._forms import Draft, Element, View, type_list, types_of
from .._properties import ATTRIBUTE, Integer, Lossy, Unit
from .._scanner import SUFFIX, Use
from .._syntax import Dialect
from ..ir import Op, Value
from ._maps import AffineMap, affine_map
from .memref import ATOMIC_KIND, CELL, PREFETCH

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("affine")

_NAME = rf"%({SUFFIX}(?:#[0-9]+)?)"
_VALUE = re.compile(rf"//.*|\bsymbol\s*\(\s*{_NAME}\s*\)|{_NAME}|\b([ds][0-9]+)\b", re.ASCII)
_VARIABLE = re.compile(r"\b([ds])([0-9]+)")
_ONE_SYMBOL = AffineMap(0, 1, ["s0"])


def _printable_map(text: str, keyword: str = "affine_map") -> AffineMap:
    map = affine_map(text, keyword)
    if map is None:
        raise Lossy
    return map


def _counter(view: View, counter: Value) -> str:
    return " ".join(filter(None, [view.names.of(counter), counter.location]))


@dialect.directive
class Applied(Element):
    """`map(%dimensions)[%symbols]`."""

    def __init__(self, group: str, property: str, keyword: str = "affine_map") -> None:
        self.group = group
        self.property = property
        self.keyword = keyword

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        text = draft.op.properties[self.property] = parser.attribute()
        map = affine_map(text, self.keyword)
        if map is None:
            raise Fault(f"expected an {self.keyword}", start)
        dimensions = parser.enclosed("()", parser.use)
        symbols = parser.enclosed("[]", parser.use) if parser.at("[") else []
        if (len(dimensions), len(symbols)) != map[:2]:
            raise Fault(f"this takes {map.dimensions} dimensions and {map.symbols} symbols", start)
        draft.uses[self.group] = dimensions + symbols

    def write(self, view: View) -> None:
        text, values = view.take(self.property), view.groups[self.group]
        map = _printable_map(text, self.keyword)
        if len(values) != map.dimensions + map.symbols:
            raise Lossy
        view.write(f"{text}({view.values(values[: map.dimensions])})")
        if map.symbols:
            view.write(f"[{view.values(values[map.dimensions :])}]")


@dialect.directive
class Bound(Applied):
    """A loop's bound: a number, a value, or a map, after `prefix` if it has several results."""

    def __init__(self, group: str, property: str, prefix: str) -> None:
        super().__init__(group, property)
        self.prefix = prefix

    def read(self, parser: Parser, draft: Draft) -> None:
        parser.accept_word(self.prefix)
        if parser.at("#") or parser.at("affine_map"):
            super().read(parser, draft)
        elif parser.at("%"):
            draft.uses[self.group] = [parser.use()]
            draft.op.properties[self.property] = _ONE_SYMBOL.text()
        else:
            draft.op.properties[self.property] = AffineMap(0, 0, [str(parser.integer())]).text()

    def write(self, view: View) -> None:
        map = _printable_map(view.properties.get(self.property, ""))
        values = view.groups[self.group]
        if map == _ONE_SYMBOL and len(values) == 1:
            short = view.values(values)
        elif map[:2] == (0, 0) and not values and re.fullmatch(r"-?\d+", ",".join(map.results)):
            short = map.results[0]
        else:
            view.write(f"{self.prefix} " if len(map.results) > 1 else "")
            super().write(view)
            return
        view.take(self.property)
        view.write(short)


@dialect.directive
class ForHeader(Element):
    """`%i = lower to upper step 2 iter_args(...) -> (...)`."""

    lower = Bound("lower", "lowerBoundMap", "max")
    upper = Bound("upper", "upperBoundMap", "min")
    step = Integer("index")

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.arguments = [parser.counter()]
        parser.expect("=")
        self.lower.read(parser, draft)
        parser.expect_word("to")
        self.upper.read(parser, draft)
        has_step = parser.accept_word("step")
        draft.op.properties["step"] = self.step.read(parser) if has_step else "1 : index"
        read_carried(parser, draft, "iter_args", "inits")

    def write(self, view: View) -> None:
        counter, *carried = view.name_arguments(
            ["index", *types_of(view.groups["inits"])], located=1
        )
        view.write(f"{_counter(view, counter)} = ")
        self.lower.write(view)
        view.write(" to ")
        self.upper.write(view)
        if (step := self.step.write(view.take("step"))) != "1":
            view.write(f" step {step}")
        write_carried(view, "iter_args", "inits", carried)


def _read_expressions(
    parser: Parser, text: str, start: int, *, one_role: bool
) -> tuple[str, list[Use]]:
    """The map and its operands for `%i + 1, symbol(%n)`.

    With `one_role`, a value stays the dimension or symbol that it was at first.
    """
    variables: dict[tuple[str, str], str] = {}
    operands: dict[str, list[Use]] = {"d": [], "s": []}

    def variable(match: re.Match[str]) -> str:
        if match[3]:
            raise Fault(f"expected a value, found '{match[3]}'", start + match.start())
        if not match.lastindex:
            return ""
        role, name = "s" if match[1] else "d", match[match.lastindex].removesuffix("#0")
        key = "" if one_role else role, name
        if key not in variables:
            variables[key] = f" {role}{len(operands[role])} "
            operands[role].append((name, start))
        return variables[key]

    body = _VALUE.sub(variable, text)
    map = AffineMap(len(operands["d"]), len(operands["s"]), [body]).text()
    try:
        return parser.canonical(map, "attribute", start), operands["d"] + operands["s"]
    except Fault:
        raise Fault("malformed affine expression", start) from None


def _written_expressions(view: View, map: AffineMap, values: list[Value]) -> list[str]:
    """The map's results in terms of its operands, if reading them gives the same map again."""
    seen = list(dict.fromkeys(_VARIABLE.findall(" ".join(map.results))))
    in_order = [("d", str(i)) for i in range(map.dimensions)]
    in_order += [("s", str(i)) for i in range(map.symbols)]
    if sorted(seen, key=lambda variable: variable[0]) != in_order:
        raise Lossy
    if len(in_order) != len(values):
        raise Lossy
    # A value that stands twice is read as one operand: the same meaning, but another map.
    if len(set(values)) < len(values) and not _reduces_by_keyword(view.op):
        raise Lossy

    def operand(match: re.Match[str]) -> str:
        if match[1] == "d":
            return view.names.of(values[int(match[2])])
        return f"symbol({view.names.of(values[map.dimensions + int(match[2])])})"

    written = [_VARIABLE.sub(operand, result) for result in map.results]
    # MLIR 22 cannot read `%r#1` in an expression after it has seen any result of `%r` there.
    stems = re.findall(rf"%({SUFFIX})#", " ".join(written))
    if len(set(stems)) < len(stems):
        raise Lossy
    return written


def _read_subscripts(parser: Parser) -> tuple[str, list[Use]]:
    start = parser.position
    text = parser.bracketed() if parser.at("[") else parser.fail("'['")
    return _read_expressions(parser, text[1:-1], start + 1, one_role=True)


@dialect.directive
class Subscripts(Element):
    """`[%i + 1, symbol(%n)]`."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.op.properties["map"], draft.uses["indices"] = _read_subscripts(parser)

    def write(self, view: View) -> None:
        results = _written_expressions(
            view, _printable_map(view.take("map")), view.groups["indices"]
        )
        view.write(f"[{', '.join(results)}]")


@dialect.directive
class Transfer(Element):
    """A memref with subscripts for each of the named maps, then values, then the memrefs' types.

    These ops keep their maps as plain attributes, and have no dictionary.
    """

    def __init__(self, *maps: str) -> None:
        self.maps = maps

    def read(self, parser: Parser, draft: Draft) -> None:
        uses = draft.uses["operands"] = []
        memrefs = []
        for name in self.maps:
            memrefs.append(len(uses))
            uses.append(parser.use())
            draft.op.attributes[name], indices = _read_subscripts(parser)
            uses += indices
            parser.expect(",")
        uses += parser.separated(parser.use)
        parser.expect(":")
        start = parser.position
        listed = parser.types()
        if len(listed) != len(memrefs):
            raise Fault(f"expected {len(memrefs)} types", start)
        by_position = dict(zip(memrefs, listed, strict=True))
        draft.types["operands"] = [by_position.get(i, "index") for i in range(len(uses))]

    def write(self, view: View) -> None:
        rest, memrefs = view.op.operands, []
        for name in self.maps:
            map = _printable_map(view.attributes.pop(name, ""))
            end = 1 + map.dimensions + map.symbols
            if len(rest) <= end:
                raise Lossy
            results = _written_expressions(view, map, rest[1:end])
            view.write(f"{view.names.of(rest[0])}[{', '.join(results)}], ")
            memrefs.append(rest[0])
            rest = rest[end:]
        if [value for value in view.op.operands if value.type != "index"] != memrefs:
            raise Lossy
        view.write(f"{view.values(rest)} : {type_list(memrefs)}")


@dialect.directive
class ParallelHeader(Element):
    """`(%i) = (max(0, %a)) to (8) step (2) reduce ("addf")`."""

    sides = (("lower", "max", " = "), ("upper", "min", " to "))

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.arguments = parser.enclosed("()", parser.counter)
        draft.uses["bounds"] = []
        parser.expect("=")
        self._read_bounds(parser, draft, "lower", "max")
        parser.expect_word("to")
        self._read_bounds(parser, draft, "upper", "min")
        steps = [1] * len(draft.arguments)
        if parser.accept_word("step"):
            steps = parser.enclosed("()", parser.integer)
        kinds = []
        if parser.accept_word("reduce"):
            kinds = parser.enclosed("()", lambda: ATOMIC_KIND.read(parser).partition(" ")[0])
        draft.op.properties.update(steps=str(steps), reductions=f"[{', '.join(kinds)}]")

    def _read_bounds(self, parser: Parser, draft: Draft, side: str, keyword: str) -> None:
        start = parser.position
        text = parser.bracketed() if parser.at("(") else parser.fail("'('")
        groups = []
        for bound in split_list(re.sub(r"//.*", "", text[1:-1])):
            several = re.fullmatch(rf"{keyword}\s*\((.*)\)", bound, re.DOTALL)
            groups.append(split_list(several[1]) if several else [bound])
        flat = ", ".join(expression for group in groups for expression in group)
        map, uses = _read_expressions(parser, flat, start, one_role=False)
        draft.uses["bounds"] += uses
        draft.op.properties[f"{side}BoundsMap"] = map
        draft.op.properties[f"{side}BoundsGroups"] = _group_sizes([len(group) for group in groups])

    def write(self, view: View) -> None:
        steps = split_list(view.take("steps")[1:-1])
        located = len(steps) if _reduces_by_keyword(view.op) else 0
        counters = view.name_arguments(["index"] * len(steps), located=located)
        view.write(f"({', '.join(_counter(view, counter) for counter in counters)})")
        rest = view.op.operands
        for side, keyword, before in self.sides:
            map = _printable_map(view.take(f"{side}BoundsMap"))
            count = map.dimensions + map.symbols
            results = iter(_written_expressions(view, map, rest[:count]))
            rest = rest[count:]
            text = view.take(f"{side}BoundsGroups")
            sizes = [int(size) for size in attributes.dense_elements(text) or ()]
            sizes *= len(steps) if len(sizes) == 1 else 1
            if text != _group_sizes(sizes) or sum(sizes) != len(map.results):
                raise Lossy
            if any(size < 1 for size in sizes):
                raise Lossy
            groups = [(size, ", ".join(islice(results, size))) for size in sizes]
            bounds = (group if size == 1 else f"{keyword}({group})" for size, group in groups)
            view.write(f"{before}({', '.join(bounds)})")
        if rest or not all(step.isdigit() for step in steps):
            raise Lossy
        if set(steps) - {"1"}:
            view.write(f" step ({', '.join(steps)})")
        if kinds := split_list(view.take("reductions")[1:-1]):
            words = (_literals.quoted(ATOMIC_KIND.write(f"{kind} : i64")) for kind in kinds)
            view.write(f" reduce ({', '.join(words)})")


def _reduces_by_keyword(op: Op) -> bool:
    return ATOMIC_KIND.has_keyword(op.get("reductions"))


def _group_sizes(sizes: list[int]) -> str:
    return _literals.elements(f"dense<{sizes or ''}>", f"tensor<{len(sizes)}xi32>")


MAP = {"map": ATTRIBUTE}
ACCESS = "$memref@Subscripts()"
BASIS = {"static_basis": ATTRIBUTE}

dialect.op("apply min max", "inputs*: index -> result: index", " @Applied(inputs, map)$attrs", MAP)
dialect.op("yield", "values* ->", "$attrs{ $values : !values}", terminator=True)
dialect.op(
    "for",
    "lower*: index, upper*: index, inits* -> results*",
    " @ForHeader() @NextRegion()$attrs",
    dict.fromkeys(["lowerBoundMap", "upperBoundMap", "step"], ATTRIBUTE),
    segments=True,
    ends_with="affine.yield",
)
dialect.op(
    "if",
    "inputs*: index -> results*",
    " @Applied(inputs, condition, affine_set)@Results() @NextRegion()@Else()$attrs",
    {"condition": ATTRIBUTE},
    were_attributes="condition",
    ends_with="affine.yield",
)
dialect.op(
    "parallel",
    "bounds*: index -> results*",
    " @ParallelHeader()@Results() @NextRegion()$attrs",
    dict.fromkeys(
        [
            *(f"{side}Bounds{part}" for side in ("lower", "upper") for part in ("Map", "Groups")),
            "steps",
            "reductions",
        ],
        ATTRIBUTE,
    ),
    stays_custom=_reduces_by_keyword,
    unnumbered=lambda op: op.operands if _reduces_by_keyword(op) else [],
    ends_with="affine.yield",
)
dialect.op("load", f"{CELL} -> result: element(memref)", f" {ACCESS}$attrs : !memref", MAP)
dialect.op("store", f"value: element(memref), {CELL} ->", f" $value, {ACCESS}$attrs : !memref", MAP)
dialect.op("vector_load", f"{CELL} -> result", f" {ACCESS}$attrs : !memref, !result", MAP)
dialect.op("vector_store", f"value, {CELL} ->", f" $value, {ACCESS}$attrs : !memref, !value", MAP)
dialect.op(
    "prefetch",
    f"{CELL} ->",
    f" {ACCESS}, $isWrite, locality<$localityHint>, $isDataCache$attrs : !memref",
    {**PREFETCH, **MAP},
)
dialect.op("dma_start", "operands* ->", " @Transfer(src_map, dst_map, tag_map)")
dialect.op("dma_wait", "operands* ->", " @Transfer(tag_map)")
dialect.op(
    "delinearize_index",
    "linear: index, basis*: index -> results*",
    " $linear into @MixedTuple(basis, static_basis)$attrs : !results",
    BASIS,
)
dialect.op(
    "linearize_index",
    "indices*: index, basis*: index -> result: index",
    "{ disjoint$disjoint} [$indices] by @MixedTuple(basis, static_basis)$attrs : !result",
    {"disjoint": Unit(default="false"), **BASIS},
    segments=True,
)
