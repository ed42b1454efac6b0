"""The cache on disk gives only answers that still hold, and never costs more than time."""

import os
import pickle
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

import egsink
import xla.needs_jax  # noqa: F401

# isort: split
from jax import lax

import egsink_mlir
from egsink._base import cache
from egsink.jax import _answers, clear_cache, jit
from optimizing import ROOT
from xla.standin import X, assert_same, run_python, tan

pytestmark = pytest.mark.filterwarnings("error::egsink.jax.FallbackWarning")


def is_recalled(platform="cpu", argument=X, **keywords):
    ours = jit(tan(), **keywords)
    assert "stablehlo.tanh" in ours.trace(argument).lower(lowering_platforms=(platform,)).as_text()
    return ours.reports[0].cached


def database():
    (file,) = cache.folder().rglob("cache.db")
    return file


def test_an_answer_is_recalled_until_the_cache_is_cleared(asked):
    assert not is_recalled()
    assert is_recalled()
    assert len(asked) == 1
    clear_cache()
    clear_cache()
    assert not is_recalled()


def test_the_key_has_the_module_options_platform_and_versions(asked, monkeypatch):
    is_recalled()
    assert not is_recalled(argument=X[:2])
    assert not is_recalled(fast_math="nsz")
    assert not is_recalled(options=egsink.Options(disable="sink"))
    assert not is_recalled(new_branches=False)
    assert not is_recalled("cuda", new_branches=False)
    monkeypatch.setattr(_answers, "_versions", lambda: ("another jaxlib",))
    assert not is_recalled()


@pytest.mark.parametrize("field", ["rules", "dialects", "costs", "profile"])
def test_the_key_has_the_contents_of_files(asked, tmp_path, field):
    file = tmp_path / "file"
    options = egsink.Options(**{field: file})
    for content in ("a", "b"):
        file.write_text(content)
        assert [is_recalled(options=options) for _ in range(2)] == [False, True]


def test_code_that_moved_is_recalled_with_its_new_lines(asked):
    for file, line in (("first.py", 1), ("second.py", 7)):
        source = "\n" * (line - 1) + "lambda x: lax.tan(x)"
        ours = jit(eval(compile(source, file, "eval"), {"lax": lax}))
        assert f'"{file}":{line}:' in ours.lower(X).as_text(debug_info=True)
    assert len(asked) == 1


def test_it_is_not_used_with_a_plug_in_or_when_turned_off(asked, monkeypatch):
    class Free:
        def cost(self, op, default):
            return 0

    is_recalled(options=egsink.Options(cost_model=Free()))
    is_recalled(cache=False)
    monkeypatch.setenv("EGSINK_NO_CACHE", "1")
    is_recalled()
    assert not cache.folder().exists()


def test_a_warm_start_does_not_import_the_optimizer():
    script = """if True:
        import sys, jax.numpy as jnp, egsink.jax
        step = egsink.jax.jit(lambda flag, x: jnp.where(flag, jnp.tanh(x @ x) @ x, x))
        print(step(False, jnp.ones((256, 256))).sum(), step.reports[0].optimized)
        print(any(name.startswith(("egglog", "egsink._dialects")) for name in sys.modules))
    """
    cold, warm = run_python(script), run_python(script)
    assert cold.stdout == "65536.0 True\nTrue\n", cold.stderr
    assert warm.stdout == "65536.0 True\nFalse\n", warm.stderr


def test_a_cold_start_without_a_gain_imports_nothing_of_the_core():
    script = """if True:
        import sys, jax.numpy as jnp, egsink.jax
        step = egsink.jax.jit(lambda x: jnp.tanh(x @ x))
        step(jnp.ones((256, 256)))
        print(step.reports[0].unused_because)
        core = ("egsink._terms", "egsink._emission", "egsink._analysis.effects")
        print([name for name in sys.modules if name.startswith(core)])
    """
    ran = run_python(script)
    assert ran.stdout == "nothing was gained\n[]\n", ran.stderr


def test_a_changed_source_gets_no_old_answer_and_stores_none_while_it_runs(tmp_path):
    packages = {"egsink": "egsink", egsink_mlir.__name__: "frontend/egsink_mlir"}
    for name, folder in {**packages, "egsink_rules": "rules"}.items():
        shutil.copytree(ROOT / folder, tmp_path / name)

    def run(code):
        command = [sys.executable, "-c", f"from egsink._base import cache; {code}"]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert run("cache.store('a', 1); print(cache.load('a'))") == "1\n"
    assert run("print(cache.load('a'))") == "1\n"
    # The clock that stamps files may be a tick behind.
    edit = "import time; time.sleep(0.05); open('egsink_rules/sink.egg', 'a').write(';')"
    assert run(f"{edit}; cache.store('b', 2); print(cache.load('b'))") == "None\n"
    assert run("print(cache.load('a'), cache.load('b'))") == "None None\n"


def test_it_is_private_and_what_others_could_write_is_dropped():
    cache.store("key", 1)
    folder = database().parent
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    folder.chmod(0o777)
    assert cache.load("key") is None
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_another_users_cache_is_not_read(monkeypatch):
    cache.store("key", 1)
    other = os.getuid() + 1
    monkeypatch.setattr(os, "getuid", lambda: other)
    assert cache.load("key") is None


def test_it_drops_the_oldest_entries_to_stay_bounded(monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 1 << 20)
    for number in range(30):
        cache.store(str(number), os.urandom(80_000).hex())
    assert sum(file.stat().st_size for file in database().parent.iterdir()) < 1.2 * (1 << 20)
    assert cache.load("0") is None
    assert cache.load("29")


def set_rows(assignment, *values):
    with closing(sqlite3.connect(database())) as connection, connection:
        connection.execute(f"UPDATE Cache SET {assignment}", values)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


def test_a_pickle_in_it_is_never_loaded(tmp_path):
    import diskcache

    cache.store("key", 1)
    pickled = pickle.dumps(Touches(tmp_path / "touched"))
    set_rows("mode = ?, value = ?", diskcache.core.MODE_PICKLE, pickled)
    assert cache.load("key") is None
    assert not (tmp_path / "touched").exists()


DAMAGES = {
    "garbage": lambda: database().write_bytes(b"garbage" * 1000),
    "cut short": lambda: os.truncate(database(), 5000),
    "a changed entry": lambda: set_rows("value = substr(value, 1, 40)"),
}


@pytest.mark.parametrize("name", DAMAGES)
def test_a_damaged_cache_mends_itself(asked, name):
    is_recalled()
    DAMAGES[name]()
    assert [is_recalled() for _ in range(2)] == [False, True]


def test_a_folder_that_cannot_be_made_costs_only_time(asked, monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    assert_same(jit(tan())(X), lax.tanh(X))
    with pytest.raises(egsink.Error, match="cannot clear the cache"):
        clear_cache()


def test_a_user_without_a_home_has_no_cache(asked, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("XDG_CACHE_HOME")
    monkeypatch.delenv("HOME")
    monkeypatch.setattr("pwd.getpwuid", {}.__getitem__)
    assert [is_recalled() for _ in range(2)] == [False, False]
    clear_cache()
    assert not any(tmp_path.iterdir())


def test_a_full_disk_costs_only_time():
    script = """if True:
        import os, resource, signal
        from egsink._base import cache
        cache.store("old", 1)
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
        cache.store("new", os.urandom(1_000_000).hex())
        print(cache.load("old"), cache.load("new"))
    """
    ran = run_python(script)
    assert ran.stdout == "1 None\n", ran.stderr


def test_processes_can_share_it():
    script = """if True:
        import sys
        from egsink._base import cache
        for number in range(5):
            cache.store(f"{sys.argv[1]}{number}", number)
    """
    writers = [subprocess.Popen([sys.executable, "-c", script, name]) for name in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert [cache.load(f"{name}{n}") for name in "abc" for n in range(5)] == [*range(5)] * 3
