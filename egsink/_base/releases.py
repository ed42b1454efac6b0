"""Which release of jaxlib will compile the output, without importing it."""

from __future__ import annotations

import re
from functools import cache
from importlib import metadata

Release = tuple[int, ...]

NEWEST_JAXLIB: Release = 0, 12, 2
"""The newest that egsink is tested with."""


@cache
def jaxlib_release(given: str | None = None) -> Release:
    """The installed or else the newest release, if the given version is the start of its number."""
    wanted = _numbers(given or "")
    installed = [_numbers(each.version) for each in metadata.distributions(name="jaxlib")][:1]
    fitting = (each for each in (*installed, NEWEST_JAXLIB) if each[: len(wanted)] == wanted)
    return next(fitting, wanted)


def _numbers(version: str) -> Release:
    return tuple(map(int, re.findall(r"\d{1,9}", version)[:3]))
