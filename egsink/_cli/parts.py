"""Optimizes the modules of one file, each apart from the others."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from egsink._api.text import Optimized, Part, optimize_part
from egsink_mlir.errors import Error

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

    from egsink._driver.dispatch import Progress
    from egsink._driver.setup import Setup
    from egsink._options import Options
    from egsink._workers.parcel import Parcel

MAX_SHIPPED_CHARACTERS = 300_000
"""A longer part stays in this process, and has its functions spread instead."""


def optimize_parts(
    parts: Sequence[Part],
    options: Options,
    setup: Setup | None,
    executor: Executor | None,
    progress: Progress,
) -> Iterator[Optimized | Error]:
    """What became of each part, in order."""
    shipped: dict[int, Future[Optimized | Error]] = {}
    if executor is not None:
        from egsink._workers.parcel import Parcel

        parcel = Parcel((options, setup))
        for number, part in enumerate(parts):
            if len(part.text) <= MAX_SHIPPED_CHARACTERS:
                shipped[number] = executor.submit(_attempt_shipped, part, parcel)
    for number, part in enumerate(parts):
        progress(number, len(parts))
        future = shipped.pop(number, None)
        if future is not None and future.exception() is None:
            yield future.result()
        else:
            # If its worker died, spreading the functions finds the one to blame.
            yield _attempt(part, options, setup, executor)


def _attempt_shipped(part: Part, parcel: Parcel[tuple[Options, Setup | None]]) -> Optimized | Error:
    return _attempt(part, *parcel.content, None)


def _attempt(
    part: Part, options: Options, setup: Setup | None, executor: Executor | None
) -> Optimized | Error:
    try:
        return optimize_part(part, options, setup, executor)
    except Error as error:
        return error
