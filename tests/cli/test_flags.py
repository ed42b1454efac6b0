"""Each flag of `egsink opt`, and wrong usage."""

import re

import pytest

from egsink import __version__

AFTER_IF = """\
func.func @f(%c: i1, %a: i32) -> i32 {
  %r = scf.if %c -> (i32) {
    %x = "test.source"() : () -> i32
    scf.yield %x : i32
  } else {
    scf.yield %a : i32
  }
  %s = arith.muli %r, %r : i32
  return %s : i32
}
"""
WHILE_IF = """\
func.func @f(%n: i32) -> i32 {
  %one = arith.constant 1 : i32
  %r = scf.while (%i = %one) : (i32) -> i32 {
    %go = arith.cmpi slt, %i, %n : i32
    %next = scf.if %go -> (i32) {
      %j = arith.addi %i, %i : i32
      scf.yield %j : i32
    } else {
      scf.yield %i : i32
    }
    scf.condition(%go) %next : i32
  } do {
  ^bb0(%k: i32):
    scf.yield %k : i32
  }
  return %r : i32
}
"""


def test_a_plain_run_optimizes_and_says_nothing(opt, sinkable, sunk):
    code, out, err = opt(sinkable())
    assert (code, sunk(out), err) == (0, ["f"], "")


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--only", "sink"], ["f", "g"]),
        (["--only", "hoist,memory"], []),
        (["--only", "hoist", "--only", "sink"], ["f", "g"]),
        (["--disable", "sink,expand-if"], []),
        (["--no-rules"], []),
        (["--function", "g"], ["g"]),
        (["--function", "@f"], ["f"]),
        (["--pin-attr", "keep"], ["f"]),
        (["--control-flow-sink"], ["f", "g"]),
        (["--allow-unregistered-dialect", "-"], ["f", "g"]),
    ],
)
def test_flags_choose_what_sinks(opt, sinkable, sunk, flags, expected):
    code, out, _ = opt(sinkable() + sinkable("g", attributes="{keep} "), *flags)
    assert (code, sunk(out)) == (0, expected)


def test_expansion_can_be_forced(opt):
    assert opt(AFTER_IF).out.count("arith.muli") == 1
    assert opt(AFTER_IF, "--expand-if-regions").out.count("arith.muli") == 2


def test_an_if_can_be_forced_out_of_a_loop(opt):
    out = opt(WHILE_IF, "--while-if-down").out
    assert out.index("scf.condition") < out.index("arith.addi")


def test_generic_output_reads_back_as_the_same_program(opt, sinkable):
    generic = opt(sinkable(), "--mlir-print-op-generic").out
    assert '"scf.if"' in generic
    assert opt(generic, "--no-rules").out == opt(sinkable()).out


def test_a_rule_file_adds_rules(opt, write):
    text = """func.func @f(%a: i32, %b: i32) -> i32 {
      %x = arith.ori %a, %b : i32
      %y = arith.andi %a, %x : i32
      return %y : i32
    }"""
    rules = write("absorb.egg", "(refine (arith.andi a (arith.ori a b)) a)")
    code, out, err = opt(text, "--rules", rules, "--only", "absorb", "--verify")
    assert (code, err) == (0, "")
    assert "return %a" in out


def test_a_dialect_file_lets_an_op_move(opt, sinkable, write):
    text = sinkable().replace("arith.divui %a, %b : i32", '"my.divui"(%a) : (i32) -> i32')
    entry = 'names = ["my.divui"]\neffects = []\nreturns = true\ncost = 20'
    dialect = write("my.toml", f"format = 1\n[[op]]\n{entry}")
    plain, described = opt(text).out, opt(text, "--dialect", dialect).out
    assert plain.index("my.divui") < max(plain.find("scf.if"), plain.find("select"))
    assert described.index("my.divui") > described.index("scf.if")


def test_costs_change_the_choice(opt, sinkable, sunk, write):
    costs = write("costs.toml", 'format = 1\n[ops]\n"arith.divui" = 0')
    assert sunk(opt(sinkable(), "--costs", costs).out) == []


def test_stats_go_to_standard_error(opt, sinkable):
    skipped = """func.func @odd() {
      return
    ^never:
      "my.op"() : () -> ()
      return
    }"""
    _, out, err = opt(sinkable() + skipped, "--stats")
    assert out == opt(sinkable() + skipped).out
    before, after = re.search(r"@f: cost (\S+) -> (\S+), .*stopped: saturated", err).groups()
    assert float(after) < float(before)
    assert "matches" not in err
    assert re.search(r"matches of built-in rules:\n +\d+ \S+", opt(sinkable(), "--stats-all").err)
    assert "@odd: skipped: an unreachable block" in err


def test_help_and_version(egsink):
    assert egsink("--version").out == egsink("opt", "--version").out == f"egsink {__version__}\n"
    assert "--split-input-file" in egsink("opt", "--help").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--only", "snk"], "did you mean 'sink'?"),
        (["--disable", "everything"], "no rule family is named 'everything'"),
        (["--only", "sink", "--while-if-down"], "implies --only"),
        (["-j", "0"], "positive whole number"),
        (["--max-rows", "many"], "positive whole number"),
        (["--timeout", "nan"], "positive number of seconds"),
        (["--canonicalize"], "unrecognized arguments"),
    ],
)
def test_wrong_usage_exits_with_2(opt, sinkable, flags, message):
    code, out, err = opt(sinkable(), *flags)
    assert (code, out) == (2, "")
    assert message in err


def test_a_missing_function_is_named(opt, sinkable):
    assert opt(sinkable(), "--function", "g") == (
        1,
        "",
        "<stdin>: error: no function named 'g' has a body\n",
    )
