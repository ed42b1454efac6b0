"""Input as people save it, `-o`, and `--split-input-file`."""

import codecs
import subprocess
from pathlib import Path

import pytest

import egsink as api
from egsink._cli import inputs
from llvm_tools import tool

MARKER = "// -----\n"
SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\N{BYTE ORDER MARK}" + text,
    "tabs": lambda text: text.replace("  ", "\t"),
    "no last newline": str.rstrip,
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_how_a_file_was_saved_changes_nothing(egsink, opt, sinkable, save):
    clean = "// Größe \N{RIGHTWARDS ARROW}\n" + sinkable(attributes='{note = "é"} ')
    expected = opt(clean)
    assert "arith.divui" in expected.out
    path = Path("my größe.mlir")
    path.write_bytes(save(clean).encode())
    assert egsink("opt", "--strict", str(path)) == expected
    assert api.optimize(save(clean), api.Options(strict=True)).text == expected.out


@pytest.mark.parametrize("command", ["opt", "run"])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"ML\xefR\x0dMLIR22\x00", "this is MLIR bytecode"),
        (b"BC\xc0\xde\x35\x14", "this is LLVM bitcode"),
        (b"define i32 @f() {\n  ret i32 0\n}\n", "this is LLVM IR"),
        (codecs.BOM_UTF16_LE + "module {}".encode("utf-16-le"), "save the file as UTF-8"),
        (b"module {\n  oops\n}\n", "<stdin>:2:3: error: "),
    ],
)
def test_other_input_is_named(egsink, command, data, message):
    code, out, err = egsink(command, "-", stdin=data)
    assert (code, out) == (1, "")
    assert message in err


@pytest.mark.parametrize("flags", [[], ["--rules"], ["--dialect"], ["--costs"], ["--profile"]])
def test_a_missing_file_is_named(opt, sinkable, flags):
    error = "no such.file: error: cannot read: No such file or directory\n"
    assert opt(sinkable(), *flags, "no such.file") == (1, "", error)


def test_input_past_the_limit_is_refused(opt, sinkable, monkeypatch):
    monkeypatch.setattr(inputs, "MAX_BYTES", len(sinkable()))
    assert opt(sinkable(), "--no-rules").code == 0
    code, _, err = opt(sinkable() + " ")
    assert code == 1
    assert "larger than the limit" in err


def test_the_output_may_be_the_input(egsink, write, sinkable, sunk):
    path = write("a.mlir", sinkable())
    assert egsink("opt", "--strict", path, "-o", path) == (0, "", "")
    assert sunk(Path(path).read_text()) == ["f"]
    assert list(Path().iterdir()) == [Path(path)]


@pytest.mark.parametrize("flags", [[], ["--split-input-file"]])
def test_a_failure_leaves_the_output_as_it_was(egsink, write, sinkable, flags):
    text = sinkable() + MARKER + "oops\n"
    path = write("a.mlir", text)
    assert egsink("opt", "--strict", path, "-o", path, *flags).code == 1
    assert Path(path).read_text() == text


def test_an_output_that_cannot_be_written_is_named(opt, sinkable):
    code, _, err = opt(sinkable(), "-o", "no/folder.mlir")
    assert code == 1
    assert err.startswith("no/folder.mlir: error: cannot write")


@pytest.mark.parametrize("name", ["new/", "new/.", "old.mlir/", "./"])
def test_an_output_that_names_a_directory_is_refused(opt, write, sinkable, name):
    old = Path(write("old.mlir", "kept"))
    error = f"{name}: error: cannot write: this names a directory, not a file\n"
    assert opt(sinkable(), "--no-rules", "-o", name) == (1, "", error)
    assert (list(Path().iterdir()), old.read_text()) == ([old], "kept")


def test_a_failing_part_leaves_its_section_empty(opt, sinkable, sunk):
    code, out, err = opt(MARKER.join([sinkable(), "oops\n", sinkable()]), "--split-input-file")
    first, second, third = out.split(MARKER)
    assert (code, sunk(first), second, sunk(third)) == (1, ["f"], "", ["f"])
    assert err.startswith("<stdin>:11:1: error: ")
    assert err.endswith("\noops\n^\n")


def test_parts_are_those_of_mlir_opt(opt):
    text = "\nmodule @a {} // -----\n// -----\n  // ----- // why\nmodule @b {}\n// -----\noops"
    command = [tool("mlir-opt"), "--split-input-file"]
    theirs = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    ours = opt(text, "--split-input-file")
    assert (ours.code, ours.out.split()) == (theirs.returncode, theirs.stdout.split())
    assert ours.err.split()[0] == theirs.stderr.split()[0] == "<stdin>:7:1:"


@pytest.fixture
def profile(egsink, sinkable):
    """Of a run in which the if is always taken."""
    arguments = ["-", "--entry", "f", "--profile", "f.json", "true", "6", "3"]
    assert egsink("run", *arguments, stdin=sinkable()).out == "2\n"
    return ["--profile", "f.json"]


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_profile_applies_to_the_part_that_it_came_from(opt, sinkable, profile, jobs):
    text = MARKER.join([sinkable("g"), sinkable(), sinkable(op="arith.remui")])
    code, _, err = opt(text, "--split-input-file", "--stats", "-j", jobs, *profile)
    reports = [line for line in err.splitlines() if line.startswith("  @")]
    assert (code, [line.endswith("profiled") for line in reports]) == (0, [False, True, False])


@pytest.mark.parametrize("flags", [[], ["--split-input-file"]])
def test_a_profile_of_other_code_is_refused(opt, sinkable, profile, flags):
    code, out, err = opt(sinkable(op="arith.remui") + MARKER + sinkable("g"), *profile, *flags)
    assert (code, out) == (1, "")
    assert err.startswith("f.json: error: ")
