"""Follows the tutorial's step from a slow JAX function to a checked rule."""

from pathlib import Path

import xla.needs_jax  # noqa: F401
from egsink._cli.main import main
from following import JAX_STEP, follow


def test_the_tutorial_speeds_up_a_jax_function(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("egsink._rulecheck.tensors.check.corpus", list)
    follow(JAX_STEP, capsys)
    rule = Path("sums.egg")
    rule.write_text(rule.read_text().replace("(add-up b [1])", "(at b [1] [0])"))
    assert main(["check-rules", rule.name, "--fast-math", "reassoc", "--on", "scores.mlir"]) == 1
    assert "'sum-first' is unsound" in capsys.readouterr().out
