"""Optimizing for MLIR 19: the ops that differ from those of 22 keep their meaning."""

import shlex
import subprocess

import pytest

from llvm_tools import tool

PROGRAM = """\
func.func @f(%c: i1, %a: i32, %b: i32, %m: memref<4xi32>, %i: index) -> (i32, i32) {
  memref.assume_alignment %m, 16 : memref<4xi32>
  %old = memref.atomic_rmw assign %a, %m[%i] : (i32, memref<4xi32>) -> i32
  %product = affine.parallel (%j) = (0) to (4) reduce ("muli") -> i32 {
    affine.if affine_set<(d0) : (d0 - 1 >= 0)>(%j) {
      affine.store %a, %m[%j] : memref<4xi32>
    }
    affine.yield %old : i32
  }
  %q = arith.divui %a, %b : i32
  %r = scf.if %c -> (i32) {
    scf.yield %q : i32
  } else {
    scf.yield %a : i32
  }
  return %r, %product : i32, i32
}
"""


def through_19(text, *flags):
    command = [tool("mlir-opt", 19), *flags]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.parametrize("route", ["custom", "generic", "via"])
def test_what_did_not_change_comes_back(opt, sunk, route):
    text = through_19(PROGRAM, "--mlir-print-op-generic") if route == "generic" else PROGRAM
    flags = ["--via", shlex.quote(tool("mlir-opt", 19))] if route == "via" else []
    code, out, err = opt(text, *flags)
    assert code == 0, err
    result = through_19(out)
    assert sunk(result) == ["f"]
    for kept in ("assume_alignment %arg3, 16", "atomic_rmw assign", '("muli")', "affine.if #set"):
        assert kept in result
