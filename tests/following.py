"""Follows steps of docs/tutorial.md in the current folder."""

import re
import subprocess
import sys
from pathlib import Path

from egsink._cli.main import main

_TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
SCALAR_STEPS, JAX_STEP = _TUTORIAL.read_text("utf-8").split("## 6. ")


def follow(steps, capsys):
    """Saves their files, runs their commands, and finds the lines that they show."""
    parts = r"Save\s\w+\sas\s`(\S+)`|```(\w+)\n(.*?)```"
    for name, language, text in re.findall(parts, steps, re.DOTALL):
        if name:
            file = Path(name)
        elif language != "console":
            file.write_text(text)
        else:
            for session in text.split("$ ")[1:]:
                command, *shown = session.splitlines()
                printed = _output(command, int("error:" in session), capsys).splitlines()
                assert [line for line in shown if line not in printed] == []


def _output(command, status, capsys):
    program, *words = command.split()
    if program == "python":
        return subprocess.check_output([sys.executable, *words], text=True)
    assert main([*words, *["--strict"] * (words[0] == "opt")]) == status
    return "".join(capsys.readouterr())
