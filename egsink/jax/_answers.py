"""Asks the optimizer about a module's text, unless the cache on disk has the answer."""

from __future__ import annotations

import functools
import importlib.metadata
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import jaxlib.version

from egsink._api.api import optimize
from egsink._base import cache
from egsink._options import Options
from egsink.jax._settings import Settings


@dataclass(frozen=True)
class Version:
    label: str
    text: str
    cost: float


@dataclass(frozen=True)
class Answer:
    """Plain data, which holds for any module with the same `ModuleText`."""

    cost_before: float
    versions: list[Version]
    """Those that differ from the input, best first."""
    gains: bool
    """Whether the first version is to run by default."""
    notes: list[str]
    skipped: str | None
    """A function that the optimizer left out, and why."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        versions = [Version(**each) for each in data.pop("versions")]
        return cls(versions=versions, **data)


def key_of(text: str, name: str, platform: str, settings: Settings) -> str | None:
    """Stands for all that decides the answer, or is None if the cache is not to be used."""
    options = settings.options
    plugins = (options.cost_model, options.move_filter, options.extractor)
    if not settings.cache or os.environ.get("EGSINK_NO_CACHE") or plugins != (None, None, None):
        return None
    files = [*options.rules, *options.dialects, *filter(None, (options.costs, options.profile))]
    # Reading a pipe would leave nothing for the optimizer, which also reports a missing file.
    if not all(os.path.isfile(file) and os.access(file, os.R_OK) for file in files):
        return None
    contents = [Path(file).read_bytes() for file in files]
    return cache.digest(text, name, platform, settings, contents, _versions())


def recalled(key: str | None) -> Answer | None:
    data = key and cache.load(key)
    return Answer.from_json(data) if data else None


def computed(text: str, name: str, platform: str, settings: Settings, key: str | None) -> Answer:
    answer = _answer(text, name, settings.options_for(platform))
    if key:
        cache.store(key, asdict(answer))
    return answer


def _answer(text: str, name: str, options: Options) -> Answer:
    result = optimize(text, options, file=name)
    gains = result.cost_after < result.cost_before or bool(options.force)
    versions = [Version("the default", result.text, result.cost_after)] if gains else []
    skipped = next((f"{f.name}: {f.skipped}" for f in result.functions if f.skipped), None)
    return Answer(result.cost_before, versions, gains, result.warnings, skipped)


@functools.cache
def _versions() -> tuple[str, ...]:
    """The cache itself adds egsink's source."""
    return jaxlib.version.__version__, importlib.metadata.version("egglog")
