"""The process that `egsink jax` becomes: it runs the user's script as `python` would."""

from __future__ import annotations

import atexit
import json
import os
import runpy
import sys
from pathlib import Path
from types import ModuleType, TracebackType
from typing import Any

import wrapt

from egsink._cli.streams import Messages


def main() -> None:
    keywords, is_module = json.loads(sys.argv[1])
    sys.argv = sys.argv[2:]
    script = sys.argv[0]
    # JAX reads its environment variables on import, and a script may set them just before.
    wrapt.register_post_import_hook(lambda _: _enable(keywords), "jax")
    try:
        if is_module:
            sys.path.insert(0, os.getcwd())
            runpy.run_module(script, run_name="__main__", alter_sys=True)
        else:
            _run_file(script)
    except Exception as error:
        error = error.with_traceback(_from_the_script(error.__traceback__))
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(1)


def _run_file(script: str) -> None:
    """`runpy.run_path` would give a relative `__file__`, and take `__main__` back too early."""
    sys.path.insert(0, os.path.dirname(os.path.realpath(script)))
    module = sys.modules["__main__"] = ModuleType("__main__")
    module.__file__ = os.path.abspath(script)
    source = Path(script).read_bytes()
    exec(compile(source, module.__file__, "exec", dont_inherit=True), vars(module))


def _enable(keywords: dict[str, Any]) -> None:
    from egsink.jax._enabling import enable, reports

    enable(**keywords)
    atexit.register(lambda: Messages(sys.__stderr__).write(f"{reports()}\n"))


def _from_the_script(frames: TracebackType | None) -> TracebackType | None:
    ours = (globals(), vars(runpy))
    while frames is not None and any(frames.tb_frame.f_globals is each for each in ours):
        frames = frames.tb_next
    return frames


if __name__ == "__main__":
    main()
