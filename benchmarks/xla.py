"""How much faster JAX programs run under `egsink.jax.jit` than under `jax.jit`.

Each has a process of its own, with an empty cache. The exit status is 1 if the results of one
differ, or if egsink falls back or reaches a limit on one.
"""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.timing import use_cpu, use_gpu
from benchmarks.tools import ToolError, call
from benchmarks.workloads import SETS, workloads_of
from benchmarks.xla_figures import Row, print_tables

SECONDS_PER_WORKLOAD = 600
SECONDS_FOR_PEER = 60
"""Of CPU time, to compile and time its output. XLA cannot be interrupted, so the process ends."""
ROW_MARK = "row: "
"""Libraries print too."""


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.xla", description=__doc__)
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help=f"a workload, or one of {', '.join(SETS)}")
    add("--enzyme", metavar="PYTHON", help="time Enzyme-JAX too, which this interpreter has")
    add("--chart", metavar="SVG", type=Path, help="draw the speed-ups")
    add("--save", metavar="JSON", type=Path, help="keep the figures")
    add("--load", metavar="JSON", type=Path, action="append", default=[], help="add kept figures")
    add("--threads", action="store_true", help="let XLA use every core, and take wall time")
    add("--gpu", action="store_true", help="run on an NVIDIA GPU, and not on the CPU")
    add("--measure", action="store_true", help="let egsink time its candidates")
    add("--fast-math", metavar="FLAGS", default="", help="such as nnan,ninf,nsz")
    add("--finite-loops", action="store_true", help="take every loop to end")
    add("--disable", metavar="A,B", default="", help="rule families to leave out")
    add("--one", nargs=2, help=argparse.SUPPRESS)
    return parser


def measure_here(group: str, name: str, arguments: argparse.Namespace) -> None:
    """Prints the row before the peer is tried too, since the peer's code may crash XLA."""
    clock = use_gpu() if arguments.gpu else use_cpu(threads=arguments.threads)
    import jax

    import egsink
    from benchmarks.xla_trial import Trial

    options = egsink.Options(
        fast_math=arguments.fast_math,
        finite_loops=arguments.finite_loops,
        disable=[family for family in arguments.disable.split(",") if family],
    )
    trial = Trial(workloads_of(group)[name](), clock)
    cores = "all CPU cores" if arguments.threads else "one CPU core"
    device = jax.devices()[0].device_kind if arguments.gpu else cores
    row = Row(
        group=group,
        name=name,
        setting=f"JAX {jax.__version__}, {device}" + ", measure=True" * arguments.measure,
        peer="fails" if arguments.enzyme else None,
        **trial.with_egsink(options=options, measure=arguments.measure),
    )
    print(ROW_MARK + json.dumps(asdict(row)), flush=True)
    if arguments.enzyme:
        signal.setitimer(signal.ITIMER_PROF, SECONDS_FOR_PEER)
        row.peer = trial.with_enzyme(arguments.enzyme)
        print(ROW_MARK + json.dumps(asdict(row)), flush=True)


def measure_apart(group: str, name: str) -> Row | None:
    """Tells standard error how it went."""
    command = [sys.executable, "-m", "benchmarks.xla", *sys.argv[1:], "--one", group, name]
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache}
        environment.pop("JAX_COMPILATION_CACHE_DIR", None)
        try:
            done = subprocess.run(
                command, env=environment, capture_output=True, timeout=SECONDS_PER_WORKLOAD
            )
            output, errors = done.stdout, done.stderr or b"exit %d" % done.returncode
        except subprocess.TimeoutExpired as late:
            output, errors = late.stdout or b"", b"out of time"
    rows = [line for line in output.decode().splitlines() if line.startswith(ROW_MARK)]
    last_words = errors.decode(errors="replace").strip().rpartition("\n")[2][:300]
    if not rows:
        print(f"error: {name}: {last_words}", file=sys.stderr)
        return None
    row = Row(**json.loads(rows[-1].removeprefix(ROW_MARK)))
    why = f" ({last_words})" if row.peer == "fails" else ""
    print(f"{name}: {row.speed_up:.2f}{why}", file=sys.stderr)
    return row


def chosen(names: list[str]) -> list[tuple[str, str]]:
    known = [(group, name) for group in SETS for name in workloads_of(group)]
    for name in names:
        if not any(name in each for each in known):
            expected = ", ".join([*SETS, *(each for _, each in known)])
            raise SystemExit(f"error: no set or workload is named '{name}'; expected {expected}")
    return [each for each in known if not {*each}.isdisjoint(names)]


def main() -> int:
    arguments = argument_parser().parse_args()
    if arguments.one:
        measure_here(*arguments.one, arguments)
        return 0
    try:
        kept = [Row(**row) for file in arguments.load for row in json.loads(file.read_text())]
        wanted = chosen(arguments.names or ([] if kept else ["libraries"]))
        if arguments.chart:
            from benchmarks.xla_chart import draw
        if arguments.enzyme:
            call([arguments.enzyme, "-c", "import enzyme_ad.jax"], "")
    except ModuleNotFoundError as error:
        raise SystemExit(f"error: {error}; pip install '.[benchmark-jax]'") from None
    except (OSError, ToolError) as error:
        raise SystemExit(f"error: {error}") from None
    measured = [measure_apart(*each) for each in wanted]
    rows = [*{row.name: row for row in (*kept, *measured) if row}.values()]
    print_tables(rows)
    if arguments.save:
        arguments.save.write_text(json.dumps([asdict(row) for row in rows], indent=1) + "\n")
    if arguments.chart and rows:
        draw(rows, arguments.chart)
    return int(None in measured)


if __name__ == "__main__":
    sys.exit(main())
