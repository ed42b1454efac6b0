"""`egsink opt`: read, optimize and print."""

from __future__ import annotations

import argparse
import gc
import re
import sys
from dataclasses import replace

from egsink._cli.flags import add_optimizer_flags, options_from
from egsink._cli.inputs import read_bytes, read_mlir
from egsink._cli.main import exit_code
from egsink._cli.statistics import describe
from egsink._files import write_atomically
from egsink._optimize import optimize_part, prepare
from egsink_mlir.errors import Error

_MARKER = "// -----"
_MARKER_LINE = re.compile(rf"^[ \t]*{_MARKER}[ \t]*$\n?", re.MULTILINE)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="default: -, for stdin"
    )
    parser.add_argument("-o", dest="output", metavar="OUT", default="-", help="default: stdout")
    switches = {
        "--split-input-file": f"treat the parts between '{_MARKER}' lines apart",
        "--mlir-print-op-generic": "print every op in the generic form",
        "--allow-unregistered-dialect": "accepted; unknown dialects are always allowed",
        "--no-rules": "only read and print",
        "--verify": "run each changed function before and after, and compare",
        "--strict": "exit with 3 on a fault of egsink's own, instead of keeping the function",
        "--stats": "report costs, matches and times on standard error",
    }
    for flag, summary in switches.items():
        parser.add_argument(flag, action="store_true", help=summary)
    parser.add_argument("--via", metavar="TOOL", help="read and print through this mlir-opt")
    add_optimizer_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    options = replace(
        options_from(arguments),
        no_rules=arguments.no_rules,
        generic=arguments.mlir_print_op_generic or arguments.via is not None,
        verify=arguments.verify,
        strict=arguments.strict,
    )
    # The program's objects nearly all stay alive, so frequent collections find nothing.
    gc.set_threshold(200_000, 20, 1000)
    setup = prepare(options)
    file, text = _read(arguments)
    parts = _MARKER_LINE.split(text) if arguments.split_input_file else [text]
    sections, code, line, found = [], 0, 1, False
    for part in parts:
        try:
            result = optimize_part(part, file, line, options, setup)
        except Error as error:
            if not arguments.split_input_file:
                raise
            print(error, file=sys.stderr)
            sections.append("")
            code = max(code, exit_code(error))
        else:
            sections.append(result.text)
            found = found or bool(result.functions)
            for message in result.warnings + ([describe(result, file)] if arguments.stats else []):
                print(message, file=sys.stderr)
        line += part.count("\n") + 1
    if options.function is not None and setup is not None and not found and not code:
        raise Error(f"{file}: error: no function named '{options.function}' has a body")
    _write(f"{_MARKER}\n".join(sections), arguments)
    return code


def _read(arguments: argparse.Namespace) -> tuple[str, str]:
    if arguments.via is None:
        return read_mlir(arguments.file)
    from egsink._via import read_via

    file, data = read_bytes(arguments.file)
    return file, read_via(arguments.via, data, file, split=arguments.split_input_file)


def _write(text: str, arguments: argparse.Namespace) -> None:
    if arguments.via is not None:
        from egsink._via import print_via

        generic = arguments.mlir_print_op_generic
        text = print_via(arguments.via, text, split=arguments.split_input_file, generic=generic)
    if arguments.output == "-":
        sys.stdout.write(text)
    else:
        write_atomically(arguments.output, text)
