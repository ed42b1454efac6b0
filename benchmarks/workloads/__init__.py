"""Model-written JAX programs, in sets. Each imports its libraries only when it is built."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

Workload = tuple[Callable[..., Any], tuple[Any, ...]]
"""A function and its arguments."""

SETS = ("libraries", "held-out", "unbatched")


def workloads_of(group: str) -> dict[str, Callable[[], Workload]]:
    return importlib.import_module(f"{__name__}.{group.replace('-', '_')}").WORKLOADS


def by_name(*builders: Callable[[], Workload]) -> dict[str, Callable[[], Workload]]:
    return {build.__name__.replace("_", "-"): build for build in builders}
