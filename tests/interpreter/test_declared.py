"""Ops run as their dialect files declare, and loop nests run point by point."""

import argparse

import pytest

from egsink._checking.refinement import check_modules
from egsink._cli import run as command
from egsink._dialects.registry import Dialects
from egsink._interpreter.profile import load_profile
from egsink_mlir import parse
from egsink_mlir.errors import SourceError
from translating import TOY

OTHER = """
format = 2
dialect = "other"

[[op]]
names = ["do"]
form = { kind = "counted-loop", yield = "next", lower = 0, upper = 1, step = 2, inclusive = true, counts_down = true }

[[op]]
names = ["times"]
form = { kind = "counted-loop", yield = "next", lower = "from", upper = "to" }

[[op]]
names = ["call"]
callee = "target"
"""  # noqa: E501
LOOP = """
func.func @main(%low: i8, %high: i8, %step: i8) -> i8 {
  %r = HEAD ({
  ^bb0(%i: i8, %last: i8):
    vector.print %i : i8
    "END"(%i) : (i8) -> ()
  }) : (TYPES) -> i8
  return %r : i8
}
"""
COUNT = '"toy.count"(%step, %low, %high, %step)'
DO = '"other.do"(%low, %high, %step, %step)'
TIMES = '"other.times"(%step) <{from = 2 : i8, to = affine_map<() -> (4)>}>'
LLVM = """
"llvm.func"() <{function_type = !llvm.func<i8 (i8)>, sym_name = "main"}> ({
^bb0(%x: i8):
  %one = "llvm.mlir.constant"() <{value = 1 : i8}> : () -> i8
  %y = OP
  "llvm.switch"(%x, %y, %one)[^bb1, ^bb1] <{case_operand_segments = array<i32: 1>,
    case_values = dense<-1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 1, 1>}>
    : (i8, i8, i8) -> ()
^bb1(%r: i8):
  "llvm.return"(%r) : (i8) -> ()
}) : () -> ()
"""
ADD = '"llvm.add"(%x, %one) : (i8, i8) -> i8'
ADD_NSW = '"llvm.add"(%x, %one) <{overflowFlags = 1 : i32}> : (i8, i8) -> i8'
DISJOINT = '"llvm.or"(%x, %one) <{isDisjoint}> : (i8, i8) -> i8'
UNDEF, POISON = (f'"llvm.mlir.{name}"() : () -> i8' for name in ("undef", "poison"))


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.toml").write_text(OTHER)

    def invoke(text, *arguments):
        (tmp_path / "in.mlir").write_text(text)
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        flags = ["--dialect", str(TOY), "--dialect", "other.toml"]
        assert command.run(parser.parse_args(["in.mlir", *flags, *arguments])) == 0
        return " ".join("".join(capsys.readouterr()).split())

    return invoke


def loop(head):
    end, types = head[1:].partition(".")[0] + ".next", ", ".join(["i8"] * head.count("%"))
    return LOOP.replace("HEAD", head).replace("END", end).replace("TYPES", types)


@pytest.mark.parametrize(
    ("head", "arguments", "printed"),
    [
        (COUNT, "1 5 2", "1 3 5 5"),
        (COUNT, "126 127 1", "126 127 127"),
        (COUNT, "3 2 7", "7"),
        (DO, "-126 -128 -1", "-126 -127 -128 -128"),
        (DO, "1 2 -1", "-1"),
        (TIMES, "0 0 0", "2 3 3"),
    ],
)
def test_counted_loops(run, head, arguments, printed):
    assert run(loop(head), *arguments.split()) == printed


@pytest.mark.parametrize(("head", "step"), [(COUNT, "-1"), (DO, "0")])
def test_a_step_that_the_form_forbids_is_undefined_at_the_loop(run, head, step):
    with pytest.raises(SourceError, match=f"in.mlir:3:.*step is {step}"):
        run(loop(head), "1", "2", step)


@pytest.mark.parametrize(("selector", "printed"), [("0", "10"), ("1", "11"), ("-1", "12")])
def test_a_positional_switch_has_its_default_last(run, selector, printed):
    arm = '{{ %k = arith.constant {} : i8  "toy.give"(%k) : (i8) -> () }}'
    pick = f'"toy.pick"(%x) ({", ".join(map(arm.format, (10, 11, 12)))}) : (i8) -> i8'
    text = f"func.func @main(%x: i8) -> i8 {{ %r = {pick} return %r : i8 }}"
    assert run(text, selector) == printed


def test_a_declared_call_runs_its_callee(run):
    text = """func.func @same(%x: i8) -> i8 { return %x : i8 }
    func.func @main(%x: i8) -> i8 {
      %r = "other.call"(%x) <{target = @same}> : (i8) -> i8  return %r : i8 }"""
    assert run(text, "5") == "5"


def test_counts_and_profiles_are_of_the_ops_as_written(run):
    text = TOY.with_suffix(".mlir").read_text()
    flags = ("--entry", "fill", "--count", "--profile", "out.json")
    assert "toy.put 3 12" in run(text, "[0,0,0]", "1", "2", "3", *flags)
    assert [*load_profile("out.json").block_counts(parse(text).ops[0]).values()] == [1, 4, 3]


@pytest.mark.parametrize(
    ("op", "argument", "printed"),
    [
        (ADD, "127", "-128"),
        (ADD, "-1", "1"),
        (ADD_NSW, "127", "poison"),
        (DISJOINT, "2", "3"),
        (DISJOINT, "3", "poison"),
        (UNDEF, "3", "0"),
    ],
)
def test_llvm_runs_with_its_flags(run, op, argument, printed):
    assert run(LLVM.replace("OP", op), argument) == printed


@pytest.mark.parametrize(("tame", "wild"), [(ADD, ADD_NSW), (UNDEF, POISON)])
def test_llvm_may_lose_poison_but_not_gain_it(tame, wild):
    def status(*ops):
        modules = (parse(LLVM.replace("OP", op.replace("%one", "%x"))) for op in ops)
        ((_, verdict),) = check_modules(*modules, Dialects())
        return verdict.status

    assert (status(wild, tame), status(tame, wild)) == ("agreed", "differs")


def test_a_generic_follows_its_maps(run):
    text = """func.func @main(%a: memref<2x3xindex>, %b: memref<?xindex>) -> memref<?xindex> {
      linalg.generic {iterator_types = ["parallel", "reduction"],
        indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i)>]}
        ins(%a : memref<2x3xindex>) outs(%b : memref<?xindex>) {
      ^bb0(%x: index, %sum: index):
        %j = linalg.index 1 : index
        %p = arith.shli %x, %j : index
        %s = arith.addi %sum, %p : index
        linalg.yield %s : index
      }
      return %b : memref<?xindex>
    }"""
    assert run(text, "[1,2,3,10,20,30]", "[0,0,100]") == "[21, 42, 163]"
    with pytest.raises(SourceError, match="sizes do not agree"):
        run(text, "[1,2,3,10,20,30]", "[0,0]")


def test_a_nest_runs_in_row_major_order_however_large(run):
    text = """func.func @main(%n: index) {
      affine.parallel (%i, %j) = (0, max(1, 0)) to (symbol(%n), min(9, 4)) step (1, 2) {
        %k = affine.apply affine_map<(i, j) -> (10 * i + j)>(%i, %j)
        vector.print %k : index
      }
      return
    }"""
    assert run(text, "2") == "1 3 11 13"
    with pytest.raises(SourceError, match="too long"):
        run(text, str(2**63 - 1), "--max-steps", "100")
