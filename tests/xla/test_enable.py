"""`egsink.jax.enable` reaches programs that others jit, and can be undone."""

import dataclasses
import re
import threading

import pytest

import egsink
import xla.needs_jax  # noqa: F401

# isort: split
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

from egsink.jax import Change, Report, Reports, disable, enable, jit, reports
from optimizing import ROOT
from xla.standin import X, assert_same, has_conditional, python_frames, rarely_costly, tan

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")

TAN, TANH = jnp.asarray(np.tan(X)), jnp.asarray(np.tanh(X))


@pytest.fixture(autouse=True)
def no_earlier_reports(monkeypatch):
    monkeypatch.setattr("egsink.jax._enabling._reports", Reports())
    yield
    disable()


def test_it_applies_to_functions_compiled_before_and_ends_with_its_block(asked):
    traces, x = [], jnp.asarray(X)
    function = jax.jit(lambda x: traces.append(x) or lax.tan(x))
    assert_same(function(x), TAN)
    with enable():
        assert_same(function(x), TANH)
        assert python_frames(function, x) == []
    assert_same(function(x), TAN)
    assert len(traces) == len(reports()) == 1


def test_the_last_call_that_is_not_undone_applies(asked):
    def flags():
        jax.jit(tan())(X)
        return asked[-1].fast_math

    first = enable(fast_math="nnan", cache=False)
    with enable(fast_math="nsz"):
        assert flags() == ("nsz",)
    assert flags() == ("nnan",)
    enable(fast_math="ninf")
    first.disable()
    assert flags() == ("ninf",)
    disable()
    assert_same(jax.jit(tan())(X), TAN)


def test_it_applies_in_every_thread(asked):
    got = []
    with enable():
        thread = threading.Thread(target=lambda: got.append(jax.jit(tan())(X)))
        thread.start()
        thread.join()
    assert_same(got, [TANH])


def test_the_stand_in_keeps_its_own_keywords(asked):
    with enable(fast_math="nnan"):
        jit(tan())(X)
    assert [options.fast_math for options in asked] == [()]


MESH = jax.sharding.Mesh(np.array(jax.devices()[:1]), "d")
SPLIT = jax.sharding.PartitionSpec("d")
USES = {
    "pmap": lambda: jax.pmap(tan())(X[None])[0],
    "shard_map": lambda: jax.jit(jax.shard_map(tan(), mesh=MESH, in_specs=SPLIT, out_specs=SPLIT))(
        X
    ),
    "loop outside jit": lambda: lax.map(tan(), X),
    "ahead of time": lambda: jax.jit(tan()).lower(X).compile()(X),
}


@pytest.mark.parametrize("name", USES)
def test_it_reaches_every_kind_of_program(asked, name):
    with enable():
        np.testing.assert_allclose(USES[name](), TANH, rtol=1e-5)


def test_it_sees_forward_and_backward_passes_together(asked):
    with enable():
        jax.jit(jax.value_and_grad(jax.jit(lambda x: lax.sin(x))))(1.0)
    (text,) = asked.texts
    assert "stablehlo.sine" in text
    assert "stablehlo.cosine" in text


def test_eager_ops_tiny_programs_and_exports_are_left_alone():
    step, x = rarely_costly()
    with enable():
        jnp.linalg.solve(x, jax.random.normal(jax.random.key(0), x.shape)).sum()
        jax.vmap(jax.grad(jnp.linalg.det))(x.reshape(-1, 2, 2))
        jax.grad(lambda x: (x @ x).sum())(jnp.asarray(x))
        jax.jit(step)(True, x[:4, :4])
        jax.export.export(jax.jit(step))(True, x)
        assert reports() == []
        jax.jit(step)(True, x)
        jax.jit(lambda x: lax.fori_loop(0, 10**4, lambda _, y: jnp.cos(y), x))(1.0)
    assert [report.name for report in reports()] == ["step", "<lambda>"]


@pytest.mark.parametrize("function", [jnp.tan, jax.vmap(jnp.tan)], ids=["plain", "vmap"])
def test_a_users_jit_of_a_function_of_jax_is_no_eager_op(asked, function):
    with enable():
        assert_same(jax.jit(function)(X), TANH)


def test_bad_keywords_raise_and_enable_nothing(asked):
    with pytest.raises(egsink.Error, match="no fast-math flag"):
        enable(fast_math="quick")
    assert_same(jax.jit(tan())(X), TAN)


def assert_same_when_enabled(run):
    expected = run()
    with enable():
        assert_same(run(), expected)
    assert any(each.optimized and has_conditional(each.after) for each in reports())


def test_flax_nnx_still_trains():
    import optax

    # flax 0.12.12 imports a private name that jax 0.12.2 lacks. CI also runs this on jax 0.10.
    nnx = pytest.importorskip("flax.nnx", exc_type=ImportError)
    step, x = rarely_costly()

    @nnx.jit
    def train(model, optimizer, flag, x):
        loss = nnx.value_and_grad(lambda model: jnp.mean((model(step(flag, x)) - 1) ** 2))
        value, gradients = loss(model)
        optimizer.update(model, gradients)
        return value

    def run():
        model = nnx.Linear(128, 1, rngs=nnx.Rngs(0))
        optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)
        losses = [train(model, optimizer, flag, x) for flag in (False, True, False)]
        assert losses[2] < losses[0]
        return losses, model.kernel[...]

    assert_same_when_enabled(run)


def test_equinox_filters_its_arguments():
    import equinox

    step, x = rarely_costly()
    model = equinox.nn.MLP(128, 1, 8, 1, key=jax.random.key(0))

    @equinox.filter_jit
    def predict(model, flag, x, label):
        return jax.vmap(model)(step(flag, x)) * len(label)

    assert_same_when_enabled(
        lambda: [predict(model, jnp.bool_(f), x, "text") for f in (True, False)]
    )


def test_numpyro_draws_the_same_samples():
    import numpyro
    from numpyro.infer import HMC, MCMC

    def model():
        numpyro.sample("mean", numpyro.distributions.Normal(1.0, 2.0))

    # A fixed step, so that a different rounding cannot grow into a different chain.
    kernel = HMC(model, step_size=0.3, trajectory_length=1, adapt_step_size=False)
    chain = MCMC(kernel, num_warmup=0, num_samples=20, progress_bar=False)

    def run():
        chain.run(jax.random.key(0))
        return chain.get_samples()

    expected = run()
    with enable():
        assert_same(run(), expected)
    assert any("stablehlo.while" in each.before and each.cost_before for each in reports())


def test_the_jax_page_runs(capsys):
    page = (ROOT / "docs" / "jax.md").read_text(encoding="utf-8")
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), {})
    assert capsys.readouterr().out.count("step: optimized") == 2
    fields = [each.name for cls in (Report, Change) for each in dataclasses.fields(cls)]
    assert {*egsink.jax.__all__, *fields} <= {*re.findall(r"\w+", page)}
