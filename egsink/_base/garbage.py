import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """A program's objects nearly all stay alive, so frequent collections find nothing."""
    gc.set_threshold(200_000, 20, 1000)


@contextmanager
def not_collecting() -> Iterator[None]:
    """For a step that only builds. In a process as large as JAX's, one collection outlasts it."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
