"""Follows docs/tutorial.md: saves its files, runs its commands, and finds the lines it shows."""

from __future__ import annotations

from pathlib import Path

import pytest

from egsink._cli.main import main
from egsink._rulecheck import programs
from following import SCALAR_STEPS, follow


def test_the_tutorial_shows_what_happens(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(programs, "corpus", list)
    monkeypatch.setattr(programs, "generated", lambda count, seed: [])
    monkeypatch.setattr("egsink._rulecheck.proof.solving.SECONDS_FOR_OTHER_WIDTHS", 60)
    monkeypatch.setattr("egsink._rulecheck.check.STAGED_PROGRAMS", 10)
    follow(SCALAR_STEPS, capsys)
    assert "arith.andi" in Path("before.mlir").read_text()
    assert "arith.andi" not in Path("after.mlir").read_text()
    assert Path("fewer.mlir").read_text().count("linalg.matmul") == 1
    file = Path("distribute.egg")
    file.write_text(file.read_text().replace("(linalg.add v w", "(linalg.sub v w"))
    assert main(["check-rules", file.name]) == 1
    assert "'distribute' is unsound" in capsys.readouterr().out
