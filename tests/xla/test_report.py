"""A report says in plain words what changed, and at which line of Python."""

import re

import pytest

import xla.needs_jax  # noqa: F401

# isort: split
import jax
import jax.numpy as jnp
from jax import lax

from egsink import Change
from egsink.jax import Reports, jit
from xla.standin import X, rarely_costly, tan

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")


def change_at(op, saving=1, refused=None, location="{}"):
    def found(text):
        (line, written), *_ = [
            (number, each) for number, each in enumerate(text.split("\n"), 1) if f'.{op}"' in each
        ]
        return Change(
            rule="made-up",
            text=f"the {op} at {{where}} is cheaper",
            line=line,
            location=f"loc({location.format(re.search(r'#loc[0-9]*', written)[0])})",
            saving=saving,
            refused=refused,
        )

    return found


def function_in(file, source):
    file.parent.mkdir(exist_ok=True)
    file.write_text(source)
    exec(compile(source, str(file), "exec"), names := {"lax": lax, "jnp": jnp, "jax": jax})
    return names["step"]


def test_a_real_change_names_its_line():
    step, x = rarely_costly()
    ours = jit(step)
    ours(True, x)
    (report,) = ours.reports
    assert report.predicted_speedup > 1.2
    assert "return jnp.where(flag, y, x)" in [change.source for change in report.changes]
    assert re.search(r"standin\.py:\d+", str(report))


def test_it_prints_changes_and_refusals_with_their_source(asked, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = "def inner(x):\n  return lax.tan(x)\ndef step(x):\n  return lax.sin(inner(x))"
    step = function_in(tmp_path / "env.py", source)
    asked.changes = [change_at("tan"), change_at("sine", 0.5, "it may not pay")]
    for is_cached in (False, True):
        ours = jit(step)
        ours.clear_cache()
        ours.lower(X)
        assert ours.reports[-1].cached == is_cached
        assert str(ours.reports[-1]).split("\n") == [
            "step: optimized; speed-up 2.00 predicted",
            "  Changed:",
            "    the tan at env.py:2 is cheaper (saves 50%)",
            "      | return lax.tan(x)",
            "  Not done by default:",
            "    the sine at env.py:4 is cheaper (could save 25%, but it may not pay)",
            "      | return lax.sin(inner(x))",
        ]


def test_it_tells_equal_changes_once_and_leaves_out_what_is_too_small_to_matter(asked, tmp_path):
    step = function_in(tmp_path / "env.py", "def step(x):\n  return lax.sin(lax.tan(lax.cos(x)))")
    asked.changes = [
        change_at("sine", 0.5),
        *[change_at("tan", 0.3)] * 2,
        *[change_at("sine", 0.2, "it may not pay")] * 2,
        change_at("cosine", 0.01, "it may not pay"),
        change_at("cosine", 0.005),
    ]
    (ours := jit(step)).lower(X)
    assert re.findall(r"^    (\w.*)", re.sub(r" at \S+", "", str(ours.reports[0])), re.M) == [
        "the tan is cheaper, in 2 places (saves 30%)",
        "the sine is cheaper (saves 25%)",
        "and 1 smaller one",
        "the sine is cheaper (could save 10%, but it may not pay)",
    ]


def test_a_composed_location_gives_its_innermost_line(asked, tmp_path):
    step = function_in(tmp_path / "env.py", "def step(x):\n  return lax.tan(x)")
    asked.changes = [change_at("tan", location='callsite("#loc1"(unknown) at {})')]
    (ours := jit(step))(X)
    assert ours.reports[0].changes[0].line == 2


@pytest.mark.parametrize(("calls", "line"), [(1, 2), (2, None)])
def test_an_op_of_jax_gets_its_callers_line_if_there_is_one_caller(asked, tmp_path, calls, line):
    source = "def step(x):\n" + "  x = jnp.where(x > 0, x, -x)\n" * calls + "  return x"
    asked.changes = [change_at("select")]
    (ours := jit(function_in(tmp_path / "env.py", source)))(X)
    (change,) = ours.reports[0].changes
    assert change.line == line
    assert ("an unknown line" in change.text) == (line is None)


def test_in_a_notebook_the_users_text_stays_text(asked, tmp_path):
    file = tmp_path / 'é "<i>' / "env.py"
    step = function_in(file, "def step(x):\n  return lax.tan(x)  # <script>")
    step.__name__ = "<b>"
    asked.changes = [change_at("tan")]
    (ours := jit(step))(X)
    assert ours.reports[0].changes[0].file == str(file)
    page = ours.reports._repr_html_()
    assert "<code>return lax.tan(x)  # &lt;script&gt;</code>" in page
    assert "&lt;b&gt;: optimized" in page
    assert "<i>" not in page


def test_a_summary_counts_programs_with_nothing_to_tell(asked):
    functions = [jit(tan()), jit(lambda x: lax.sin(x))]
    functions[0](X)
    asked.cost_after = 2
    functions[1](X)
    total, *told = str(Reports(each.reports[0] for each in functions)).split("\n")
    assert total.startswith("egsink: optimized 1 of 2 programs")
    assert told == ["<lambda>: optimized; speed-up 2.00 predicted"]
