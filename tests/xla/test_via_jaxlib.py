"""`--via jaxlib` reads and writes what JAX prints."""

import xla.needs_jax  # noqa: F401

# isort: split
import json
import subprocess
import sys

import jax
import jax.numpy as jnp
import pytest
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from egsink._cli.main import main


def lowered():
    sharding = NamedSharding(Mesh(jax.devices()[:1], ["x"]), PartitionSpec("x"))

    def function(flag, x):
        y = jax.lax.with_sharding_constraint(jax.lax.erf(x), sharding)
        return jax.lax.cond(flag, lambda: y.sum(), lambda: jnp.where(flag, x, 1).max())

    return jax.jit(function).lower(True, jnp.ones(4))


@pytest.fixture
def egsink(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, command, *flags):
        (tmp_path / "in.mlir").write_bytes(text.encode())
        return main([command, "in.mlir", "--via", "jaxlib", *flags]), *capsys.readouterr()

    return run


@pytest.mark.parametrize("debug_info", [False, True])
def test_text_comes_back_as_jax_prints_it(egsink, debug_info):
    text = lowered().as_text(debug_info=debug_info)
    assert "sdy." in text and "chlo." in text
    code, out, err = egsink("\ufeff" + text.replace("\n", "\r\n"), "opt", "--no-rules")
    assert (code, err) == (0, "")
    assert ("test_via_jaxlib.py" in out) == debug_info
    assert egsink(out, "opt", "--no-rules")[1] == out
    assert debug_info or out == text


def test_parts_are_printed_in_the_generic_form(egsink):
    text = "// -----\n".join([lowered().as_text()] * 2)
    code, out, _ = egsink(text, "opt", "--strict", "--split-input-file", "--mlir-print-op-generic")
    first, second = out.split("// -----\n")
    assert code == 0 and first == second and '"chlo.erf"(' in first


@pytest.mark.parametrize("debug_info", [False, True])
@pytest.mark.parametrize("wrong", ["chlo.nothing", "stablehlo.not"])
def test_an_error_names_the_line_in_the_whole_file(egsink, debug_info, wrong):
    good = lowered().as_text(debug_info=debug_info)
    text = f"{good}// -----\n{good.replace('chlo.erf', wrong)}"
    line = text[: text.index(wrong)].count("\n") + 1
    code, out, err = egsink(text, "opt", "--split-input-file")
    assert (code, out) == (1, "")
    assert err.startswith(f"in.mlir:{line}:") and ": error: " in err and wrong in err


@pytest.mark.parametrize("debug_info", [False, True])
def test_explain_counts_the_lines_of_the_users_file(egsink, debug_info):
    chosen = jax.jit(lambda flag, x: jnp.where(flag, x @ x @ x, x))
    text = chosen.lower(True, jnp.ones((128, 128))).as_text(debug_info=debug_info)
    code, out, _ = egsink(text, "explain", "--json")
    (change,) = (each for function in json.loads(out)["functions"] for each in function["changes"])
    assert code == 0 and "stablehlo.select" in text.split("\n")[change["line"] - 1]


def test_without_jax_the_extra_is_named(egsink, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    code, _, err = egsink("", "opt")
    assert code == 1 and "egsink[jax]" in err


def test_other_runs_do_not_import_jax():
    script = "import sys, egsink._cli.main as m; m.main(['opt', '--verify']); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], input="", capture_output=True, text=True)
    assert "egsink._checking.stablehlo" in done.stdout and "jax" not in done.stdout.split()
