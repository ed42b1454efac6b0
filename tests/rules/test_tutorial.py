"""Follows docs/tutorial.md: saves its files, runs its commands, and finds the lines it shows."""

from __future__ import annotations

import re
from pathlib import Path

import pytest

from egsink._cli.main import main
from egsink._rulecheck import programs

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"
FILES = {"mlir": "blend.mlir", "lisp": "mine.egg"}


def test_the_tutorial_shows_what_happens(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]
) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(programs, "corpus", list)
    monkeypatch.setattr(programs, "generated", lambda count, seed: [])
    blocks = re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(encoding="utf-8"), re.DOTALL)
    for language, text in blocks:
        if language in FILES:
            Path(FILES[language]).write_text(text)
            continue
        command, *shown = text.splitlines()
        words = command.removeprefix("$ egsink ").partition(" > ")[0].split()
        assert main([*words, *["--strict"] * (words[0] == "opt")]) == int("error:" in text)
        printed = "".join(capsys.readouterr()).splitlines()
        assert [line for line in shown if line not in printed] == []
    assert "arith.andi" in Path("before.mlir").read_text()
    assert "arith.andi" not in Path("after.mlir").read_text()
