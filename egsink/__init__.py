"""An equality-saturation optimizer for MLIR control flow. docs/api.md describes what is public."""

import importlib
from typing import TYPE_CHECKING

from egsink._api.api import lower, optimize, parse
from egsink._base.errors import InternalError, VerificationError
from egsink._base.plugins import ChoiceError
from egsink._options import CostModel, Extractor, MoveFilter, Options
from egsink._result import Candidate, Change, FunctionReport, Result
from egsink_mlir.errors import Error, SourceError
from egsink_mlir.ir import Module, Op

__version__ = "0.1.0"

__all__ = [
    "Candidate",
    "Change",
    "ChoiceError",
    "CostModel",
    "EGraph",
    "Error",
    "Extractor",
    "FunctionReport",
    "Graph",
    "InternalError",
    "Module",
    "MoveFilter",
    "Node",
    "Op",
    "Options",
    "Result",
    "SourceError",
    "VerificationError",
    "lower",
    "optimize",
    "parse",
]

if TYPE_CHECKING:
    from egsink._api.egraph import EGraph
    from egsink._extraction.view import Graph, Node
else:
    _IMPORTED_ON_USE = {
        "EGraph": "_api.egraph",
        "Graph": "_extraction.view",
        "Node": "_extraction.view",
    }

    def __getattr__(name: str) -> object:
        if name == "jax":
            return importlib.import_module("egsink.jax")
        if name not in _IMPORTED_ON_USE:
            raise AttributeError(f"module 'egsink' has no attribute '{name}'")
        return getattr(importlib.import_module(f"egsink.{_IMPORTED_ON_USE[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
