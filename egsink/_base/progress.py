"""A line on the terminal that shows how far a long run has come."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Sequence
from typing import Self, TextIO

QUIET_SECONDS = 2.0
_TICK_SECONDS = 0.25
_ERASE = "\r\x1b[K"


class StatusLine:
    """Writes nothing of its own unless the stream is a terminal, and leaves nothing behind."""

    def __init__(self, stream: TextIO, status: str = "reading") -> None:
        self._stream = stream
        self.status = status
        self._is_shown = False
        self._lock = threading.Lock()
        self._finished = threading.Event()

    def __enter__(self) -> Self:
        if self._stream.isatty():
            threading.Thread(target=self._tick, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        self.print_above([])

    def counter(self, unit: str) -> Callable[[int, int], None]:
        def count(done: int, total: int) -> None:
            self.status = f"{done} of {total} {unit}"

        return count

    def print_above(self, messages: Sequence[str]) -> None:
        with self._lock:
            if messages or self._finished.is_set():
                self._write(_ERASE * self._is_shown + "".join(f"{line}\n" for line in messages))
                self._is_shown = False

    def _tick(self) -> None:
        start = time.monotonic()
        self._finished.wait(QUIET_SECONDS)
        while True:
            with self._lock:
                if self._finished.is_set():
                    return
                self._write(f"{_ERASE}egsink: {self.status}, {time.monotonic() - start:.0f} s")
                self._is_shown = True
            self._finished.wait(_TICK_SECONDS)

    def _write(self, text: str) -> None:
        self._stream.write(text)
        self._stream.flush()
