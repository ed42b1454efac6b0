"""Finds LLVM's tools for the tests that need them."""

import os
import shutil

import pytest


def tool(name, version=22):
    """The path of an LLVM tool. Without it a test skips, except in CI, where it fails."""
    path = shutil.which(f"{name}-{version}")
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name}-{version} is not installed")
    return path
