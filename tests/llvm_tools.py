"""Finds LLVM's tools for the tests that need them."""

import os
import shutil

import pytest


def tool(name):
    """The path of an LLVM 22 tool. Without it a test skips, except in CI, where it fails."""
    path = shutil.which(f"{name}-22")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name}-22 is not installed")
    return path
