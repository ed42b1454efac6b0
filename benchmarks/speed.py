"""How long whole processes take, side by side with xdsl-opt and mlir-opt."""

from __future__ import annotations

import argparse
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.markdown import print_table
from benchmarks.shapes import SHAPES, program
from benchmarks.strains import STRAINS
from benchmarks.tools import EGSINK, ROUND, ToolError, call, find, generic, mlir_opt

KERNELS = Path(__file__).with_name("programs")
SCALE = 10
SMALL_OPS = 20
STARTUP_REPEATS = 5
OPTIMIZE = (*EGSINK, "opt", "--strict", "--stats")


@dataclass(frozen=True)
class Timing:
    seconds: float
    """On the clock."""
    cpu: float
    """The seconds of all its processes, which vary less on a busy machine."""
    megabytes: float
    """The peak resident size of the largest process."""
    digest: bytes
    messages: str

    @property
    def limits(self) -> str:
        """Those that a function reached."""
        reached = dict.fromkeys(re.findall(r"stopped: (\w+ limit)", self.messages))
        return ", ".join(reached) or "none"

    def beside(self, peer: Timing) -> str:
        return f"{self.cpu:.1f} s ({self.cpu / peer.cpu:.1f} X)"

    @property
    def stages(self) -> dict[str, float]:
        """From the last line of `--stats`. What no stage accounts for is mostly start-up."""
        entries = self.messages.rpartition("  seconds: ")[2].strip().split(", ")
        stages = {name: float(value) for name, value in (e.rsplit(" ", 1) for e in entries)}
        return stages | {"other": self.seconds - sum(stages.values())}


def time_process(command: Sequence[str]) -> Timing:
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        messages = errors.read().decode(errors="replace")
        if process.returncode:
            raise ToolError(f"{' '.join(command)}: exit {process.returncode}\n{messages[-500:]}")
        digest = hashlib.sha256(output.read()).digest()
    return Timing(
        seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, digest, messages
    )


class Bench:
    """Each part prints one table. A command that two of them need is timed once."""

    def __init__(self, folder: Path, shapes: Sequence[str], ops: int, repeats: int) -> None:
        self._folder = folder
        self._shapes = shapes
        self._ops = ops
        self._repeats = repeats
        self._timings: dict[tuple[str, ...], Timing] = {}

    def _time(self, *command: str, repeats: int = 1) -> Timing:
        if command not in self._timings:
            runs = [time_process(command) for _ in range(max(repeats, self._repeats))]
            self._timings[command] = min(runs, key=lambda run: run.cpu)
        return self._timings[command]

    def _file(self, shape: str, ops: int) -> str:
        path = self._folder / f"{shape}-{ops}.mlir"
        path.write_text(program(shape, ops))
        return str(path)

    def _optimize(self, shape: str, ops: int, *flags: str) -> Timing:
        return self._time(*OPTIMIZE, *flags, self._file(shape, ops))

    def _xdsl(self, shape: str) -> Timing:
        """It reads neither all of the custom syntax nor vector.print."""
        lines = generic(program(shape, self._ops)).splitlines(keepends=True)
        path = self._folder / f"{shape}-generic.mlir"
        path.write_text("".join(line for line in lines if '"vector.print"' not in line))
        return self._time(find("xdsl-opt", "pip install '.[benchmark]'"), str(path))

    def _strain(self, name: str, factor: int = 1) -> Timing:
        path = self._folder / f"{name}-{factor}.mlir"
        path.write_text(STRAINS[name].program(factor))
        return self._time(*OPTIMIZE, str(path))

    def peers(self) -> None:
        rows = []
        for shape in self._shapes:
            x = self._xdsl(shape)
            passes = self._time(mlir_opt(), *ROUND, self._file(shape, self._ops))
            ours = self._optimize(shape, self._ops, "--no-rules"), self._optimize(shape, self._ops)
            cells = [each.beside(x) for each in ours]
            rows.append([shape, f"{x.cpu:.1f} s", *cells, f"{passes.cpu:.2f} s"])
        tools = ["xdsl-opt, read and print (X)", "`egsink opt --no-rules`", "`egsink opt`"]
        print_table([f"{self._ops:,} ops", *tools, "mlir-opt's passes"], rows)

    def kernels(self) -> None:
        texts = (path.read_text(encoding="utf-8") for path in sorted(KERNELS.glob("*.mlir")))
        path = self._folder / "kernels.mlir"
        path.write_text("".join(call([mlir_opt(), "--mlir-print-local-scope"], t) for t in texts))
        ours, passes = self._time(*OPTIMIZE, str(path)), self._time(mlir_opt(), *ROUND, str(path))
        saturating = f"{ours.stages['saturate'] / ours.seconds:.0%}"
        cells = [ours.beside(self._xdsl("ifs")), saturating, f"{passes.cpu:.2f} s"]
        print_table(
            ["kernels", "`egsink opt`", "of which saturation", "mlir-opt's passes"],
            [["all in one file", *cells]],
        )

    def strains(self) -> None:
        x = self._xdsl("ifs")
        rows = [
            [name, f"{strain.n:,}", self._strain(name).beside(x), self._strain(name).limits]
            for name, strain in STRAINS.items()
        ]
        print_table([f"X is {x.cpu:.1f} s", "n", "`egsink opt`", "limits reached"], rows)

    def larger_strains(self) -> None:
        rows = []
        for name in (name for name, strain in STRAINS.items() if strain.scales):
            small, large = self._strain(name), self._strain(name, SCALE)
            cell = f"{large.cpu:.1f} s, {large.megabytes:,.0f} MB"
            rows.append([name, cell, f"{large.cpu / small.cpu:.1f}", large.limits])
        print_table([f"{SCALE} times n", "`egsink opt`", "times", "limits reached"], rows)

    def explain(self) -> None:
        rows = []
        for shape in self._shapes:
            ours = self._optimize(shape, self._ops)
            told = self._time(*EGSINK, "explain", self._file(shape, self._ops))
            rows.append(
                [shape, f"{ours.cpu:.1f} s", f"{told.cpu:.1f} s", f"{told.cpu / ours.cpu:.1f}"]
            )
        print_table([f"{self._ops:,} ops", "`egsink opt`", "`egsink explain`", "times"], rows)

    def stages(self) -> None:
        stages = {shape: self._optimize(shape, self._ops).stages for shape in self._shapes}
        names = list(dict.fromkeys(name for each in stages.values() for name in each))
        rows = [[shape, *(f"{stages[shape].get(n, 0):.2f}" for n in names)] for shape in stages]
        print_table([f"seconds, {self._ops:,} ops", *names], rows)

    def scaling(self) -> None:
        sizes = self._ops, SCALE * self._ops
        rows = []
        for shape in self._shapes:
            small, large = (self._optimize(shape, ops) for ops in sizes)
            cells = [f"{each.cpu:.1f} s, {each.megabytes:,.0f} MB" for each in (small, large)]
            rows.append([shape, *cells, f"{large.cpu / small.cpu:.1f}"])
        print_table(["time and peak memory", *(f"{ops:,} ops" for ops in sizes), "times"], rows)

    def startup(self) -> None:
        floor = self._time(sys.executable, "-c", "import egglog", repeats=STARTUP_REPEATS)
        ours = self._time(*EGSINK, "opt", self._file("ifs", SMALL_OPS), repeats=STARTUP_REPEATS)
        times = [f"{each.cpu:.2f} s" for each in (floor, ours)]
        print_table(
            ["start-up", "`python -c 'import egglog'`", "`egsink opt`", "times"],
            [[f"ifs, {SMALL_OPS} ops", *times, f"{ours.cpu / floor.cpu:.1f}"]],
        )

    def jobs(self) -> None:
        ops = SCALE * self._ops
        one, two = self._optimize("functions", ops), self._optimize("functions", ops, "-j", "2")
        times = [f"{each.seconds:.1f} s" for each in (one, two)]
        same = "yes" if one.digest == two.digest else "**no**"
        print_table(
            ["processes", "`-j 1`", "`-j 2`", "times as fast", "same bytes"],
            [[f"functions, {ops:,} ops", *times, f"{one.seconds / two.seconds:.2f}", same]],
        )


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (
        *(Bench.kernels, Bench.strains, Bench.larger_strains, Bench.peers, Bench.stages),
        *(Bench.scaling, Bench.explain, Bench.startup, Bench.jobs),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--part", action="append", choices=PARTS, help="default: all")
    parser.add_argument("--shape", action="append", choices=SHAPES, help="default: all")
    parser.add_argument(
        "--ops",
        metavar="N",
        type=int,
        default=10_000,
        help=f"default: %(default)s; scaling and jobs take {SCALE} times as many",
    )
    parser.add_argument("--repeat", metavar="N", type=int, default=1, help="keep the best of N")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.shape or SHAPES, arguments.ops, arguments.repeat)
        try:
            for part in arguments.part or PARTS:
                PARTS[part](bench)
        except ToolError as error:
            raise SystemExit(f"error: {error}") from None


if __name__ == "__main__":
    main()
