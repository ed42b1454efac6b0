"""Runs the command line in this process, in an empty folder."""

from pathlib import Path
from typing import NamedTuple

import pytest

from egsink._cli.main import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """`text` becomes the file `in.mlir`, which follows the subcommand."""
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments, text=None):
        if text is not None:
            Path("in.mlir").write_text(text, encoding="utf-8")
            arguments = ("in.mlir", *arguments)
        try:
            code = main([name, *arguments])
        except SystemExit as exit:
            code = exit.code
        return Finished(code, *capsys.readouterr())

    return run
