"""`egsink run`: interpret a function, and count or profile what it executes."""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from egsink._base.files import write_atomically
from egsink._cli.flags import positive
from egsink._cli.inputs import read_mlir
from egsink._dialects.costfile import Costs, load_costs
from egsink._dialects.registry import Dialects
from egsink._interpreter.arguments import parse_arguments, show_result
from egsink._interpreter.faults import Fault, TooLong
from egsink._interpreter.machine import Machine
from egsink._interpreter.profile import Profile
from egsink._interpreter.symbols import has_body, result_types
from egsink._jaxlib.machine import MachineWithXla
from egsink_mlir import parse, verify
from egsink_mlir.errors import Error, SourceError
from egsink_mlir.ir import Op

DEFAULT_MAX_STEPS = 100_000_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR text, or - for standard input")
    # With nargs="*", argparse would match nothing here and refuse values that follow an option.
    values = parser.add_argument(
        "values",
        metavar="ARG",
        nargs="+",
        default=[],
        help="the function's arguments: 7, -1, 0xff, 1.5, true, poison, "
        "or [1,2,3] for a memref or tensor",
    )
    values.required = False
    parser.add_argument("--entry", metavar="NAME", default="main", help="default: main")
    parser.add_argument(
        "--count", action="store_true", help="report executed ops and their cost on standard error"
    )
    parser.add_argument(
        "--max-steps",
        metavar="N",
        type=positive,
        default=DEFAULT_MAX_STEPS,
        help="give up after this many ops (default: %(default)s)",
    )
    parser.add_argument("--profile", metavar="OUT", help="write how often each block ran")
    parser.add_argument("--costs", metavar="FILE", help="a TOML file of op costs, for --count")
    parser.add_argument(
        "--dialect", metavar="FILE.toml", action="append", default=[], help="describe more ops"
    )


def run(arguments: argparse.Namespace) -> int:
    costs = load_costs(arguments.costs) if arguments.costs else Costs()
    dialects = Dialects(arguments.dialect, costs=costs.ops)
    file, text = read_mlir(arguments.file)
    module = parse(text, file)
    verify(module, text=text)
    machine = MachineWithXla(module, sys.stdout.write, dialects)
    function = _entry(machine, arguments.entry, file)
    index_width = machine.index_width(function)
    try:
        values = parse_arguments(function, arguments.values, index_width)
        results = machine.call(function, values, arguments.max_steps)
    except Fault as fault:
        sys.stdout.flush()
        op = fault.op or function
        cause = f"{fault}{'; see --max-steps' if isinstance(fault, TooLong) else ''}"
        excerpt = text.split("\n")[op.line - 1]
        raise SourceError(cause, file, op.line, op.column, excerpt) from None
    for value, type in zip(results, result_types(function, len(results)), strict=True):
        print(show_result(value, type, index_width))
    if arguments.count:
        sys.stdout.flush()
        print(_count_report(machine, dialects), file=sys.stderr)
    if arguments.profile:
        profile = Profile.record(module, machine.block_counts())
        write_atomically(arguments.profile, profile.to_json())
    return 0


def _entry(machine: Machine, name: str, file: str) -> Op:
    symbols = machine.symbols
    functions = {symbols.name(op): op for op in symbols.paths if has_body(op)}
    wanted = "::".join(f"@{part.removeprefix('@')}" for part in name.split("::"))
    if wanted not in functions:
        listed = ", ".join(list(functions)[:10])
        advice = f"choose one with --entry: {listed}" if functions else "it defines none"
        raise Error(f"{file}: error: no function {wanted} to run; {advice}")
    return functions[wanted]


def _count_report(machine: Machine, dialects: Dialects) -> str:
    counts, costs = Counter[str](), dict[str, float]()
    for blocks in machine.block_counts().values():
        for block, entries in blocks.items():
            for op in block.ops if entries else ():
                counts[op.name] += entries
                costs[op.name] = costs.get(op.name, 0) + entries * dialects.describe(op).cost
    rows = [
        (name, counts[name], costs[name]) for name in sorted(costs, key=lambda n: (-costs[n], n))
    ]
    rows.append(("total", counts.total(), sum(costs.values())))
    width = max(len(name) for name, _, _ in rows)
    lines = [f"{name:{width}} {count:12} {cost:14.12g}" for name, count, cost in rows]
    return "\n".join([f"{'op':{width}} {'executed':>12} {'cost':>14}", *lines])
