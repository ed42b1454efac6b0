"""mlir-opt reads from our output the same IR as from our input."""

import re
from pathlib import Path

import pytest

from egsink_mlir import _dialects, parse, print_module, verify
from egsink_mlir._dialects import linalg

SAMPLES = sorted((Path(__file__).parent / "samples").glob("*.mlir"))
GENERIC = "--mlir-print-op-generic"

each_sample = pytest.mark.parametrize(
    "text", [path.read_text(encoding="utf-8") for path in SAMPLES], ids=[p.stem for p in SAMPLES]
)


def reprinted(text, generic=False):
    module = parse(text)
    verify(module, text=text)
    return print_module(module, generic=generic)


def facts(text):
    """Everything about the ops except names and places."""
    # An atomic update remembers the form that its kind came in.
    skipped = ("builtin.module", "memref.atomic_rmw")
    ops = [op for op in parse(text).walk() if op.name not in skipped]
    return [(op.name, op.properties, op.attributes, [v.type for v in op.results]) for op in ops]


@each_sample
def test_either_form_in_and_either_form_out_keeps_the_ir(text, mlir_opt):
    expected = mlir_opt(text, GENERIC)
    for source in (text, expected):
        for generic in (False, True):
            assert mlir_opt(reprinted(source, generic), GENERIC) == expected


@each_sample
def test_locations_survive(text, mlir_opt):
    flags = GENERIC, "--mlir-print-debuginfo", "--mlir-print-local-scope"
    located = mlir_opt(text, GENERIC, "--mlir-print-debuginfo")
    assert mlir_opt(reprinted(located), *flags) == mlir_opt(located, *flags)


def test_custom_form_with_locations_is_read(mlir_opt):
    text = "func.func @f() {\n  affine.for %i = 0 to 4 {\n  }\n  return\n}"
    assert 'affine.for %arg0 loc("<stdin>":2:14) = 0' in reprinted(
        mlir_opt(text, "--mlir-print-debuginfo")
    )


@each_sample
def test_printing_is_stable(text):
    once = reprinted(text)
    assert reprinted(once) == once
    assert reprinted(reprinted(text, generic=True)).count("\n") == once.count("\n")


@pytest.mark.parametrize("name", ["scalars", "control", "shaped", "vector", "linalg"])
def test_both_forms_give_the_same_text_in_the_ir_and_print_in_custom_form(name, mlir_opt):
    text = (SAMPLES[0].parent / f"{name}.mlir").read_text(encoding="utf-8")
    generic = mlir_opt(text, GENERIC)
    pairs = zip(facts(text), facts(generic), strict=True)
    # Hex blobs, and floats that Python cannot represent, keep the spelling that they came in.
    assert all(ours == theirs or ours[3] in (["f128"], ["tensor<2xi16>"]) for ours, theirs in pairs)
    assert set(re.findall(r'"(\w+\.[\w.]+)"\(', reprinted(generic))) <= {"memref.atomic_rmw"}


@each_sample
def test_line_endings_tabs_and_comments_make_no_difference(text):
    saved = "// naïve 注释\n" + text.replace("\n  ", "\n\t").rstrip("\n")
    assert reprinted(saved.replace("\n", "\r\n")).split() == reprinted(text).split()


def test_every_declaration_is_in_a_sample():
    used = {
        _dialects.syntax_of(op.name) for p in SAMPLES for op in parse(p.read_text("utf-8")).walk()
    }
    declared = {name: s for each in _dialects.NAMES for name, s in _dialects.load(each).ops.items()}
    assert {name for name, s in declared.items() if s not in used} <= set(linalg._BODIES)


def named_op(name, inputs, output, before=""):
    """A function with one linalg op. Its shapes need not fit, so it is not verified."""
    types = ", ".join(f"tensor<?x{type}>" for type in inputs)
    names = ", ".join(f"%a{i}" for i in range(len(inputs)))
    arguments = "".join(f"%a{i}: tensor<?x{type}>, " for i, type in enumerate(inputs))
    result = f"tensor<?x{output}>"
    op = f"{name} {before} ins({names} : {types}) outs(%out : {result}) -> {result}"
    return f"module {{\nfunc.func @f({arguments}%out: {result}) {{\n%r = {op}\nreturn\n}}\n}}\n"


def test_named_linalg_ops_imply_the_bodies_that_mlir_builds(mlir_opt):
    cases = [named_op("linalg.fill_rng_2d", ["f64", "f64", "i32"], "f32")]
    for name, (count, _) in linalg._BODIES.items():
        short = name.removeprefix("linalg.")
        if short in ("transpose", "broadcast", "contract", "fill_rng_2d"):
            continue
        is_product = any(part in name for part in ("mat", "conv", "pool", "dot", "mmt", "copy"))
        if "unsigned" not in name:
            cases.append(named_op(name, ["f16" if is_product else "f32"] * count, "f32"))
        if is_product or short in ("add", "sub", "mul", "div", "div_unsigned", "max", "min"):
            cases.append(named_op(name, ["i8" if is_product else "i32"] * count, "i32"))
    for source, target in [
        ("i8", "i32"),
        ("i8", "f32"),
        ("f32", "i8"),
        ("i32", "i1"),
        ("f64", "f16"),
    ]:
        for name in ("linalg.matmul", "linalg.batch_matmul", "linalg.batch_reduce_matmul"):
            cases.append(
                named_op(name, [source] * 2, target, "{cast = #linalg.type_fn<cast_unsigned>}")
            )
    cases.append(named_op("linalg.matmul", ["complex<f32>"] * 2, "complex<f32>"))
    cases.append(
        named_op(
            "linalg.elementwise", ["i8"] * 2, "i8", "kind=#linalg.elementwise_kind<min_unsigned>"
        )
    )
    flags = GENERIC, "--mlir-very-unsafe-disable-verifier-on-parsing", "--verify-each=false"
    text = "".join(cases)
    assert mlir_opt(print_module(parse(text), generic=True), *flags) == mlir_opt(text, *flags)
