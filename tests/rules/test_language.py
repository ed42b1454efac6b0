"""What format 2 of rule files can match and build."""

from pathlib import Path

import pytest

from egsink._rulebook.rulebook import Rulebook
from egsink._terms import data
from egsink_mlir.errors import Error
from optimizing import differences, optimize, optimize_at_random, outlines, sorted_outline

DIALECT = """
format = 2
dialect = "my"

[defaults]
speculatable = true
copyable = true

[[op]]
names = ["dear", "pair"]
cost = 50

[[op]]
names = ["cheap", "both"]

[[op]]
names = ["stated"]
properties = ["size"]
"""


@pytest.fixture
def run(tmp_path):
    (tmp_path / "my.toml").write_text(DIALECT)

    def run(rules, program, at_random=None, **options):
        (tmp_path / "mine.egg").write_text(f"(format 2)\n{rules}")
        options |= {"rules": [tmp_path / "mine.egg"], "dialects": [tmp_path / "my.toml"]}
        options.setdefault("only", ["mine"])
        if at_random is not None:
            return optimize_at_random(program, at_random, **options)
        return optimize(program, **options)

    return run


def dear(attributes, type="i32"):
    return f"""
      func.func @f(%x: {type}) -> {type} {{
        %r = "my.dear"(%x) {attributes} : ({type}) -> {type}
        return %r : {type}
      }}"""


ATTRIBUTES = [
    ("{n (Integer k)}", "{n (Integer (+ k 1))}", "{n = 2}", "{n = 3 : i64}"),
    ("{n (Integer k t)}", "{m (Integer k t)}", "{n = -2 : index}", "{m = -2 : index}"),
    ("{n (Integer k i32)}", "{n (Integer k i8)}", "{n = 5 : i32}", "{n = 5 : i8}"),
    ("{p [a b & r]}", "{p [b a & r]}", "{p = array<i64: 1, 2, 3>}", "{p = array<i64: 2, 1, 3>}"),
    ("{p (Array p i32)}", "{n (Integer (length p))}", "{p = array<i32: 7, 7>}", "{n = 2 : i64}"),
    ("{p (Array p)}", "{n (Integer (item p 1))}", "{p = array<i64: 4, 9>}", "{n = 9 : i64}"),
    ("{p (Array p)}", "{p (Array (permuted p [1 0]))}", "{p = array<i64: 4, 9>}", "i64: 9, 4>"),
    ("{to @f on unit}", "{to @g on true}", "{on, to = @f}", "{on = true, to = @g}"),
    ('{s "\\"a b\\""}', '{s "\\"é\\""}', '{s = "a b"}', '{s = "\\C3\\A9"}'),
    (
        "{b 1 & rest}",
        "{b 2 & rest}",
        "{a = 1.5, b = 1, c}",
        "{a = 1.500000e+00 : f64, b = 2 : i64, c}",
    ),
    ("{a x-a}", "{b x-a}", f'{{a = "{"long " * 60}"}}', f'{{b = "{"long " * 60}"}}'),
    (
        '{d (Struct "#my.dims" {rows [r] n 2})}',
        '{d (Struct "#my.dims" {rows [r r]})}',
        "{d = #my.dims<rows = [3], n = 2>}",
        "{d = #my.dims<rows = [3, 3]>}",
    ),
]


@pytest.mark.parametrize(
    ("old", "new", "given", "expected"), ATTRIBUTES, ids=lambda text: text[:30]
)
def test_attributes_are_read_and_built(run, old, new, given, expected):
    text = run(f"(rewrite (my.dear {old} x) (my.cheap {new} x))", dear(given)).text
    assert '"my.cheap"(%x) ' in text and expected in text


@pytest.mark.parametrize("given", ["", "{n = 2}", "{n = 1 : i32}", "{n = 1, other}", "{m = 1}"])
def test_a_dictionary_matches_exactly(run, given):
    assert "my.dear" in run("(rewrite (my.dear {n 1} x) x)", dear(given)).text
    assert "my.dear" not in run("(rewrite (my.dear {n 1} x) x)", dear("{n = 1}")).text


def test_a_described_property_is_built_as_one(run):
    text = run("(rewrite (my.dear x) (my.stated {size 1 note 2} x))", dear("")).text
    assert "<{size = 1 : i64}> {note = 2 : i64}" in text


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ("(my.cheap {n (Integer 300 i8)} x)", "300 does not fit in i8"),
        ('(my.cheap {n "1} : () -> () //"} x)', "are not valid"),
        ('(my.cheap {n "1, m = 2"} x)', "attributes that are not valid"),
        ("(my.cheap (my.cheap x :type (tensor [-2] i32)))", "a type that does not exist"),
        ("(tensor.extract x)", "not valid"),
    ],
)
def test_an_op_that_is_not_valid_is_left_out_with_a_warning(run, new, cause):
    result = run(f"(rewrite (my.dear x) {new})", dear(""))
    assert "my.dear" in result.text
    assert [line for line in result.warnings if cause in line and "left out" in line]


def test_shapes_are_read_and_types_are_built(run):
    rule = """
      (rewrite (my.dear (typed x (tensor [m n & rest] f32)))
               (my.cheap (my.cheap x :type (tensor [(* m n) -1 & rest] f16)))
               :when ((> m 1)))"""
    assert "-> tensor<6x?x4x5xf16>" in run(rule, dear("", "tensor<2x3x4x5xf32>")).text
    for other in ("tensor<1x3xf32>", "tensor<2x3xf64>", "tensor<2xf32>", "vector<2x3xf32>"):
        assert "my.dear" in run(rule, dear("", other)).text


def test_a_built_type_is_the_one_that_the_input_has(run):
    rule = "(rewrite (my.dear (typed x (memref [n] e))) (my.cheap x :type (memref [(+ n 0)] e)))"
    assert "my.cheap" in run(rule, dear("", "memref<?xi8>")).text


def test_two_types_with_one_hash_are_never_confused(run):
    long = 1 + data.MULTIPLIER
    assert data.shaped_number("tensor", [long, 1], 32) == data.shaped_number("tensor", [1, 2], 32)
    rule = f"(rewrite (my.dear x) (my.cheap (my.cheap x :type (tensor [{long} 1] i32))))"
    with pytest.raises(Error, match="two types have the same number"):
        run(rule, dear("", "tensor<1x2xi32>"))


def test_splats_are_read_and_built(run):
    program = """
      func.func @f() -> (vector<4xi8>, tensor<2xf32>) {
        %a = arith.constant dense<100> : vector<4xi8>
        %b = arith.constant dense<0.5> : tensor<2xf32>
        %c = "my.dear"(%a) : (vector<4xi8>) -> vector<4xi8>
        %d = "my.dear"(%b) : (tensor<2xf32>) -> tensor<2xf32>
        return %c, %d : vector<4xi8>, tensor<2xf32>
      }"""
    rules = """
      (rewrite (my.dear (Splat (Int k))) (Splat (Int (* k 2))))
      (rewrite (my.dear (Splat (Float 0.5))) (Splat (Float 4.0)))"""
    text = run(rules, program).text
    assert "dense<-56> : vector<4xi8>" in text and "dense<4.0> : tensor<2xf32>" in text


def test_any_number_of_operands_and_results(run):
    program = """
      func.func @f(%a: i32, %b: i32, %c: i8, %d: i32, %e: i64) -> (i32, i8) {
        %r:2 = "my.pair"(%a, %b, %c, %d, %e) : (i32, i32, i8, i32, i64) -> (i32, i8)
        return %r#0, %r#1 : i32, i8
      }"""
    rule = """
      (rule ((= x (result 0 (my.pair a b c d e :type [s t]))) (= y (result 1 (my.pair a b c d e))))
            ((let new (my.both e d c b :type [t s]))
             (union x (result 1 new))
             (union y (result 0 new))))"""
    text = run(rule, program).text
    assert '"my.both"(%e, %d, %c, %b) : (i64, i32, i8, i32) -> (i8, i32)' in text
    assert "my.pair" not in text


def test_one_of_two_results_is_replaced(run):
    program = """
      func.func @f(%x: i32, %y: i32) -> i32 {
        %low, %high = arith.mului_extended %x, %y : i32
        return %low : i32
      }"""
    text = run("(rewrite (result 0 (arith.mului_extended x y)) (arith.muli x y))", program).text
    assert outlines(text) == {"f": "muli"} and differences(program, text) == []


def test_an_op_of_any_name_keeps_its_region(run):
    program = """
      func.func @f(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
        %a = "my.dear"(%x) : (tensor<4xf32>) -> tensor<4xf32>
        %r = linalg.map { math.exp } ins(%a : tensor<4xf32>) outs(%y : tensor<4xf32>)
        return %r : tensor<4xf32>
      }"""
    rule = "(rewrite (op name {& all} (my.dear x) y) (op name {& all} x y))"
    assert "linalg.map { math.exp } ins(%x" in run(rule, program).text
    assert "my.dear" in run("(rewrite (op name (my.dear x) y) (op name x y))", program).text


def added(flags):
    return f"""
      func.func @f(%x: f32, %y: f32) -> f32 {{
        %r = arith.divf %x, %y {flags} : f32
        return %r : f32
      }}"""


@pytest.mark.parametrize(
    ("flags", "granted", "expected"),
    [
        ("fastmath<arcp,nnan>", "", "arith.mulf %x, %y fastmath<nnan,nsz,arcp> :"),
        ("fastmath<fast>", "", "arith.mulf %x, %y fastmath<fast> :"),
        ("", "arcp", "arith.mulf %x, %y fastmath<nsz> :"),
        ("fastmath<nnan>", "", "arith.divf"),
        ("", "nnan", "arith.divf"),
    ],
)
def test_flags_are_tested_and_built(run, flags, granted, expected):
    rule = "(refine (arith.divf x y :flags [arcp & f]) (arith.mulf x y :flags [nsz & f]))"
    assert expected in run(rule, added(flags), fast_math=granted).text


CALLS = """
func.func private @square(i32) -> i32
func.func @f(%a: i32, %b: i32) -> i32 {
  %r = func.call @square(%a) : (i32) -> i32
  %q = arith.divsi %r, %b : i32
  return %q : i32
}"""


def test_a_call_goes_only_as_a_statement(run):
    call = "(func.call {callee @square} a)"
    as_value = run(f"(rewrite {call} (arith.muli a a))", CALLS)
    assert outlines(as_value.text) == {"f": "call divsi"}
    whole = run(f"(rewrite (do (= r {call})) (do (= r (arith.muli a a))))", CALLS)
    assert outlines(whole.text) == {"f": "divsi muli"}


def test_a_new_call_keeps_what_may_trap_behind_it(run):
    program = CALLS + "\nfunc.func private @twice(i32, i32) -> i32"
    rule = """
      (rewrite (do (= r (func.call {callee @square} a)))
               (do (= r (func.call {callee @twice} a a))))"""
    texts = {run(rule, program, at_random=seed).text for seed in range(8)}
    (changed,) = (text for text in texts if "call @twice(%a, %a)" in text)
    assert changed.index("call @twice") < changed.index("divsi") and "call @square" not in changed


HELPER = "(rewrite (my.dear x) (func.call {callee @helper} x))"


@pytest.mark.parametrize(
    "helper",
    [
        "",
        "func.func @helper(%x: i64) -> i64 { return %x : i64 }",
        "func.func @helper(%x: i32) -> i32 { %r = call @f(%x) : (i32) -> i32 return %r : i32 }",
    ],
    ids=["missing", "of another type", "that calls back"],
)
def test_no_call_is_built_to_a_function(run, helper):
    result = run(HELPER, dear("") + helper, only=None, disable=["inline"])
    assert "call @helper" not in result.text


def test_a_function_that_rules_call_is_not_specialized(run):
    program = (
        dear("")
        + """
      func.func private @helper(%x: i32) -> i32 { return %x : i32 }
      func.func @g() -> i32 {
        %k = arith.constant 3 : i32
        %r = call @helper(%k) : (i32) -> i32
        return %r : i32
      }"""
    )
    assert "call @helper(%x)" in run(HELPER, program, only=["mine", "calls"]).text


def test_a_call_with_effects_is_no_value(run):
    result = run(HELPER, dear("") + "func.func private @helper(i32) -> i32")
    assert "call @helper" not in result.text and "not in (do ...)" in "".join(result.warnings)


def memory(body):
    return f"""
      func.func @f(%m: memref<8xindex>, %i: index, %j: index, %c: i1, %n: index) -> index {{
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        {body.replace("]", "] : memref<8xindex>")}
        return %r : index
      }}"""


LOAD = "%r = memref.load %m[%j]"
TWO_IFS = """
  scf.if %c { memref.store %n, %m[%i] }
  scf.if %c { %v = memref.load %m[%j] scf.if %c { memref.store %v, %m[%c0] } }"""
SUMMING = """
  %r = scf.for %k = %c0 to %n step %c1 iter_args(%s = %j) -> index {
    %v = memref.load %m[%k]
    %t = arith.addi %s, %v : index
    %odd = arith.cmpi ult, %t, %i : index
    scf.if %odd { memref.store %t, %m[%k] }
    scf.yield %t : index
  }"""
STATEMENTS = {
    "a store is dropped": (
        "(rewrite (do (memref.store a m i) (memref.store b m i)) (memref.store b m i))",
        f"memref.store %j, %m[%i] memref.store %n, %m[%i] {LOAD}",
        "store load",
    ),
    "a load between two statements": (
        """(rewrite (do (memref.store a m i) (memref.store (memref.load m i) m j))
                    (do (memref.store a m i) (memref.store a m j)))""",
        f"memref.store %n, %m[%i] %v = memref.load %m[%i] memref.store %v, %m[%j] {LOAD}",
        "store store load",
    ),
    "a load is built": (
        """(refine (arith.subi (memref.load m i) (memref.load m (arith.ori i i)))
                   (arith.muli (memref.load m i :type index) (Int 0)))""",
        """memref.store %n, %m[%i] %a = memref.load %m[%i] %k = arith.ori %i, %i : index
           %b = memref.load %m[%k] %r = arith.subi %a, %b : index memref.store %i, %m[%j]""",
        "store load muli store",
    ),
    "loads leave an if": (
        "(refine (if c (memref.load m i) (memref.load m j)) (memref.load m (arith.select c i j)))",
        """%r = scf.if %c -> index { %a = memref.load %m[%i] scf.yield %a : index }
           else { %b = memref.load %m[%j] scf.yield %b : index }""",
        "select load",
    ),
    "two ifs are joined": (
        """(rewrite (do (if c (do (run a))) (if c (do (run b))))
                    (if c (do (run a) (run b))))""",
        f"{TWO_IFS} {LOAD}",
        "if{store load if{store}{}}{} load",
    ),
    "a loop is unswitched": (
        """(rewrite (for [i l u s] (if c (memref.store a m i)))
                    (if (arith.cmpi slt l u) (if c (for [i l u s] (memref.store a m i)))))""",
        "scf.for %k = %c0 to %n step %c1 { scf.if %c { memref.store %n, %m[%k] } }" + LOAD,
        "cmpi if{if{for{store}}{}}{} load",
    ),
    "a value is computed in an arm": (
        """(rewrite (arith.muli (if c (run a) (Int 0)) x)
                    (if c (arith.muli (run a) x) (arith.muli (Int 0) x)))""",
        """%v = scf.if %c -> index { %q = arith.divui %i, %j : index scf.yield %q : index }
           else { scf.yield %c0 : index }
           %r = arith.muli %v, %n : index""",
        None,
    ),
    "a loop with effects and a variable is peeled": (
        """(rewrite (do (= r (for [i (Int l) (Int u) s] [x first] (run body i x) (run next i x))))
                    (do (run body (Int l) first)
                        (= r (for [i (Int (+ l 1)) (Int u) s] [x (run next (Int l) first)]
                               (run body i x) (run next i x))))
                    :when ((< l u) (= 1 (value-of s))))""",
        "%c3 = arith.constant 3 : index" + SUMMING.replace("%n", "%c3"),
        None,
    ),
    "a loop is unrolled": (
        """(rewrite (for [i (Int 0) (Int 4) (Int 1)] (run body i))
                    (for [i (Int 0 :type index) (Int 4) (Int 2)]
                      (run body i) (run body (arith.addi i (Int 1)))))""",
        """%c4 = arith.constant 4 : index
           scf.for %k = %c0 to %c4 step %c1 {
             %low = arith.cmpi ult, %k, %i : index
             scf.if %low { memref.store %k, %m[%k] }
           }"""
        + LOAD,
        "for{cmpi if{store}{} addi cmpi if{store}{}} load",
    ),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_statements_and_regions(run, name):
    rule, body, expected = STATEMENTS[name]
    program = memory(body)
    untouched = run("", program).text
    if expected is not None:
        assert outlines(run(rule, program).text) == {"f": sorted_outline(expected)}
    texts = {run(rule, program, at_random=seed).text for seed in range(6)}
    assert texts - {untouched}
    texts |= {run(rule, program, at_random=seed, only=None).text for seed in range(2)}
    assert [found for text in texts for found in differences(program, text)] == []


def test_no_new_branches_holds_for_any_rule(run):
    rule, body, _ = STATEMENTS["a loop is unswitched"]
    assert run(rule, memory(body), new_branches=False).text == run("", memory(body)).text


def test_loads_in_different_states_are_no_one_value(run):
    rule = "(refine (arith.subi (memref.load m i) (memref.load m i)) (Int 0))"
    body = "%a = memref.load %m[%i] STORE %b = memref.load %m[%i] %r = arith.subi %a, %b : index"
    assert "subi" not in run(rule, memory(body.replace("STORE", ""))).text
    assert "subi" in run(rule, memory(body.replace("STORE", "memref.store %n, %m[%j]"))).text


def test_a_private_store_stays_for_a_load_that_a_rule_builds(run):
    program = """
      func.func @f(%a: i32) {
        %m = memref.alloca() : memref<i32>
        memref.store %a, %m[] : memref<i32>
        vector.print %a : i32
        return
      }"""
    rule = """(rewrite (do (memref.store a m) (vector.print a))
                       (do (memref.store a m) (vector.print (memref.load m :type i32))))"""
    texts = [run(rule, program, at_random=seed, only=["mine", "memory"]).text for seed in range(8)]
    assert any("memref.load" in text for text in texts)
    assert [differences(program, text) for text in texts] == [[]] * len(texts)


def test_format_1_keeps_its_names_and_characters(tmp_path: Path):
    file = tmp_path / "old.egg"
    file.write_text(
        """(relation length (i64)) (relation result (i64))
           (rule ((integer x[0] {w})) ((length {w}) (result x[0])))"""
    )
    assert Rulebook.load([file]).rules[-1].reads == {"integer"}


def test_a_cast_is_built_at_a_new_shape(run):
    rule = """(rewrite (arith.extsi (vector.broadcast (typed x (vector s e))) :type (vector _ w))
                       (vector.broadcast (arith.extsi x :type (vector s w))))"""
    program = """
      func.func @f(%x: vector<4xi8>) -> vector<8x4xi32> {
        %0 = vector.broadcast %x : vector<4xi8> to vector<8x4xi8>
        %1 = arith.extsi %0 : vector<8x4xi8> to vector<8x4xi32>
        return %1 : vector<8x4xi32>
      }"""
    assert "arith.extsi %x : vector<4xi8> to vector<4xi32>" in run(rule, program).text


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(linalg.transpose {permutaton [1 0]} x o)", "did you mean 'permutation'"),
        ("(my.dear (typed x (tensor [2] f33)))", "cannot name the type 'f33'"),
    ],
)
def test_a_misspelled_name_is_refused(run, pattern, cause):
    with pytest.raises(Error, match=cause):
        run(f"(rewrite {pattern} x)", dear(""))


@pytest.mark.parametrize(
    ("rule", "body", "op"),
    [
        (
            "(rewrite (vector.fma a b c) (vector.fma b a c))",
            "%r = vector.fma %x, %y, %x : vector<4xf32> return %r : vector<4xf32>",
            "vector.fma",
        ),
        (
            "(rewrite (do (linalg.fill a m) (linalg.fill b m)) (do (linalg.fill b m)))",
            "linalg.fill ins(%a : f32) outs(%m : memref<4xf32>) " * 2 + "return %x : vector<4xf32>",
            "linalg.fill",
        ),
    ],
)
def test_a_rule_on_an_opaque_op_is_unchecked_and_not_refused(run, rule, body, op):
    arguments = "%x: vector<4xf32>, %y: vector<4xf32>, %a: f32, %m: memref<4xf32>"
    program = f"func.func @f({arguments}) -> vector<4xf32> {{ {body} }}"
    results = [run(rule, program, at_random=seed, verify=True) for seed in range(6)]
    assert [line for each in results for line in each.warnings if f"of {op} is not known" in line]


def test_a_file_that_replaces_a_family_may_rely_on_an_opaque_op(tmp_path):
    rules = tmp_path / "fold.egg"
    rules.write_text("(format 2) (rewrite (vector.fma a b c) (vector.fma b a c))")
    program = """
      func.func @f(%x: vector<4xf32>, %y: vector<4xf32>) -> vector<4xf32> {
        %r = vector.fma %x, %y, %x : vector<4xf32>
        return %r : vector<4xf32>
      }"""
    results = [optimize_at_random(program, seed, rules=rules, verify=True) for seed in range(6)]
    assert [line for each in results for line in each.warnings if "vector.fma is not known" in line]
