"""Finds and runs other programs."""

from __future__ import annotations

import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from functools import cache
from pathlib import Path

EGSINK = [sys.executable, "-m", "egsink"]
ROUND = ["--canonicalize", "--cse", "--loop-invariant-code-motion", "--control-flow-sink"]
"""mlir-opt's passes that do what egsink does."""


class ToolError(Exception):
    """A tool refused its input, crashed or ran out of time."""


@cache
def find(name: str, advice: str) -> str:
    path = shutil.which(name, path=sysconfig.get_path("scripts")) or shutil.which(name)
    if path is None:
        raise SystemExit(f"error: {name} is not on PATH; {advice}")
    return path


def mlir_opt() -> str:
    return find("mlir-opt-22", "on Debian: apt-get install mlir-22-tools")


def call(command: Sequence[str], text: str, timeout: float = 60) -> str:
    name = Path(command[0]).name
    try:
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", timeout=timeout, check=False
        )
    except subprocess.TimeoutExpired:
        raise ToolError(f"{name}: no answer in {timeout:g} s") from None
    if done.returncode:
        raise ToolError(f"{name}: exit {done.returncode}: {' '.join(done.stderr.split())[:200]}")
    return done.stdout


@cache
def generic(text: str, *passes: str) -> str:
    """The verified module in generic form, one op a line."""
    flags = ["--allow-unregistered-dialect", "--mlir-print-op-generic"]
    return call([mlir_opt(), *flags, *passes], text)
