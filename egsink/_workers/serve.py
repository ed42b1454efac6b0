"""What runs inside a worker process."""

from __future__ import annotations

import os
import pickle
import queue
import resource
import signal
import sys
import threading
from functools import cache
from typing import BinaryIO

from egsink._base.garbage import collect_rarely
from egsink._workers.worker import dumps


def serve() -> None:
    # Default actions, because Python's handlers cannot run while egglog does.
    for number in (signal.SIGINT, signal.SIGALRM, signal.SIGPIPE):
        signal.signal(number, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    collect_rarely()
    _replies()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(requests.get())
            _send("result", dumps(function(*arguments)))
        except Exception as error:
            _send("error", dumps(error))


def report(progress: object) -> None:
    """Leaves word for the caller, in case this process dies before its call returns."""
    _send("report", progress)


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    """Ends the process as soon as its parent is gone, even in the middle of a call."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


@cache
def _replies() -> BinaryIO:
    """Takes over standard output, so that a stray print cannot garble a reply."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return replies


def _send(kind: str, content: object) -> None:
    pickle.dump((kind, content), _replies())
    _replies().flush()
