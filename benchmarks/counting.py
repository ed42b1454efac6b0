"""Runs an MLIR program on LLVM's JIT, and counts the cost of what it executes.

Nothing here imports egsink, so a fault in its parser, interpreter or cost model cannot hide.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from benchmarks.tools import call, generic, mlir_opt

TENSORS_TO_LOOPS = [
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map",
    "--convert-linalg-to-loops",
]
TO_LLVM = [
    "--convert-bufferization-to-memref", "--expand-strided-metadata", "--lower-affine",
    "--convert-scf-to-cf", "--arith-expand", "--convert-vector-to-llvm", "--convert-math-to-llvm",
    "--convert-math-to-libm", "--convert-to-llvm", "--reconcile-unrealized-casts",
]  # fmt: skip

# Rough latencies in cycles. An op that is not listed costs 1, or 20 in the math dialect.
WEIGHTS = {
    name: weight
    for weight, names in {
        0: "arith.constant index.constant index.bool.constant ub.poison scf.yield affine.yield "
        "func.return cf.br scf.execute_region memref.get_global memref.cast",
        1: "math.absf math.absi math.copysign math.ctlz math.cttz math.ctpop",
        2: "scf.if affine.if scf.condition cf.cond_br",
        3: "arith.muli index.mul arith.addf arith.subf arith.mulf arith.sitofp arith.fptosi "
        "arith.uitofp arith.fptoui scf.for affine.for scf.index_switch cf.switch",
        4: "memref.load memref.store affine.load affine.store llvm.load llvm.store math.fma "
        "math.floor math.ceil arith.mulsi_extended arith.mului_extended",
        5: "func.call llvm.call",
        15: "arith.divf math.sqrt",
        20: "arith.divsi arith.divui arith.remsi arith.remui arith.remf arith.ceildivsi "
        "arith.ceildivui arith.floordivsi index.divs index.divu index.rems index.remu "
        "memref.alloc memref.dealloc",
    }.items()
    for name in names.split()
} | {"scf.while": 0}
# Increment, compare and branch: a counted loop costs the same as its scf.while spelling.
PER_ITERATION = {"scf.for": 4, "affine.for": 4, "scf.parallel": 4}
COUNTED_REGIONS = {"scf.if", "scf.while", "scf.index_switch", "scf.execute_region", "affine.if"}

OP_NAME = re.compile(r'\s*(?:%[^"]* = )?"([\w.$]+)"\(')
SET_UP = re.compile(r'sym_name = "main(_\w*)?"')
COUNTER = """
  memref.global "private" @tally_total : memref<i64> = dense<0>
  func.func private @tally_add(%n: i64) {
    %cell = memref.get_global @tally_total : memref<i64>
    %old = memref.load %cell[] : memref<i64>
    %new = arith.addi %old, %n : i64
    memref.store %new, %cell[] : memref<i64>
    return
  }
  func.func @tally_main() {
    func.call @main() : () -> ()
    %cell = memref.get_global @tally_total : memref<i64>
    %total = memref.load %cell[] : memref<i64>
    vector.print %total : i64
    return
  }
"""


@dataclass(frozen=True)
class Run:
    output: str
    cost: int


def size(text: str) -> int:
    """Static size: ops other than constants, terminators of regions and other free ones."""
    names = (m[1] for line in generic(text).splitlines() if (m := OP_NAME.match(line)))
    return sum(WEIGHTS.get(name) != 0 for name in names)


def weight(name: str, line: str) -> int:
    if name == "memref.copy":
        shapes = re.findall(r"memref<((?:\d+x)+)", line)
        return 2 * math.prod(map(int, shapes[0].split("x")[:-1])) if shapes else 20
    return WEIGHTS.get(name, 20 if name.startswith("math.") else 1)


def instrument(text: str) -> str:
    """Make each block outside @main and @main_* add its ops' weights to a counter."""
    lines: list[str] = []
    ticks: dict[int, int] = {}  # line after which a block starts -> the block's weight
    regions: list[tuple[str, bool, int]] = []  # owning op, counted, its open block's key in ticks

    def open_block(owner: str, counted: bool) -> None:
        regions.append((owner, counted, len(lines) - 1))

    for line in text.splitlines():
        lines.append(line)
        start = line.lstrip()
        if start.startswith(("^", "}, {")):
            open_block(*regions.pop()[:2])
        elif start.startswith("})"):
            regions.pop()
            if not regions:
                lines.insert(-1, COUNTER)
        elif match := OP_NAME.match(line):
            name, counted = match[1], False
            if regions:
                owner, counted, block = regions[-1]
                if counted:
                    ticks.setdefault(block, PER_ITERATION.get(owner, 0))
                    ticks[block] += weight(name, line)
            if line.endswith("({"):
                if name == "func.func":
                    open_block(name, not SET_UP.search(line))
                else:
                    open_block(name, counted and (name in COUNTED_REGIONS or name in PER_ITERATION))
    for at, cost in ticks.items():
        lines[at] += (
            f"\n%tally{at} = arith.constant {cost} : i64"
            f"\nfunc.call @tally_add(%tally{at}) : (i64) -> ()"
        )
    return "\n".join(lines)


def sealed(text: str) -> str:
    """Makes what the set-up calls public and `no_inline`, so that no work can move into it."""
    functions = re.split(r'(?m)(?=^  "func\.func")', generic(text))
    set_up = [each for each in functions if SET_UP.search(each.partition("\n")[0])]
    called = {name for each in set_up for name in re.findall(r"callee = @([\w.$]+)", each)}

    def seal(function: str) -> str:
        name = re.search(r'sym_name = "([^"]*)"', function)
        if function in set_up or not name or name[1] not in called or "return" not in function:
            return function
        public = function.replace(', sym_visibility = "private"', "", 1)
        return public.replace("sym_name =", "no_inline, sym_name =", 1)

    return call([mlir_opt()], "".join(map(seal, functions)))


def as_loops(text: str) -> str:
    """In generic form, and without tensors."""
    return generic(text, *(TENSORS_TO_LOOPS if "tensor<" in text or "linalg." in text else ()))


def execute(text: str, timeout: float = 30) -> Run:
    """Calls @main, and gives what it printed and the weighted count of executed ops."""
    return _execute_generic(as_loops(text), timeout)


@cache
def _execute_generic(text: str, timeout: float) -> Run:
    """The generic form has no value names, so programs that differ only in those run once."""
    llvm = Path(mlir_opt()).resolve().parents[1]
    runner = [
        str(llvm / "bin/mlir-runner"), "-O0", "--disable-machine-sink", "-e", "tally_main",
        "-entry-point-result=void",
        f"-shared-libs={llvm}/lib/libmlir_c_runner_utils.so.22.1",
    ]  # fmt: skip
    lowered = call([mlir_opt(), *TO_LLVM], instrument(text))
    *printed, total = call(runner, lowered, timeout).splitlines()
    return Run("\n".join(printed), int(total))
