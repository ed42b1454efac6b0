"""`egsink dialect`: tools for dialect files."""

from __future__ import annotations

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    summary = "write a dialect file from the output of llvm-tblgen --dump-json"
    from_tblgen = actions.add_parser("from-tblgen", help=summary, description=summary)
    from_tblgen.add_argument("file", metavar="FILE.json", help="the records of a dialect's ops")
    from_tblgen.add_argument(
        "-o", dest="output", metavar="OUT", default="-", help="where to write (default: stdout)"
    )


def run(arguments: argparse.Namespace) -> int:
    # Imported here so that `--help` and the other commands do not pay for them.
    from egsink._base.files import read_text, write_atomically
    from egsink._dialects.tblgen import dialect_file

    text, warnings = dialect_file(read_text(arguments.file), arguments.file)
    if arguments.output == "-":
        sys.stdout.buffer.write(text.encode())
    else:
        write_atomically(arguments.output, text)
    for warning in warnings:
        print(warning, file=sys.stderr)
    return 0
