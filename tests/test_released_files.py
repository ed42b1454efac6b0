"""Files that a release read or wrote keep their meaning."""

from pathlib import Path

import pytest

from optimizing import optimize, outlines, sorted_outline

RELEASED = Path(__file__).with_name("released")


def optimized(program, **files):
    paths = {key: [RELEASED / name for name in names.split()] for key, names in files.items()}
    options = {
        key: found if key in ("rules", "dialects") else found[0] for key, found in paths.items()
    }
    return optimize((RELEASED / program).read_text(), **options)


@pytest.mark.parametrize(
    ("rules", "names"),
    [("peephole", {"factor", "remainder", "absorb-and"}), ("merge-tails", {"merge-tails"})],
)
def test_a_rule_file_still_applies(rules, names):
    result = optimized(f"{rules}.mlir", rules=f"{rules}.egg")
    assert names <= set(+result.matches)
    assert result.text != optimized(f"{rules}.mlir").text


def test_a_copy_of_a_built_in_dialect_file_still_means_the_same():
    result = optimized("count.mlir", dialects="scf.toml arith.toml")
    assert list(outlines(result.text).values()) == [sorted_outline("for{muli addi}")]


def test_a_dialect_file_still_accepts_every_property():
    text = """
    func.func @f(%a: i32) {
      %x = arith.muli %a, %a : i32
      "test.any_cond"() <{mode = 1}> ({ "test.yield"(%x) : (i32) -> () }) : () -> ()
      return
    }"""
    assert outlines(optimize(text, dialects=RELEASED / "test.toml").text) == {"f": ""}


def test_a_cost_file_still_sets_costs():
    assert optimized("peephole.mlir", costs="costs.toml").cost_before == pytest.approx(21.8)


def test_a_profile_still_fits_its_program():
    (function,) = optimized("count.mlir", profile="count.json").functions
    assert function.profiled
    assert function.cost_before > 5 * optimized("count.mlir").cost_before


@pytest.mark.parametrize(
    ("name", "files", "outline"),
    [
        ("horner", {}, "addf addf addf mulf mulf mulf"),
        ("fuse", {}, "for{muli muli}"),
        ("merge-stores", {}, "select store"),
        ("scale", {"dialects": "scale.toml"}, "scale"),
    ],
)
def test_a_rule_file_of_format_2_still_applies(name, files, outline):
    result = optimized(f"{name}.mlir", rules=f"{name}.egg", **files)
    assert list(outlines(result.text).values()) == [sorted_outline(outline)]


def test_a_dialect_file_of_format_2_still_gives_forms_and_meanings():
    assert "count{next put}" in outlines(optimized("toy.mlir", dialects="toy.toml").text)["fill"]


def test_rules_and_a_dialect_of_format_3_still_apply():
    result = optimized("layers.mlir", rules="layers.egg", dialects="nn.toml")
    assert {change.rule for change in result.changes} == {"cheaper-activation", "closed-form"}
    assert outlines(result.text) == {
        "last_row": sorted_outline("slice relu"),
        "advance": sorted_outline("maximum subtract multiply add"),
    }
