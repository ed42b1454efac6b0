"""`measure=True` keeps the fastest version, and repeats nothing long or visible."""

import warnings

import pytest

import xla.needs_jax  # noqa: F401

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax._src import compiler

from egsink.jax import FallbackWarning, _measuring, enable, jit
from egsink.jax._answers import Question
from egsink.jax._settings import Settings
from egsink.jax._text import ModuleText
from xla.standin import X, assert_same, has_conditional, python_frames, rarely_costly, tan

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")

TWO = np.float32(2)


class Clock:
    """Passes only while a program runs, for as long as its result says."""

    def __init__(self):
        self.now, self.seconds, self.runs = 0.0, {}, []

    def perf_counter(self):
        return self.now

    def wait_for(self, values):
        for value in jax.tree.leaves(values):
            for op, seconds in self.seconds.items():
                if np.allclose(value, getattr(np, op)(TWO)):
                    self.now += seconds
                    self.runs.append(op)
        return values


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(_measuring, "time", clock)
    monkeypatch.setattr(_measuring, "_wait_for", clock.wait_for)
    return clock


@pytest.fixture
def hurried(monkeypatch):
    monkeypatch.setattr(_measuring, "_SECONDS_EACH", 0)


@pytest.mark.parametrize(("tanh_seconds", "winner"), [(0.01, lax.tanh), (0.03, lax.tan)])
def test_the_fastest_version_is_kept_and_dispatched_fast(asked, clock, tanh_seconds, winner):
    clock.seconds = {"tan": 0.02, "tanh": tanh_seconds}
    ours, x = jit(tan(), measure=True), jnp.asarray(TWO)
    assert_same(ours(x), winner(x))
    (report,) = ours.reports
    assert report.optimized == (winner is lax.tanh)
    assert report.measured_speedup == pytest.approx(0.02 / tanh_seconds)
    clock.runs.clear()
    assert_same(ours(x), winner(x))
    assert python_frames(ours, x) == []
    assert_same(ours(TWO), winner(x))
    assert (clock.runs, len(asked)) == ([], 2)
    assert_same(ours.lower(x).compile()(x), lax.tanh(x))


@pytest.mark.parametrize("default_gains", [False, True])
def test_a_doubtful_candidate_may_win_and_a_broken_one_is_passed_over(asked, clock, default_gains):
    asked.candidates, asked.cost_after = ["add", "exponential", "log"], 2 - default_gains
    clock.seconds = {"tan": 0.04, "tanh": 0.03, "exp": 0.01, "log": 0.02}
    for _ in ("measured", "recalled"):
        ours = jit(tan(), measure=True)
        assert_same(ours(TWO), lax.exp(TWO))
        (report,) = ours.reports
        assert (report.optimized, report.version) == (True, "with exponential")
        assert report.measured_speedup == pytest.approx(4)
        assert "stablehlo.exponential" in report.after
    assert len(asked) == 2
    assert_same(jit(tan())(TWO), lax.tanh(TWO) if default_gains else lax.tan(TWO))


def test_candidates_beyond_the_budget_are_not_compiled(asked, clock, monkeypatch):
    asked.candidates = ["exponential", "log", "sqrt"]
    clock.seconds = {"tan": 0.05, "tanh": 0.04, "exp": 0.03, "log": 0.02, "sqrt": 0.01}
    compile_plainly = compiler.compile_or_get_cached

    def compile_slowly(backend, module, *args):
        clock.now += 4 * ("slow" in str(module))
        return compile_plainly(backend, module, *args)

    def slow(x):
        return lax.tan(x)

    monkeypatch.setattr(compiler, "compile_or_get_cached", compile_slowly)
    ours = jit(slow, measure=10)
    assert_same(ours(TWO), lax.exp(TWO))
    assert ours.reports[0].seconds_spent < 10
    assert ours.reports[0].notes == [f"no time was left for 'with {op}'" for op in ("log", "sqrt")]


@pytest.mark.parametrize(("new_branches", "is_tried"), [(None, True), (False, False)])
def test_on_an_accelerator_conditionals_are_candidates_only(new_branches, is_tried):
    step, x = rarely_costly()
    text = ModuleText(jax.jit(step).lower(True, x).compiler_ir()).text
    question = Question(
        text, "step", "cuda", Settings.checked(None, None, new_branches, True, True)
    )
    default = question.answer().default
    assert default is None or not has_conditional(default.text)
    assert any(has_conditional(each.text) for each in question.candidates()) == is_tried


@pytest.mark.parametrize("flag", [False, True])
def test_real_candidates_are_timed_and_give_the_same_values(hurried, flag):
    step, x = rarely_costly()
    ours = jit(step, measure=1000)
    for each in (flag, not flag):
        assert_same(ours(each, x), jax.jit(step)(each, x))
    assert {"the original", "the default answer"} <= dict(ours.reports[0].timings).keys()


def test_with_no_other_version_nothing_is_timed_or_searched_for_again(asked):
    asked.cost_after = 2
    for _ in range(2):
        ours = jit(tan(), measure=True)
        assert_same(ours(X), lax.tan(X))
        assert (ours.reports[0].timings, ours.reports[0].optimized) == ([], False)
    assert len(asked) == 2


def test_a_choice_is_recalled_from_disk(asked, clock):
    clock.seconds = {"tan": 0.01, "tanh": 0.02}
    for is_first in (True, False):
        clock.runs.clear()
        ours = jit(tan(), measure=True)
        assert_same(ours(TWO), lax.tan(TWO))
        assert bool(clock.runs) == is_first
        assert ours.reports[0].measured_speedup == pytest.approx(0.5)


def test_a_long_call_runs_once(asked, clock):
    clock.seconds = {"tan": 1, "tanh": 2}
    ours = jit(tan(), measure=10)
    for _ in range(2):
        assert_same(ours(TWO), lax.tanh(TWO))
    assert clock.runs == ["tanh"]
    assert [options.candidates for options in asked] == [0]
    assert "too long to repeat" in str(ours.reports[0])


def test_the_budget_holds_when_a_rival_is_slow(asked, clock):
    clock.seconds = {"tan": 6, "tanh": 0.1}
    assert_same(jit(tan(), measure=5)(TWO), lax.tanh(TWO))
    assert clock.runs.count("tan") == 1


def test_enable_measures_too(asked, clock):
    clock.seconds = {"tan": 0.01, "tanh": 0.02}
    with enable(measure=True):
        assert_same(jax.jit(tan())(TWO), lax.tan(TWO))


@pytest.mark.parametrize("tanh_seconds", [0.01, 0.03])
def test_donated_arguments_are_copied_for_timing(asked, clock, tanh_seconds):
    clock.seconds = {"tan": 0.02, "tanh": tanh_seconds}
    table = np.arange(2000.0, dtype=np.float32)
    ours = jit(lambda _, x, y: (lax.tan(x), y + table), donate_argnums=1, measure=True)
    x, y = jnp.asarray(TWO), jnp.ones(2000)
    assert_same(ours(0, x, y)[1], y + table)
    assert x.is_deleted()
    assert len(ours.reports[0].timings) == 2


def test_effects_are_not_repeated(asked, capsys):
    ref = jax.new_ref(0)
    for function in (lambda x: jax.debug.print("{}", x), lambda x: jax.ref.addupdate(ref, (), x)):
        with pytest.warns(FallbackWarning, match="effects would be repeated"):
            jit(function, measure=True)(1)
    jax.effects_barrier()
    assert (capsys.readouterr().out, ref[...]) == ("1\n", 1)


def test_inside_another_program_it_is_optimized_but_not_measured(asked, hurried):
    ours = jit(tan(), measure=True)
    with pytest.warns(FallbackWarning, match="inside another compiled program"):
        assert_same(jax.jit(lambda: ours(X))(), lax.tanh(X))
    assert ours.reports[0].seconds_after is None
    with warnings.catch_warnings(action="error"):
        ours(X)
        jax.vmap(ours)(X[None])
        jax.grad(ours)(1.0)
    assert all(report.seconds_after > 0 for report in ours.reports[1:])
