"""What the optimizer is asked about a module's text, and its answer."""

from __future__ import annotations

import functools
import importlib.metadata
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import jaxlib.version

from egsink._api.api import optimize
from egsink._base import cache
from egsink._result import Result
from egsink.jax._locations import Locations
from egsink.jax._report import DEFAULT
from egsink.jax._settings import Settings

_MOST_CANDIDATES = 9
_LEAST_REFUSED_SHARE = 0.02
"""A smaller chance is within the error of the cost model, and not worth a user's attention."""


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
    default: Version | None
    """None if nothing is gained."""
    findings: list[Finding]
    notes: list[str]
    skipped: str | None
    """A function that the optimizer left out, and why."""

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        default = data.pop("default")
        findings = [Finding(**each) for each in data.pop("findings")]
        return cls(default=default and Version(**default), findings=findings, **data)


class Question(NamedTuple):
    text: str
    name: str
    platform: str
    settings: Settings

    def key(self) -> str | None:
        """Stands for all that decides the answer, or is None if the cache is not to be used."""
        options = self.settings.options_for(self.platform)
        plugins = (options.cost_model, options.move_filter, options.extractor)
        is_off = not self.settings.cache or os.environ.get("EGSINK_NO_CACHE")
        if is_off or any(plugin is not None for plugin in plugins):
            return None
        files = [*options.rules, *options.dialects, *filter(None, (options.costs, options.profile))]
        # Reading a pipe would leave nothing for the optimizer, which also reports a missing file.
        if not all(os.path.isfile(file) and os.access(file, os.R_OK) for file in files):
            return None
        contents = [Path(file).read_bytes() for file in files]
        return cache.digest(self.text, self.name, options, contents, _versions())

    def answer(self) -> Answer:
        options = self.settings.options_for(self.platform)
        result = optimize(self.text, options, file=self.name)
        gains = result.cost_after < result.cost_before or bool(options.force)
        return Answer(
            cost_before=result.cost_before,
            default=Version(DEFAULT, result.text, result.cost_after) if gains else None,
            findings=_findings(self.text, result, gains),
            notes=result.warnings,
            skipped=next((f"{f.name}: {f.skipped}" for f in result.functions if f.skipped), None),
        )

    def candidates(self) -> list[Version]:
        """Those that differ from the default answer, the most promising first."""
        options = self.settings.options_for(self.platform)
        count = self.settings.options.candidates or _MOST_CANDIDATES
        result = optimize(self.text, replace(options, candidates=count), file=self.name)
        return [
            Version(each.label, each.text, each.cost)
            for each in result.candidates
            if each.text != result.text
        ]


def _findings(text: str, result: Result, gains: bool) -> list[Finding]:
    locations, least = Locations(text), _LEAST_REFUSED_SHARE * result.cost_before
    return [
        Finding(
            rule=change.rule,
            text=change.text,
            position=locations.position(change.location, change.line),
            share=change.saving / result.cost_before if result.cost_before else 0.0,
            refused=change.refused,
        )
        for change in result.changes
        if (gains if change.refused is None else change.saving >= least)
    ]


@functools.cache
def _versions() -> tuple[str, ...]:
    """The cache itself adds egsink's source."""
    return jaxlib.version.__version__, importlib.metadata.version("egglog")
