"""`egsink run`, and the profiles that it writes."""

import argparse
import pickle

import pytest

from egsink._cli import run as command
from egsink._interpreter.profile import load_profile
from egsink_mlir import parse, print_module
from egsink_mlir.errors import Error, SourceError

PROGRAM = """\
func.func @sum(%cells: memref<?xi32>, %divisor: i32) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %size = memref.dim %cells, %c0 : memref<?xi32>
  %sum = scf.for %i = %c0 to %size step %c1 iter_args(%partial = %zero) -> i32 {
    %cell = memref.load %cells[%i] : memref<?xi32>
    %next = arith.addi %partial, %cell : i32
    scf.yield %next : i32
  }
  %quotient = arith.divsi %sum, %divisor : i32
  return %quotient : i32
}
func.func @unused() {
  return
}
"""
SUM = ("--entry", "sum", "[1, 2, 9]", "-2")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sum.mlir").write_text(PROGRAM)

    def invoke(*arguments):
        parser = argparse.ArgumentParser()
        command.add_arguments(parser)
        assert command.run(parser.parse_args(["sum.mlir", *arguments])) == 0
        return capsys.readouterr()

    return invoke


@pytest.fixture
def profile(run):
    run(*SUM, "--profile", "sum.json")
    return load_profile("sum.json")


def test_arguments_may_come_before_or_after_options(run):
    assert run(*SUM).out == run("[1,2,9]", "-2", "--entry", "@sum").out == "-6\n"


def test_count_reports_ops_at_the_given_costs(run, tmp_path):
    (tmp_path / "costs.toml").write_text('format = 1\n[ops]\n"memref.load" = 100\n')
    rows = [line.split() for line in run(*SUM, "--count", "--costs", "costs.toml").err.splitlines()]
    assert rows[1] == ["memref.load", "3", "300"]
    assert rows[-1][:2] == ["total", "16"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((*SUM[:3], "0"), r"sum.mlir:11:3: error: undefined behaviour: division by zero\n  %quot"),
        ((*SUM, "--max-steps", "8"), "too long to interpret.*--max-steps"),
        ((), "no function @main to run; choose one with --entry: @sum, @unused"),
        (SUM[:3], "takes 2 arguments"),
        ((*SUM[:3], "4294967296"), "argument 2, '4294967296', is not a value of i32"),
        ((*SUM[:2], "7", "1"), "argument 1, '7', is not a value of memref"),
    ],
)
def test_failures_say_what_and_where(run, arguments, message):
    with pytest.raises(Error, match=message):
        run(*arguments)


def test_index_has_the_width_of_the_data_layout(run, tmp_path):
    (tmp_path / "sum.mlir").write_text("""
module attributes {dlti.dl_spec = #dlti.dl_spec<index = 8 : i32>} {
  memref.global @g : memref<index> = dense<-2>
  func.func @main(%x: index) -> (index, index, index, index, i32, index) {
    %c1 = arith.constant 1 : index
    %minus = arith.constant -1 : index
    %size = index.sizeof
    %sum = arith.addi %x, %c1 : index
    %half = affine.apply affine_map<(d0) -> ((d0 + 3) floordiv 2)>(%x)
    %last = scf.for %i = %minus to %c1 step %c1 iter_args(%seen = %x) -> index {
      scf.yield %i : index
    }
    %g = memref.get_global @g : memref<index>
    %cell = memref.load %g[] : memref<index>
    %wide = arith.index_castui %cell : index to i32
    %case = scf.index_switch %minus -> index
    case -1 { scf.yield %c1 : index } default { scf.yield %x : index }
    return %size, %sum, %half, %last, %wide, %case : index, index, index, index, i32, index
  }
}""")
    assert run("127").out.split() == ["8", "-128", "-63", "0", "254", "1"]
    with pytest.raises(Error, match="'256', is not a value of index"):
        run("256")


def test_integers_may_have_any_number_of_digits(run, tmp_path):
    (tmp_path / "sum.mlir").write_text("""
func.func @main(%x: i16384, %base: f64) -> (i16384, f64) {
  vector.print %x : i16384
  %power = math.fpowi %base, %x : f64, i16384
  return %x, %power : i16384, f64
}""")
    digits = "9" * 4900
    assert run(digits, "-0.5").out.split() == [digits, digits, "-0.0"]


@pytest.mark.parametrize(
    "op",
    [
        '%s = "arith.addf"(%x, %x) <{roundingmode = 2 : i32}> : (f32, f32) -> f32',
        '%s = "arith.constant"() <{value = 1 : i32, novel}> : () -> i32',
        '"scf.execute_region"() <{novel}> ({ scf.yield }) : () -> ()',
        '"func.call"(%x) <{callee = @main, novel}> : (f32) -> ()',
        '"cf.br"()[^next] <{novel}> : () -> () ^next:',
    ],
)
def test_an_op_with_an_unknown_property_is_refused(run, tmp_path, op):
    (tmp_path / "sum.mlir").write_text(f"func.func @main(%x: f32) {{\n{op}\nreturn }}")
    with pytest.raises(Error, match=r"sum.mlir:2:1: .*cannot interpret .*(roundingmode|novel)"):
        run("1.5")


def test_a_profile_counts_the_entries_of_each_block(profile):
    function, unused = parse(PROGRAM).ops
    body = function.regions[0].blocks[0]
    loop = body.ops[4].regions[0].blocks[0]
    assert pickle.loads(pickle.dumps(profile)).block_counts(function) == {body: 1, loop: 3}
    assert profile.block_counts(unused) is None
    assert profile.block_counts(parse(PROGRAM.replace("@sum", "@other")).ops[0]) is None


def test_a_profile_fits_the_same_code_in_another_spelling(profile):
    renamed = "// A comment.\n" + PROGRAM.replace("%cell", "%x").replace(
        "return\n", "return loc(unknown)\n"
    )
    module = parse(print_module(parse(renamed), generic=True))
    profile.check(module)
    assert sorted(profile.block_counts(module.ops[0]).values()) == [1, 3]


def test_a_profile_of_other_code_is_refused_by_name(profile):
    with pytest.raises(Error, match="@sum is not the code"):
        profile.check(parse(PROGRAM.replace("%partial, %cell", "%cell, %cell")))
    with pytest.raises(Error, match="no function of this profile, which lists @sum, @unused"):
        profile.check(parse("func.func @other() { return }"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format": 1,\n  oops}', "2:3: error: not JSON"),
        ("[]", "1:1: error: not a profile"),
        pytest.param("[" * 100_000, "1:1: error: not a profile", id="deep"),
        ('{"format": 2}', "1:1: error: the format is 2"),
        ('{"format": 1, "functions": 3}', '"functions" must be a list'),
        ('{"format": 1, "functions": [\n {"name": 1}]}', '2:2: error: "name" must be a string'),
        (
            '{"format": 1, "functions": [\n {"name": "}", "fingerprint": "", "blocks": []},\n'
            '  {"name": "f", "fingerprint": "", "blocks": [-1]}]}',
            '3:3: error: "blocks" of @f must be a list of counts',
        ),
    ],
)
def test_a_bad_profile_is_an_error_at_its_place(tmp_path, text, message):
    (tmp_path / "bad.json").write_text(text)
    with pytest.raises(SourceError, match=message):
        load_profile(tmp_path / "bad.json")
