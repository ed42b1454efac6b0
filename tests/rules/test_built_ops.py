"""An op that a rule builds is an op like those of the input."""

import pytest

import egsink

DIALECT = """
format = 2
dialect = "my"

[defaults]
speculatable = true
copyable = true

[[op]]
names = ["old", "new"]
properties = ["size"]

[[op]]
names = ["unique"]
copyable = false

[[op]]
names = ["partial"]
effects = []
returns = true
speculatable = false

[[op]]
names = ["promising"]
promises = ["size"]

[[op]]
names = ["each"]
speculatable = "static-shapes"
pointwise = true

[[op]]
names = ["convert", "spread", "not"]
computes = { convert = "convert", spread = "spread", not = "not" }
"""
FACTS = {
    "effect-free": "",
    "copyable": "",
    "speculatable": "",
    "divides": "",
    "pointwise": " k",
    "converts": " a b",
    "spreads": " a b",
    "negates": " a",
}


@pytest.fixture
def saturated(tmp_path):
    def run(rules, body, type="i32"):
        (tmp_path / "my.toml").write_text(DIALECT)
        (tmp_path / "mine.egg").write_text(f"(format 2) {rules}")
        text = f"func.func @f(%x: T, %y: i64) -> T {{ {body} return %r : T }}".replace("T", type)
        files = {"rules": [tmp_path / "mine.egg"], "dialects": [tmp_path / "my.toml"]}
        egraph = egsink.lower(egsink.parse(text), egsink.Options(only="mine", **files))
        egraph.run()
        return egraph

    return run


def facts_of(egraph, pattern):
    asked = {fact: f"{pattern} ({fact} op{rest})" for fact, rest in FACTS.items()}
    return {fact for fact, query in asked.items() if egraph.query(query)}


OLD = '%r = "my.old"(%x) : (T) -> T'


@pytest.mark.parametrize("type", ["i32", "tensor<4xf32>", "tensor<?xf32>"])
@pytest.mark.parametrize(
    ("name", "stated", "written"),
    [
        *((name, "", "") for name in ("new", "unique", "partial", "each")),
        *((name, "", "") for name in ("convert", "spread", "not")),
        ("new", "{size 2}", "<{size = 2}>"),
    ],
)
def test_a_new_kind_has_the_facts_that_it_would_have_in_the_input(
    saturated, name, stated, written, type
):
    rule = f"(refine (my.old x) (my.{name} {stated} x))"
    pattern = f'(spelled op "my.{name}" results attributes role)'
    given = saturated(rule, f'%r = "my.{name}"(%x) {written} : (T) -> T', type)
    expected = facts_of(given, pattern) - ({"pointwise"} if "?" in type else set())
    assert "effect-free" in expected
    assert facts_of(saturated(rule, OLD, type), pattern) == expected


def test_a_property_that_a_fact_depends_on_gives_none(saturated):
    egraph = saturated("(refine (my.old x) (my.promising {size 2} x))", OLD)
    pattern = '(spelled op "my.promising" results attributes role)'
    assert egraph.query(pattern)
    assert "speculatable" not in facts_of(egraph, pattern)


@pytest.mark.parametrize(("name", "expected"), [("maxsi", "speculatable"), ("divsi", "divides")])
def test_a_scalar_op_of_a_new_kind_has_its_facts(saturated, name, expected):
    egraph = saturated(
        f"(refine (arith.remui x x) (arith.{name} x x))", "%r = arith.remui %x, %x : T"
    )
    pattern = f'(= op (Kind "arith.{name}" type from variant flags))'
    assert facts_of(egraph, pattern) == {"effect-free", "copyable", "pointwise", expected}


@pytest.mark.parametrize(
    ("operand", "count"), [("%x) <{size = 2}> : (T", 1), ("%y) <{size = 2}> : (i64", 2)]
)
def test_an_op_that_the_input_has_is_the_same_node(saturated, operand, count):
    body = f'%n = "my.new"({operand}) -> T vector.print %n : T {OLD}'
    egraph = saturated("(refine (my.old x) (my.new {size 2} x))", body)
    nodes = '(spelled op "my.new" results attributes role) (= v (Op s op anchor a b c))'
    assert len(egraph.query(nodes)) == count


def test_a_safe_op_that_is_built_behind_a_call_is_the_same_as_one_before_it(saturated):
    body = """%n = "my.new"(%x) : (T) -> T "my.unknown"(%n) : (T) -> ()
      %r = "my.partial"(%x) : (T) -> T"""
    egraph = saturated("(rewrite (my.partial x) (my.new x))", body)
    both = """(spelled op "my.new" r1 a1 k1) (= v (Op s op (None) a b c))
      (spelled old "my.partial" r2 a2 k2) (= v (Op s old anchor a b c))"""
    assert egraph.query(both)


@pytest.mark.parametrize(
    ("built", "matched", "type"),
    [
        ("(arith.maxsi x x)", "(arith.maxsi {} x x)", "i32"),
        ("(arith.maxsi {} x x)", "(arith.maxsi x x)", "i32"),
        ("(arith.maxsi x x)", "(op name x x :kind k) :when ((pointwise k 0))", "tensor<4xi32>"),
        ("(math.absi x)", "(math.absi {} x)", "i32"),
        ("(math.clampf x x x)", "(math.clampf {} x x x)", "f32"),
        (
            "(arith.trunci {} (arith.extsi {} x :type i64))",
            "(arith.trunci (arith.extsi x :from t) :type t)",
            "i32",
        ),
        ("(arith.addi x x :flags [nsw])", "(arith.addi x x)", "i32"),
    ],
)
def test_a_new_op_matches_however_it_is_written(tmp_path, built, matched, type):
    """The op in between is dearer than the input's, so no later round would see it."""
    name = "arith.negf" if type == "f32" else "math.ctpop"
    pattern, _, guards = matched.partition(" :when ")
    rules = f"(refine ({name} x) {built}) (refine {pattern} x :when {guards or '()'})"
    (tmp_path / "mine.egg").write_text(f"(format 2) {rules}")
    (tmp_path / "costs.toml").write_text(f'format = 1\n[ops]\n"{name}" = 0.1')
    text = f"func.func @f(%x: {type}) -> {type} {{ %r = {name} %x : {type} return %r : {type} }}"
    options = egsink.Options(
        rules=[tmp_path / "mine.egg"], costs=tmp_path / "costs.toml", strict=True
    )
    assert egsink.optimize(text, options).functions[0].size_after == 0


def test_a_new_op_is_not_spelled_as_one_that_it_only_means(saturated):
    """A rule that copies the name would bring `arith` into a function of `llvm`."""
    rules = "(refine (arith.muli x x) (arith.addi x x)) (refine (my.old x) (my.new x))"
    added = '(spelled op "arith.addi" results attributes role)'
    assert saturated(rules, "%r = arith.muli %x, %x : T").query(added)
    egraph = saturated(rules, '%r = "llvm.mul"(%x, %x) : (T, T) -> T')
    assert egraph.query("(= v (arith.addi x x))") and not egraph.query(added)
