"""`egsink.jax.jit` behaves as `jax.jit` does, and XLA runs what egsink returned."""

import functools
import gc
import importlib.util
import os
import re
import subprocess
import sys
import time
import warnings
import weakref

import cloudpickle
import pytest

import egsink

if importlib.util.find_spec("jax") is None:
    if os.environ.get("CI"):
        pytest.fail("JAX is not installed")
    pytest.skip("JAX is not installed", allow_module_level=True)

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import checkify, io_callback

from egsink.jax import FallbackWarning, _measuring, _optimizer, jit
from optimizing import ROOT

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")

X = np.array([0.5, 1.0, 2.0], np.float32)


@pytest.fixture
def asked(monkeypatch):
    """Puts a visible change, tan to tanh, in the optimizer's place. Lists the options it got."""
    calls = []

    def optimize(text, options, *, file):
        calls.append(options)
        gain = egsink.FunctionReport(name="main", line=1, cost_before=2, cost_after=1)
        return egsink.Result(text=text.replace('.tan"', '.tanh"'), functions=[gain])

    monkeypatch.setattr(_optimizer, "optimize", optimize)
    return calls


def tan():
    """A new function each time, since equal requests share their cache."""
    return lambda x: lax.tan(x)


def assert_same(got, expected):
    assert jax.tree.structure(got) == jax.tree.structure(expected)
    for ours, theirs in zip(jax.tree.leaves(got), jax.tree.leaves(expected), strict=True):
        assert jax.typeof(ours) == jax.typeof(theirs)
        if jnp.issubdtype(ours.dtype, jax.dtypes.prng_key):
            ours, theirs = jax.random.key_data(ours), jax.random.key_data(theirs)
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5)


def rarely_costly():
    def step(flag, x):
        y = x
        for _ in range(4):
            y = jnp.tanh(y @ x)
        return jnp.where(flag, y, x)

    return step, np.linspace(-0.1, 0.1, 128 * 128, dtype=np.float32).reshape(128, 128)


def has_conditional(text):
    return "stablehlo.if" in text or "stablehlo.case" in text


def test_a_where_over_costly_work_becomes_a_conditional():
    step, x = rarely_costly()
    ours = jit(step)
    for flag in (True, False):
        assert_same(ours(flag, x), jax.jit(step)(flag, x))
    (report,) = ours.reports
    assert report.optimized
    assert report.cost_after < report.cost_before
    assert not has_conditional(report.before)
    assert has_conditional(report.after)
    assert " conditional(" in ours.lower(True, x).compile().as_text()
    assert not has_conditional(jit(step, new_branches=False).lower(True, x).as_text())


def test_a_derivative_gets_a_conditional_and_keeps_its_values():
    step, x = rarely_costly()
    jitted = jit(step)
    for flag in (True, False):
        ours, theirs = (
            jax.jvp(functools.partial(f, flag), (x,), (x,)) for f in (jitted, jax.jit(step))
        )
        assert_same(ours, theirs)
    (report,) = jitted.reports
    assert has_conditional(report.after)


def test_where_nothing_is_gained_the_original_runs_without_a_warning():
    ours = jit(tan())
    assert_same(ours(X), lax.tan(X))
    assert str(ours.reports[0]).startswith("<lambda>: the original runs: nothing was gained")


def test_arguments_and_results_are_those_of_jax_jit(asked):
    table = np.arange(40.0, dtype=np.float32)

    def mixed(tree, count, unused, key, *, scale, mode="add"):
        total = tree["a"] + table[:count].sum() if mode == "add" else tree["a"]
        return {"total": total, "none": tree["b"], "weak": scale * 2, "key": jax.random.split(key)}

    statics = {"static_argnums": 1, "static_argnames": "mode"}
    ours, theirs = jit(mixed, **statics), jax.jit(mixed, **statics)
    for count, mode in ((30, "add"), (2, "keep")):
        args = ({"a": X, "b": None}, count, X, jax.random.key(0))
        assert_same(ours(*args, scale=1.5, mode=mode), theirs(*args, scale=1.5, mode=mode))
    assert len(asked) == 2


def test_double_precision_is_kept():
    with jax.enable_x64(True):
        assert jit(lambda x: x + 1e-12)(np.float64(1)).item() == 1 + 1e-12


@pytest.mark.parametrize("measure", [False, True])
def test_it_decorates_functions_and_methods(measure):
    class Model:
        @jit(static_argnums=0, measure=measure)
        def double(self, x):
            """Doubles."""
            return 2 * x

    @functools.partial(jit, static_argnames="n", measure=measure)
    def head(x, n):
        return x[:n] + 1

    assert_same(Model().double(X), jnp.asarray(2 * X))
    assert_same(head(X, 2), jnp.asarray(X[:2] + 1))
    assert (Model.double.__name__, Model.double.__doc__) == ("double", "Doubles.")
    assert [report.name for report in Model().double.reports] == ["double"]


@pytest.mark.parametrize("measure", [False, True])
def test_a_donated_argument_is_consumed(asked, measure):
    x = jnp.array(X)
    assert_same(jit(lambda x: x + 1, donate_argnames="x", measure=measure)(x), jnp.asarray(X + 1))
    assert x.is_deleted()


def python_frames(function, argument):
    frames = []
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        function(argument)
    finally:
        sys.setprofile(None)
    return frames


def test_each_shape_is_optimized_once_and_a_cached_call_runs_no_python(asked):
    function, x = tan(), jnp.asarray(X)
    for argument in (x, x + 1, x[:2]):
        jit(function)(argument)
    assert len(asked) == 2
    ours = jit(function)
    assert python_frames(ours, x) == []
    ours.clear_cache()
    ours(x)
    assert len(asked) == 3


def test_the_function_lives_as_long_as_its_jitted_version():
    function = tan()
    ours, alive = jit(function), weakref.ref(function)
    del function
    gc.collect()
    assert_same(ours(X), lax.tan(X))
    del ours
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("measure", [False, True])
def test_it_can_be_sent_to_another_process(measure):
    copy = cloudpickle.loads(cloudpickle.dumps(jit(tan(), measure=measure)))
    gc.collect()
    assert_same(copy(X), lax.tan(X))


def test_jax_jit_of_the_same_function_is_left_alone(asked):
    function = tan()
    both = jax.jit(lambda x: (jit(function)(x), jax.jit(function)(x)))
    assert_same(both(X), (lax.tanh(X), lax.tan(X)))


def test_a_function_called_many_times_in_a_program_is_optimized_once(asked):
    ours = jit(tan())
    assert_same(jax.jit(lambda x: ours(ours(x)))(X), lax.tanh(lax.tanh(X)))
    assert len(asked) == 1


def test_a_callee_may_be_named_main(asked):
    @jax.jit
    def main(x):
        return lax.tan(x)

    assert_same(jit(lambda x: main(x) + 1)(X), lax.tanh(X) + 1)


TRANSFORMATIONS = {
    "vmap": jax.vmap,
    "jvp": lambda f: lambda x: jax.jvp(f, (x,), (x,))[0],
    "grad": lambda f: lambda x: jax.value_and_grad(lambda x: f(x).sum())(x)[0],
    "scan": lambda f: lambda x: lax.map(f, x),
    "remat": lambda f: lambda x: jax.vjp(jax.checkpoint(f), x)[0],
    "checkify": lambda f: lambda x: checkify.checkify(f, checkify.float_checks)(x)[1],
    "export": lambda f: lambda x: jax.export.export(jax.jit(f))(x).call(x),
}


@pytest.mark.parametrize("name", TRANSFORMATIONS)
def test_a_transformed_function_is_optimized_too(asked, name):
    transform = TRANSFORMATIONS[name]
    assert_same(transform(jit(tan()))(X), transform(lax.tanh)(X))


def test_higher_derivatives_see_closed_over_tracers_and_custom_rules(asked):
    @jax.custom_jvp
    def steep(x):
        return x

    steep.defjvp(lambda primals, tangents: (primals[0], 3 * tangents[0]))

    def hessian(wrap):
        return jax.jit(jax.hessian(lambda w: wrap(lambda x: jnp.sin(steep(w) * x).sum())(X)))(X)

    assert_same(hessian(jit), hessian(jax.jit))
    assert asked


@pytest.mark.parametrize("round_trip", [False, True])
def test_callbacks_run_once_and_in_order(request, capsys, round_trip):
    if round_trip:
        request.getfixturevalue("asked")
    seen = []

    @jit
    def inner(x):
        io_callback(lambda x: seen.append(int(x)), None, x, ordered=True)
        jax.debug.print("inner {}", x, ordered=True)
        return jax.pure_callback(np.negative, jax.ShapeDtypeStruct((), x.dtype), x)

    @jax.jit
    def outer(x):
        jax.debug.print("first", ordered=True)
        y = inner(inner(x) + 5)
        jax.debug.print("last", ordered=True)
        return y

    assert outer(jnp.int32(1)) == -4
    jax.effects_barrier()
    assert capsys.readouterr().out == "first\ninner 1\ninner 4\nlast\n"
    assert seen == [1, 4]


def test_a_ref_is_written(asked):
    def add(ref):
        ref[...] += lax.tan(X)

    ref = jax.new_ref(jnp.zeros(3))
    jit(add)(ref)
    assert_same(ref[...], lax.tanh(X))


def run_python(script, **environment):
    command, environment = [sys.executable, "-c", script], {**os.environ, **environment}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


def test_shardings_and_collectives_survive():
    script = """if True:
        import egsink, sys
        assert "jax" not in sys.modules
        import jax, numpy as np
        from jax.sharding import Mesh, NamedSharding, PartitionSpec as P
        mesh = Mesh(np.array(jax.devices()), "d")
        split = NamedSharding(mesh, P("d"))
        total = jax.shard_map(
            lambda x: jax.lax.psum(x.sum(), "d"), mesh=mesh, in_specs=P("d"), out_specs=P()
        )
        def f(x):
            return jax.lax.with_sharding_constraint(x * 2, split) + total(x)
        options = egsink.Options(strict=True, force="control-flow-sink")
        ours = egsink.jax.jit(f, in_shardings=split, out_shardings=split, options=options)
        y = ours(np.arange(4))
        print(y, y.sharding == split, ours.reports[0].optimized)
    """
    ran = run_python(script, JAX_NUM_CPU_DEVICES="2", JAX_PLATFORMS="cpu")
    assert ran.stdout == "[ 6  8 10 12] True True\n", ran.stderr


def test_without_jax_the_error_names_the_extra():
    ran = run_python("import sys; sys.modules['jax'] = None; import egsink.jax")
    assert "pip install 'egsink[jax]'" in ran.stderr


@pytest.mark.parametrize(
    ("platform", "keywords", "allowed"),
    [
        ("cpu", {}, True),
        ("cuda", {}, False),
        ("tpu", {}, False),
        ("cuda", {"new_branches": True}, True),
        ("cpu", {"new_branches": False}, False),
        ("cpu", {"options": egsink.Options(new_branches=False)}, False),
    ],
)
def test_new_branches_are_for_the_cpu_unless_asked_for(asked, platform, keywords, allowed):
    jit(tan(), **keywords).trace(X).lower(lowering_platforms=(platform,))
    assert [options.new_branches for options in asked] == [allowed]


def test_options_reach_the_optimizer(asked):
    function = tan()
    jit(function).lower(X)
    jit(function, options=egsink.Options(only="sink"), fast_math="nsz,nnan").lower(X)
    assert [(each.only, each.fast_math) for each in asked] == [
        (None, ()),
        (("sink",), ("nnan", "nsz")),
    ]


def test_bad_arguments_raise_at_once():
    with pytest.raises(egsink.Error, match="no fast-math flag is named 'quick'"):
        jit(tan(), fast_math="quick")
    with pytest.raises(egsink.Error, match="options must be"):
        jit(tan(), options={"only": "sink"})
    with pytest.raises(TypeError, match="static_argnum"):
        jit(tan(), static_argnum=0)
    with pytest.raises(TypeError, match="callable"):
        jit(3)


def test_a_report_shows_what_changed(asked):
    ours = jit(tan())
    ours(X)
    assert str(ours.reports[0]) == "<lambda>: optimized\n  cost: 2 -> 1\n  ops: tanh +1, tan -1"


def test_a_failure_runs_the_original_and_warns_once(tmp_path):
    ours = jit(tan(), options=egsink.Options(rules=tmp_path / "missing.egg"))
    with pytest.warns(FallbackWarning, match="missing.egg") as caught:
        assert_same((ours(X), ours(X[:2])), (lax.tan(X), lax.tan(X[:2])))
    assert len(caught) == 1
    assert [report.optimized for report in ours.reports] == [False, False]


def test_with_strict_a_failure_raises(tmp_path):
    with pytest.raises(egsink.Error, match=r"missing\.egg"):
        jit(tan(), options=egsink.Options(rules=tmp_path / "missing.egg", strict=True))(X)


@pytest.mark.parametrize(
    ("old", "new"),
    [("stablehlo.tan", "stablehlo.add"), ('"main"', '"other"'), ("3xf32", "4xf32")],
)
def test_output_that_does_not_fit_is_not_used(asked, monkeypatch, old, new):
    sound = _optimizer.optimize
    monkeypatch.setattr(
        _optimizer,
        "optimize",
        lambda text, *args, **named: sound(text.replace(old, new), *args, **named),
    )
    with pytest.warns(FallbackWarning, match="egsink failed"):
        assert_same(jit(tan())(X), lax.tan(X))


def test_symbolic_shapes_run_the_original(asked):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.warns(FallbackWarning, match="symbolic shapes"):
        exported = jax.export.export(jit(tan()))(shape)
    assert_same(exported.call(X), lax.tan(X))


@pytest.mark.parametrize(("slow_sign", "winner"), [(-1, lax.tanh), (1, lax.tan)])
def test_measuring_keeps_the_faster_version(asked, monkeypatch, slow_sign, winner):
    monkeypatch.setattr(_measuring, "_SECONDS", 0)
    runs = []

    def slow_for_one_sign(y):
        runs.append(y)
        time.sleep(0.02 if np.sign(y) == slow_sign else 0)
        return y

    x = jnp.float32(2)  # Its tan is negative, and its tanh positive.
    ours = jit(lambda x: jax.pure_callback(slow_for_one_sign, x, lax.tan(x)), measure=True)
    assert_same(ours(x), winner(x))
    (report,) = ours.reports
    assert report.optimized == (winner is lax.tanh)
    assert report.optimized == (report.seconds_after < report.seconds_before)
    runs.clear()
    assert_same(ours(x), winner(x))
    assert len(runs) == len(asked) == 1


def test_effects_are_not_repeated_for_measuring(asked, capsys):
    ours = jit(lambda x: jax.debug.print("{}", x), measure=True)
    with pytest.warns(FallbackWarning, match="effects would be repeated"):
        ours(1)
    jax.effects_barrier()
    assert capsys.readouterr().out == "1\n"


def test_measuring_waits_for_a_call_with_values(asked, monkeypatch):
    monkeypatch.setattr(_measuring, "_SECONDS", 0)
    ours = jit(tan(), measure=True)
    with pytest.warns(FallbackWarning, match="under a transformation"):
        assert_same(jax.jit(lambda: ours(X))(), lax.tanh(X))
    with warnings.catch_warnings(action="error"):
        assert_same(jax.vmap(ours)(X), lax.tanh(X))
    assert all(report.seconds_after is None for report in ours.reports)
    ours(X)
    assert ours.reports[-1].seconds_after > 0


def test_a_measured_choice_lasts_and_is_dispatched_fast(asked, monkeypatch):
    monkeypatch.setattr(_measuring, "_SECONDS", 0)
    ours, x = jit(tan(), measure=True), jnp.asarray(X)
    first = ours(x)
    ours(X[:2])
    assert_same(ours(x), first)
    assert len(asked) == 2
    assert python_frames(ours, x) == ["__call__"]
    assert_same(jax.jit(lambda x: ours(x))(x), first)


def test_a_closed_over_tracer_is_not_measured(asked):
    with pytest.warns(FallbackWarning, match="under a transformation"):
        gradient = jax.grad(lambda w: jit(lambda x: (w * x).sum(), measure=True)(X))(1.0)
    assert gradient == X.sum()


@pytest.mark.parametrize("measure", [False, True])
def test_disable_jit_runs_the_python_function(asked, measure):
    with jax.disable_jit():
        assert jit(lambda x: "yes" if x > 0 else "no", measure=measure)(1) == "yes"


def test_the_readmes_example_gains_a_conditional():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    exec(example, names := {})
    (report,) = names["step"].reports
    assert report.optimized
    assert "stablehlo.if" in report.after
