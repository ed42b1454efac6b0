"""`egsink explain`."""

import json
from pathlib import Path

import pytest

from api import programs
from api.pages import Page


@pytest.fixture
def explain(command):
    """The notes on the first function's ops, by line."""

    def run(text, *flags):
        code, out, err = command("explain", "--json", *flags, text=text)
        assert (code, err) == (0, "")
        function = json.loads(out)["functions"][0]
        return {op["line"]: op for op in function["ops"]} | {"function": function}

    return run


def main_reasons(op):
    return [(r["kind"], r["rules"], r["blame"]) for r in op["reasons"] if not r["minor"]]


def test_a_move_has_its_rule_its_saving_and_its_line_in_the_output(explain, command):
    ops = explain(programs.SINKABLE)
    division, function = ops[2], ops["function"]
    assert (division["fate"], division["rules"]) == ("moved", ["sink-op"])
    assert division["change"] == "moved into the then region of the scf.if on line 3"
    assert division["saved"] == pytest.approx(function["cost_before"] - function["cost_after"])
    (line,) = division["output_lines"]
    assert "arith.divui" in command("opt", "in.mlir").out.split("\n")[line - 1]


def test_each_op_of_a_hoisted_chain_has_its_rule(explain):
    ops = explain(programs.INVARIANT, "--only", "hoist")
    for line in (5, 6):
        assert ops[line]["change"] == "moved out of the scf.for on line 4"
        assert ops[line]["rules"] == ["hoist-speculatable-op"]


def test_a_copy_that_core_rules_build_is_credited_to_the_rule_that_asked(explain):
    ops = explain(programs.WHILE_IF, "--only", "while-if")
    assert (ops[4]["fate"], ops[5]["fate"]) == ("removed", "moved")
    assert "while-if" in ops[4]["rules"]
    assert ops[5]["rules"] == ["while-if"]
    flow = [(r["name"], r["lower"], r["upper"], r["successors"]) for r in ops[2]["regions"]]
    assert flow == [("before", 1, None, ["after", "parent"]), ("after", 0, None, ["before"])]


@pytest.mark.parametrize(
    ("test", "change"),
    [("slt, %i, %c32", "split in 2"), ("eq, %i, %c0", "rewritten with other operands or flags")],
    ids=["split", "peeled"],
)
def test_a_loop_with_another_range_has_its_rule(explain, test, change):
    loop = explain(programs.TESTS_ITS_COUNTER.replace("slt, %i, %c32", test))[6]
    assert (loop["fate"], loop["change"]) == ("rewritten", change)
    assert "split-range" in loop["rules"]


def test_a_loop_whose_bounds_absorb_a_scale_is_rewritten(explain):
    text = """\
func.func @f(%m: memref<?xi32>, %a: i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = arith.constant 100 : index
  scf.for %i = %c0 to %n step %c1 {
    %j = arith.muli %i, %c3 : index
    memref.store %a, %m[%j] : memref<?xi32>
  }
  return
}
"""
    ops = explain(text)
    assert (ops[6]["fate"], ops[6]["rules"]) == ("rewritten", ["fold-into-range"])
    assert ops[8]["fate"] == "stayed"


def test_other_operands_are_a_rewrite_and_equal_ones_are_not(explain):
    text = """\
func.func @f(%a: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %c3 = arith.constant 3 : i32
  %x = arith.addi %a, %c1 : i32
  %y = arith.addi %x, %c3 : i32
  %same = arith.muli %y, %c1 : i32
  %z = arith.divui %same, %a : i32
  return %z : i32
}
"""
    ops = explain(text)
    assert ops[5]["change"] == "rewritten with other operands or flags"
    assert ops[5]["rules"] == ["add-to-offset"]
    assert [ops[line]["fate"] for line in (4, 6, 7)] == ["removed", "removed", "stayed"]


def test_functions_that_share_an_egraph_are_explained_as_each_is_alone(command):
    def notes(*flags):
        functions = json.loads(command("explain", "--json", *flags, text=text).out)["functions"]
        return [[op | {"output_lines": None} for op in each["ops"]] for each in functions]

    bodies = programs.SINKABLE, programs.LOAD_BEFORE_STORE, programs.USED_IN_LOOP
    text = "".join(body.replace("@f", f"@f{k}") for k, body in enumerate(bodies))
    together = notes()
    assert together == [notes("--function", f"f{k}")[0] for k in range(len(bodies))]
    assert main_reasons(together[2][0])[0][:2] == ("guard", ["sink-op"])


def test_a_load_blames_the_store_behind_it_and_lists_the_writers_before_it(explain):
    ops = explain(programs.LOAD_BEFORE_STORE)
    assert main_reasons(ops[4]) == [("guard", ["sink-load"], [5])]
    assert [writer["line"] for writer in ops[4]["last_writers"]] == [2, 3]
    assert main_reasons(ops[3]) == [("no-rule", [], [])]


def test_the_loop_is_blamed_whether_or_not_the_op_moved(explain):
    for flags in (["--only", "sink"], []):
        ops = explain(programs.USED_IN_LOOP, *flags)
        assert main_reasons(ops[4]) == [("guard", ["sink-op"], [5])]
        assert ops[4]["reasons"][0]["guard"] == "(runs-at-most-once s)"
    assert ops[5]["entry_successors"] == ["body", "parent"]
    assert ops[6]["entry_successors"] == ["then", "parent"]


def test_a_region_op_blames_the_loop_on_its_way(explain):
    region_op = "%p = scf.if %c -> i32 { %d = arith.divui %a, %a : i32 scf.yield %d : i32 }"
    region_op += " else { scf.yield %a : i32 }"
    text = programs.USED_IN_LOOP.replace("%p = arith.muli %a, %a : i32", region_op)
    ops = explain(text, "--only", "sink")["function"]["ops"]
    assert main_reasons(ops[0]) == [("guard", ["sink-region-op"], [5])]


def test_a_load_in_a_loop_blames_a_store_of_the_last_iteration(explain):
    load = "%p = memref.load %m[%c0] : memref<?xi32>"
    ops = explain(programs.INVARIANT.replace("%p = arith.muli %a, %a : i32", load))
    assert main_reasons(ops[5]) == [("guard", ["invariant-load"], [7])]
    assert [(w["op"], w["line"]) for w in ops[5]["last_writers"]] == [
        ("entry", 1),
        ("memref.store", 7),
    ]


def test_writers_come_through_every_edge_and_not_from_other_cells(explain):
    text = """\
func.func @f(%c: i1, %a: i32, %m: memref<2xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  memref.store %a, %m[%c0] : memref<2xi32>
  cf.cond_br %c, ^again, ^join
^again:
  memref.store %a, %m[%c0] : memref<2xi32>
  memref.store %a, %m[%c1] : memref<2xi32>
  cf.br ^join
^join:
  %x = memref.load %m[%c0] : memref<2xi32>
  return %x : i32
}
"""
    ops = explain(text, "--only", "sink")
    assert [writer["line"] for writer in ops[11]["last_writers"]] == [4, 7]
    blocks = [(block["name"], block["successors"]) for block in ops["function"]["blocks"]]
    assert blocks == [("^again", ["^join"]), ("^join", ["parent"])]


def test_an_alternative_that_lost_has_both_costs(explain):
    text = programs.SINKABLE.replace("scf.yield %a", "scf.yield %q")
    ops = explain(text, "--only", "sink")
    (reason,) = ops[2]["reasons"]
    assert (reason["kind"], reason["rules"]) == ("cost", ["sink-op"])
    assert reason["cost_otherwise"] > reason["cost"] == ops["function"]["cost_after"]


def test_a_limit_is_told_apart_from_a_refusal(explain):
    ops = explain(programs.LOAD_BEFORE_STORE, "--max-rows", "1")
    assert main_reasons(ops[4]) == [("budget", [], [])]
    assert "row limit" in ops[4]["reasons"][0]["text"]


def test_the_guards_are_read_from_the_rule_files(explain):
    Path("mine.egg").write_text(
        "(relation lucky (Term))\n"
        '(rewrite (arith.divui x y) x :when ((lucky y)) :name "drop-division")\n'
    )
    ops = explain(programs.SINKABLE, "--rules", "mine.egg", "--only", "mine")
    (reason,) = ops[2]["reasons"]
    assert (reason["rules"], reason["text"]) == (
        ["drop-division"],
        "(lucky y) does not hold for %b",
    )


def test_a_guard_on_numbers_shows_them_and_a_folded_jump_has_its_rule(explain):
    text = """\
func.func @f(%a: i32, %b: i32) -> i32 {
  %true = arith.constant true
  %c3 = arith.constant 3 : i32
  %p = arith.muli %a, %c3 : i32
  cf.cond_br %true, ^yes, ^no
^yes:
  return %p : i32
^no:
  return %b : i32
}
"""
    ops = explain(text, "--only", "fold")
    minor = [reason["text"] for reason in ops[4]["reasons"] if reason["minor"]]
    assert "(power-of-two k n) does not hold for k = 3" in minor
    assert ops[5]["fate"] != "stayed"
    assert "jump-on-constant" in ops[5]["rules"]


def test_one_line_is_told_in_full(command):
    out = command("explain", "--only", "sink", "--line", "4", text=programs.USED_IN_LOOP).out
    assert "the body of the scf.for on line 5 may run more than once" in out
    assert "(runs-at-most-once s)" in out
    assert "scf.if" not in out
    assert "constant" in command("explain", "in.mlir", "--only", "sink", "--line", "2").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--line", "99"], "in.mlir:99: error: no op"),
        (["--function", "g"], "in.mlir: error: no function named 'g'"),
        (["--only", "sink", "--html", "no/folder.html"], "no/folder.html: error: cannot write"),
    ],
)
def test_bad_arguments_get_a_message(command, flags, message):
    code, out, err = command("explain", *flags, text=programs.SINKABLE)
    assert (code, out) == (1, "")
    assert err.startswith(message)


def test_the_page_is_offline_links_the_move_and_keeps_text_as_text(command):
    markup = "<b>$file</b></script>"
    text = programs.SINKABLE.replace("@f", f'@"{markup}"').replace(
        "%b : i32", f"%b : i32 // {markup}"
    )
    assert command("explain", "--only", "sink", "--html", "out.html", text=text) == (0, "", "")
    page = Page(Path("out.html").read_text(encoding="utf-8"))
    names = [tag for tag, _ in page.tags]
    assert page.text.count(markup) == 4
    assert "b" not in names
    assert not any({"src", "href"} & attributes.keys() for _, attributes in page.tags)
    assert [attributes["data-op"] for tag, attributes in page.tags if tag == "path"] == ["2"]
    assert "polygon" in names
    assert "moved into the then region" in page.text


MINE = """
(rewrite (arith.addi (arith.muli x y) (arith.muli x z)) (arith.muli x (arith.addi y z)) :name "a")
(rewrite (math.powf x (Float 2.0)) (arith.mulf x x) :name "b")
(rewrite (arith.addi x x) (arith.muli x (Int 2)) :name "c")
(rewrite (arith.divui x (Int 3)) (arith.extsi x :type i8) :name "d")
(rewrite (arith.cmpi slt :from t (Int 3) x) (arith.cmpi sgt x (Int 3)) :name "e")
(rewrite (arith.remui x (Int k)) (arith.addi x (Int (* k 9223372036854775807))) :name "f")"""
NEARLY = """func.func @f(%x: i32, %y: i32, %z: i32, %f: f32, %c: i1) {{
  %three = arith.constant 3 : i32
  %two = arith.constant 2.0 : f32
  %p = arith.muli %x, %y : i32
  scf.if %c {{
    {}
    %r = {} : {type}
    vector.print %r : {}
  }}
  vector.print %p : i32
  return
}}"""


@pytest.mark.parametrize(
    ("before", "op", "rule", "said"),
    [
        (
            "%a = arith.muli %x, %z : i32 %b = arith.muli %y, %x : i32",
            "arith.addi %a, %b",
            "a",
            "other order",
        ),
        ("%b = arith.muli %x, %z : i32", "arith.addi %p, %b", "a", "one scope further out"),
        ("", "math.powf %f, %two fastmath<nnan>", "b", "flags"),
        ("", "arith.addi %x, %x", "c", "would cost"),
        ("", "arith.divui %x, %three", "d", "ill typed"),
        ("", "arith.cmpi slt, %x, %three", "e", "other order"),
        ("", "arith.remui %x, %three", "f", "overflow"),
    ],
)
def test_a_users_rule_has_its_nearest_miss(explain, command, before, op, rule, said):
    Path("mine.egg").write_text(MINE)
    type = "f32" if "%f" in op else "i32"
    text = NEARLY.format(before, op, "i1" if "cmpi" in op else type, type=type)
    (reason,) = explain(text, "--rules", "mine.egg", "--only", "mine")[7]["reasons"]
    assert reason["rules"] == [rule]
    assert said in reason["text"]


def test_a_rule_on_statements_is_explained(explain):
    rule = "(rewrite (do (func.call {callee @put} a)) (do (func.call {callee @put} a a)))"
    Path("mine.egg").write_text(f"(format 2) {rule}")
    text = """func.func private @put(i32)
      func.func @f(%a: i32) {
        func.call @put(%a) : (i32) -> ()
        return
      }"""
    (reason,) = explain(text, "--rules", "mine.egg")[3]["reasons"]
    assert "cannot stand here" in reason["text"]


def test_the_statistics_name_the_users_rules_that_never_matched(command):
    Path("mine.egg").write_text(MINE)
    text = NEARLY.format("", "arith.addi %x, %x", "i32", type="i32")
    assert (
        "never matched: a, b, d, e, f\n"
        in command("opt", "--rules", "mine.egg", "--stats", text=text).err
    )


@pytest.mark.parametrize(
    ("argument", "flags", "kind"),
    [("%x", [], "cost"), ("%k", [], "budget"), ("%k", ["--disable", "inline"], "no-rule")],
)
def test_a_call_that_was_not_offered_for_inlining_says_why(explain, argument, flags, kind):
    work = " ".join(f"%v{k + 1} = arith.muli %v{k}, %k : i32" for k in range(150))
    text = f"""func.func @f(%x: i32) -> i32 {{
      %k = arith.constant 3 : i32
      %a = call @scale(%x, {argument}) : (i32, i32) -> i32
      %b = call @scale(%a, {argument}) : (i32, i32) -> i32
      return %b : i32
    }}
    func.func @scale(%v0: i32, %k: i32) -> i32 {{ {work} return %v150 : i32 }}"""
    assert main_reasons(explain(text, *flags)[4]) == [(kind, [], [])]


def test_a_guard_may_read_an_attribute_that_a_near_miss_leaves_open(explain):
    entry = '[[op]]\nnames = ["scale"]\nspeculatable = true\ncopyable = true'
    Path("my.toml").write_text(f'format = 2\ndialect = "my"\n{entry}')
    rule = '(rewrite (my.scale {by (Integer k)} x) x :when ((> k 0) (< (* k k) 2)) :name "one")'
    Path("mine.egg").write_text(f"(format 2) {rule}")
    text = """func.func @f(%x: i32) -> i32 {
      %a = "my.scale"(%x) {by = 1, other} : (i32) -> i32
      %b = "my.scale"(%a) {by = 1} : (i32) -> i32
      return %b : i32
    }"""
    ops = explain(text, "--dialect", "my.toml", "--rules", "mine.egg")
    assert ops[3]["rules"] == ["one"]
    assert "other attributes" in ops[2]["reasons"][0]["text"]


CALLS = """func.func @f(%x: i32) -> i32 {
  %a = call @square(%x) : (i32) -> i32
  %b = call @square(%a) {no_inline} : (i32) -> i32
  return %b : i32
}
func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}"""


def test_a_pass_is_named_for_what_it_did_and_for_what_it_refused(explain):
    ops = explain(CALLS)
    assert (ops[2]["fate"], ops[2]["rules"]) == ("removed", ["inline-call"])
    assert main_reasons(ops[3]) == [("guard", ["inline-call"], [])]
    assert "not to be inlined" in ops[3]["reasons"][0]["text"]
