"""Runs egsink on the modules that one function lowers to, and keeps the reports."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from jax.extend.mlir import ir

from egsink._api.api import optimize
from egsink._base.errors import InternalError
from egsink._options import Options
from egsink.jax._report import FallbackWarning, Report

_MOST_ELEMENTS_SHOWN = 16


@dataclass
class Optimizer:
    """Equal to another that would do the same to a module."""

    name: str
    options: Options
    new_branches: bool | None
    """None allows them on the CPU only."""
    reports: list[Report] = field(default_factory=list, compare=False)
    _warned: set[str] = field(default_factory=set, compare=False)
    _answers: dict[tuple[str, ...], str | None] | None = field(default=None, compare=False)
    """By platforms and text, the cheaper text. None keeps none, as they hold the constants."""

    def remembering(self) -> Optimizer:
        """A twin that reports in the same list, and optimizes and reports a module only once."""
        return replace(self, _answers={})

    def improve(self, module: Any, text: str, platforms: tuple[str, ...], symbolic: bool) -> Any:
        """A cheaper module with the same `main`, or the given one. `text` is its generic form."""
        answers = {} if self._answers is None else self._answers
        key = (*platforms, text)
        if key not in answers:
            answers[key] = self._attempt(module, text, platforms, symbolic)
        cheaper = answers[key]
        return module if cheaper is None else ir.Module.parse(cheaper, module.context)

    def _attempt(
        self, module: Any, text: str, platforms: tuple[str, ...], symbolic: bool
    ) -> str | None:
        shown = _shown(module)
        report = Report(name=self.name, before=shown, after=shown)
        self.reports.append(report)
        if symbolic:
            # JAX later folds the ops that compute sizes, which a new branch could prevent.
            self._fall_back(report, "it is exported for symbolic shapes or several platforms")
            return None
        try:
            return self._cheaper_text(module, text, platforms, report)
        except FallbackWarning:
            raise  # The user has made it an error.
        except Exception as error:
            if self.options.strict:
                report.unused_because = f"egsink failed: {error}"
                raise
            self._fall_back(report, "egsink failed", f"{type(error).__name__}: {error}")
            return None

    def _cheaper_text(
        self, module: Any, text: str, platforms: tuple[str, ...], report: Report
    ) -> str | None:
        branches = platforms == ("cpu",) if self.new_branches is None else self.new_branches
        options = replace(
            self.options,
            new_branches=self.options.new_branches and branches,
            generic=True,
            strict=True,
        )
        result = optimize(text, options, file=self.name)
        report.cost_before, report.cost_after = result.cost_before, result.cost_after
        report.notes = result.warnings
        if result.cost_after < result.cost_before or options.force:
            cheaper = ir.Module.parse(result.text, module.context)
            if _signature(cheaper) != _signature(module):
                raise InternalError("the optimized function has another type")
            report.after = _shown(cheaper)
            return result.text
        # The original is then better: it has the source locations, which profiles show.
        report.unused_because = "nothing was gained"
        if skipped := next((each for each in result.functions if each.skipped), None):
            self._fall_back(report, "egsink skipped it", f"{skipped.name}: {skipped.skipped}")
        return None

    def _fall_back(self, report: Report, reason: str, detail: str = "") -> None:
        report.unused_because = f"{reason}: {detail}" if detail else reason
        self.warn_once(reason, f"runs as under jax.jit, because {report.unused_because}")

    def warn_once(self, reason: str, message: str) -> None:
        if reason not in self._warned:
            self._warned.add(reason)
            warnings.warn(f"'{self.name}' {message}", FallbackWarning, stacklevel=1)


def _shown(module: Any) -> str:
    return str(module.operation.get_asm(large_elements_limit=_MOST_ELEMENTS_SHOWN))


def _signature(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"].attributes["function_type"]
