"""`egsink opt`: read, optimize and print."""

from __future__ import annotations

import argparse
import atexit
import gc
import sys
from contextlib import ExitStack
from dataclasses import replace

from egsink._api.text import Optimized, Part, optimize_part, prepare
from egsink._base.errors import VerificationError
from egsink._base.garbage import collect_rarely
from egsink._base.progress import StatusLine
from egsink._cli.flags import add_optimizer_flags, options_from, positive
from egsink._cli.inputs import PART_MARKER
from egsink._cli.main import exit_code
from egsink._cli.statistics import describe
from egsink._cli.streams import write_output
from egsink._cli.via import add_via_flag, print_via, read_source
from egsink._options import Options
from egsink._result import Result
from egsink_mlir.errors import Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="default: -, for stdin"
    )
    parser.add_argument("-o", dest="output", metavar="OUT", default="-", help="default: stdout")
    switches = {
        "--split-input-file": f"treat the parts between '{PART_MARKER}' lines apart",
        "--mlir-print-op-generic": "print every op in the generic form",
        "--allow-unregistered-dialect": "accepted; unknown dialects are always allowed",
        "--no-rules": "only read and print",
        "--verify": "run each changed function before and after, and compare",
        "--strict": "exit with 3 on a fault of egsink's own, instead of keeping the function",
        "--quiet": "print no notes or warnings",
        "--stats": "report costs, your rules' matches and times on standard error",
        "--stats-all": "like --stats, with the built-in rules and passes too",
    }
    for flag, summary in switches.items():
        parser.add_argument(flag, action="store_true", help=summary)
    parser.add_argument(
        "-j", dest="jobs", metavar="N", type=positive, default=1, help="use N processes"
    )
    parser.add_argument(
        "--candidates",
        metavar="N",
        type=positive,
        default=0,
        help="print up to N StableHLO modules that are worth timing, the cheapest first",
    )
    add_via_flag(parser)
    add_optimizer_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    options = replace(
        options_from(arguments),
        no_rules=arguments.no_rules,
        generic=arguments.mlir_print_op_generic or arguments.via is not None,
        verify=arguments.verify,
        strict=arguments.strict,
        candidates=arguments.candidates,
    )
    if options.candidates and arguments.split_input_file:
        arguments.usage_error("--candidates takes one module, and not --split-input-file")
    collect_rarely()
    atexit.register(gc.freeze)  # The last collection would only delay the exit.
    file, results = _optimize(arguments, options)
    errors = [each for each in results if isinstance(each, Error)]
    if not errors and not options.no_rules:
        _check_reach(file, [each for each in results if isinstance(each, Result)], options)
    if errors and arguments.output != "-":
        print(f"{arguments.output}: note: not written, because a part failed", file=sys.stderr)
    elif isinstance(first := results[0], Result) and first.candidates:
        sections = [
            f"// {each.label}, at a cost of {each.cost:,.0f}\n{_printed(each.text, arguments)}"
            for each in first.candidates
        ]
        write_output(arguments.output, f"{PART_MARKER}\n".join(sections))
    elif not any(isinstance(error, VerificationError) for error in errors):
        sections = [each.text if isinstance(each, Result) else "" for each in results]
        write_output(arguments.output, _printed(f"{PART_MARKER}\n".join(sections), arguments))
    return max(map(exit_code, errors), default=0)


def _optimize(arguments: argparse.Namespace, options: Options) -> tuple[str, list[Result | Error]]:
    """The input's name, and what became of each part, of which the user has been told."""
    setup = prepare(options)
    file, text, _ = read_source(arguments.via, arguments.file, split=arguments.split_input_file)
    with ExitStack() as cleanup:
        status = cleanup.enter_context(StatusLine(sys.stderr))
        pool = None
        if arguments.jobs > 1:
            from egsink._workers.pool import Pool

            pool = cleanup.enter_context(Pool(arguments.jobs))
        if arguments.split_input_file:
            from egsink._cli.parts import optimize_parts

            count = status.counter("parts")
            outcomes = optimize_parts(_split(text, file), options, setup, pool, count)
        else:
            count = status.counter("functions")
            outcomes = iter([optimize_part(Part(text, file), options, setup, pool, count)])
        results: list[Result | Error] = []
        found = []
        for outcome in outcomes:
            if isinstance(outcome, Optimized):
                result, obstacles = outcome
                results.append(result)
                found += [obstacles] if obstacles else []
                own = setup.own_rule_names if setup else []
                report = []
                if arguments.stats or arguments.stats_all:
                    report = [describe(result, file, own, with_built_in=arguments.stats_all)]
                status.print_above(([] if arguments.quiet else result.warnings) + report)
            else:
                results.append(outcome)
                status.print_above([str(outcome)])
        if found and setup is not None and not arguments.quiet:
            for other in found[1:]:
                found[0].add(other)
            status.print_above(found[0].messages(file, setup.dialects))
    return file, results


def _split(text: str, file: str) -> list[Part]:
    """At every marker, wherever on its line it stands, as mlir-opt does."""
    pieces = text.split(PART_MARKER)
    parts, line = [], 1
    for piece in pieces:
        parts.append(Part(piece, file, line, len(pieces) > 1))
        line += piece.count("\n")
    return parts


def _check_reach(file: str, results: list[Result], options: Options) -> None:
    """Refuses a flag that applied to nothing, which is most likely a mistake."""
    functions = [function for result in results for function in result.functions]
    if options.function is not None and not functions:
        raise Error(f"{file}: error: no function named '{options.function}' has a body")
    if options.profile is not None and len(results) > 1 and not any(f.profiled for f in functions):
        cause = f"no part of {file} is the code that this profile was recorded from"
        raise Error(f"{options.profile}: error: {cause}")


def _printed(text: str, arguments: argparse.Namespace) -> str:
    generic = arguments.mlir_print_op_generic
    return print_via(arguments.via, text, split=arguments.split_input_file, generic=generic)
