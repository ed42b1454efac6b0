"""Python's collector, for the processes that egsink owns."""

import gc


def collect_rarely() -> None:
    """A program's objects nearly all stay alive, so frequent collections find nothing."""
    gc.set_threshold(200_000, 20, 1000)
