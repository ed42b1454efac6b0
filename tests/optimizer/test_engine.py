"""egglog leaves no trace in the output, and egsink none in the process that hosts it."""

import os
import random
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

import egsink
from egsink._engine import Tables
from egsink._rulecheck.generation.generator import generate
from optimizing import ROOT, optimize

TIED = (ROOT / "benchmarks/programs/lifted-gcd.mlir").read_text()
"""The search has choices of equal cost here, which print differently."""


def programs(seed, count):
    choices = random.Random(seed)
    return "".join(f"module {{\n{generate(choices)}}}\n" for _ in range(count))


def python(script, text, threads=None):
    """What a script prints for this input, in a new process."""
    environment = {key: value for key, value in os.environ.items() if key != "RAYON_NUM_THREADS"}
    environment |= {"RAYON_NUM_THREADS": str(threads)} if threads else {}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, input=text, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def shuffle_rows(monkeypatch):
    """From its call on, egglog lists its tables and their rows in a random order."""
    chance, create = random.Random(0), Tables.__init__

    def shuffled(items):
        return chance.sample(items, len(items))

    def create_shuffled(self, functions):
        tables = {
            name: SimpleNamespace(
                input_sorts=table.input_sorts,
                output_sort=table.output_sort,
                rows=shuffled(table.rows),
            )
            for name, table in shuffled(list(functions.items()))
        }
        create(self, tables)

    return lambda: monkeypatch.setattr(Tables, "__init__", create_shuffled)


def test_the_order_of_rows_does_not_change_the_output(shuffle_rows):
    expected = optimize(TIED).text
    shuffle_rows()
    assert optimize(TIED).text == expected


def test_the_order_of_rows_does_not_change_the_classes_or_their_nodes(shuffle_rows):
    def exported():
        egraph = egsink.lower(egsink.parse(programs(2, 3)))
        egraph.run()
        return egraph.export("json")

    expected = exported()
    shuffle_rows()
    assert exported() == expected


def test_the_threads_of_a_host_that_uses_egglog_do_not_change_the_output():
    script = "import egglog, egsink, sys; print(egsink.optimize(sys.stdin.read()).text, end='')"
    assert python(script, TIED, threads=4) == python(script, TIED, threads=1)


def test_the_host_keeps_its_environment_and_can_use_egglog():
    script = """
import os, sys, egsink
before = dict(os.environ)
egsink.optimize(sys.stdin.read())
import egglog.bindings
print(egglog.bindings.EGraph.__name__, dict(os.environ) == before)
"""
    assert python(script, TIED) == "EGraph True\n"


def test_importing_egglog_keeps_no_egraph_alive():
    script = """
import gc, sys, egsink
egsink.optimize(sys.stdin.read())
gc.collect()
print(sum(type(found).__name__ == "Engine" for found in gc.get_objects()))
"""
    assert python(script, TIED) == "0\n"


def test_a_large_query_finds_only_true_matches(tmp_path):
    """A decomposed query also bound `v` to the second factor, and so computed `w + w`."""
    tutorial = (ROOT / "docs/tutorial.md").read_text().partition("## 6. ")[0]
    (tmp_path / "mine.egg").write_text(re.findall(r"```lisp\n(.*?)```", tutorial, re.DOTALL)[-1])
    program = re.findall(r"```mlir\n(.*?)```", tutorial, re.DOTALL)[-1]
    result = optimize(program, rules=[tmp_path / "mine.egg"])
    assert result.matches["distribute"] == 1
    assert "linalg.add ins(%v, %w " in result.text
