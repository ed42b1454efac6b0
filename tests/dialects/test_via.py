"""Reading and printing through mlir-opt."""

import shlex
import subprocess
import sys

import pytest

from egsink._cli.via import print_via, read_via
from egsink_mlir.errors import Error
from llvm_tools import tool

PLAIN = b"""func.func @f(%a: tensor<2xf32>) -> tensor<2xf32> {
  %b = tosa.abs %a : (tensor<2xf32>) -> tensor<2xf32>
  return %b : tensor<2xf32>
}
"""
LOCATED = PLAIN.replace(b"\n  return", b' loc("<stdin>":3:4)\n  return')


@pytest.fixture
def mlir_opt():
    return shlex.quote(tool("mlir-opt"))


def python(code):
    return shlex.join([sys.executable, "-c", code])


def test_a_round_trip_adds_no_locations(mlir_opt):
    generic = read_via(mlir_opt, b"\xef\xbb\xbf" + PLAIN, "a.mlir", split=False)
    custom = print_via(mlir_opt, generic, split=False, generic=False)
    assert '"tosa.abs"(' in generic
    assert "= tosa.abs %" in custom
    assert "loc" not in generic + custom


def test_each_part_keeps_only_its_own_locations(mlir_opt):
    generic = read_via(mlir_opt, LOCATED + b"// -----\n" + PLAIN, "a.mlir", split=True)
    first, second = print_via(mlir_opt, generic, split=True, generic=True).split("// -----")
    (located,) = (line for line in first.splitlines() if " loc(#" in line)
    assert '"tosa.abs"' in located
    assert first.count(" = loc(") == first.count(' = loc("<stdin>":3:4)') == 1
    assert "loc" not in second


def test_strings_and_attributes_that_look_like_locations_stay(mlir_opt):
    text = b'"my.op"() {text = "a loc(unknown)", where = loc(unknown)} : () -> ()'
    printed = print_via(
        mlir_opt, read_via(mlir_opt, text, "a", split=False), split=False, generic=False
    )
    alias = printed.partition(" = loc(unknown)\n")[0]
    assert f'{{text = "a loc(unknown)", where = {alias}}}' in printed


def test_bytecode_is_read(mlir_opt):
    command = [tool("mlir-opt"), "--emit-bytecode"]
    bytecode = subprocess.run(command, input=PLAIN, capture_output=True, check=True).stdout
    assert '"tosa.abs"(' in read_via(mlir_opt, bytecode, "a.mlirbc", split=False)


def test_the_tools_error_names_the_users_file(mlir_opt):
    with pytest.raises(Error, match=r"^my file\.mlir:5:1: error: custom op 'bad'"):
        read_via(mlir_opt, PLAIN + b"bad", "my file.mlir", split=False)


def test_the_tools_arguments_never_meet_a_shell(capsys):
    echo = python("import sys; print(sys.argv[1:3]); print('careful', file=sys.stderr)")
    assert read_via(f"{echo} '$HOME; a' *", b"", "a", split=False) == "['$HOME; a', '*']\n"
    assert capsys.readouterr().err == "careful\n"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("", "needs a program"),
        ("'open", "no closing quotation"),
        ("./absent-opt", "cannot run './absent-opt': No such file"),
        (python("pass"), "did not print MLIR text"),
        (python("raise SystemExit(3)"), "exited with status 3"),
    ],
)
def test_a_tool_that_does_not_work_is_reported(command, cause):
    with pytest.raises(Error, match=cause):
        read_via(command, PLAIN, "a.mlir", split=False)
