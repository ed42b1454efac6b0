"""`egsink explain`: what moved, what stayed, and why."""

from __future__ import annotations

import argparse
import json
import sys
from dataclasses import asdict

from egsink._base.garbage import collect_rarely
from egsink._cli.flags import add_optimizer_flags, options_from, positive
from egsink._cli.streams import write_output
from egsink._cli.via import add_via_flag, read_source
from egsink._explain.module import explain
from egsink._explain.page import as_html
from egsink._explain.text import as_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="- for stdin")
    parser.add_argument("--line", metavar="N", type=positive, help="all about the op on this line")
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")
    parser.add_argument("--html", metavar="OUT", help="write one offline page instead of text")
    parser.add_argument("--quiet", action="store_true", help="print no notes or warnings")
    add_via_flag(parser)
    add_optimizer_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    options, line = options_from(arguments), arguments.line
    file, text, shown = read_source(arguments.via, arguments.file)
    collect_rarely()
    explanation = explain(text, file, options, line)
    explanation.input.text = shown
    for message in () if arguments.quiet else explanation.messages:
        print(message, file=sys.stderr)
    if arguments.html is not None:
        write_output(arguments.html, as_html(explanation))
    if arguments.json:
        functions = list(map(asdict, explanation.functions))
        for function in functions:
            function["ops"] = [op for op in function["ops"] if line in (None, op["line"])]
        print(json.dumps({"file": file, "functions": functions}, indent=1))
    elif arguments.html is None:
        sys.stdout.write(as_text(explanation, line))
    return 0
