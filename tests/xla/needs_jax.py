"""Importing this skips a test module if JAX is missing, except in CI, where it fails."""

import importlib.util
import os

import pytest

if importlib.util.find_spec("jax") is None:
    _REASON = "JAX is not installed; pip install '.[jax]'"
    if os.environ.get("CI"):
        pytest.fail(_REASON)
    pytest.skip(_REASON, allow_module_level=True)
os.environ.setdefault("JAX_PLATFORMS", "cpu")
os.environ.setdefault("JAX_NUM_CPU_DEVICES", "4")
