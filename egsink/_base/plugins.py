"""Gets the errors of a caller's cost model, move filter or extractor back to that caller.

The optimizer takes any other error for a fault of its own: it keeps the function, and warns.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from egsink_mlir.errors import Error

T = TypeVar("T")


class ChoiceError(Error):
    """The nodes that an extractor chose are not a program."""


class CarriedError(Exception):
    """Holds the real error, and is of no type that the optimizer catches."""


def carried(plugin: Callable[..., T], *arguments: object) -> T:
    try:
        return plugin(*arguments)
    except Exception as error:
        raise CarriedError(error) from error


@contextmanager
def plugin_errors() -> Iterator[None]:
    """Raises what `carried` caught."""
    try:
        yield
    except CarriedError as carrier:
        error = carrier.args[0]
        raise error from error.__cause__
