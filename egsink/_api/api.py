"""The public functions. They import the optimizer when called, to keep `import egsink` light."""

from __future__ import annotations

from typing import TYPE_CHECKING

import egsink_mlir
from egsink._api.text import Part, optimize_part, prepare
from egsink._base.plugins import plugin_errors
from egsink._options import Options
from egsink._result import Result
from egsink_mlir.errors import Error
from egsink_mlir.ir import Module

if TYPE_CHECKING:
    from concurrent.futures import Executor

    from egsink._api.egraph import EGraph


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
    part, options = Part(_as_read(text), file), options or Options()
    with plugin_errors():
        return optimize_part(part, options, prepare(options), executor).result


def parse(text: str, *, file: str = "<string>") -> Module:
    """Reads and verifies MLIR text."""
    text = _as_read(text)
    module = egsink_mlir.parse(text, file)
    egsink_mlir.verify(module, text=text)
    return module


def lower(module: Module, options: Options | None = None) -> EGraph:
    """Loads the module's functions into an e-graph. No rule has run, and the module stays as is."""
    from egsink._api.egraph import EGraph

    if not isinstance(module, Module):
        raise Error(f"error: expected what egsink.parse returns, not a {type(module).__name__}")
    return EGraph(module, options or Options())


def _as_read(text: str) -> str:
    """The text as reading it from a file gives it: no byte-order mark, and `\\n` line ends."""
    if not isinstance(text, str):
        raise Error(f"error: expected MLIR text as a str, not a {type(text).__name__}")
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
