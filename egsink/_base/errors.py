"""The errors of the optimizer, beyond faults in a file."""

from __future__ import annotations

from egsink_mlir.errors import Error


class InternalError(Error):
    """egsink, or a rule that it was given, produced something that is not a valid program."""


class UsageError(Error):
    """An option names something that does not exist."""


class VerificationError(Error):
    """An optimized function behaved differently from its original."""
