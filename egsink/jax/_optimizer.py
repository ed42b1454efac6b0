"""Runs egsink on the modules that JAX lowers, and keeps the reports."""

from __future__ import annotations

import contextlib
import sys
import time
import warnings
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from jax.extend.mlir import ir

from egsink._base import cache
from egsink._base.errors import InternalError
from egsink._base.positions import place
from egsink._base.progress import StatusLine
from egsink.jax._answers import Answer, Finding, Question, Version
from egsink.jax._report import NO_GAIN, Change, FallbackWarning, Report, Reports
from egsink.jax._settings import Settings
from egsink.jax._text import ModuleText

_INTERFACE = ("function_type", "arg_attrs", "res_attrs")
"""The attributes of `main`, which hold its shardings, layouts and donations."""


@dataclass(frozen=True)
class Program:
    """What a module does not say about itself."""

    name: str
    platforms: tuple[str, ...]
    is_symbolic: bool
    is_tiny: bool = False


class Optimizer:
    """Works for one jitted function, or for one call of `enable`."""

    def __init__(self, settings: Settings, reports: Reports | None = None) -> None:
        self.settings = settings
        self.reports = Reports() if reports is None else reports
        self._warned: set[tuple[str, str]] = set()

    def __reduce__(self) -> tuple[Any, ...]:
        return Optimizer, (self.settings,)

    def improve(self, module: Any, program: Program) -> Outcome:
        started = time.perf_counter()
        outcome = Outcome(self, module, program.name)
        self.reports.append(outcome.report)
        if program.is_symbolic or len(program.platforms) > 1:
            # JAX later folds the ops that compute sizes, which a new branch could prevent.
            outcome.fall_back("it is exported for symbolic shapes or several platforms")
        elif program.is_tiny:
            outcome.report.unused_because = "it is too small to gain"
        else:
            with outcome.falling_back("egsink failed"):
                outcome.ask(program.platforms[0])
        outcome.report.seconds_spent = time.perf_counter() - started
        return outcome

    def warn_once(self, name: str, reason: str, message: str) -> None:
        if (name, reason) not in self._warned:
            self._warned.add((name, reason))
            warnings.warn(f"'{name}' {message}", FallbackWarning, stacklevel=1)


class Outcome:
    """The versions of one module, where None is the original. It does not keep that one alive."""

    def __init__(self, optimizer: Optimizer, module: Any, name: str) -> None:
        self.settings = optimizer.settings
        self.default: Version | None = None
        self.key: str | None = None
        """That of the answer in the cache on disk."""
        self.is_measured = False
        self.fastest: Version | None = None
        self._optimizer, self._interface = optimizer, _interface(module)
        # `verify` runs the text, and so needs the data.
        self._source = ModuleText(module, keep_constants=self.settings.options.verify)
        self._question: Question | None = None
        """Set once it has a usable answer."""
        self._modules: dict[Version, Any] = {}
        self.report = Report(name=name, text_before=self._source.text, text_after=self._source.text)

    def ask(self, platform: str) -> None:
        report = self.report
        question = Question(self._source.text, report.name, platform, self.settings)
        self.key = question.key()
        if stored := self.key and cache.load(self.key):
            answer, report.cached = Answer.from_json(stored), True
        else:
            with self.progress("optimizing"):
                answer = question.answer()
            if self.key:
                cache.store(self.key, asdict(answer))
        report.cost_before = report.cost_after = answer.cost_before
        report.notes = list(answer.notes)
        for change in map(self._placed, answer.findings):
            (report.changes if change.refused is None else report.refusals).append(change)
        self.default, self._question = answer.default, question
        if self.default:
            self.module_of(self.default)
            self.show(self.default)
        elif answer.skipped:
            self.fall_back("egsink skipped it", answer.skipped)
        else:
            report.unused_because = NO_GAIN

    @property
    def wants_measuring(self) -> bool:
        return bool(self.settings.budget) and self._question is not None

    def candidates(self) -> list[Version]:
        """They take the optimizer several times as long, so only measuring asks for them."""
        assert self._question is not None
        with self.progress("finding candidates for"):
            try:
                return self._question.candidates()
            except Exception as error:
                if self.settings.options.strict:
                    raise
                self.report.notes.append(f"no candidates, because egsink failed: {error}")
                return []

    def _placed(self, finding: Finding) -> Change:
        file, line, where = None, None, "an unknown line"
        if finding.position is not None:
            file, line = self._source.file_and_line(finding.position)
            where = place(file, line)
        return Change(
            rule=finding.rule,
            text=finding.text.replace("{where}", where),
            file=file,
            line=line,
            share=finding.share,
            refused=finding.refused and finding.refused.replace("{where}", where),
        )

    def show(self, version: Version) -> None:
        report = self.report
        report.version, report.text_after = version.label, version.text
        report.cost_after = version.cost

    def module(self) -> Any | None:
        """What runs unless another version is measured to be faster."""
        return self.default and self.module_of(self.default)

    def module_of(self, version: Version) -> Any:
        if version not in self._modules:
            module = self._source.restore(version.text)
            if _interface(module) != self._interface:
                raise InternalError("the optimized function has other arguments or results")
            self._modules[version] = module
        return self._modules[version]

    def keep_fastest(self, version: Version | None) -> None:
        self.is_measured, self.fastest = True, version
        # JAX holds a module's machine code for as long as the module lives.
        kept = (self.default, version)
        self._modules = {each: module for each, module in self._modules.items() if each in kept}

    def progress(self, doing: str) -> contextlib.AbstractContextManager[object]:
        # A script may have closed the stream, or put a logger in its place.
        with contextlib.suppress(AttributeError, ValueError):
            if sys.stderr.isatty():
                return StatusLine(sys.stderr, f"{doing} {self.report.name}")
        return contextlib.nullcontext()

    @contextlib.contextmanager
    def falling_back(self, reason: str) -> Iterator[None]:
        """After an exception in the body, the original runs."""
        try:
            yield
        except FallbackWarning:
            raise  # The user has made it an error.
        except Exception as error:
            if self.settings.options.strict:
                self.report.unused_because = f"{reason}: {error}"
                raise
            self.fall_back(reason, f"{type(error).__name__}: {error}")

    def fall_back(self, reason: str, detail: str = "") -> None:
        self._question = self.default = self.fastest = None
        why = self.report.unused_because = f"{reason}: {detail}" if detail else reason
        self._optimizer.warn_once(self.report.name, reason, f"runs as under jax.jit, because {why}")

    def cannot_measure(self, reason: str) -> None:
        if self.wants_measuring:
            self.report.notes.append(f"not measured, because {reason}")
            self._optimizer.warn_once(
                self.report.name, reason, f"is not measured, because {reason}"
            )


def _interface(module: Any) -> list[Any]:
    attributes = ir.SymbolTable(module.operation)["main"].attributes
    return [attributes[name] for name in _INTERFACE if name in attributes]
