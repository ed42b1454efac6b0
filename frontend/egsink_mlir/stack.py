"""Lets one thread recurse deeper, while all others keep Python's recursion limit.

`sys.setrecursionlimit` holds for the whole process, but CPython counts the frames that are left
for each thread, in its `PyThreadState`. No function sets that count, so it is found by watching it.
"""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

_FIRST_INTS = 24
"""Of a thread's state. The count lies among them, and the state is larger, from Python 3.11 on."""
_MOST_FRAMES = 1 << 30

_thread_state = ctypes.PYFUNCTYPE(ctypes.c_void_p)(("PyThreadState_Get", ctypes.pythonapi))


@contextmanager
def extra_frames(count: int) -> Iterator[None]:
    """Calls between Python functions use no C stack, so only Python's own limit is in the way."""
    position = _position_of_count()
    if position is None:
        with _for_all_threads(count):
            yield
        return
    state = _own_state()
    added = max(0, min(count, _MOST_FRAMES - state[position]))
    state[position] += added
    try:
        yield
    finally:
        state[position] -= added


def _own_state() -> ctypes.Array[ctypes.c_int]:
    return (ctypes.c_int * _FIRST_INTS).from_address(_thread_state())


@cache
def _position_of_count() -> int | None:
    """Each call lowers it by one, and the limit itself comes next."""
    state = _own_state()

    def seen(depth: int) -> list[int]:
        return seen(depth - 1) if depth else state[:]

    near, far, limit = seen(0), seen(3), sys.getrecursionlimit()
    found = [k for k in range(_FIRST_INTS - 1) if near[k] - far[k] == 3 and near[k + 1] == limit]
    return found[0] if len(found) == 1 else None


@contextmanager
def _for_all_threads(count: int) -> Iterator[None]:
    """For a Python that keeps the count elsewhere."""
    added = max(0, min(count, _MOST_FRAMES - sys.getrecursionlimit()))
    sys.setrecursionlimit(sys.getrecursionlimit() + added)
    try:
        yield
    finally:
        sys.setrecursionlimit(sys.getrecursionlimit() - added)
