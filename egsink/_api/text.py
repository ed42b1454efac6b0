"""Text in, text out."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from egsink._base.clock import Clock
from egsink._base.errors import VerificationError
from egsink._base.garbage import not_collecting
from egsink._options import Options
from egsink._result import Candidate, Result
from egsink_mlir import parse, print_module, verify

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from egsink._driver.dispatch import Progress
    from egsink._driver.obstacles import Obstacles
    from egsink._driver.setup import Setup
    from egsink_mlir.ir import Module


class Part(NamedTuple):
    """The text of one module."""

    text: str
    file: str
    first_line: int = 1
    has_siblings: bool = False


class Optimized(NamedTuple):
    result: Result
    obstacles: Obstacles | None
    """Of a part that has siblings. All parts of a file get one note."""


def prepare(options: Options) -> Setup | None:
    if options.no_rules:
        return None
    with not_collecting():
        from egsink._driver.setup import Setup

        return Setup(options)


def optimize_part(
    part: Part,
    options: Options,
    setup: Setup | None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Optimized:
    text, file, first_line, has_siblings = part
    clock = Clock()
    result, obstacles = Result(text=""), None
    with clock.timing("parse"), not_collecting():
        module = parse(text, file, first_line=first_line)
        verify(module, text="\n" * (first_line - 1) + text)
    if setup is not None:
        from egsink._driver.dispatch import optimize_module

        obstacles = optimize_module(
            module, setup, result, clock, executor, progress, is_part=has_siblings
        )
        if not has_siblings:
            result.warnings += obstacles.messages(file, setup.dialects)
        if options.verify:
            with clock.timing("run"):
                _compare(parse(text, file, first_line=first_line), module, setup, options, result)
    with clock.timing("print"), not_collecting():
        result.text = print_module(module, generic=options.generic)
    if setup is not None and options.candidates:
        with clock.timing("candidates"):
            result.candidates = _candidates(part, setup, result)
    result.seconds = dict(clock.seconds)
    return Optimized(result, obstacles if has_siblings else None)


def _candidates(part: Part, setup: Setup, default: Result) -> list[Candidate]:
    from egsink._driver.dispatch import optimize_tensors, tensor_functions
    from egsink._driver.tensor_setup import DEFAULT, variants

    options = setup.options
    found = {
        default.text: Candidate(text=default.text, cost=default.cost_after, label=DEFAULT.label)
    }
    for variant in variants(options.platform):
        module, result = parse(part.text, part.file, first_line=part.first_line), Result(text="")
        tables = tensor_functions(module, setup)
        if len(found) >= options.candidates or not any(functions for _, functions in tables):
            break
        profile = setup.profile_for(module, is_part=True)
        if optimize_tensors(module, setup, result, Clock(), variant, tables, profile):
            text = print_module(module, generic=options.generic)
            found.setdefault(
                text, Candidate(text=text, cost=result.cost_after, label=variant.label)
            )
    return sorted(found.values(), key=lambda candidate: candidate.cost)


def _compare(before: Module, after: Module, setup: Setup, options: Options, result: Result) -> None:
    from egsink._checking.refinement import check_modules
    from egsink._checking.stablehlo import StableHloCheck

    flags = options.fast_math
    by_xla = StableHloCheck(before, after, flags)
    interpreted = check_modules(
        before,
        after,
        setup.dialects,
        fast_math=flags,
        skip=by_xla.covered,
        named=setup.rulebook.named_by_users,
    )
    for name, verdict in interpreted + by_xla.verdicts():
        if verdict.status == "differs":
            raise VerificationError(f"{before.file}: error: {name} changed\n{verdict.report}")
        if verdict.status == "unchecked":
            result.warnings.append(f"{before.file}: note: {name} is not checked: {verdict.report}")
