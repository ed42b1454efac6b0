"""The flags that choose rules, dialects, costs and limits, for every command that optimizes."""

from __future__ import annotations

import argparse
import math

from egsink._options import Options

_FORCED = {
    "control-flow-sink": "sink whatever may sink, without copying",
    "expand-if-regions": "move whatever may move into both arms of each if",
    "while-if-down": "take every if on a loop's condition out of the before region",
}


def add_optimizer_flags(parser: argparse.ArgumentParser) -> None:
    rules = parser.add_argument_group("rules")
    rules.add_argument(
        "--only", metavar="A,B", type=_names, action="extend", help="run just these rule families"
    )
    rules.add_argument(
        "--disable", metavar="A,B", type=_names, action="extend", default=[], help="leave these out"
    )
    rules.add_argument(
        "--rules", metavar="FILE.egg", action="append", default=[], help="add or replace a family"
    )
    for name, summary in _FORCED.items():
        rules.add_argument(
            f"--{name}", dest="force", action="append_const", const=name, help=summary
        )
    rules.add_argument(
        "--new-branches",
        action=argparse.BooleanOptionalAction,
        help="whether a branch that the input lacks may be added; default: only for the cpu",
    )
    program = parser.add_argument_group("the program")
    program.add_argument(
        "--dialect", metavar="FILE.toml", action="append", default=[], help="describe more ops"
    )
    program.add_argument(
        "--pin-attr",
        metavar="NAME",
        action="append",
        default=[],
        help="keep ops with this attribute in place",
    )
    program.add_argument("--function", metavar="NAME", help="work on this function only")
    program.add_argument(
        "--fast-math",
        metavar="FLAGS",
        action="append",
        default=[],
        help="take every float op to have these flags, such as nnan,ninf,nsz",
    )
    program.add_argument(
        "--finite-loops", action="store_true", help="take every loop without effects to end"
    )
    program.add_argument(
        "--platform", metavar="NAME", default="cpu", help="where XLA will run it; default: cpu"
    )
    program.add_argument(
        "--jaxlib",
        metavar="VERSION",
        help="whose XLA will compile it; default: the installed one, or else the newest",
    )
    limits = parser.add_argument_group("costs and limits")
    limits.add_argument("--costs", metavar="FILE.toml", help="op costs and default frequencies")
    limits.add_argument("--profile", metavar="FILE", help="frequencies from `egsink run --profile`")
    limits.add_argument(
        "--max-rows", metavar="N", type=positive, help="stop an e-graph at this many rows"
    )
    limits.add_argument(
        "--timeout",
        metavar="SECONDS",
        type=positive_seconds,
        help="stop an e-graph after this long",
    )


def options_from(arguments: argparse.Namespace) -> Options:
    if arguments.force and arguments.only is not None:
        arguments.usage_error(f"--{arguments.force[0]} implies --only its own family")
    return Options(
        only=arguments.only,
        disable=arguments.disable,
        force=arguments.force or (),
        rules=arguments.rules,
        dialects=arguments.dialect,
        pin_attributes=arguments.pin_attr,
        function=arguments.function,
        fast_math=arguments.fast_math,
        finite_loops=arguments.finite_loops,
        new_branches=arguments.new_branches,
        platform=arguments.platform,
        jaxlib=arguments.jaxlib,
        costs=arguments.costs,
        profile=arguments.profile,
        max_rows=arguments.max_rows,
        timeout=arguments.timeout,
    )


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not '{text}'")
    return int(text)


def positive_seconds(text: str) -> float:
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 0 < seconds < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not '{text}'")
    return seconds
