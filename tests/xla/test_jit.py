"""`egsink.jax.jit` behaves as `jax.jit` does, and XLA runs what egsink returned."""

import contextlib
import functools
import gc
import io
import os
import re
import weakref

import cloudpickle
import pytest

import egsink
import xla.needs_jax  # noqa: F401

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import checkify, io_callback

from egsink.jax import FallbackWarning, jit
from optimizing import ROOT
from xla.standin import (
    X,
    assert_same,
    has_conditional,
    python_frames,
    rarely_costly,
    run_python,
    tan,
)

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")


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
    ours, x = jit(tan()), np.tile(X, 10_000)
    assert_same(ours(x), lax.tan(x))
    assert_same(ours(X), lax.tan(X))
    reasons = [report.unused_because for report in ours.reports]
    assert reasons == ["nothing was gained", "it is too small to gain"]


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


def outcome(action):
    try:
        return repr(action())
    except (TypeError, ValueError) as error:
        return re.sub("0x[0-9a-f]+", "", f"{type(error)} {error}")


def picks(x, n, m=0):
    return x + isinstance(n, int)


def yields(x):
    yield x


def with_names_changed_later(wrap):
    names = ["n"]
    jitted = wrap(picks, static_argnames=names)
    names.clear()
    return jitted(1, n=3)


def traces_of_a_bound_method(wrap):
    seen = []
    model = type("Model", (), {"apply": lambda self, x: seen.append(x)})()
    for jitted in [wrap(model.apply) for _ in range(3)]:
        jitted(1.0)
    return len(seen)


def wrapped_again(wrap):
    jitted = functools.wraps(picks)(wrap(lambda x: 2 * x))
    gc.collect()
    return jitted(1.0), jitted.__name__


USES = {
    "iterator": lambda wrap: wrap(picks, static_argnames=iter(["n"]))(1, n=3),
    "array": lambda wrap: [wrap(picks, static_argnums=np.array([1, 2]))(1, 3, 0) for _ in "ab"],
    "names changed later": with_names_changed_later,
    "bound method": traces_of_a_bound_method,
    "wraps": wrapped_again,
    "text argument": lambda wrap: wrap(picks)("text", 1),
    "missing argument": lambda wrap: wrap(picks)(1),
    "unknown static name": lambda wrap: wrap(picks, static_argnames="other"),
    "unhashable static": lambda wrap: wrap(picks, static_argnums=1)(1, []),
    "branch on a tracer": lambda wrap: wrap(lambda x: 1 if x else 2)(1),
    "generator": lambda wrap: wrap(yields),
    "staticmethod": lambda wrap: wrap(staticmethod(picks)),
    "jaxpr": lambda wrap: jax.make_jaxpr(wrap(picks))(1, 2),
    "inlined": lambda wrap: jax.jit(lambda x: wrap(picks, inline=True)(x, 2)).lower(1).as_text(),
    "attributes": lambda wrap: sorted({*vars(wrap(picks)), "reports"}),
    "compiler options": lambda wrap: outcome_of_options(wrap),
}


def outcome_of_options(wrap):
    with pytest.raises(jax.errors.JaxRuntimeError, match="no_such_option"):
        wrap(tan(), compiler_options={"no_such_option": 1})(X)
    return wrap(picks, compiler_options={"xla_embed_ir_in_executable": True})(1, 2)


@pytest.mark.parametrize("measure", [False, True])
@pytest.mark.parametrize("name", USES)
def test_results_and_errors_are_those_of_jax_jit(name, measure):
    ours = functools.partial(jit, measure=measure, options=egsink.Options(strict=True))
    assert outcome(lambda: USES[name](ours)) == outcome(lambda: USES[name](jax.jit))


@pytest.mark.parametrize("is_nested", [False, True])
def test_named_scopes_and_lines_reach_xla(is_nested):
    step, x = rarely_costly()
    ours = jit(jax.named_scope("attention")(step))
    lowered = (jax.jit(lambda *args: ours(*args)) if is_nested else ours).lower(True, x)
    assert ours.reports[0].optimized
    assert "attention/tanh" in lowered.compile().as_text()
    line = step.__code__.co_firstlineno + 3
    assert f'standin.py":{line}:' in lowered.as_text(debug_info=True)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.int16])
def test_large_constants_stay_out_of_the_text_and_may_be_copied_or_dropped(asked, dtype):
    first, second, third = (np.arange(5000, dtype=dtype) * k for k in (1, 2, 3))

    def second_for_third(text):
        _, copied, dropped = sorted(set(re.findall(r"dense_resource<\w+>", text)))
        return text.replace(dropped, copied)

    asked.rewrite = second_for_third
    for _ in range(2):  # MLIR renames resources that a context has seen.
        ours = jit(lambda x: (x + first, x + second, x + third), cache=False)
        # Exporting makes constants of them on every JAX.
        exported = jax.export.export(ours)(dtype(1))
        assert_same(exported.call(dtype(1)), tuple(map(jnp.array, (first + 1, *[second + 1] * 2))))
    assert asked.texts[0] == asked.texts[1]
    assert len(asked.texts[0]) < 10_000


def test_the_optimizer_tells_large_constants_apart():
    step, x = rarely_costly()
    first, second = x.T.copy(), x[::-1].copy()

    def both(flag, x):
        return step(flag, x @ first), step(flag, x @ second)

    ours = jit(both)
    exported = jax.export.export(ours)(True, x)
    assert ours.reports[0].optimized
    assert_same(exported.call(True, x), jax.jit(both)(True, x))


def test_functions_that_the_optimizer_adds_merge_into_the_caller(asked):
    def fenced(text):
        call = """"func.call"\\1 <{callee = @fence}>
            {mhlo.frontend_attributes = {inlineable = "false"}}"""
        callee = """func.func private @fence(%x: tensor<3xf32>) -> tensor<3xf32> {
              %y = stablehlo.tanh %x : tensor<3xf32>
              return %y : tensor<3xf32>
            }"""
        text = re.sub(r'"stablehlo.tan"(\(%\w+\))( <{.*?}>)?', call, text)
        return text.replace('  "func.func"', f'{callee}\n"func.func"', 1)

    @jax.jit
    def fence(x):
        return -x

    asked.rewrite = fenced
    whole = jax.jit(lambda x: fence(jit(tan())(jit(lambda x: lax.tan(x) * 2)(fence(x)))))
    assert_same(whole(X), -lax.tanh(lax.tanh(-X) * 2))
    assert whole.lower(X).as_text().count('inlineable = "false"') == 2


def test_what_xla_rejects_is_not_used(asked):
    call = r'"stablehlo.custom_call"\1 <{call_target_name = "missing"}>'
    asked.rewrite = lambda text: re.sub(r'"stablehlo.tan"(\(%\w+\))( <{.*?}>)?', call, text)
    ours = jit(tan())
    with pytest.warns(FallbackWarning, match="XLA cannot compile"):
        assert_same(ours(X), lax.tan(X))
    assert not ours.reports[0].optimized


def closed_stream():
    (stream := io.StringIO()).close()
    return stream


@pytest.mark.parametrize("stream", [None, object(), closed_stream()], ids=["none", "odd", "closed"])
def test_it_needs_nothing_of_standard_error(asked, stream):
    with contextlib.redirect_stderr(stream):
        assert_same(jit(tan())(X), lax.tanh(X))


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


def test_each_shape_is_optimized_once_and_a_cached_call_runs_no_python(asked):
    function, x = tan(), jnp.asarray(X)
    for argument in (x, x + 1, x[:2]):
        jit(function)(argument)
    assert len(asked) == 2
    ours = jit(function)
    assert python_frames(ours, x) == []
    ours.clear_cache()
    ours(x)
    assert len(ours.reports) == 3


def test_the_function_lives_as_long_as_its_jitted_version():
    function = tan()
    ours, alive = jit(function), weakref.ref(function)
    del function
    gc.collect()
    assert_same(ours(X), lax.tan(X))
    del ours
    gc.collect()
    assert alive() is None


def test_it_can_be_sent_to_another_process(asked):
    copy = cloudpickle.loads(cloudpickle.dumps(jit(tan())))
    gc.collect()
    assert_same(copy(X), lax.tanh(X))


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
        inner = egsink.jax.jit(lambda x: x * 2)
        jax.jit(jax.shard_map(inner, mesh=mesh, in_specs=P("d"), out_specs=P("d")))(y)
        print("mhlo.num_partitions = 2" in inner.reports[0].before)
    """
    ran = run_python(script, JAX_NUM_CPU_DEVICES="2", JAX_PLATFORMS="cpu")
    assert ran.stdout == "[ 6  8 10 12] True True\nTrue\n", ran.stderr


def test_importing_changes_nothing_and_a_missing_hook_is_said_once():
    script = """if True:
        import jax
        from jax._src import pjit
        from jax._src.interpreters import mlir, pxla
        hooks = lambda: (pxla.lower_sharding_computation, mlir._lowerings[pjit.jit_p])
        before = hooks()
        import egsink.jax
        lower = vars(pjit).pop("_pjit_lower")
        with egsink.jax.enable():
            pjit._pjit_lower = lower
            print(egsink.jax.jit(lambda x: x + 1)(1), hooks() == before, [*egsink.jax.reports()])
    """
    ran = run_python(script, PYTHONWARNINGS="always")
    assert ran.stdout == "2 True []\n", ran.stderr
    assert ran.stderr.count("FallbackWarning: egsink cannot hook into jax") == 1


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
    assert [options.may_add_branches for options in asked] == [allowed]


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
    with pytest.raises(TypeError, match="callable"):
        jit(None)
    for measure in ("yes", -1, float("nan")):
        with pytest.raises(egsink.Error, match="measure must be"):
            jit(tan(), measure=measure)
    with pytest.raises(egsink.Error, match="cache must be"):
        jit(tan(), cache="/some/folder")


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
    [
        ("stablehlo.tan", "stablehlo.add"),
        ('"main"', '"other"'),
        ("3xf32", "4xf32"),
        ("jax.result_info", "jax.other"),
    ],
)
def test_output_that_does_not_fit_is_not_used(asked, old, new):
    asked.rewrite = lambda text: text.replace(old, new)
    with pytest.warns(FallbackWarning, match="egsink failed"):
        assert_same(jit(tan())(X), lax.tan(X))


def test_symbolic_shapes_run_the_original(asked):
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    with pytest.warns(FallbackWarning, match="symbolic shapes"):
        exported = jax.export.export(jit(tan()))(shape)
    assert_same(exported.call(X), lax.tan(X))


@pytest.mark.parametrize("measure", [False, True])
def test_disable_jit_runs_the_python_function(asked, measure):
    with jax.disable_jit():
        assert jit(lambda x: "yes" if x > 0 else "no", measure=measure)(1) == "yes"


def test_the_readmes_example_gains_a_conditional():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    exec(example, names := {})
    (report,) = names["fast"].reports
    assert report.optimized
    assert has_conditional(report.after)


@pytest.mark.parametrize("is_nested", [False, True])
def test_our_frames_are_in_no_location(is_nested):
    # JAX traces some ops only while it lowers them, which is under our hooks.
    ours = jit(lambda x: lax.scan(lambda c, y: (c + y, jnp.cumsum(c)), x, jnp.outer(x, x)))
    text = (jax.jit(lambda x: ours(x)) if is_nested else ours).lower(X).as_text(debug_info=True)
    assert __file__ in text
    assert os.path.dirname(egsink.__file__) + os.sep not in text
