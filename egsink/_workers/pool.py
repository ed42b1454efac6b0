"""The executor behind `-j`."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import ParamSpec, TypeVar

from egsink._workers.worker import Workers

P = ParamSpec("P")
T = TypeVar("T")


class Pool(Executor):
    """A process pool in which a death fails one call, where ProcessPoolExecutor fails them all.

    Shutting it down abandons what is still running.
    """

    def __init__(self, size: int) -> None:
        self._threads = ThreadPoolExecutor(size)
        self._workers = Workers()

    def submit(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]:
        call: Callable[[], T] = partial(function, *args, **kwargs)
        return self._threads.submit(lambda: self._workers.call(call))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._workers.kill()
        self._threads.shutdown()
        self._workers.close()
