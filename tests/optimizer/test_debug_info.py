"""LLVM accepts the debug information of inlined code."""

import subprocess

import pytest

from llvm_tools import tool
from optimizing import ROOT, optimize

SOURCE = (ROOT / "tests/programs/calls/debug-info.ll").read_text(encoding="utf-8")


def run(name, text, *flags):
    done = subprocess.run([tool(name), *flags], input=text, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def optimized(source):
    flags = "--import-llvm", "--mlir-print-op-generic", "--mlir-print-debuginfo"
    after = optimize(run("mlir-translate", source, *flags)).text
    exported = run("mlir-translate", after, "--mlir-to-llvmir")
    return run("opt", exported, "-S", "-passes=verify")


def test_blocks_variables_and_loops_name_their_call_site():
    after = optimized(SOURCE)
    assert "call " not in after
    assert "#dbg_value" in after and "llvm.loop.unroll.disable" in after
    assert after.count("inlinedAt:") > 3


@pytest.mark.parametrize(
    ("old", "new"),
    [("line: 21,", "line: 0,"), (", !dbg !DILocation(line: 3, scope: !10)", "")],
    ids=["a call on no line", "an op without a location"],
)
def test_code_with_fewer_locations_is_inlined_too(old, new):
    assert old in SOURCE
    assert "call " not in optimized(SOURCE.replace(old, new))


def test_code_with_a_scope_stays_out_of_a_function_without_one():
    assert "call i32 @repeat" in optimized(_without_scope("!12"))


def test_a_function_without_a_scope_passes_its_callers_on():
    after = optimized(_without_scope("!11"))
    assert "call " not in after and "#dbg_value" in after


def _without_scope(scope):
    lines = (line for line in SOURCE.splitlines() if not ("#dbg" in line and f"{scope})" in line))
    kept = (line.partition(", !dbg")[0] if line.endswith(f"{scope})") else line for line in lines)
    return "\n".join(kept).replace(f" !dbg {scope} {{", " {").replace(", !llvm.loop !30", "")
