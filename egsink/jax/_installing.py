"""Installs the hooks on first use. They rest on JAX's private names, which a release may drop."""

from __future__ import annotations

import functools
import threading
import warnings
from typing import TYPE_CHECKING

import jax

from egsink.jax._report import FallbackWarning

if TYPE_CHECKING:
    from egsink.jax._hooks import Hooks

_lock = threading.Lock()


def installed_hooks() -> Hooks | None:
    """None if this JAX lacks something that they need."""
    with _lock:
        return _install()


@functools.cache
def _install() -> Hooks | None:
    try:
        from egsink.jax._hooks import Hooks

        return Hooks()
    except (ImportError, AttributeError, LookupError) as error:
        message = f"egsink cannot hook into jax {jax.__version__}, so programs run plainly: {error}"
        warnings.warn(message, FallbackWarning, stacklevel=1)
        return None
