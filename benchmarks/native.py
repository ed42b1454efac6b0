"""Builds an MLIR program with clang -O2, and counts the machine instructions that it executes."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from benchmarks.counting import TO_LLVM, Run, as_loops
from benchmarks.tools import call, find, mlir_opt

RUNTIME = Path(__file__).with_name("runtime.c")
_SET_UP = re.compile(r"^(define [^@]*@set_up_main\w*\(.*\))", re.MULTILINE)
_PRIVATE = re.compile(r'sym_name = "(?!main)([\w.$]+)", sym_visibility = "private"')


def llvm_ir(text: str) -> str:
    """LLVM does not optimize the set-up, so its constants stay out of the code under test."""
    loops = as_loops(text)
    translate = str(Path(mlir_opt()).resolve().with_name("mlir-translate"))
    code = call([translate, "--mlir-to-llvmir"], call([mlir_opt(), *TO_LLVM], loops))
    code = _SET_UP.sub(r"\1 noinline optnone", re.sub(r"@(main(_\w*)?\()", r"@set_up_\1", code))
    for name in _PRIVATE.findall(loops):
        code = re.sub(rf"(?m)^define (?=[^@]*@{re.escape(name)}\()", "define internal ", code)
    return code


def execute_natively(text: str) -> Run:
    clang = find("clang-22", "on Debian: apt-get install clang-22")
    valgrind = find("valgrind", "on Debian: apt-get install valgrind")
    uncounted = re.findall(r"void (print\w+)", RUNTIME.read_text(encoding="utf-8"))
    with tempfile.TemporaryDirectory() as folder:
        program, counts = Path(folder, "program"), Path(folder, "counts")
        build = [clang, "-O2", "-w", "-static", str(RUNTIME), "-x", "ir", "-", "-lm"]
        call([*build, "-o", str(program)], llvm_ir(text), timeout=300)
        command = [valgrind, "--tool=callgrind", f"--callgrind-out-file={counts}"]
        command += ["--compress-strings=no", "--compress-pos=no"]
        command += [f"--toggle-collect={name}" for name in ("main", *uncounted)]
        printed = call([*command, str(program)], "", timeout=300)
        return Run(printed, _instructions(counts.read_text(encoding="utf-8")))


def _instructions(profile: str) -> int:
    """The line after `calls=` repeats what the callee executed."""
    own = re.sub(r"(?m)^calls=.*\n.*\n", "", profile)
    functions = (each for each in own.split("\nfn=")[1:] if not each.startswith("set_up_main"))
    return sum(int(n) for each in functions for n in re.findall(r"(?m)^\d+ (\d+)", each))
