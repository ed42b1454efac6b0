"""The vector dialect."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import attributes, types
from .._brackets import Fault
from .._elements import NextRegion, Results
from .._forms import Draft, Element, View, types_of
from .._properties import ATTRIBUTE, I64, I64_ARRAY, STRING, Enum, Lossy
from .._syntax import Dialect
from .._type_rules import element, sizes, with_shape
from ..ir import Block, Op
from ._maps import AffineMap, Trait, affine_map, projection
from .arith import FASTMATH
from .memref import ACCESS, ALIGNMENT

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("vector", Trait)


class Inferred(Element):
    """Has no text. Works out the types that depend on more than one other type or property."""

    def infer(self, types: dict[str, list[str]], op: Op) -> dict[str, list[str]]:
        raise NotImplementedError

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.syntax.normalize(draft.op)
        for name, inferred in self.infer(draft.types, draft.op).items():
            if draft.uses.get(name) or name == "result":
                draft.types[name] = inferred

    def write(self, view: View) -> None:
        actual = {name: types_of(values) for name, values in view.groups.items()}
        for name, inferred in self.infer(actual, view.op).items():
            if actual[name] != inferred and (actual[name] or name == "result"):
                raise Lossy


@dialect.directive
class ShuffledType(Inferred):
    def infer(self, types: dict[str, list[str]], op: Op) -> dict[str, list[str]]:
        first = types["first"][0]
        count = len(attributes.dense_array(op.get("mask") or "") or ())
        return {
            "result": [
                with_shape("vector", [str(count), *sizes(first)[1:]], element(first) or first)
            ]
        }


@dialect.directive
class ProductType(Inferred):
    def infer(self, types: dict[str, list[str]], op: Op) -> dict[str, list[str]]:
        lhs, rhs = types["lhs"][0], types["rhs"][0]
        product = [with_shape("vector", sizes(lhs) + sizes(rhs), element(lhs) or lhs)]
        return {"acc": product, "result": product}


@dialect.directive
class TransferDefaults(Inferred):
    """The map and the bounds that a transfer may leave out, and the types that follow."""

    def infer(self, types: dict[str, list[str]], op: Op) -> dict[str, list[str]]:
        base, shape = types["base"][0], sizes(types["vector"][0])
        map = affine_map(op.get("permutation_map") or "") or AffineMap(0, 0, [])
        # The mask has the vector's sizes in the order of the base's dimensions.
        by_dimension = dict(zip(map.results, shape, strict=False))
        mask = [by_dimension[d] for i in range(map.dimensions) if (d := f"d{i}") in by_dimension]
        inferred = {"mask": [with_shape("vector", mask or ["1"], "i1")]}
        if op.name == "vector.transfer_write":
            inferred["result"] = [base] if base.startswith("tensor") else []
        return inferred

    def read(self, parser: Parser, draft: Draft) -> None:
        given = draft.op.attributes
        base, vector = draft.types["base"][0], draft.types["vector"][0]
        if types.shaped(base) is None or types.shaped(vector) is None:
            raise Fault("a transfer is between a vector and a memref or tensor", draft.start)
        map = given.setdefault("permutation_map", _minor_identity(base, vector))
        if not map:
            raise Fault("this transfer needs a permutation_map", draft.start)
        given.setdefault("in_bounds", _out_of_bounds(map))
        super().read(parser, draft)

    def write(self, view: View) -> None:
        super().write(view)
        map, in_bounds = view.take("permutation_map"), view.take("in_bounds")
        if map != _minor_identity(view.groups["base"][0].type, view.groups["vector"][0].type):
            view.properties["permutation_map"] = map
        if in_bounds != _out_of_bounds(map):
            view.properties["in_bounds"] = in_bounds


def _minor_identity(base: str, vector: str) -> str:
    """The map to the base's last dimensions. It is empty if the base has too few."""
    rank = len(sizes(base))
    count = len(sizes(vector)) - len(sizes(element(base) or ""))
    return projection(rank, range(rank - count, rank)) if count <= rank else ""


def _out_of_bounds(map: str) -> str:
    parts = affine_map(map)
    return f"[{', '.join('false' for _ in (parts.results if parts else ()))}]"


@dialect.directive
class MaskedRegion(NextRegion):
    """A region whose terminator may be left out, and then yields the results of its one op."""

    def read(self, parser: Parser, draft: Draft) -> None:
        super().read(parser, draft)
        blocks = draft.op.regions[0].blocks
        if not blocks:
            blocks.append(Block())
        ops = blocks[0].ops
        if not ops or ops[-1].name != "vector.yield":
            values = list(ops[0].results) if ops else []
            ops.append(Op("vector.yield", values, line=draft.op.line, column=draft.op.column))


@dialect.directive
class MaskedResults(Results):
    """` -> types`. The first is also that of the value that passes through."""

    def read(self, parser: Parser, draft: Draft) -> None:
        super().read(parser, draft)
        draft.types["passthru"] = draft.types["results"][:1] if "passthru" in draft.uses else []

    def write(self, view: View) -> None:
        results, passthru = view.op.results, view.groups["passthru"]
        if passthru and types_of(passthru) != types_of(results[:1]):
            raise Lossy
        super().write(view)


@dialect.directive
class NeverBare(Element):
    """Has no text. A print of nothing shows its newline, or it would read on into the next op."""

    def read(self, parser: Parser, draft: Draft) -> None:
        pass

    def write(self, view: View) -> None:
        if not view.op.operands and not view.properties:
            view.properties["punctuation"] = PUNCTUATION.texts["newline"]


_KINDS = "add mul minui minsi minnumf maxui maxsi maxnumf and or xor minimumf maximumf"
KIND = {"kind": Enum("#vector.kind", _KINDS)}
KIND_OR_ADD = {"kind": Enum("#vector.kind", _KINDS, "add")}
PUNCTUATION = Enum("#vector.punctuation", "no_punctuation newline comma open close", "newline")
POSITION = {"static_position": ATTRIBUTE}
TRANSFER = {"permutation_map": ATTRIBUTE, "in_bounds": ATTRIBUTE}
CELL = "base, indices*: index"

dialect.op(
    "print",
    "source? ->",
    # The string may come before or after the punctuation.
    "@NeverBare(){ $source : !source}{ str $stringLiteral}{ punctuation $punctuation}"
    "{ str $stringLiteral}$attrs",
    {"stringLiteral": STRING, "punctuation": PUNCTUATION},
)
dialect.op("yield", "values* ->", "$attrs{ $values : !values}", terminator=True)
dialect.op("vscale", "-> result: index", "$attrs")
dialect.op("step", "-> result", "$attrs : !result")
dialect.op(
    "bitcast broadcast shape_cast type_cast",
    "source -> result",
    " $source$attrs : !source to !result",
)
dialect.op("fma", "a, b: a, c: a -> result: a", " $a, $b, $c$attrs : !a")
dialect.op("from_elements", "values*: element(result) -> result", " $values$attrs : !result")
dialect.op("to_elements", "source -> results*: all_elements(source)", " $source$attrs : !source")
dialect.op("create_mask", "sizes*: index -> result", " $sizes$attrs : !result")
dialect.op(
    "constant_mask", "-> result", " $mask_dim_sizes$attrs : !result", {"mask_dim_sizes": I64_ARRAY}
)
dialect.op(
    "mask",
    "mask, passthru? -> results*",
    " $mask{, $passthru} @MaskedRegion()$attrs : !mask@MaskedResults(bare)",
)

dialect.op(
    "extract",
    "source, position*: index -> result",
    " $source@Mixed(position, static_position)$attrs : !result from !source",
    POSITION,
)
dialect.op(
    "insert",
    "value, dest, position*: index -> result: dest",
    " $value, $dest @Mixed(position, static_position)$attrs : !value into !dest",
    POSITION,
)
dialect.op(
    "extract_strided_slice",
    "source -> result",
    " $source$attrs : !source to !result",
    dict.fromkeys(["offsets", "sizes", "strides"], ATTRIBUTE),
)
dialect.op(
    "insert_strided_slice",
    "value, dest -> result: dest",
    " $value, $dest$attrs : !value into !dest",
    dict.fromkeys(["offsets", "strides"], ATTRIBUTE),
)
dialect.op(
    "scalable.extract",
    "source -> result",
    " $source[$pos]$attrs : !result from !source",
    {"pos": I64},
)
dialect.op(
    "scalable.insert",
    "value, dest -> result: dest",
    " $value, $dest[$pos]$attrs : !value into !dest",
    {"pos": I64},
)
dialect.op(
    "shuffle",
    "first, second -> result",
    " $first, $second $mask$attrs : !first, !second@ShuffledType()",
    {"mask": I64_ARRAY},
)
dialect.op("interleave", "lhs, rhs: lhs -> result", " $lhs, $rhs$attrs : !lhs -> !result")
dialect.op("deinterleave", "source -> even, odd: even", " $source$attrs : !source -> !even")
dialect.op(
    "transpose",
    "source -> result",
    " $source, $permutation$attrs : !source to !result",
    {"permutation": I64_ARRAY},
)

dialect.op(
    "reduction",
    "source, acc?: result -> result",
    " $kind, $source{, $acc}{ fastmath$fastmath}$attrs : !source into !result",
    {**KIND, **FASTMATH},
)
dialect.op(
    "multi_reduction",
    "source, acc: result -> result",
    " $kind, $source, $acc$attrs $reduction_dims : !source to !result",
    {**KIND, "reduction_dims": I64_ARRAY},
)
dialect.op(
    "scan",
    "source, initial -> result: source, total: initial",
    " $kind, $source, $initial$attrs : !source, !initial",
    {**KIND, "reduction_dim": ATTRIBUTE, "inclusive": ATTRIBUTE},
)
dialect.op(
    "contract",
    "lhs, rhs, acc: result -> result",
    " @Trait(vector, kind) $lhs, $rhs, $acc$attrs : !lhs, !rhs into !result",
    {**KIND_OR_ADD, "indexing_maps": ATTRIBUTE, "iterator_types": ATTRIBUTE},
)
dialect.op(
    "outerproduct",
    "lhs, rhs, acc? -> result",
    " $lhs, $rhs{, $acc}$attrs : !lhs, !rhs@ProductType()",
    KIND_OR_ADD,
)

dialect.op(
    "load",
    f"{CELL} -> result",
    " $base[$indices]$attrs : !base, !result",
    ACCESS,
    were_attributes="alignment",
)
dialect.op(
    "store",
    f"value, {CELL} ->",
    " $value, $base[$indices]$attrs : !base, !value",
    ACCESS,
    were_attributes="alignment",
)
dialect.op(
    "maskedload expandload",
    f"{CELL}, mask, passthru -> result",
    " $base[$indices], $mask, $passthru$attrs : !base, !mask, !passthru into !result",
    ALIGNMENT,
    were_attributes="alignment",
)
dialect.op(
    "maskedstore compressstore",
    f"{CELL}, mask, value ->",
    " $base[$indices], $mask, $value$attrs : !base, !mask, !value",
    ALIGNMENT,
    were_attributes="alignment",
)
dialect.op(
    "gather",
    f"{CELL}, lanes, mask, passthru -> result",
    " $base[$indices] [$lanes], $mask, $passthru$attrs"
    " : !base, !lanes, !mask, !passthru into !result",
    ALIGNMENT,
    were_attributes="alignment",
)
dialect.op(
    "scatter",
    f"{CELL}, lanes, mask, value -> result?",
    " $base[$indices] [$lanes], $mask, $value$attrs : !base, !lanes, !mask, !value{ -> !result}",
    ALIGNMENT,
    were_attributes="alignment",
)
dialect.op(
    "transfer_read",
    f"{CELL}, padding: element(base), mask? -> vector",
    " $base[$indices], $padding{, $mask}$attrs : !base, !vector@TransferDefaults()",
    TRANSFER,
    segments=True,
)
dialect.op(
    "transfer_write",
    f"vector, {CELL}, mask? -> result?",
    " $vector, $base[$indices]{, $mask}$attrs : !vector, !base@TransferDefaults()",
    TRANSFER,
    segments=True,
)
