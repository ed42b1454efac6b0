"""The examples of format 2 in examples/rules: what each does, and where it must do nothing."""

import re
import subprocess

import pytest

from llvm_tools import tool
from optimizing import ROOT, differences, optimize, optimize_at_random, outlines, sorted_outline

EXAMPLES = ROOT / "examples/rules"
DIALECT = EXAMPLES / "scale.toml"

RESULTS = {
    "horner": "addf addf addf mulf mulf mulf",
    "inverse-root": "call mulf",
    "scale": "scale",
    "closed-form": "cmpi muli addi select",
    "peel": "store addi store shli addi store muli addi store",
    "fuse": "for{muli muli}",
    "merge-stores": "select store",
}
# For each, edits of its program after which the rule must not apply.
SPOILERS = [
    ("horner", "reassoc", "nnan"),
    ("inverse-root", "afn", "nnan"),
    ("inverse-root", "func.func private @fast_inv_sqrt", "func.func private @other"),
    ("closed-form", "addi %at, %stride", "addi %at, %i"),
    ("closed-form", "step %c1", "step %stride"),
    ("peel", "to %c4", "to %a"),
    ("fuse", "%y = %a", "%y = %tower"),
    ("fuse", "muli %y, %a", "muli %y, %tower"),
    ("merge-stores", "} else {", "} else { vector.print %a : i32"),
]


def program(name):
    return (EXAMPLES / f"{name}.mlir").read_text()


def options(name):
    return {"rules": [EXAMPLES / f"{name}.egg"], "dialects": [DIALECT] * (name == "scale")}


def runnable(text):
    """With what `my.scale` means, and with an exact root in place of the guess."""
    text = re.sub(
        r'(%\w+) = "my.scale"\((%\w+)\) \{factor = (\d+) : i64\}.*',
        r"\1_k = arith.constant \3 : i32\n\1 = arith.muli \2, \1_k : i32",
        text,
    )
    exact = "%a = arith.constant 1.0 : f32 %b = math.sqrt %x : f32 %root = arith.divf %a, %b : f32"
    return re.sub(r"%root = .*", exact, text).replace(" fastmath<afn>", "")


@pytest.mark.parametrize("name", RESULTS)
def test_an_example_improves_its_program(name):
    result = optimize(program(name), **options(name))
    assert next(iter(outlines(result.text).values())) == sorted_outline(RESULTS[name])
    assert result.warnings == []
    assert differences(runnable(program(name)), runnable(result.text)) == []
    command = [tool("mlir-opt"), "--allow-unregistered-dialect"]
    subprocess.run(command, input=result.text, text=True, check=True, capture_output=True)


@pytest.mark.parametrize("name", RESULTS)
def test_an_example_is_right_at_any_cost(name):
    for seed in range(2):
        text = optimize_at_random(program(name), seed, **options(name)).text
        assert differences(runnable(program(name)), runnable(text)) == []


@pytest.mark.parametrize(("name", "old", "new"), SPOILERS)
def test_an_example_leaves_a_near_miss_alone(name, old, new):
    assert old in program(name)
    text = program(name).replace(old, new)
    assert optimize(text, **options(name)).text == optimize(text).text
