"""What becomes of an exception from inside the optimizer."""

from __future__ import annotations

from pathlib import Path

from egsink._base.errors import InternalError
from egsink._base.plugins import CarriedError
from egsink._options import Options
from egsink._result import Result
from egsink_mlir.errors import Error, SourceError


def is_callers(error: BaseException) -> bool:
    """Whether it comes from a caller's file, plug-in or machine, so that going on would hide it."""
    return type(error) in (Error, SourceError, CarriedError, MemoryError)


def describe_fault(error: Exception) -> str:
    if isinstance(error, Error):
        return str(error)
    import traceback

    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{error!r} at {Path(frame.filename).name}:{frame.lineno}"


def report_fault(fault: str, name: str, where: str, options: Options, result: Result) -> None:
    """Raises if the options are strict."""
    blame = "check your rules" if options.rules else "please report this to egsink"
    message = f"could not optimize {name}: {fault}; {blame}"
    if options.strict:
        raise InternalError(f"{where}: error: {message}")
    result.warnings.append(f"{where}: warning: {message}. It is kept unchanged.")
