"""Asks the optimizer about a module's text, unless the cache on disk has the answer."""

from __future__ import annotations

import functools
import importlib.metadata
import os
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import jaxlib.version

from egsink._api.api import optimize
from egsink._base import cache
from egsink._options import Options
from egsink._result import Result
from egsink.jax._locations import Locations
from egsink.jax._report import DEFAULT
from egsink.jax._settings import Settings


@dataclass(frozen=True)
class Version:
    label: str
    text: str
    cost: float


@dataclass(frozen=True)
class Finding:
    """A change whose file and line are still a number."""

    rule: str
    text: str
    position: int | None
    share: float
    refused: str | None


@dataclass(frozen=True)
class Answer:
    """Plain data, which holds for any module with the same `ModuleText`."""

    cost_before: float
    versions: list[Version]
    """Those that differ from the input, best first."""
    gains: bool
    """Whether the first version is to run by default."""
    findings: list[Finding]
    notes: list[str]
    skipped: str | None
    """A function that the optimizer left out, and why."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        versions = [Version(**each) for each in data.pop("versions")]
        findings = [Finding(**each) for each in data.pop("findings")]
        return cls(versions=versions, findings=findings, **data)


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
    options = settings.options_for(platform)
    result = optimize(text, options, file=name)
    gains = _gains(result, options)
    versions = [Version(DEFAULT, result.text, result.cost_after)] * gains
    if settings.budget:
        versions += _candidates(result)
    if settings.budget and settings.tries_branches_on(platform):
        options = replace(options, new_branches=True)
        branched = optimize(text, options, file=name)
        best = Version("with new conditionals", branched.text, branched.cost_after)
        versions += [best] * _gains(branched, options) + _candidates(branched)
    distinct: dict[str, Version] = {}
    for version in versions:
        distinct.setdefault(version.text, version)
    if not gains:
        distinct.pop(result.text, None)  # It is the original, in other words.
    skipped = next((f"{f.name}: {f.skipped}" for f in result.functions if f.skipped), None)
    answer = Answer(
        cost_before=result.cost_before,
        versions=list(distinct.values()),
        gains=gains,
        findings=_findings(text, result, gains),
        notes=result.warnings,
        skipped=skipped,
    )
    if key:
        cache.store(key, asdict(answer))
    return answer


def _gains(result: Result, options: Options) -> bool:
    return result.cost_after < result.cost_before or bool(options.force)


def _candidates(result: Result) -> list[Version]:
    return [Version(each.label, each.text, each.cost) for each in result.candidates]


def _findings(text: str, result: Result, gains: bool) -> list[Finding]:
    locations = Locations(text)
    return [
        Finding(
            rule=change.rule,
            text=change.text,
            position=locations.position(change.location, change.line),
            share=change.saving / result.cost_before if result.cost_before else 0.0,
            refused=change.refused,
        )
        for change in result.changes
        if gains or change.refused is not None
    ]


@functools.cache
def _versions() -> tuple[str, ...]:
    """The cache itself adds egsink's source."""
    return jaxlib.version.__version__, importlib.metadata.version("egglog")
