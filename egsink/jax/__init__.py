"""`jax.jit`, with egsink between JAX and XLA. docs/jax.md describes what is public."""

import importlib.util

if importlib.util.find_spec("jax") is None:
    raise ModuleNotFoundError("egsink.jax needs JAX: pip install 'egsink[jax]'", name="jax")

from egsink.jax._jit import Jitted, jit
from egsink.jax._report import FallbackWarning, Report

__all__ = ["FallbackWarning", "Jitted", "Report", "jit"]
