"""An equality-saturation optimizer for MLIR control flow. docs/api.md describes what is public."""

from egsink._errors import InternalError, VerificationError
from egsink._optimize import optimize
from egsink._options import CostModel, MoveFilter, Options
from egsink._result import FunctionReport, Result
from egsink_mlir.errors import Error, SourceError

__version__ = "0.1.0"

__all__ = [
    "CostModel",
    "Error",
    "FunctionReport",
    "InternalError",
    "MoveFilter",
    "Options",
    "Result",
    "SourceError",
    "VerificationError",
    "optimize",
]
