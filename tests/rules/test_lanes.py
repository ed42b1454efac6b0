"""The checker judges elementwise ops on vectors and tensors as it does on scalars."""

from __future__ import annotations

import pytest

from egsink._checking.refinement import check_modules
from egsink._dialects.registry import Dialects
from egsink_mlir import parse


@pytest.mark.parametrize("shape", ["vector<4x{}>", "tensor<?x{}>"])
@pytest.mark.parametrize(
    ("element", "original", "optimized", "status"),
    [
        (
            "f32",
            "%n = arith.negf %x : T\n%r = arith.negf %n : T",
            "%r = arith.maximumf %x, %x : T",
            "agreed",
        ),
        ("f32", "%r = arith.subf %x, %y : T", "%r = arith.subf %y, %x : T", "differs"),
        (
            "i8",
            "%s = arith.addi %x, %y : T\n%r = arith.subi %s, %y : T",
            "%r = arith.ori %x, %x : T",
            "agreed",
        ),
        ("i8", "%r = arith.minsi %x, %y : T", "%r = arith.minui %x, %y : T", "differs"),
        (
            "i8",
            "%r = arith.ori %x, %x : T",
            "%d = arith.divui %x, %y : T\n%r = arith.ori %x, %x : T",
            "differs",
        ),
    ],
)
def test_algebra_on_elements(
    shape: str, element: str, original: str, optimized: str, status: str
) -> None:
    before, after = (
        parse(
            f"func.func @f(%x: T, %y: T) -> T {{\n{body}\nreturn %r : T\n}}".replace(
                "T", shape.format(element)
            )
        )
        for body in (original, optimized)
    )
    assert [verdict.status for _, verdict in check_modules(before, after, Dialects())] == [status]
