"""What the parser puts in the IR, and how it refuses."""

import subprocess
import sys

import pytest

from egsink_mlir import _parser, parse, print_module, verify
from egsink_mlir._brackets import MAX_NESTING
from egsink_mlir.errors import SourceError


def attribute(text, aliases=""):
    return parse(f'{aliases}\n"a.b"() {{x = {text}}} : () -> ()').ops[0].attributes["x"]


def refusal(text, **options):
    with pytest.raises(SourceError) as caught:
        parse(text, **options)
    return caught.value


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("7", "7 : i64"),
        ("0xFF:i8", "-1 : i8"),
        ("255 : ui8", "255 : ui8"),
        ("1 : i1", "true"),
        ("0.5", "5.000000e-01 : f64"),
        ("0x3F800000 : f32", "1.000000e+00 : f32"),
        ("0x7fc00001 : f32", "0x7FC00001 : f32"),
        ("1.0e10 : f16", "0x7C00 : f16"),
        ('"é\\n\\""', '"\\C3\\A9\\0A\\22"'),
        ('@"f"::@"g h"', '@f::@"g h"'),
        ("[1 : i64,2 : i32]", "[1, 2 : i32]"),
        ('{b = unit, "a" = 1 : i8}', "{a = 1 : i8, b}"),
        ("dense<[2,2]>:tensor<2 x i8>", "dense<2> : tensor<2xi8>"),
        ("(i32)->(i32)", "(i32) -> i32"),
        ("() -> (() -> ())", "() -> (() -> ())"),
        ("memref<4xf32,affine_map<(i)->(i)>,2:i64>", "memref<4xf32, 2>"),
        ("affine_map<(s0,x)[d0]->(x+d0*2,s0)>", "affine_map<(d0, d1)[s0] -> (d1 + s0 * 2, d0)>"),
        ("#a.b< keep  this //too>", "#a.b< keep  this //too>"),
    ],
)
def test_attributes_become_canonical(written, canonical):
    assert attribute(written) == canonical


def test_aliases_are_expanded_except_inside_a_dialects_own_text():
    aliases = "!t = vector<2xi8>\n#one = 1 : i8"
    assert attribute("[tuple<!t>, #one, #a.b<#one>]", aliases) == (
        "[tuple<vector<2xi8>>, 1 : i8, #a.b<#one>]"
    )


def test_inherent_attributes_become_properties_and_defaults_are_dropped():
    _, first, second = parse(
        """%a = arith.constant 1 : i32
        %b = "arith.addi"(%a, %a) {overflowFlags = #arith.overflow<nuw,nsw>, tag}
            : (i32, i32) -> i32
        %c = arith.addi %a, %b overflow<none> : i32"""
    ).ops
    assert first.properties == {"overflowFlags": "#arith.overflow<nsw, nuw>"}
    assert first.attributes == {"tag": "unit"}
    assert second.properties == {}
    assert second.operands[1] is first.results[0]


def test_implied_parts_are_real():
    _, branch = parse("%c = arith.constant true\nscf.if %c {}").ops
    assert [op.name for op in branch.regions[0].blocks[0].ops] == ["scf.yield"]
    assert branch.regions[1].blocks == []


def test_ops_know_their_place():
    module = parse("\n// note\n  module {\n\t%a = index.sizeof %b = index.sizeof\n}", first_line=10)
    assert [(op.line, op.column) for op in module.walk()] == [(12, 3), (13, 2), (13, 20)]


@pytest.mark.parametrize(
    ("text", "column", "cause"),
    [
        ("%a = chlo.erf %b : f32", 6, "'chlo.erf' is not known; read it with `--via jaxlib`"),
        ("%a = tosa.abs %b : f32", 6, "'tosa.abs' is not known; use the dialect's own opt tool"),
        ("%a = index.add %b, %b", 16, "%b is not defined"),
        ("%a = index.sizeof %a = index.sizeof", 19, "%a is defined twice"),
        ("%a = index.sizeof arith.addi %a, %a : i8", 30, "has type index, but is read as i8"),
        ("arith.addi %a, %a : i8 %a = index.sizeof", 12, "has type index, but is read as i8"),
        ("%a:2 = index.sizeof", 1, "1 results, but 2 are named"),
        ("%a:99999999999 = index.sizeof", 1, "are named"),
        ("func.func @f() { cf.br ^x }", 24, "^x is not defined"),
        ("func.func @f() { ^x: return ^x: return }", 29, "defined twice"),
        ("func.func @f() { return", 24, "expected '}', but the text ends"),
        ("arith.constant 256 : i8", 16, "does not fit in i8"),
        ("vector.constant_mask [9223372036854775808] : vector<1xi1>", 23, "too large"),
        ("arith.constant 1 : f32", 16, "needs a decimal point"),
        ("arith.constant dense<[1 2]> : tensor<1xi8>", 16, "expected numbers"),
        ("arith.constant dense<[1, 1]> : tensor<3xi8>", 16, "3 elements, but 2"),
        ("ub.poison : tensor<4xf32, ,>", 27, "malformed type"),
        ("ub.poison : !missing", 13, "!missing is not defined"),
        ("ub.poison : f33", 13, "unknown type"),
        ('"a.b"() {x = affine_map<(i) -> (j)>} : () -> ()', 14, "'j' is not a dimension"),
        ('"a.b"() {x = "\\q"} : () -> ()', 14, "unknown escape"),
        ('"a.b"() {x, x} : () -> ()', 13, "given twice"),
        ("arith.cmpi less, %a, %a : i8", 12, "expected one of: eq, ne"),
        ("ML\ufffdR\x0d\x01", 1, "MLIR bytecode"),
        ("BC\ufffd\ufffd5", 1, "LLVM bitcode"),
        ("; ModuleID = 'a.c'", 1, "LLVM IR"),
        ("define i32 @f() {", 1, "LLVM IR"),
    ],
)
def test_faults_are_named_and_placed(text, column, cause):
    error = refusal(text)
    assert cause in error.cause
    assert (error.line, error.column) == (1, column)


def test_an_error_shows_its_line_in_the_whole_file():
    error = refusal("module {\r\n\toops\r\n}", file="a.mlir", first_line=20)
    assert str(error).startswith("a.mlir:21:2: error: ")
    assert str(error).endswith("\n\toops\n\t^")


NESTED = {
    "generic regions": lambda n: '"a.b"() ({' * n + "}) : () -> ()" * n,
    "custom regions": lambda n: "%c = arith.constant true\n" + "scf.if %c {} else {" * n + "}" * n,
    "switches": lambda n: "%i = index.sizeof\n" + "scf.index_switch %i default {" * n + "}" * n,
    "types": lambda n: "ub.poison : " + "tuple<" * n + "i1" + ">" * n,
    "attributes": lambda n: "module attributes {a.b = " + "[" * n + "]" * n + "} {}",
    "aliases": lambda n: (
        "!t0 = i1\n"
        + "".join(f"!t{i + 1} = tuple<!t{i}>\n" for i in range(n))
        + f"ub.poison : !t{n}"
    ),
}


@pytest.mark.parametrize("nested", NESTED.values(), ids=NESTED)
def test_nesting_works_up_to_the_limit_and_is_refused_beyond(nested):
    limit = sys.getrecursionlimit()
    module = parse(nested(MAX_NESTING))
    verify(module)
    assert len(list(parse(print_module(module)).walk())) == len(list(module.walk()))
    assert f"limit of {MAX_NESTING}" in refusal(nested(MAX_NESTING + 1)).cause
    assert sys.getrecursionlimit() == limit


def test_aliases_that_double_each_time_are_refused():
    lines = [f'#a0 = "{"x" * 1000}"', *(f"#a{i + 1} = [#a{i}, #a{i}]" for i in range(60))]
    assert "too much text" in refusal("\n".join(lines)).cause


def test_input_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(_parser, "MAX_CHARACTERS", 5)
    assert "longer than the limit" in refusal("module {}").cause


def test_importing_loads_no_grammar_and_no_dialect():
    heavy = "'lark', 'egglog', 'egsink', 'egsink_mlir._dialects.arith'"
    code = f"import sys, egsink_mlir; print(sys.modules.keys() & {{{heavy}}})"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert done.stdout == "set()\n"
