"""`egsink check-rules` on files of format 3."""

import pytest

from tensors.lowering import floats, ints, lowered

# isort: split
import jax.numpy as jnp
from jax import lax

from egsink import Options
from egsink._cli.main import main
from egsink._driver.setup import Setup
from egsink._rulecheck.programs import Program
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


@pytest.mark.parametrize(
    "rule",
    [
        pytest.param(
            """rewrite (stablehlo.compare {comparison_direction how & _} a b) (compare b "GT" a)
               :when ((= how (direction "LT")) (float a))""",
            id="a total order",
        ),
        pytest.param(
            """rewrite (stablehlo.maximum (= i (stablehlo.iota {& _})) (Splat (Int 0))) i
               :when ((= (element i) i8))""",
            id="a long axis",
        ),
        pytest.param(
            """rewrite (= v (stablehlo.reduce_window
                              {window_dimensions [1] regions [(body stablehlo.add)] & _}
                              x (Splat 0)))
                       x :when ((integer x) (= (shape v) (shape x)))""",
            id="padding and dilation",
        ),
        pytest.param(
            """refine (for [i (Splat _) (Splat n) (Splat 1)] [sum first]
                        (stablehlo.add sum (sliced xs i)))
                      (stablehlo.add first (add-up xs [0]))
               :when ((integer xs) (= n (item (shape xs) 0)))""",
            id="a loop's lower bound",
        ),
        pytest.param(
            """rewrite (= v (stablehlo.gather {& _} (stablehlo.iota {& _}) i)) (like 0 v)
               :when ((= (get v "operand_batching_dims") [0]))""",
            id="batch axes",
        ),
        pytest.param("rewrite (if c (stablehlo.negate a) b) (if c a b)", id="a branch"),
        pytest.param(
            """rewrite (stablehlo.reverse {& d} (stablehlo.concatenate {dimension k} & xs))
                       (concatenate (each [x xs] (stablehlo.reverse {& d} x)) k)""",
            id="a list of operands",
        ),
        pytest.param(
            "rewrite (stablehlo.floor (= c (Splat (Float k)))) c :when ((> k 0.0))", id="a fraction"
        ),
        pytest.param(
            "rewrite (stablehlo.subtract x x) (like 0 x) :when ((not (float x)))",
            id="complex numbers",
        ),
        pytest.param(
            """rewrite (stablehlo.minimum x (Splat (Int 127))) x
               :when ((member (element x) [i8 ui8]))""",
            id="an unsigned constant",
        ),
        pytest.param(
            """rewrite (= v (stablehlo.convert (= w (stablehlo.convert x)))) x
               :when ((= (element v) (element x)) (member (element x) [f16 bf16])
                      (member (element w) [f16 f32]))""",
            id="a rare pair of types",
        ),
    ],
)
def test_the_programs_have_what_a_wrong_rule_forgets(rule, tmp_path):
    (tmp_path / "mine.egg").write_text(f"(format 3)\n({rule})")
    setup = Setup(Options(rules=[tmp_path / "mine.egg"]))
    (mine,) = check.tensor_rules(setup)
    programs, _ = staging.staged_programs(mine, setup.dialects, 0)
    found = check.Bench(programs, setup.dialects, trials=10, shrinks=False).check(mine)
    assert found.counterexample and found.counterexample.difference.startswith("result")


def test_a_verdict_says_if_no_program_could_be_written(run, monkeypatch):
    programs = [lowered(lambda x: lax.complex(-x, x).imag, floats(n)) for n in (2, 3)]
    monkeypatch.setattr(check, "corpus", lambda: [Program(text, "@main") for text in programs])
    code, out = run("rewrite (stablehlo.imag (stablehlo.complex a b)) b")
    assert code == 0 and "; no program can be made for 'stablehlo.complex'" in out


def test_without_jax_a_rule_is_untested(run, monkeypatch):
    monkeypatch.setattr(check, "has_jax", lambda: False)
    code, out = run("rewrite (stablehlo.xor x x) (like 0 x)", *differences(ints(3)))
    assert code == 1 and "untested  mine: running StableHLO needs JAX" in out
