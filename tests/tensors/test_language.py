"""Rule format 3: what its expressions compute, and how its mistakes are reported."""

import random
import re

import pytest

import egsink
from egsink._dialects.registry import Dialects
from egsink._format3.files import _prelude, read_rules
from egsink._format3.functions import FUNCTIONS, SITE_FUNCTIONS
from egsink._format3.site import RuleError, Site
from egsink._rulebook.sexp import Source
from egsink._tensor.egraph import EGraph
from optimizing import ROOT, optimize
from tensors.shorthand import graph_of, loop, program

SINES = program("%a = sine(%x) : (M) -> M\n%b = sine(%a) : (M) -> M\nreturn %b : M")
GARBLINGS = 100
SINE = "(stablehlo.sine x)"


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(rules, text=SINES, **options):
        (tmp_path / "mine.egg").write_text(f"(format 3)\n{rules}", encoding="utf-8")
        return optimize(text, rules="mine.egg", only="mine", **options)

    return run


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("(+ [1 2] [10 20] 100)", "[111 122]"),
        ("[(/ -7 2) (% -7 2) (/ 1.0 4)]", "[-3 -1 0.25]"),
        ("[(< [1 2] 3) (< [1 3] 3) (= 0.0 -0.0) (= 2 2.0)]", "[true false false true]"),
        ("(each [a [1 2] b [10 20]] (+ a b) :if (!= b (* 10 a)))", "[21 12]"),
        ("(fold [[low high] [0 1]] [_ (range 5)] [high (+ low high)])", "[5 8]"),
        ("(let [[first & rest] [1 2 3]] [& rest first])", "[2 3 1]"),
        (
            "[(with [1 2 3] [0 2] 9) (without [1 2 3] [1]) (position [5 6 7] [7 5])]",
            "[[9 2 9] [1 3] [2 0]]",
        ),
        ("[(indices [1 2]) (inverse [1 2 0]) (range 7 0 -3)]", "[[[0 0] [0 1]] [2 0 1] [7 4 1]]"),
        ("[(shape x) (element x) (least i8) (greatest ui8)]", "[[256 256] f32 -128 255]"),
        ('[(get {a 1 & {b 2}} "b") (get x "none" 3) (or (= (item [] 0) 1) true)]', "[2 3 true]"),
        ("(shape (apply (body stablehlo.add) (part x 0 1 3) (full 1 [2 256] f32)))", "[2 256]"),
    ],
)
def test_an_expression_has_its_value(run, expression, value):
    def fires(expected):
        result = run(f"(rewrite {SINE} x :when ((member {expression} [{expected}])))")
        assert result.warnings == []
        return "sine" not in result.text

    assert fires(value) and not fires("[]")


@pytest.mark.parametrize(
    ("rules", "at", "cause"),
    [
        (f"(rewrite {SINE} y)", "y)", "nothing gives 'y' a value"),
        ("(rewrite (stablehlo.sin x) x)", "stablehlo", "did you mean 'stablehlo.sine'"),
        ("(rewrite (arith.addi x y) x)", "(arith", "in format 2"),
        ("(rewrite (stablehlo.transpose {perm p} x) x)", "perm", "this op has no 'perm'"),
        (f"(rewrite {SINE} (reshap x []))", "reshap", "did you mean 'reshape'"),
        (f"(rewrite {SINE} (reshape x))", "(reshape", "'reshape' takes 2 arguments, not 1"),
        (f"(rewrite {SINE} x :when ((= (rank x x) 2)))", "(rank", "takes 1 argument, not 2"),
        (f"(rewrite {SINE} x :when ((= (+ 1) 2)))", "(+", "takes 2 or more arguments, not 1"),
        (f"(rewrite {SINE} x :when ((= (range) 2)))", "(range", "takes 1 to 3 arguments, not 0"),
        (f"(rewrite {SINE} (stored))", "(stored", "takes 1 argument, not 0"),
        (f"(rewrite {SINE} x :when (float x))", "(float", "expected :when ((GUARD...) ...)"),
        (f"(rewrite {SINE} ((x)))", "((x", "expected (FUNCTION ARGUMENT...)"),
        (f"(rewrite {SINE} [x &])", "&", "expected a list after '&'"),
        ("(rewrite (stablehlo.sine (+ x 1)) x)", "(+", "expected a pattern"),
        ("(rewrite (stablehlo.reduce {regions [(body add)]} x y) x)", "add", "describes 'add'"),
        ("(define (f x) (f x))", "f x))", "no function is named 'f'"),
        ("(define (f x x) x)", "(f", "two parameters have the same name"),
        (f'(rewrite {SINE} x :name "a") (refine {SINE} x :name "a")', "(refine", "named 'a' too"),
        (
            f"(rule ((= a {SINE}) (= b (stablehlo.abs y))) ((union a b)))",
            "(stablehlo.abs",
            "shares no",
        ),
        (
            f"(rule ({' '.join(f'(= {v} {SINE})' for v in 'abc')} (= d (op f x))) ())",
            "(op",
            "at most 3",
        ),
        (f"(rewrite {'(op f ' * 12}{SINE}{')' * 12} x)", SINE, "at most 12 ops"),
        ("(relation r (Term))", "relation", "expected one of rule, rewrite"),
    ],
)
def test_a_mistake_is_found_when_the_file_is_read(run, rules, at, cause):
    with pytest.raises(egsink.SourceError) as raised:
        run(rules)
    assert str(raised.value).startswith(f"mine.egg:2:{rules.index(at) + 1}: error: ")
    assert cause in raised.value.cause


DOUBLING = "(fold [t {}] [_ (range 99)] {})".format


@pytest.mark.parametrize(
    ("result", "at", "cause"),
    [
        ("(transpose x [0 0])", "(transpose", "are not different axes"),
        ("(reshape x [3])", "(reshape", "changes the number of elements"),
        ("(stablehlo.add x)", "(stablehlo.add", "takes 2 operands"),
        ("(stablehlo.not x)", "(stablehlo.not", "takes no floats"),
        ("(stablehlo.bitcast_convert x :type (tensor [256 256] i8))", "(stablehlo.bit", "x4xi8>"),
        ("(stablehlo.bitcast_convert x :element f64)", "(stablehlo.bit", "last axis of size 2"),
        ("(stablehlo.add x (+ x 1))", "(+", "'+' is given a value of the wrong sort"),
        ("(convert x f16)", "(rewrite", "it put a tensor<256x256xf16> for a"),
        ("3", "(rewrite", "one tensor for each result"),
        ("(when 1 x x)", "(when", "neither true nor false"),
        ('(when (fast-math "fats") x x)', "(fast-math", "no fast-math flag is named 'fats'"),
        ('(compare x "LESS" x)', "(compare", "is no direction"),
        (
            "(stablehlo.reduce {dimensions [] regions [(body stablehlo.sine)]} x (full 0 [] f32))",
            "(stablehlo.red",
            "takes 1 operand",
        ),
        ("(for [i 0 9 0] [y x] y)", "(for", "does not count up"),
        ('(convert x "f32> loc(unknown")', "(convert", "is no type of elements"),
        ('(full 0 [2] "f32, 1")', "(full", "is no type of elements"),
        ('(reshape x ["256x256"])', "(reshape", "no list of integers"),
        (
            '(stablehlo.sine {result_accuracy "1}> {a = 1"} x)',
            "(stablehlo.sine {",
            "not one attribute",
        ),
        (
            '(stablehlo.sine {result_accuracy "1} : () -> () //"} x)',
            "(stablehlo.sine {",
            "not one attribute",
        ),
        (
            '(stablehlo.sine {result_accuracy (Struct "#a.b<>, c = #d.e" {})} x)',
            "(stablehlo.sine {",
            "not one attribute",
        ),
        ('(op "a\\") (panic \\"b" x)', "(op", "no dialect describes it"),
        ("(range 1000000000000)", "(range", "more than 4,096 items"),
        (DOUBLING("[]", "[t t]"), "[t t]", "more than 4,096 items"),
        (DOUBLING('"a"', "(text t t)"), "(text", "more than 4,096 items"),
        ("(all [a (range 999) b (range 999)] true)", "(range 999)]", "more than 200,000 steps"),
    ],
)
def test_a_rule_that_goes_wrong_is_left_out_with_a_warning(run, result, at, cause):
    rules = f"(rewrite {SINE} {result})"
    found = run(rules)
    assert found.text == optimize(SINES, no_rules=True).text
    (warning,) = found.warnings
    assert cause in warning and warning.endswith(f"at mine.egg:2:{rules.index(at) + 1}")


def test_definitions_that_nest_too_deep_or_double_their_work_are_refused(run):
    def doubling(count):
        chain = "".join(f"(define (g{k + 1} x) (g{k} (g{k} x)))\n" for k in range(count))
        return run(f"(define (g0 x) x) {chain} (rewrite {SINE} (g{count} x))")

    assert "more than 200,000 steps" in doubling(31).warnings[0]
    with pytest.raises(egsink.SourceError, match="more than 32 deep"):
        doubling(9000)


def test_a_slow_rule_gives_up_after_its_first_match():
    rules = f"(format 3) (rewrite {SINE} x :when ((all [a (range 999) b (range 999)] true)))"
    (rule,) = read_rules("mine", Source("mine.egg", rules), Dialects())
    graph = graph_of(SINES)
    first, second = ([node] for node in graph.live() if node.role == "pointwise")
    with pytest.raises(RuleError, match="steps"):
        rule.match(first, site_at(graph, first))
    assert rule.match(second, site := site_at(graph, second)) is None and site.steps == 0


GROWING = f'(rewrite {SINE} (stablehlo.sine (stablehlo.sine (stablehlo.abs x))) :name "grow"'


def test_a_rule_that_keeps_building_stops_at_the_row_limit(run):
    assert run(f"{GROWING})", max_rows=200).functions[0].stopped == "row limit"


@pytest.mark.parametrize(("option", "least", "most"), [("", 300, 350), (":limit 7", 7, 7)])
def test_a_rule_that_keeps_building_is_held_back(run, option, least, most):
    result = run(f"{GROWING} {option})")
    assert least <= result.matches["grow"] <= most and result.functions[0].stopped == "saturated"
    assert "the match limit held back 'grow'" in result.warnings[0]


def test_a_change_is_credited_to_the_rule_on_whose_result_it_stands(run):
    rules = f"""(rewrite {SINE} (stablehlo.tan (stablehlo.tan x)) :name "first")
                (rewrite (stablehlo.tan (stablehlo.tan x)) x :name "second")"""
    assert {each.rule for each in run(rules).changes} == {"first"}


@pytest.mark.parametrize(
    ("guard", "holds"),
    [
        ("(and (carried x) (not (counter x)) (not (invariant x v)))", True),
        ("(and (= (trips x) 20) (invariant (initial x) v))", True),
        ("(carried v)", False),
        ("(= (trips v) 20)", False),
    ],
)
def test_a_rule_knows_the_loop_around_an_op(run, guard, holds):
    text = program(loop(body="%b = sine(%a) : (M) -> M") + "return %w#1 : M")
    result = run(f'(refine (= v {SINE}) x :when ({guard}) :name "mine")', text)
    assert result.warnings == [] and bool(result.matches["mine"]) == holds


def test_names_and_words_stay_text(run):
    result = run("""(rewrite (op "stablehlo.sine" x) x :name "ä (b);" :says "{0} \\"{where}")""")
    assert {(each.rule, each.text) for each in result.changes} == {("ä (b);", '{0} "{where}')}


def site_at(graph, nodes):
    return Site(graph, frozenset(["afn", "reassoc"]), True, bool, nodes[0].scope, None)


@pytest.mark.parametrize(
    "file", sorted((ROOT / "examples/rules/stablehlo").glob("*.egg")), ids=lambda file: file.stem
)
def test_a_garbled_rule_never_gives_a_traceback(file):
    tokens = re.findall(r'"[^"]*"|[^\s()\[\]{}]+|\S', re.sub(";.*", "", file.read_text()))
    atoms = [t for t in tokens if t not in "()[]{}"]
    atoms += "&", "_", "()", "[]", "{}", "-1", '""', "nan"
    choices, dialects = random.Random(0), Dialects()
    graph, matches = graph_of(file.with_suffix(".mlir").read_text()), {}
    built = 0
    for _ in range(GARBLINGS):
        garbled = [*tokens]
        at = choices.choice([k for k, t in enumerate(tokens) if k > 3 and t not in "()[]{}"])
        garbled[at] = choices.choice(
            ["", f"{tokens[at]} {choices.choice(atoms)}", choices.choice(atoms)]
        )
        try:
            rules = read_rules("mine", Source("mine.egg", " ".join(garbled)), dialects)
            for rule in rules:
                if rule.query not in matches:
                    (egraph := EGraph(graph)).add([graph.end], is_hot=True)
                    egraph.use([rule])
                    matches[rule.query] = [nodes for _, nodes in egraph.step()]
                for nodes in matches[rule.query]:
                    if variables := rule.match(nodes, site_at(graph, nodes)):
                        built += bool(rule.build(variables))
        except (egsink.SourceError, RuleError) as error:
            assert re.search(r"mine\.egg:\d+:\d+", str(error))
    assert built


def test_the_reference_has_every_name():
    page = (ROOT / "docs/tensor-rules.md").read_text()
    names = [*FUNCTIONS, *SITE_FUNCTIONS, *_prelude()]
    assert [name for name in names if not re.search(rf"`\({re.escape(name)}[ )]", page)] == []
