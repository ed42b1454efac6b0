"""Dispatches to a subcommand, and turns errors into messages and exit codes."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from egsink import __version__
from egsink._base.errors import InternalError, UsageError
from egsink._cli.streams import Messages, standard_streams
from egsink_mlir.errors import Error

_COMMANDS = {
    "opt": "optimize MLIR text",
    "run": "interpret a function",
    "jax": "run a Python script with its JAX programs optimized",
    "explain": "say what moved, what stayed, and why",
    "egraph": "export the saturated e-graph",
    "rules": "list the rules, or show a family's source",
    "check-rules": "look for a counterexample to rules",
    "dialect": "write a dialect description",
}
_INTERRUPTED, _BROKEN_PIPE = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with standard_streams():
            return _dispatch(list(sys.argv[1:] if argv is None else argv))
    except Error as error:
        return _fail(str(error), exit_code(error))
    except KeyboardInterrupt:
        return _INTERRUPTED
    except MemoryError:
        return _fail("egsink: error: out of memory", 1)
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        return _fail(f"{error.filename or 'egsink'}: error: {error.strerror or error}", 1)
    except Exception:
        import traceback

        advice = "error: this is a fault of egsink's own; please report it"
        return _fail(traceback.format_exc() + advice, 3)


def _fail(message: str, code: int) -> int:
    Messages(sys.stderr).write(message + "\n")
    return code


def exit_code(error: Error) -> int:
    if isinstance(error, UsageError):
        return 2
    return 3 if isinstance(error, InternalError) else 1


def _dispatch(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="egsink", description="An equality-saturation optimizer for MLIR control flow."
    )
    parser.add_argument("--version", action="version", version=f"egsink {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.add_argument("--version", action="version", version=f"egsink {__version__}")
        # Only the command in use is imported, which keeps start-up short.
        if argv[:1] == [name]:
            module = importlib.import_module(f"egsink._cli.{name.replace('-', '_')}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, usage_error=command.error)
    arguments = parser.parse_args(argv)
    return int(arguments.run(arguments))
