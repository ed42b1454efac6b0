"""Standard streams that are closed, or cannot be written."""

import shlex
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """\
func.func @main() -> i32 {
  %k = arith.constant 7 : i32
  vector.print %k : i32
  return %k : i32
}
"""
needs_full_device = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")


@pytest.fixture
def shell(write):
    write("a.mlir", PROGRAM)
    # The interpreter lacks this op, so `check-rules` has its verdict without running anything.
    write("a.egg", "(rewrite (llvm.intr.bswap (llvm.intr.bswap a)) a)")

    def run(line):
        command = f"{shlex.quote(sys.executable)} -m egsink {line}"
        done = subprocess.run(["sh", "-c", command], capture_output=True, text=True, check=False)
        return done.returncode, done.stdout, done.stderr

    return run


@pytest.mark.parametrize("command", ["opt", "opt --via cat", "run -", "explain -", "egraph -"])
def test_a_closed_input_is_named(shell, command):
    error = "<stdin>: error: cannot read: standard input is closed\n"
    assert shell(f"{command} <&-") == (1, "", error)


@pytest.mark.parametrize(
    "command",
    [
        "opt a.mlir",
        "run a.mlir",
        "explain a.mlir",
        "egraph a.mlir",
        "rules",
        "check-rules --programs 0 a.egg",
        "--version",
        "dialect --help",
    ],
)
def test_a_closed_output_is_named(shell, command):
    error = "<stdout>: error: cannot write: standard output is closed\n"
    assert shell(f"{command} >&-") == (1, "", error)


def test_a_closed_stream_is_not_reached_through_its_device(shell):
    error = "/dev/stdout: error: cannot write: standard output is closed\n"
    assert shell("opt --no-rules a.mlir -o /dev/stdout >&-") == (1, "", error)
    error = "/dev/stdin: error: cannot read: standard input is closed\n"
    assert shell("opt --no-rules /dev/stdin <&-") == (1, "", error)


def test_a_command_on_files_needs_no_stream(shell):
    assert shell("opt --strict --stats -j 2 a.mlir -o b.mlir <&- >&- 2>&-") == (0, "", "")
    assert Path("b.mlir").read_text() == PROGRAM


@pytest.mark.parametrize("redirect", ["2>&-", pytest.param("2>/dev/full", marks=needs_full_device)])
def test_messages_with_nowhere_to_go_change_neither_output_nor_status(shell, redirect):
    assert shell(f"opt --no-rules --stats a.mlir {redirect}") == (0, PROGRAM, "")
    assert shell(f"run --count a.mlir {redirect}") == (0, "7\n7\n", "")
    assert shell(f"opt --no-rules missing.mlir {redirect}") == (1, "", "")
    assert shell(f"opt --no-such-flag {redirect}") == (2, "", "")
