"""`egsink jax`: runs a Python script with every JAX program in it optimized."""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import sys

from egsink._base.files import cause_of
from egsink._cli.flags import positive_seconds
from egsink._options import Options
from egsink_mlir.errors import Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--fast-math",
        metavar="FLAGS",
        action="append",
        default=[],
        help="take every float op to have these flags, such as nnan,ninf,nsz",
    )
    parser.add_argument(
        "--new-branches",
        action=argparse.BooleanOptionalAction,
        help="whether a conditional may be added; by default, on the CPU only",
    )
    parser.add_argument(
        "--measure", action="store_true", help="time several versions, and keep the fastest"
    )
    parser.add_argument(
        "--budget",
        metavar="SECONDS",
        type=positive_seconds,
        help="measure, for at most this long for each program",
    )
    parser.add_argument("--no-cache", action="store_true", help="do not use the cache on disk")
    parser.add_argument("--clear-cache", action="store_true", help="empty the cache on disk first")
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module")
    parser.add_argument(
        "command",
        metavar="SCRIPT [ARGUMENT...]",
        nargs=argparse.REMAINDER,
        help="what `python` would get",
    )


def run(arguments: argparse.Namespace) -> int:
    command = arguments.command[arguments.command[:1] == ["--"] :]
    if not command and not arguments.clear_cache:
        arguments.usage_error("name a script to run")
    keywords = {
        "fast_math": Options(fast_math=arguments.fast_math).fast_math,
        "new_branches": arguments.new_branches,
        "measure": arguments.budget or arguments.measure,
        "cache": not arguments.no_cache,
    }
    if not all(map(importlib.util.find_spec, ("jax", "diskcache", "platformdirs", "wrapt"))):
        raise Error("error: egsink jax needs an extra: pip install 'egsink[jax]'")
    if arguments.clear_cache:
        from egsink._base import cache

        cache.clear()
    if command:
        _become_script(command, arguments.is_module, keywords)
    return 0


def _become_script(command: list[str], is_module: bool, keywords: dict[str, object]) -> None:
    if not is_module:
        try:
            open(command[0], "rb").close()
        except OSError as error:
            raise Error(f"{command[0]}: error: cannot read: {cause_of(error)}") from None
    # A new interpreter, so that streams, signals and the exit code are the script's own.
    request = json.dumps([keywords, is_module])
    os.execv(sys.executable, [sys.executable, "-P", "-m", "egsink._cli.script", request, *command])
