"""The examples of docs/architecture.md, and the StableHLO one of docs/explain.md, are true."""

import doctest
import re
import runpy
import shutil
from pathlib import Path

import xla.needs_jax  # noqa: F401

# isort: split
import egsink
from egsink._cli.main import main
from egsink._format3.files import built_in_rules
from optimizing import ROOT


def blocks(page, language):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def test_the_walk_is_explained_as_the_page_shows(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    Path("examples").mkdir()
    runpy.run_path(str(Path(shutil.copy(ROOT / "examples/walk.py", "examples")).resolve()))
    Path("walk.mlir").write_text(capsys.readouterr().out)
    assert main(["explain", "--via", "jaxlib", "walk.mlir"]) == 0
    (expected,), out = blocks("explain.md", "text"), capsys.readouterr().out
    assert doctest.OutputChecker().check_output(expected, out, doctest.ELLIPSIS), out


def test_the_traces_quote_the_real_programs_and_rules():
    before, after = blocks("architecture.md", "mlir")
    assert before == (ROOT / "examples/sink.mlir").read_text()
    assert egsink.optimize(before).text == after
    (python,) = blocks("architecture.md", "python")
    assert python in (ROOT / "examples/walk.py").read_text()
    _, sink, _, guard, query = blocks("architecture.md", "lisp")
    assert sink in (ROOT / "rules/sink.egg").read_text()
    assert guard in (ROOT / "rules/stablehlo/lanes.egg").read_text()
    assert query in [f"(hot n0) {rule.query}\n" for rule in built_in_rules("lanes")]
