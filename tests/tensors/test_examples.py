"""The examples of format 3 in examples/rules/stablehlo, and older rules on JAX's programs."""

import re
from dataclasses import dataclass

import pytest

from tensors.lowering import checked, floats, lowered, ops

# isort: split
import jax
import jax.numpy as jnp

from egsink._cli.main import main
from optimizing import ROOT, optimize

EXAMPLES = ROOT / "examples/rules/stablehlo"


@dataclass
class Expensive:
    name: str

    def cost(self, op, default):
        return default + 1e6 * (op.name == f"stablehlo.{self.name}")


RESULTS = {
    "closed-form": ("while", 0, {}),
    "dot-ones": ("dot_general", 0, {"cost_model": Expensive("dot_general")}),
    "merge-dots": ("dot_general", 1, {"cost_model": Expensive("dot_general")}),
    "power": ("power", 0, {"fast_math": ("afn", "reassoc")}),
    "project-first": ("dot_general", 1, {}),
    "read-back": ("dynamic_update_slice", 0, {"disable": "movement"}),
    "slice-twice": ("slice", 1, {"disable": "fold", "cost_model": Expensive("slice")}),
    "sum-of-copies": ("reduce", 0, {}),
    "sum-rows": ("while", 0, {}),
}
"""An op, how many of it are left, and the options. XLA joins slices by itself."""
NEAR_MISSES = [
    ("closed-form", "dense<1>", "dense<2>"),
    ("dot-ones", "dense<1>", "dense<2>"),
    ("power", "000000e+00", "500000e+00"),
    ("sum-of-copies", "stablehlo.add", "stablehlo.maximum"),
    ("sum-rows", "dense<20000>", "dense<19999>"),
]


def program(name):
    return (EXAMPLES / f"{name}.mlir").read_text()


def test_every_example_is_tested():
    assert {file.stem for file in EXAMPLES.iterdir()} == RESULTS.keys()


@pytest.mark.parametrize("name", RESULTS)
def test_an_example_improves_its_program(name):
    op, left, options = RESULTS[name]
    result = checked(program(name), trials=4, rules=EXAMPLES / f"{name}.egg", **options)
    assert name in [change.rule for change in result.changes if not change.refused]
    assert len(ops(result.text, op)) == left


@pytest.mark.parametrize("name", sorted(RESULTS.keys() - {"merge-dots", "slice-twice"}))
def test_the_command_in_an_example_shows_its_rule_at_work(name, monkeypatch, capsys):
    monkeypatch.chdir(EXAMPLES)
    (rest,) = re.findall(
        rf";;   egsink opt --rules {name}.egg (.*)", (EXAMPLES / f"{name}.egg").read_text()
    )
    outputs = set()
    for rules in [], ["--rules", f"{name}.egg"]:
        assert main(["opt", *rules, *rest.split()]) == 0
        outputs.add(capsys.readouterr().out)
    assert len(outputs) == 2


@pytest.mark.parametrize(("name", "old", "new"), NEAR_MISSES)
def test_an_example_leaves_a_near_miss_alone(name, old, new):
    assert old in program(name)
    result = optimize(
        program(name).replace(old, new), rules=EXAMPLES / f"{name}.egg", **RESULTS[name][2]
    )
    assert not result.matches[name] and result.warnings == []


def test_a_product_leaves_its_scan_only_if_its_weights_are_invariant():
    def recurrence(xs, w):
        return jax.lax.scan(lambda w, x: (w + x @ w, None), w, xs)[0]

    rules = EXAMPLES / "project-first.egg"
    text = lowered(recurrence, floats(9, 64), floats(64, 64))
    assert not optimize(text, rules=rules).matches[rules.stem]
    (loop,) = ops(optimize(program("project-first"), rules=rules).text, "while")
    assert "stablehlo.dot_general" not in [op.name for op in loop.walk()]


def test_a_rule_of_format_2_sees_through_the_helpers_of_jax(tmp_path):
    (rules := tmp_path / "pads.egg").write_text("""(format 2)
    (rewrite (stablehlo.pad {edge_padding_low [a] edge_padding_high [b] interior_padding [0]}
               (stablehlo.pad {edge_padding_low [c] edge_padding_high [d] interior_padding [0]}
                              x z)
               z)
             (stablehlo.pad {edge_padding_low [(+ a c)] edge_padding_high [(+ b d)]
                             interior_padding [0]}
                            x z)
             :when ((>= c 0) (>= d 0)))""")
    text = lowered(lambda x: jnp.pad(jnp.pad(x, 1), 2), floats(256))
    result = checked(text, rules=rules, cost_model=Expensive("pad"), disable="kernels")
    assert len(ops(text, "pad")) == 2 and len(ops(result.text, "pad")) == 1
    (change,) = result.changes
    assert change.rule.startswith("pads") and change.saving > 0 and not change.refused


def test_an_ill_shaped_op_from_a_rule_of_format_2_is_not_printed(tmp_path):
    (rules := tmp_path / "join.egg").write_text("""(format 2)
    (rewrite (stablehlo.multiply (stablehlo.exponential x) (stablehlo.exponential y) :type t)
             (stablehlo.concatenate {dimension 0} x y) :name "join")""")
    result = optimize(
        lowered(lambda x, y: jnp.exp(x) * jnp.exp(y), *[floats(4096)] * 2), rules=rules
    )
    assert not ops(result.text, "concatenate") and result.changes == []
    assert "what join changed was left out, as a 'stablehlo.concatenate'" in result.warnings[0]
