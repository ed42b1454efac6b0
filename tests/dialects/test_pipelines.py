"""Runs the pipelines of docs/pipelines.md, from examples/pipelines."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from llvm_tools import tool

ROOT = Path(__file__).parents[2]
PIPELINES = ROOT / "examples/pipelines"


def run(command, text=None, **options):
    done = subprocess.run(command, input=text, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def pipeline(tmp_path):
    # The scripts call `egsink`, which must be the one under test.
    launcher = tmp_path / "egsink"
    launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m egsink "$@"\n')
    launcher.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}

    def pipeline(name):
        script = PIPELINES / name / "run.sh"
        for needed in re.findall(r"([\w-]+)-22", script.read_text()):
            tool(needed)
        (source,) = script.parent.glob("input.*")
        return run(["sh", script, source], cwd=tmp_path, env=environment)

    return pipeline


def test_llvm_ir_is_sunk_and_still_runs(pipeline):
    output = pipeline("llvm-ir")
    entry, rest = output.split("br i1", 1)
    for instruction in ("sdiv i32", "load i32"):
        assert (entry.count(instruction), rest.count(instruction)) == (0, 1)
    assert subprocess.run([tool("lli")], input=output, text=True).returncode == 42


def test_lifted_blocks_are_optimized_and_still_run(pipeline):
    output = pipeline("lift-cf")
    assert output.index("scf.if") < output.index("arith.divsi") < output.index("} else {")
    lowered = run([tool("mlir-opt"), "--convert-scf-to-cf", "--convert-to-llvm"], output)
    assert run([tool("mlir-runner"), "--entry-point-result=i32"], lowered) == "290\n"


def test_a_tosa_matmul_sinks_into_the_arm_that_reads_it(pipeline):
    output = pipeline("tosa")
    assert output.index("scf.if") < output.index("= tosa.matmul") < output.index("} else {")
    assert "loc(" not in output


@pytest.mark.parametrize("name", ["llvm-ir", "lift-cf", "tosa"])
def test_the_manual_shows_the_commands_that_are_run(name):
    commands = (PIPELINES / name / "run.sh").read_text().partition("set -eu\n")[2]
    assert f"```sh\n{commands}```" in (ROOT / "docs/pipelines.md").read_text(encoding="utf-8")
