"""`egsink jax` runs a script as `python` does, and says what it did."""

import os
import pty
import subprocess
import sys

import pytest

import xla.needs_jax  # noqa: F401
from egsink._base import cache

STEP = """
import os
os.environ["JAX_ENABLE_X64"] = "1"
import jax, jax.numpy as jnp
from helper import SIZE

@jax.jit
def step(flag, x):
    return jnp.where(flag, jnp.tanh(x @ x) @ x, x)

if __name__ == "__main__":
    y = step(False, jnp.ones((SIZE, SIZE)))
    print(y.sum(), y.dtype)
"""


@pytest.fixture
def run(tmp_path):
    def run(*arguments, via=("-m", "egsink", "jax"), **streams):
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        command = [sys.executable, *via, *arguments]
        return subprocess.run(command, cwd=tmp_path, text=True, timeout=120, **streams)

    return run


def test_a_script_gives_the_same_output_and_a_summary(run, tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "train.py").write_text(STEP)
    (tmp_path / "sub" / "helper.py").write_text("SIZE = 256")
    ran = run("sub/train.py")
    assert (ran.returncode, ran.stdout) == (0, "65536.0 float64\n"), ran.stderr
    assert "egsink: optimized 1 of 1 programs" in ran.stderr
    assert "step: optimized" in ran.stderr


@pytest.mark.parametrize(
    "source",
    [
        "import sys; print(sys.argv, __name__, __file__, input(), sys.stderr.fileno()); exit(7)",
        "def f():\n    raise OSError('mine')\nf()",
        "def (",
    ],
)
@pytest.mark.parametrize("command", [["-m", "script"], ["script.py"]])
def test_arguments_streams_errors_and_exit_codes_are_the_scripts(run, tmp_path, source, command):
    (tmp_path / "script.py").write_text(source)
    command = [*command, "--measure", "--", "-h"]

    def outcome(**via):
        ran = run(*command, input="typed", **via)
        errors = [line for line in ran.stderr.splitlines() if "runpy" not in line]
        return ran.returncode, ran.stdout, errors[-4:]

    assert outcome() == outcome(via=())


def test_a_script_may_import_egsink_first_and_the_flags_reach_it(run, tmp_path):
    source = "import egsink.jax; print(egsink.jax._enabling._in_force[0].settings)"
    (tmp_path / "script.py").write_text(source)
    ran = run("--fast-math=nsz", "--budget=3", "--no-cache", "--no-new-branches", "script.py")
    assert "fast_math=('nsz',)" in ran.stdout, ran.stderr
    assert "new_branches=False" in ran.stdout and "budget=3.0, cache=False" in ran.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a script"),
        (["missing.py"], "missing.py: error: cannot read"),
        (["."], "cannot read: Is a directory"),
        (["-m", "missing"], "No module named missing"),
        (["--fast-math=quick", "missing.py"], "no fast-math flag"),
        (["--budget=0", "missing.py"], "positive number"),
    ],
)
def test_bad_input_gets_a_message(run, arguments, message):
    ran = run(*arguments)
    assert ran.returncode in (1, 2)
    assert message in ran.stderr
    assert "Traceback" not in ran.stderr


def test_it_clears_the_cache(run):
    cache.store("key", 1)
    assert run("--clear-cache").returncode == 0
    assert cache.load("key") is None


def test_a_terminal_shows_progress(run, tmp_path):
    impatient = "import egsink._base.progress as p; p.QUIET_SECONDS = 0\n"
    (tmp_path / "train.py").write_text(impatient + STEP)
    (tmp_path / "helper.py").write_text("SIZE = 256")
    screen, terminal = pty.openpty()
    run("train.py", stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as shown:
        assert b"egsink: optimizing step, 0 s" in shown.read(4000)
