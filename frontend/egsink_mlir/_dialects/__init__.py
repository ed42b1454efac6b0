"""The ops whose custom syntax is declared, one module a dialect, each loaded on first use."""

from __future__ import annotations

from functools import lru_cache
from importlib import import_module

from .._syntax import Dialect, Syntax

NAMES = (
    "builtin", "func", "arith", "math", "index", "ub", "scf", "cf", "memref", "tensor",
    "affine", "linalg", "vector",
)  # fmt: skip


def load(name: str) -> Dialect:
    dialect: Dialect = import_module(f"{__name__}.{name}").dialect
    return dialect


@lru_cache(maxsize=4096)
def syntax_of(op_name: str) -> Syntax | None:
    prefix = op_name.partition(".")[0]
    return load(prefix).ops.get(op_name) if prefix in NAMES else None
