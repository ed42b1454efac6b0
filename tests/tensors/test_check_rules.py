"""`egsink check-rules` on files of format 3."""

import pytest

from tensors.lowering import floats, ints, lowered

# isort: split
import jax.numpy as jnp

from egsink._cli.main import main
from egsink._rulecheck.tensors import check, staging


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """With only the given programs, or else staged ones. test_rules.py has the corpus."""
    monkeypatch.setattr(check, "corpus", list)

    def run(rule, *programs):
        monkeypatch.setattr(staging, "STAGED_PROGRAMS", 0 if programs else 12)
        (tmp_path / "mine.egg").write_text(f'(format 3)\n({rule} :name "mine")')
        (tmp_path / "on.mlir").write_text("\n// -----\n".join(programs))
        code = main(["check-rules", str(tmp_path / "mine.egg"), "--on", str(tmp_path / "on.mlir")])
        return code, capsys.readouterr().out

    return run


def differences(*types):
    return [lowered(lambda x: jnp.where(x > 2, x, x - x), each) for each in types]


def test_a_right_rule_passes(run):
    rule = "rewrite (stablehlo.subtract x x) (like 0 x) :when ((integer x))"
    code, out = run(rule, *differences(ints(3), ints(2, 2), floats(3)))
    assert code == 0 and out.startswith("passed    mine: 2 rewrites\n1 rule: 1 passed")


def test_a_wrong_rule_is_shown_with_its_smallest_program(run):
    code, out = run("rewrite (stablehlo.subtract x x) (like 0 x)", *differences(ints(3), floats(3)))
    assert code == 1 and "mine.egg:2:1: error: 'mine' is unsound: result 0 is 0.0" in out
    assert "not nan" in out and "xi32" not in out and "can become:" in out


@pytest.mark.parametrize(("flags", "code"), [('"nnan" "ninf"', 0), ('"nsz"', 1)])
def test_a_rule_gets_just_the_flags_that_it_asks_for(run, flags, code):
    rule = f"rewrite (stablehlo.subtract x x) (like 0 x) :when ((fast-math {flags}))"
    found, out = run(rule, *differences(floats(3), floats(2, 2)))
    assert found == code and ("--fast-math nsz\n" in out) == bool(code)


def test_an_op_that_is_not_valid_refutes_a_rule(run):
    code, out = run("rewrite (stablehlo.subtract x x) (stablehlo.xor x x)", *differences(floats(3)))
    assert code == 1 and "'stablehlo.xor' takes no floats" in out


def test_a_rule_that_saw_one_type_or_none_is_untested(run):
    code, out = run("rewrite (stablehlo.subtract x x) (like 0 x)", *differences(ints(3)))
    assert code == 1 and "untested  mine: no result differed, but these never varied: x" in out
    code, out = run("rewrite (stablehlo.xor x x) (like 0 x)", *differences(ints(3)))
    assert code == 1 and "untested  mine: it never fired" in out


def test_programs_are_written_from_the_pattern(run):
    twice = "rewrite (= v (stablehlo.reverse {{& a}} (stablehlo.reverse {{& {}}} x))) x"
    assert run(twice.format("a"))[0] == 0
    assert "'mine' is unsound" in run(twice.format("_"))[1]
    sums = "(stablehlo.reduce {dimensions d regions [f]} %s z)"
    negated = f"rewrite {sums % '(stablehlo.negate x)'} (stablehlo.negate {sums % 'x'})"
    assert "'mine' is unsound" in run(negated)[1]


def test_without_jax_a_rule_is_untested(run, monkeypatch):
    monkeypatch.setattr(check, "has_jax", lambda: False)
    code, out = run("rewrite (stablehlo.xor x x) (like 0 x)", *differences(ints(3)))
    assert code == 1 and "untested  mine: running StableHLO needs JAX" in out
