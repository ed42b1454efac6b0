"""What several of the frontend's test files share."""

import subprocess

import pytest

from llvm_tools import tool


@pytest.fixture
def mlir_opt():
    """Runs mlir-opt on a text, and gives what it prints."""

    def run(text, *flags, version=22):
        command = [tool("mlir-opt", version), "--allow-unregistered-dialect", *flags]
        done = subprocess.run(
            command, input=text, capture_output=True, encoding="utf-8", check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run
