"""`egsink egraph`: export the saturated e-graph, or print what another tool chose from it."""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from egsink import ChoiceError, Graph, lower, parse
from egsink._base.files import read_text
from egsink._cli.flags import add_optimizer_flags, options_from
from egsink._cli.streams import write_output
from egsink._cli.via import add_via_flag, print_via, read_source
from egsink_mlir.errors import Error, SourceError

_FORMATS = ("json", "dot", "egg")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="- for stdin")
    parser.add_argument(
        "-o", dest="output", metavar="OUT", default="-", help=".json, .dot or .egg; default: stdout"
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--format", choices=_FORMATS, help="default: OUT's extension, or json")
    what.add_argument(
        "--choice", metavar="FILE.json", help="print the program that these node ids describe"
    )
    add_via_flag(parser)
    add_optimizer_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    to_stdout = arguments.output == "-"
    format = arguments.format or ("json" if to_stdout else Path(arguments.output).suffix[1:])
    if arguments.choice is None and format not in _FORMATS:
        arguments.usage_error(f"'{arguments.output}' must end in .json, .dot or .egg; see --format")
    options = options_from(arguments)
    file, text, _ = read_source(arguments.via, arguments.file)
    egraph = lower(parse(text, file=file), options)
    if (stop := egraph.run()) != "saturated":
        print(f"{file}: note: the e-graph reached the {stop}", file=sys.stderr)
    if arguments.choice is None:
        output = egraph.export(format)
    else:
        try:
            output = egraph.print(_read_choice(arguments.choice, egraph.graph()))
        except ChoiceError as error:
            raise ChoiceError(f"{arguments.choice}: {error}") from None
        output = print_via(arguments.via, output)
    write_output(arguments.output, output)
    return 0


def _read_choice(file: str, graph: Graph) -> dict[str, str]:
    """An object from class ids to node ids, or a list of node ids."""
    text = read_text(file)
    try:
        given = json.loads(text)
    except json.JSONDecodeError as error:
        raise SourceError.at(f"not JSON: {error.msg}", file, text, error.pos) from None
    except (RecursionError, ValueError):
        raise Error(f"{file}: error: expected a list of node ids") from None
    if isinstance(given, dict):
        return given
    if not isinstance(given, list) or not all(isinstance(id, str) for id in given):
        raise ChoiceError("error: expected a list of node ids, or an object of them by class id")
    class_of = {node.id: eclass for eclass, nodes in graph.classes.items() for node in nodes}
    choice: dict[str, str] = {}
    for id in given:
        if id not in class_of:
            raise ChoiceError(f"error: no node has the id {id!r}")
        if choice.setdefault(class_of[id], id) != id:
            raise ChoiceError(f"error: {choice[class_of[id]]!r} and {id!r} are nodes of one class")
    return choice
