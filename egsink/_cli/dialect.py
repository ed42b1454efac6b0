"""`egsink dialect`: tools for dialect files."""

from __future__ import annotations

import argparse
import sys

from egsink._base.files import read_text
from egsink._cli.streams import write_output
from egsink._dialects.tblgen import dialect_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    summary = "write a dialect file from the output of llvm-tblgen --dump-json"
    from_tblgen = actions.add_parser("from-tblgen", help=summary, description=summary)
    from_tblgen.add_argument("file", metavar="FILE.json", help="the records of a dialect's ops")
    from_tblgen.add_argument(
        "-o", dest="output", metavar="OUT", default="-", help="where to write (default: stdout)"
    )


def run(arguments: argparse.Namespace) -> int:
    text, warnings = dialect_file(read_text(arguments.file), arguments.file)
    write_output(arguments.output, text)
    for warning in warnings:
        print(warning, file=sys.stderr)
    return 0
