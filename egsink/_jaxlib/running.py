"""Compiles a module with XLA for the CPU, runs it, and compares results."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.backend import get_backend, get_compile_options
from jaxlib import xla_client

from egsink._jaxlib.dtypes import is_inexact, limits

Array = np.ndarray[Any, Any]
RELATIVE_ERROR = 1e-3
ABSOLUTE_ERROR = 1e-4


@cache
def _load_lapack() -> None:
    """JAX does so when it lowers a factorization. Without that, running one crashes."""
    matrix = np.eye(1, dtype=np.float32)
    jax.jit(jnp.linalg.cholesky).trace(matrix).lower(lowering_platforms=("cpu",))


class Executable:
    """The function `@main` of a module that jaxlib has parsed."""

    def __init__(self, module: Any, *, literally: bool = False, quickly: bool = False) -> None:
        """`literally` keeps out XLA's own liberties, such as NaN * false = 0, which it takes only
        where it sees a chance. `quickly` gives slow code, soon."""
        _load_lapack()
        backend = get_backend("cpu")
        self._device = backend.devices()[0]
        options = get_compile_options(1, 1)
        debug = options.executable_build_options.debug_options
        if literally:
            debug.xla_disable_hlo_passes = "algsimp"
            options.env_option_overrides = [("xla_allow_excess_precision", False)]
        if quickly:
            debug.xla_backend_optimization_level = 0
        with module.context:
            devices = xla_client.DeviceList((self._device,))
            self._loaded = backend.compile_and_load(module, devices, options)

    def place(self, arguments: Sequence[Any]) -> list[Any]:
        """Copies, since a function may overwrite the arguments that were donated to it."""
        with jax.enable_x64():
            return [jax.device_put(np.array(each), self._device) for each in arguments]

    def __call__(self, placed: list[Any]) -> list[Any]:
        return [result.block_until_ready() for result in self._loaded.execute(placed)]

    def results(self, arguments: Sequence[Any]) -> list[Array]:
        return [np.array(result) for result in self(self.place(arguments))]


def mismatches(old: Array, new: Array) -> Array:
    """Integers must be equal. Floats must be near, as XLA rounds by how it fuses."""
    if not is_inexact(old.dtype):
        return np.asarray(old != new)
    rounding = 8 * float(limits(old.dtype).eps)
    relative, absolute = (max(e, rounding) for e in (RELATIVE_ERROR, ABSOLUTE_ERROR))
    wide = np.complex128 if old.dtype.kind == "c" else np.float64
    with np.errstate(all="ignore"):
        near = np.isclose(new.astype(wide), old.astype(wide), relative, absolute, equal_nan=True)
    return np.asarray(~near)
