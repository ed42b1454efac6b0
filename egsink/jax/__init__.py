"""Puts egsink between JAX and XLA. docs/jax.md describes what is public."""

import importlib.util

if importlib.util.find_spec("jax") is None:
    raise ModuleNotFoundError("egsink.jax needs JAX: pip install 'egsink[jax]'", name="jax")

# First, since under `egsink jax` importing JAX imports our modules, which must not be half done.
import jax  # noqa: F401

from egsink._base.cache import clear as clear_cache
from egsink.jax._enabling import Enabled, disable, enable, reports
from egsink.jax._jit import Jitted, jit
from egsink.jax._report import Change, FallbackWarning, Report, Reports

__all__ = [
    "Change",
    "Enabled",
    "FallbackWarning",
    "Jitted",
    "Report",
    "Reports",
    "clear_cache",
    "disable",
    "enable",
    "jit",
    "reports",
]
