"""The linalg dialect."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from .. import _literals, types
from .._brackets import Fault
from .._elements import Attributes, NextRegion, read_typed_uses
from .._forms import Draft, Element, View, type_list, types_of
from .._properties import ATTRIBUTE, I64, I64_ARRAY, Enum, Kind, Lossy, Numbered
from .._scanner import QUOTED, WORD
from .._syntax import SEGMENTS, Dialect
from .._type_rules import sizes
from ..ir import Block, Op, Region, Value
from . import _linalg_bodies as bodies
from . import syntax_of
from ._maps import Trait, projection

if TYPE_CHECKING:
    from .._parser import Parser

dialect = Dialect("linalg", Trait)

_BODIES: dict[str, tuple[int, Callable[..., Value]]] = {}
"""By op name: the number of inputs, and what builds the body."""
_FUNCTIONS = (
    "exp log abs ceil floor negf reciprocal round sqrt rsqrt square tanh erf",
    "add sub mul div div_unsigned powf max_signed min_signed max_unsigned min_unsigned",
    "select",
)
_ARITIES = {name: arity for arity, names in enumerate(_FUNCTIONS, 1) for name in names.split()}
_PRODUCT_MAPS: dict[str, tuple[int, list[tuple[int, ...]]]] = {
    "linalg.matmul": (3, [(0, 2), (2, 1), (0, 1)]),
    "linalg.batch_matmul": (4, [(0, 1, 3), (0, 3, 2), (0, 1, 2)]),
    "linalg.batch_reduce_matmul": (4, [(0, 1, 3), (0, 3, 2), (1, 2)]),
}


def _scalar(type: str) -> str:
    shaped = types.shaped(type)
    return shaped.element if shaped and shaped.kind != "vector" else type


def _operand_types(draft: Draft) -> list[str]:
    return draft.types["inputs"] + draft.types["outputs"]


@dialect.directive
class Operands(Element):
    """` ins(...) outs(...)`."""

    keywords = (("ins", "inputs"), ("outs", "outputs"))

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept("<"):
            draft.op.attributes.update(parser.dictionary())
            parser.expect(">")
        if parser.at_brace():
            draft.op.attributes.update(parser.dictionary())
        for keyword, group in self.keywords:
            listed = read_typed_uses(parser) if parser.accept_word(keyword) else ([], [])
            draft.uses[group], draft.types[group] = listed

    def write(self, view: View) -> None:
        for keyword, group in self.keywords:
            if values := view.groups[group]:
                view.write(f" {keyword}({view.values(values)} : {type_list(values)})")


@dialect.directive
class HalvedOperands(Operands):
    """As many inputs as outputs, which the op keeps in one group."""

    def read(self, parser: Parser, draft: Draft) -> None:
        start = parser.position
        super().read(parser, draft)
        if len(draft.uses["inputs"]) != len(draft.uses["outputs"]):
            raise Fault("expected as many inputs as outputs", start)
        draft.uses["operands"] = draft.uses["inputs"] + draft.uses["outputs"]
        draft.types["operands"] = _operand_types(draft)

    def write(self, view: View) -> None:
        half, odd = divmod(len(view.op.operands), 2)
        if odd:
            raise Lossy
        view.groups.update(inputs=view.op.operands[:half], outputs=view.op.operands[half:])
        super().write(view)


@dialect.directive
class ImpliedResults(Element):
    """Has no text: there is a result for each output that is a tensor."""

    def read(self, parser: Parser, draft: Draft) -> None:
        draft.types["results"] = [t for t in draft.types["outputs"] if t.startswith("tensor")]

    def write(self, view: View) -> None:
        outputs = types_of(view.groups["outputs"])
        if types_of(view.op.results) != [type for type in outputs if type.startswith("tensor")]:
            raise Lossy


@dialect.directive
class ExtraAttributes(Element):
    """` attrs = {...}`."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept_word("attrs"):
            parser.expect("=")
            draft.op.attributes.update(parser.dictionary())

    def write(self, view: View) -> None:
        view.dictionary = len(view.pieces), " attrs = "
        view.write("")


@dialect.directive
class LateAttributes(Attributes):
    """A second place where the dictionary may stand. It is never written here."""

    def __init__(self) -> None:
        super().__init__(keyword=False)

    def write(self, view: View) -> None:
        pass


@dialect.directive
class DefaultMaps(Element):
    """Has no text: the indexing maps that go without saying."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if draft.op.get("indexing_maps") is None:
            draft.op.properties["indexing_maps"] = _default_maps(draft.op, _operand_types(draft))

    def write(self, view: View) -> None:
        pass


@dialect.directive
class Maps(Element):
    """` indexing_maps = [...]`, unless they are the default."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if parser.accept_word("indexing_maps"):
            parser.expect("=")
            draft.op.properties["indexing_maps"] = parser.attribute()

    def write(self, view: View) -> None:
        maps = view.take("indexing_maps")
        if maps != _default_maps(view.op, types_of(view.op.operands)):
            view.write(f" indexing_maps = {maps}")


def _default_maps(op: Op, operands: list[str]) -> str:
    rank = len(sizes(operands[-1])) if operands else 0
    rank, picks = _PRODUCT_MAPS.get(op.name, (rank, [tuple(range(rank))] * len(operands)))
    return f"[{', '.join(projection(rank, pick) for pick in picks)}]"


@dialect.directive
class ImpliedBody(Element):
    """Has no text: the region that follows from the op's name and element types."""

    def read(self, parser: Parser, draft: Draft) -> None:
        try:
            block = _implied_body(draft.op, draft.types["inputs"], draft.types["outputs"])
        except Fault as fault:
            raise Fault(fault.cause, draft.start) from None
        _adopt(draft.op, block)

    def write(self, view: View) -> None:
        inputs, outputs = types_of(view.groups["inputs"]), types_of(view.groups["outputs"])
        blocks = view.regions.pop().blocks if view.regions else []
        if len(blocks) != 1 or not bodies.same_body(
            blocks[0], _implied_body(view.op, inputs, outputs)
        ):
            raise Lossy


def _implied_body(op: Op, inputs: list[str], outputs: list[str]) -> Block:
    if op.name == "linalg.elementwise":
        function = (op.get("kind") or "").partition("<")[2][:-1].strip()
        arity, build = _ARITIES.get(function, -1), bodies.elementwise(function)
    else:
        arity, build = _BODIES[op.name]
    if (len(inputs), len(outputs)) != (arity, 1):
        raise Fault(f"'{op.name}' has the wrong number of inputs or outputs")
    # MLIR 22 builds batch_reduce_matmul with signed casts, whatever it asks for.
    heeds_cast = (
        "cast" in dialect.ops[op.name].properties and op.name != "linalg.batch_reduce_matmul"
    )
    is_unsigned = heeds_cast and "cast_unsigned" in (op.get("cast") or "")
    builder = bodies.Builder([_scalar(type) for type in inputs + outputs], is_unsigned)
    result = build(builder, *builder.block.arguments)
    builder.block.ops.append(Op("linalg.yield", [result]))
    return builder.block


def _complete(op: Op) -> None:
    """The last operand is the one output."""
    syntax, operands = dialect.ops[op.name], types_of(op.operands)
    if syntax.segments:
        op.properties.setdefault(SEGMENTS, _literals.dense_array("i32", [len(operands) - 1, 1]))
    if "indexing_maps" in syntax.implied:
        op.properties.setdefault("indexing_maps", _default_maps(op, operands))
    if not op.regions:
        _adopt(op, _implied_body(op, operands[:-1], operands[-1:]))


def _adopt(op: Op, block: Block) -> None:
    for inner in block.ops:
        inner.line, inner.column = op.line, op.column
    op.regions.append(Region([block]))


@dialect.directive
class ShortBody(Element):
    """`{ arith.addf }`: the one op of the body.

    A map is written this way where it can be, because its long form differs: the body has an
    argument for the output in MLIR 22, and none in MLIR 19.
    """

    def read(self, parser: Parser, draft: Draft) -> None:
        if not parser.accept("{"):
            return
        name = parser.match(WORD) or (parser.match(QUOTED) or parser.fail("an op's name"))[1:-1]
        payload = Op(name, attributes=parser.dictionary() if parser.at("{") else {})
        parser.expect("}")
        if syntax := syntax_of(name):
            syntax.normalize(payload)
        _adopt(draft.op, Block(ops=[payload, Op("linalg.yield")]))

    def write(self, view: View) -> None:
        if view.op.name == "linalg.map" and (payload := _payload(view.op)):
            entries = payload.properties | payload.attributes
            dictionary = f" {_literals.entries(entries)}" if entries else ""
            view.write(f" {{ {payload.name}{dictionary} }}")
            view.regions.pop()


def _payload(map: Op) -> Op | None:
    """The one op of a map's body, if the short form implies all the rest."""
    blocks = [block for region in map.regions for block in region.blocks]
    if len(map.regions) != 1 or len(blocks) != 1 or len(blocks[0].ops) != 2:
        return None
    payload = blocks[0].ops[0]
    syntax = syntax_of(payload.name)
    inherent = syntax.properties.keys() if syntax else set()
    if not WORD.fullmatch(payload.name) or not inherent >= payload.properties.keys():
        return None
    *inputs, output = (Value(_scalar(value.type)) for value in map.operands)
    twin = Op(payload.name, inputs, [Value(output.type)], payload.properties, payload.attributes)
    implied = Block([*inputs, output], [twin, Op("linalg.yield", twin.results)])
    return payload if bodies.same_body(blocks[0], implied) else None


@dialect.directive
class LongBody(NextRegion):
    """`(%a: f32, %b: f32) {...}`. After a short body, it only wires that up."""

    def read(self, parser: Parser, draft: Draft) -> None:
        if not draft.op.regions:
            draft.arguments = parser.enclosed("()", parser.argument)
            super().read(parser, draft)
            return
        block = draft.op.regions[0].blocks[0]
        block.arguments = [Value(_scalar(type)) for type in _operand_types(draft)]
        if not block.arguments:
            raise Fault(f"'{draft.op.name}' needs operands", draft.start)
        *inputs, output = block.arguments
        payload, terminator = block.ops
        payload.operands = [output, *inputs] if draft.op.name == "linalg.reduce" else inputs
        payload.results = [Value(output.type)]
        terminator.operands = list(payload.results)

    def write(self, view: View) -> None:
        if view.op.regions and not view.regions:
            return
        scalars = [_scalar(value.type) for value in view.op.operands]
        arguments = view.name_arguments(scalars, located=len(scalars))
        view.write(f" ({', '.join(map(view.names.declaration, arguments))}) ")
        super().write(view)


class _Cache(Kind):
    """Something that MLIR works out again from the rest of the op, so the IR drops it."""

    def normal(self, text: str) -> str:
        return ""


STRUCTURED = "inputs*, outputs* -> results*"
NAMED = "$attrs@Operands()@LateAttributes()@Results(bare)@ImpliedBody()"
CACHE = {"linalg.memoized_indexing_maps": _Cache(default="")}
CAST = {"cast": Enum("#linalg.type_fn", "cast_signed cast_unsigned")}
WINDOW = {"strides": ATTRIBUTE, "dilations": ATTRIBUTE, **CACHE}
MAPS = {"indexing_maps": ATTRIBUTE}


def _named(
    names: str,
    inputs: int,
    body: Callable[..., Value],
    properties: Mapping[str, Kind] = CACHE,
    format: str = NAMED,
) -> None:
    implied = (SEGMENTS, *["indexing_maps"] * ("@DefaultMaps" in format))
    dialect.op(
        names, STRUCTURED, format, properties, segments=True, completes=_complete, implied=implied
    )
    _BODIES.update({f"linalg.{name}": (inputs, body) for name in names.split()})


for function, arity in _ARITIES.items():
    if not function.startswith(("max_unsigned", "min_unsigned")):
        _named(function.removesuffix("_signed"), arity, bodies.elementwise(function))
_named("fill", 1, bodies.copy)  # MLIR 19 casts the value.
_named("copy", 1, bodies.copy, {**CAST, **CACHE})
_named("fill_rng_2d", 3, bodies.random)
_named(
    "dot matvec vecmat batch_matvec batch_vecmat mmt4d batch_mmt4d conv_1d conv_2d conv_3d",
    2,
    bodies.multiply_add,
)
_named("quantized_matmul quantized_batch_matmul", 4, bodies.quantized)
_named(
    "matmul batch_matmul batch_reduce_matmul",
    2,
    bodies.multiply_add,
    {**MAPS, **CAST},
    f"@Maps(){NAMED}@DefaultMaps()",
)
_named(
    "contract", 2, bodies.multiply_add, {**MAPS, **CAST}, f" indexing_maps = $indexing_maps{NAMED}"
)
_named(
    "conv_1d_ncw_fcw conv_1d_nwc_wcf conv_2d_nchw_fchw conv_2d_ngchw_fgchw conv_2d_ngchw_gfchw "
    "conv_2d_nhwc_fhwc conv_2d_nhwc_hwcf conv_2d_nhwgc_gfhwc conv_3d_ncdhw_fcdhw "
    "conv_3d_ndhwc_dhwcf depthwise_conv_1d_ncw_cw depthwise_conv_1d_nwc_wc "
    "depthwise_conv_1d_nwc_wcm depthwise_conv_2d_nchw_chw depthwise_conv_2d_nhwc_hwc "
    "depthwise_conv_2d_nhwc_hwcm depthwise_conv_3d_ncdhw_cdhw depthwise_conv_3d_ndhwc_dhwc "
    "depthwise_conv_3d_ndhwc_dhwcm",
    2,
    bodies.multiply_add,
    WINDOW,
)
_named(
    "conv_2d_nchw_fchw_q conv_2d_ngchw_gfchw_q conv_2d_nhwc_fhwc_q conv_2d_nhwc_hwcf_q "
    "conv_2d_nhwgc_gfhwc_q conv_3d_ndhwc_dhwcf_q depthwise_conv_2d_nhwc_hwc_q "
    "depthwise_conv_2d_nhwc_hwcm_q",
    4,
    bodies.quantized,
    WINDOW,
)
for suffix, function, layouts in (
    ("sum", "add", "ncw nwc nchw nhwc ndhwc"),
    ("max", "max_signed", "ncw nwc nchw nhwc ndhwc"),
    ("min", "min_signed", "nwc nhwc ndhwc"),
    ("max_unsigned", "max_unsigned", "nwc nhwc"),
    ("min_unsigned", "min_unsigned", "nwc nhwc"),
):
    for layout in layouts.split():
        _named(f"pooling_{layout}_{suffix}", 2, bodies.pooling(function), WINDOW)
for name, property in (("transpose", "permutation"), ("broadcast", "dimensions")):
    dialect.op(
        name,
        "inputs, outputs -> results*",
        f"@Operands() {property} = ${property}$attrs@ImpliedResults()@ImpliedBody()",
        {property: I64_ARRAY},
        completes=_complete,
    )
    _BODIES[f"linalg.{name}"] = 1, bodies.identity

dialect.op(
    "elementwise",
    STRUCTURED,
    f" kind=$kind@Maps(){NAMED}@DefaultMaps()",
    {"kind": ATTRIBUTE, **MAPS},
    segments=True,
    completes=_complete,
    implied=(SEGMENTS, "indexing_maps"),
)
dialect.op(
    "generic",
    STRUCTURED,
    " @Trait(linalg, doc, library_call)@Operands()@ExtraAttributes() @NextRegion()@Results(bare)",
    dict.fromkeys(["indexing_maps", "iterator_types", "doc", "library_call"], ATTRIBUTE),
    segments=True,
)
dialect.op(
    "map",
    "inputs*, outputs -> results*",
    "@ShortBody()@Operands()$attrs@ImpliedResults()@LongBody()",
)
dialect.op(
    "reduce",
    "operands* -> results*",
    "@ShortBody()@HalvedOperands() dimensions = $dimensions$attrs@ImpliedResults()@LongBody()",
    {"dimensions": I64_ARRAY},
)
dialect.op("yield", "values* ->", "{ $values}$attrs{ : !values}", terminator=True)
dialect.op("index", "-> result: index", " $dim$attrs : !result", {"dim": I64})

IN_AND_OUT = "ins($input : !input) outs($output : !output)"
TILES = (
    "{ outer_dims_perm = $outer_dims_perm} inner_dims_pos = $inner_dims_pos"
    " inner_tiles = @Mixed(tiles, static_inner_tiles) into $dest$attrs : !source -> !dest"
)
TILING = dict.fromkeys(["outer_dims_perm", "inner_dims_pos", "static_inner_tiles"], I64_ARRAY)

dialect.op(
    "softmax",
    "input, output -> results*",
    f"$attrs dimension($dimension) {IN_AND_OUT}{{ -> !results}}",
    {"dimension": I64},
)
dialect.op(
    "winograd_filter_transform winograd_input_transform winograd_output_transform",
    "input, output -> result",
    # MLIR 19 has `m` and `r` in place of `fmr`.
    f"$attrs{{ fmr($fmr)}}{{ m($m) r($r)}} {IN_AND_OUT} -> !result",
    {"fmr": Numbered("F_2_3 F_4_3 F_2_5", "i32"), "m": I64, "r": I64},
)
dialect.op(
    "pack",
    "source, dest, padding?, tiles*: index -> result: dest",
    " $source{ padding_value($padding : !padding)}" + TILES,
    TILING,
    segments=True,
)
dialect.op("unpack", "source, dest, tiles*: index -> result: dest", " $source" + TILES, TILING)
