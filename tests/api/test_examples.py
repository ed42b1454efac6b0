"""Runs examples/python, and the examples in docs/api.md and docs/explain.md."""

import csv
import dataclasses
import doctest
import random
import re
import runpy
import shlex
import shutil
import statistics
import sys
from pathlib import Path

import pytest

import egsink
from egsink._explain import model
from egsink._rulecheck.generation.generator import generate
from optimizing import ROOT, differences

EXAMPLES = ROOT / "examples" / "python"
RESCALE = EXAMPLES / "programs" / "rescale.mlir"


@pytest.fixture
def script(capsys, monkeypatch):
    def run(path, *arguments):
        monkeypatch.setattr(sys, "argv", [str(path), *map(str, arguments)])
        runpy.run_path(str(path), run_name="__main__")
        return capsys.readouterr().out

    return run


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


def test_dear_branches_become_selects(script):
    out = script(EXAMPLES / "cost_model.py", RESCALE)
    assert "arith.select" in out
    assert "scf.if" not in out


def test_the_bottom_up_extractor_improves_and_preserves(script):
    out = script(EXAMPLES / "extractor.py", RESCALE)
    before, _, after = map(float, re.findall(r"^// \S+ ([\d.]+)", out, re.MULTILINE))
    assert after < before
    assert differences(RESCALE.read_text(), out) == []


def test_the_sweep_has_a_row_for_each_file_and_rule_set(script, tmp_path):
    folder = shutil.copytree(EXAMPLES / "programs", tmp_path / "programs")
    (folder / "broken.mlir").write_text("}")
    script(EXAMPLES / "sweep.py", folder, "-o", tmp_path / "out.csv", "while-if", "sink,hoist")
    with (tmp_path / "out.csv").open(newline="") as stream:
        rows = {(row["file"], row["rules"]): row for row in csv.DictReader(stream)}
    assert len(rows) == 6
    assert rows["broken.mlir", "while-if"]["error"].startswith("broken.mlir:1:1")
    improved = {
        key
        for key, row in rows.items()
        if not row["error"] and float(row["cost_after"]) < float(row["cost_before"])
    }
    assert improved >= {("count.mlir", "while-if"), ("rescale.mlir", "sink,hoist")}
    assert ("rescale.mlir", "while-if") not in improved


def test_the_api_page_runs():
    names = {}
    for block in blocks("api.md", "python"):
        exec(block, names)
    assert isinstance(names["result"], egsink.Result)


def test_the_explain_page_runs(command, script):
    shutil.copytree(EXAMPLES, "examples/python")
    page = "".join(blocks("explain.md", "console"))
    commands = re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", page, re.MULTILINE)
    assert len(commands) == (ROOT / "docs/explain.md").read_text(encoding="utf-8").count("\n$ ")
    assert any(expected for _, expected in commands)
    for line, expected in commands:
        line, _, target = line.partition(" > ")
        program, *arguments = shlex.split(line)
        out = script(*arguments) if program == "python" else command(*arguments).out
        if target:
            Path(target).write_text(out)
        else:
            assert doctest.OutputChecker().check_output(expected, out, doctest.ELLIPSIS), out


def test_the_pages_name_all_that_is_public():
    def missing(page, names, classes):
        words = re.findall(r"\w+", (ROOT / "docs" / page).read_text(encoding="utf-8"))
        fields = [field.name for each in classes for field in dataclasses.fields(each)]
        return {name for name in (*names, *fields) if not name.startswith("_")}.difference(words)

    names = [*egsink.__all__, *dir(egsink.EGraph), *dir(egsink.Graph)]
    data = [egsink.Options, egsink.Result, egsink.FunctionReport, egsink.Node]
    assert missing("api.md", names, data) == set()
    printed = [model.FunctionNotes, model.OpNote, model.Reason, model.RegionNote, model.Writer]
    printed += [model.ChangeNote, model.Source]
    assert missing("explain.md", [], printed) == set()


def test_the_exact_extractor_improves_and_preserves(script):
    out = script(EXAMPLES / "exact.py", RESCALE)
    before, searched, exact = map(float, re.findall(r"^// \S+ ([\d.]+)", out, re.MULTILINE))
    assert exact <= searched < before
    assert differences(RESCALE.read_text(), out) == []


def test_the_search_comes_close_to_the_exact_extractor():
    exact, shares = runpy.run_path(str(EXAMPLES / "exact.py"))["Exact"](), []
    for seed in range(12):
        egraph = egsink.lower(egsink.parse(generate(random.Random(seed), size=14)))
        egraph.run()
        graph = egraph.graph()
        least, *_ = choices = exact.cheapest(graph)
        found = graph.cost(egraph.extract())
        assert graph.cost(least) - 1e-6 <= found <= graph.cost({})
        shares.append(found / graph.cost(graph.repair(choices[-1])))
    assert statistics.geometric_mean(shares) < 1.05
