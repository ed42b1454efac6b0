"""The ways in which a run can stop early."""

from __future__ import annotations

from egsink_mlir.errors import Error
from egsink_mlir.ir import Op


class Fault(Error):
    """A run stopped. The machine fills in `op`, so that the code that raises need not know it."""

    heading = ""

    def __init__(self, cause: str, op: Op | None = None) -> None:
        super().__init__(cause)
        self.cause = cause
        self.op = op

    def __str__(self) -> str:
        return self.heading + self.cause


class Undefined(Fault):
    heading = "undefined behaviour: "


class Unsupported(Fault):
    heading = "cannot interpret "


class TooLong(Fault):
    heading = "too long to interpret: "


class Halted(Fault):
    """An op did not return, which is a defined way for a program to end."""
