"""An object that many calls share, pickled once and unpickled once in each process."""

from __future__ import annotations

import pickle
import threading
from functools import lru_cache
from typing import Any, Generic, TypeVar

from egsink._workers.worker import dumps

T = TypeVar("T")


class Parcel(Generic[T]):
    """Nothing is pickled unless it leaves the process, so threads may share any content."""

    def __init__(self, content: T, data: bytes | None = None) -> None:
        self.content = content
        self._data = data
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        with self._lock:
            self._data = self._data or dumps(self.content)
        return _opened, (self._data,)


@lru_cache(maxsize=8)
def _opened(data: bytes) -> Parcel[Any]:
    return Parcel(pickle.loads(data), data)
