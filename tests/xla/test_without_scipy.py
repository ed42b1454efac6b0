"""jax 0.12 does not install SciPy."""

from importlib import metadata

import xla.needs_jax  # noqa: F401
from egsink.jax import _answers


def test_the_cache_key_needs_no_scipy(monkeypatch):
    discover = metadata.Distribution.discover

    def all_but_scipy(**query):
        return iter(()) if query.get("name") == "scipy" else discover(**query)

    monkeypatch.setattr(metadata.Distribution, "discover", all_but_scipy)
    assert metadata.version("egglog") in _answers._versions.__wrapped__()
