"""A Python process that calls functions for this one, and may die doing so.

Not multiprocessing: its fork hangs egglog 13, and its spawn runs the caller's script again.
"""

from __future__ import annotations

import atexit
import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import cloudpickle  # type: ignore[import-untyped]

from egsink_mlir.errors import Error

T = TypeVar("T")

_START = "import sys; sys.path[:] = sys.argv[1:]; from egsink._workers.serve import serve; serve()"


class WorkerDiedError(Error):
    def __init__(self, code: int, reports: list[Any]) -> None:
        super().__init__(code, reports)
        self.code = code
        """The exit status, or the negated signal."""
        self.reports = reports
        """What the call had passed to `serve.report`."""

    def __str__(self) -> str:
        cause = signal.strsignal(-self.code) if self.code < 0 else f"exit status {self.code}"
        return f"its worker process died ({cause})"


def dumps(value: object) -> bytes:
    """Unlike pickle, this carries along a cost model that the caller's script defines."""
    return cast(bytes, cloudpickle.dumps(value))


class Worker:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # glibc would reserve 64 MB for each thread, which counts against `ulimit -v`.
            env={"MALLOC_ARENA_MAX": "1", **os.environ},
        )

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        request = dumps((function, arguments))
        requests, replies = self._process.stdin, self._process.stdout
        assert requests is not None and replies is not None
        reports: list[Any] = []
        try:
            pickle.dump(request, requests)
            requests.flush()
            while (reply := pickle.load(replies))[0] == "report":
                reports.append(reply[1])
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise WorkerDiedError(self._process.wait(), reports) from None
        except BaseException:
            self.kill()
            raise
        if reply[0] == "error":
            raise pickle.loads(reply[1])
        return cast(T, pickle.loads(reply[1]))

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self._process.kill()
        self._process.wait()


class Workers:
    """Keeps workers between calls, and starts another whenever all are busy."""

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._idle: list[Worker] = []
        self._all: set[Worker] = set()
        self._is_killed = False

    def call(self, function: Callable[..., T], *arguments: object) -> T:
        worker = self._take()
        try:
            if self._is_killed:
                worker.kill()
            return worker.call(function, *arguments)
        finally:
            self._idle.append(worker)

    def _take(self) -> Worker:
        with suppress(IndexError):
            while not (worker := self._idle.pop()).is_alive:
                self._all.discard(worker)
                worker.close()
            return worker
        worker = Worker()
        self._all.add(worker)
        return worker

    def kill(self) -> None:
        """Ends the calls that other threads wait for, and those that they are about to make."""
        self._is_killed = True
        for worker in list(self._all):
            worker.kill()

    def close(self) -> None:
        while self._all:
            self._all.pop().close()


shared = Workers()
"""For work that must not happen in this process. They last as long as it does."""
atexit.register(shared.close)
os.register_at_fork(after_in_child=shared.forget)
