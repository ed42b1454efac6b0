"""Runs the command line in this process, in an empty folder, on small programs."""

import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from egsink._cli.main import main


class Finished(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def _empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def egsink(capsys, monkeypatch):
    def run(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        try:
            code = main(arguments)
        except SystemExit as exit:
            code = exit.code
        return Finished(code, *capsys.readouterr())

    return run


@pytest.fixture
def opt(egsink):
    return lambda text, *flags: egsink("opt", "--strict", *flags, stdin=text)


@pytest.fixture
def write():
    def create(name, text):
        Path(name).write_text(text, encoding="utf-8")
        return name

    return create


@pytest.fixture
def sinkable():
    """Makes a function whose costly op belongs in its if."""

    def function(name="f", op="arith.divui", attributes=""):
        return f"""\
func.func @{name}(%c: i1, %a: i32, %b: i32) -> i32 {{
  %q = {op} %a, %b {attributes}: i32
  %r = scf.if %c -> (i32) {{
    scf.yield %q : i32
  }} else {{
    scf.yield %a : i32
  }}
  return %r : i32
}}
"""

    return function


@pytest.fixture
def sunk():
    """The functions of a text in which the division stands inside the if."""

    def names(text):
        functions = text.split("func.func @")[1:]
        return [f.partition("(")[0] for f in functions if 0 <= f.find("scf.if") < f.find("divui")]

    return names


@pytest.fixture
def long_sum():
    """Makes a function that adds up its arguments."""

    def function(terms):
        arguments = ", ".join(f"%a{i}: i32" for i in range(1, terms))
        sums = "".join(f"  %s{i} = arith.addi %s{i - 1}, %a{i} : i32\n" for i in range(1, terms))
        return f"""\
func.func @sum(%c: i1, %s0: i32, {arguments}) -> i32 {{
{sums}  %q = arith.divui %s{terms - 1}, %s0 : i32
  %r = scf.if %c -> (i32) {{
    scf.yield %q : i32
  }} else {{
    scf.yield %s0 : i32
  }}
  return %r : i32
}}
"""

    return function


@pytest.fixture
def endless_rule(write):
    """On a long sum, one iteration of it would take days, and no memory."""
    sums = " ".join(f"(= {v} (arith.addi {v}1 {v}2))" for v in "abcdefg")
    return write(
        "endless.egg", f"(rule ({sums} (!= a b) (!= c d) (!= e f) (!= g g)) ((union a b)))"
    )
