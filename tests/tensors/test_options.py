"""What a caller can ask of the tensor optimizer, and what it reports."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

import egsink
from egsink._interpreter.fingerprint import blocks_of
from egsink._interpreter.profile import Profile
from egsink_mlir import parse
from optimizing import optimize
from tensors.shorthand import CHEAP, CHOSEN_DOT, PICK, becomes, loop, outline, program, stays

SUNK = "convert case{}{dot}"
LANES = program("""
    %first = slice(%y) <{start_indices = array<i64: 0, 0>, limit_indices = array<i64: 256, 1>,
                         strides = array<i64: 1, 1>}> : (M) -> tensor<256x1xf32>
    %on = is_finite(%first) : (tensor<256x1xf32>) -> tensor<256x1xi1>
    %mask = broadcast_in_dim(%on) <{broadcast_dimensions = array<i64: 0, 1>}>
      : (tensor<256x1xi1>) -> MASK
    %a = dot %x
    %b = dot %a
    %r = select(%mask, %b, %y) : (MASK, M, M) -> M
    return %r : M""")
SMALL_LOOP = program(
    loop(
        body="%s = tanh(%a) : (M) -> M\n%b = add(%s, %y) : (M, M) -> M",
        bound="%bound = const 999 I",
    )
    + "return %w#1 : M"
).replace("256x256", "128")


def run(*arguments, text):
    command = [sys.executable, "-m", "egsink", "opt", *arguments]
    return subprocess.run(command, input=text, capture_output=True, text=True)


def test_a_change_has_its_rule_its_place_and_its_saving():
    text = CHOSEN_DOT.replace("\nreturn", ' loc("model.py":7:3)\nreturn')
    result = optimize(text)
    (change,) = result.changes
    assert (change.rule, change.refused) == ("scalar-select-to-branch", None)
    assert "stablehlo.select" in text.splitlines()[change.line - 1]
    assert change.location == 'loc("model.py":7:3)' and "{where}" in change.text
    assert change.saving == pytest.approx(result.cost_before - result.cost_after)


def test_a_refused_change_says_why():
    (change,) = optimize(CHOSEN_DOT, new_branches=False).changes
    assert change.refused == "new branches are off" and change.saving > 0


def test_candidates_differ_and_come_cheapest_first():
    result = optimize(LANES, candidates=4)
    assert result.text in [each.text for each in result.candidates]
    assert len({each.text for each in result.candidates}) == len(result.candidates) <= 4
    assert optimize(LANES).candidates == []
    elsewhere = optimize(LANES, candidates=4, platform="gpu").candidates
    assert ["case" in each.text for each in elsewhere] == [True, False]
    assert elsewhere[0].cost < elsewhere[1].cost
    assert len(optimize(LANES, candidates=1, platform="gpu").candidates) == 1


def test_the_command_prints_candidates_as_parts():
    done = run("--candidates", "3", "--platform", "gpu", text=LANES)
    parts = done.stdout.split("// -----\n")
    assert [part.partition(",")[0] for part in parts] == [
        "// with new conditionals",
        "// the default",
    ]
    assert ["case" in outline(part) for part in parts] == [True, False]


def test_what_was_tuned_on_the_cpu_applies_elsewhere_only_on_request():
    assert "case" in optimize(LANES).text
    stays(LANES, platform="gpu")
    asked = optimize(LANES, platform="gpu", only=["lanes", "sink"], new_branches=True)
    assert "case" in asked.text
    stays(CHOSEN_DOT, platform="gpu")
    becomes(CHOSEN_DOT, SUNK, platform="gpu", new_branches=True)


def test_only_the_older_xla_is_told_to_make_one_kernel_of_a_loop():
    assert "xla_cpu_small_call" in run("--jaxlib", "0.10.2", text=SMALL_LOOP).stdout
    stays(SMALL_LOOP, jaxlib="0.12")
    stays(SMALL_LOOP, jaxlib="0.10", disable="fence")
    with pytest.raises(egsink.Error, match="jaxlib must be a version"):
        egsink.Options(jaxlib="newest")


def test_a_cost_file_decides(tmp_path):
    costs = tmp_path / "costs.toml"
    costs.write_text('format = 1\n[ops]\n"stablehlo.add" = 1000\n')
    stays(CHEAP)
    becomes(CHEAP, "convert case{}{add}", costs=costs)


def test_a_cost_model_decides():
    @dataclass
    class Costs:
        name: str
        factor: float

        def cost(self, op, default):
            return default * self.factor if op.name == self.name else default

    becomes(CHEAP, "convert case{}{add}", cost_model=Costs("stablehlo.add", 1e6))
    with pytest.raises(egsink.Error, match="the cost model gave -"):
        optimize(CHEAP, cost_model=Costs("stablehlo.add", -1))


def test_a_move_filter_keeps_an_op_out_of_a_branch():
    asked = set()

    class KeepSines:
        def may_move(self, op, destination):
            asked.add((op.name, destination.name))
            return op.name != "stablehlo.sine"

    text = program("%s = sine(%x) : (M) -> M\n%a = dot %s" + PICK.format("%a"))
    becomes(text, "convert case{}{sine dot}")
    becomes(text, f"sine {SUNK}", move_filter=KeepSines())
    assert ("stablehlo.sine", "stablehlo.case") in asked


def test_a_pinned_attribute_keeps_its_op_in_place():
    text = CHOSEN_DOT.replace("}> : (", "}> {user.pin} : (")
    becomes(text, SUNK)
    stays(text, pin_attributes="user.pin")


UNCOUNTED = program(loop(test="%more = LT %i %n I") + "return %w#1 : M").replace("256", "4")


def test_a_profile_gives_the_trips_of_a_loop(tmp_path):
    module = parse(UNCOUNTED)
    function = next(op for op in module.walk() if op.name == "func.func")
    counts = dict(zip(blocks_of(function), (1, 1601, 1600), strict=True))
    (path := tmp_path / "profile.json").write_text(
        Profile.record(module, {function: counts}).to_json()
    )
    profiled = optimize(UNCOUNTED, profile=path)
    assert profiled.functions[0].profiled
    assert profiled.cost_before > 20 * optimize(UNCOUNTED).cost_before
    with pytest.raises(egsink.Error, match="record it again"):
        optimize(CHOSEN_DOT, profile=path)
