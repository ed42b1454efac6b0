"""The memref dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _literals, attributes, types
from .._brackets import Fault
from .._forms import Draft, Element, View, type_list
from .._properties import (
    ATTRIBUTE,
    I32,
    STRING,
    SYMBOL_NAME,
    SYMBOL_REFERENCE,
    UNIT,
    Keywords,
    Kind,
    Lossy,
    Renumbered,
)
from .._scanner import Scanner
from .._syntax import Dialect
from .._type_rules import sizes, with_shape
from ._shaped import SLICE, SLICE_PROPERTIES, declare_shared_ops

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("memref")


@dialect.directive
class GlobalValue(Element):
    """`type = dense<...>`, where the value's type is the tensor of the same shape."""

    def read(self, parser: Parser, draft: Draft) -> None:
        type = draft.op.properties["type"] = parser.type()
        if not parser.accept("="):
            return
        start = parser.position
        if parser.accept_word("uninitialized"):
            value = "unit"
        elif parser.at("#"):
            value = parser.attribute()
        elif parser.peek_word() in ("dense", "sparse", "dense_resource"):
            value = parser.spelled(
                start, _literals.elements, parser.bracketed(), _tensor_like(type)
            )
        else:
            parser.fail("'uninitialized' or elements")
        draft.op.properties["initial_value"] = value

    def write(self, view: View) -> None:
        type = view.take("type")
        view.write(type)
        value = view.properties.pop("initial_value", None)
        if value == "unit":
            view.write(" = uninitialized")
        elif value:
            if value.startswith("#") or attributes.type_of(value) != _tensor_like(type):
                raise Lossy
            view.write(" = " + value.removesuffix(f" : {_tensor_like(type)}"))


def _tensor_like(type: str) -> str:
    shaped = types.shaped(type)
    return with_shape("tensor", sizes(type), shaped.element) if shaped else type


@dialect.directive
class SameResults(Element):
    """The types of the operands, which the results have too."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.types["sources"] = draft.types["results"] = parser.types()

    def write(self, view: View) -> None:
        if not view.op.operands or type_list(view.op.operands) != type_list(view.op.results):
            raise Lossy
        view.write(type_list(view.op.operands))


@dialect.directive
class ResultIfNamed(Element):
    """Has no text. MLIR 19's op has no result, and both versions read one that names none."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.types["result"] = draft.types["memref"] if draft.is_named else []

    def write(self, view: View) -> None:
        pass


@dialect.directive
class Transfer(Element):
    """`%source[...], %target[...], %count, %tag[...], %stride, %each : types`, as one group."""

    def read(self, parser: Parser, draft: Draft) -> None:
        uses = draft.uses["operands"] = []
        memrefs = []
        for i in range(3):
            if i:
                parser.expect(",")
            if i == 2:
                uses.append(parser.use())
                parser.expect(",")
            memrefs.append(len(uses))
            uses += [parser.use(), *parser.enclosed("[]", parser.use)]
        if parser.accept(","):
            uses += parser.separated(parser.use)
        parser.expect(":")
        start = parser.position
        listed = parser.types()
        if len(listed) != len(memrefs):
            raise Fault("expected the types of the source, the target and the tag", start)
        by_position = dict(zip(memrefs, listed, strict=True))
        draft.types["operands"] = [by_position.get(i, "index") for i in range(len(uses))]

    def write(self, view: View) -> None:
        rest = view.op.operands
        parts, memrefs = [], []
        for i in range(3):
            if i == 2:
                parts.append(view.values(rest[:1]))
                rest = rest[1:]
            end = 1 + len(sizes(rest[0].type)) if rest else 1
            if len(rest) < end:
                raise Lossy
            parts.append(f"{view.names.of(rest[0])}[{view.values(rest[1:end])}]")
            memrefs.append(rest[0])
            rest = rest[end:]
        if [value for value in view.op.operands if value.type != "index"] != memrefs:
            raise Lossy
        view.write(f"{', '.join([*parts, *map(view.names.of, rest)])} : {type_list(memrefs)}")


class _BareMap(Kind):
    """`(i, j) -> (j, i)`: an affine map without its keyword."""

    def read(self, scanner: Scanner) -> str:
        start = scanner.position
        inputs = scanner.bracketed() if scanner.at("(") else scanner.fail("'('")
        scanner.expect("->")
        results = scanner.bracketed() if scanner.at("(") else scanner.fail("'('")
        return scanner.canonical(f"affine_map<{inputs} -> {results}>", "attribute", start)

    def write(self, text: str) -> str:
        if not text.startswith("affine_map<") or "[" in text:
            raise Lossy
        return text.removeprefix("affine_map<")[:-1]


ALIGNMENT = {"alignment": ATTRIBUTE}
# MLIR keeps `nontemporal = false` where it is written, so it is not a default here.
ACCESS = {"nontemporal": ATTRIBUTE, **ALIGNMENT}
PREFETCH: dict[str, Kind] = {
    "isWrite": Keywords({"read": "false", "write": "true"}),
    "localityHint": I32,
    "isDataCache": Keywords({"instr": "false", "data": "true"}),
}
ATOMIC_KIND = Renumbered(
    "addf addi andi assign maximumf maxnumf maxs maxu minimumf minnumf mins minu mulf muli ori "
    "xori",
    stable=2,
)
CELL = "memref, indices*: index"

declare_shared_ops(dialect, slice="subview", casts="cast memory_space_cast")
dialect.op(
    "load",
    f"{CELL} -> result: element(memref)",
    " $memref[$indices]$attrs : !memref",
    ACCESS,
    were_attributes="alignment",
)
dialect.op(
    "store",
    f"value: element(memref), {CELL} ->",
    " $value, $memref[$indices]$attrs : !memref",
    ACCESS,
    were_attributes="alignment",
)
dialect.op(
    "alloc alloca",
    "sizes*: index, symbols*: index -> result",
    "($sizes){[$symbols]}$attrs : !result",
    ALIGNMENT,
    segments=True,
)
dialect.op(
    "realloc",
    "source, size?: index -> result",
    " $source{($size)}$attrs : !source to !result",
    ALIGNMENT,
)
dialect.op("dealloc", "memref ->", " $memref$attrs : !memref")
dialect.op("copy", "source, target ->", " $source, $target$attrs : !source to !target")
dialect.op(
    "global",
    "->",
    "{ $sym_visibility}{ constant$constant} $sym_name : @GlobalValue()$attrs",
    {
        "sym_name": SYMBOL_NAME,
        "sym_visibility": STRING,
        "type": ATTRIBUTE,
        "initial_value": ATTRIBUTE,
        "constant": UNIT,
        **ALIGNMENT,
    },
)
dialect.op("get_global", "-> result", " $name : !result$attrs", {"name": SYMBOL_REFERENCE})
dialect.op(
    "assume_alignment",
    "memref -> result?: memref",
    " $memref, $alignment$attrs : !memref@ResultIfNamed()",
    {"alignment": I32},
    stays_custom=lambda op: not op.results,
)
dialect.op("distinct_objects", "sources* -> results*", " $sources$attrs : @SameResults()")
dialect.op(
    "reinterpret_cast",
    f"source, {SLICE} -> result",
    " $source to offset: @Mixed(offsets, static_offsets), sizes: @Mixed(sizes, static_sizes),"
    " strides: @Mixed(strides, static_strides)$attrs : !source to !result",
    SLICE_PROPERTIES,
    segments=True,
)
dialect.op(
    "view",
    "source, shift: index, sizes*: index -> result",
    " $source[$shift][$sizes]$attrs : !source to !result",
)
dialect.op(
    "transpose",
    "source -> result",
    " $source $permutation$attrs : !source to !result",
    {"permutation": _BareMap()},
)
dialect.op(
    "extract_aligned_pointer_as_index",
    "source -> result: index",
    " $source : !source -> !result$attrs",
)
dialect.op("extract_strided_metadata", "source -> results*", " $source : !source -> !results$attrs")
dialect.op(
    "atomic_rmw",
    f"value, {CELL} -> result",
    " $kind $value, $memref[$indices]$attrs : (!value, !memref) -> !result",
    {"kind": ATOMIC_KIND},
    stays_custom=lambda op: ATOMIC_KIND.has_keyword(op.get("kind")),
)
dialect.op(
    "generic_atomic_rmw",
    f"{CELL} -> result: element(memref)",
    " $memref[$indices] : !memref @NextRegion()$attrs",
)
dialect.op("atomic_yield", "value ->", " $value$attrs : !value", terminator=True)
dialect.op(
    "alloca_scope",
    "-> results*",
    "@Results() @NextRegion()$attrs",
    ends_with="memref.alloca_scope.return",
)
dialect.op("alloca_scope.return", "values* ->", "$attrs{ $values : !values}", terminator=True)
dialect.op(
    "prefetch",
    f"{CELL} ->",
    " $memref[$indices], $isWrite, locality<$localityHint>, $isDataCache : !memref",
    PREFETCH,
)
dialect.op("dma_start", "operands* ->", " @Transfer()")
dialect.op("dma_wait", f"{CELL}, count: index ->", " $memref[$indices], $count$attrs : !memref")
