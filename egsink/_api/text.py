"""Text in, text out."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from egsink._base.clock import Clock
from egsink._base.errors import VerificationError
from egsink._options import Options
from egsink._result import Result
from egsink_mlir import parse, print_module, verify

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from egsink._driver.module import Progress
    from egsink._driver.setup import Setup
    from egsink_mlir.ir import Module


class Part(NamedTuple):
    """The text of one module."""

    text: str
    file: str
    first_line: int = 1
    has_siblings: bool = False


def optimize(
    text: str,
    options: Options | None = None,
    *,
    file: str = "<string>",
    executor: Executor | None = None,
) -> Result:
    """Optimizes every function in a piece of MLIR text. `file` names it in messages.

    An `executor` is given the functions in batches. It does not change the result.
    """
    options = options or Options()
    return optimize_part(Part(text, file), options, prepare(options), executor)


def prepare(options: Options) -> Setup | None:
    if options.no_rules:
        return None
    from egsink._driver.setup import Setup

    return Setup(options)


def optimize_part(
    part: Part,
    options: Options,
    setup: Setup | None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Result:
    text, file, first_line, has_siblings = part
    clock = Clock()
    result = Result(text="", seconds=clock.seconds)
    with clock.timing("parse"):
        module = parse(text, file, first_line=first_line)
        verify(module, text="\n" * (first_line - 1) + text)
    if setup is not None:
        from egsink._driver.module import optimize_module

        obstacles = optimize_module(module, setup, result, executor, progress, is_part=has_siblings)
        if not has_siblings:
            result.warnings += obstacles.messages(file, setup.dialects)
        else:
            result._obstacles = obstacles
        if options.verify:
            with clock.timing("run"):
                _compare(parse(text, file, first_line=first_line), module, setup, result)
    with clock.timing("print"):
        result.text = print_module(module, generic=options.generic)
    result.seconds = dict(result.seconds)
    return result


def _compare(before: Module, after: Module, setup: Setup, result: Result) -> None:
    from egsink._checking.refinement import check_modules

    for name, verdict in check_modules(before, after, setup.dialects):
        if verdict.status == "differs":
            raise VerificationError(f"{before.file}: error: {name} changed\n{verdict.report}")
        if verdict.status == "unchecked":
            result.warnings.append(f"{before.file}: note: {name} is not checked: {verdict.report}")
