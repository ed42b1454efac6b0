"""Programs that each expose one kind of miscompile print the same after any optimization."""

import io

import pytest

from egsink._interpreter.machine import Machine
from egsink_mlir import parse
from egsink_mlir.ir import Module
from optimizing import FORCED, ROOT, optimize, optimize_at_random

TRAPS = sorted((ROOT / "tests/programs/traps").glob("*.mlir"))
WAYS = {
    "default": optimize,
    **{flag: lambda text, flag=flag: optimize(text, force=[flag]) for flag in FORCED},
    "random": lambda text: optimize_at_random(text, 1),
}


def printed(module):
    output = io.StringIO()
    machine = Machine(module, output.write)
    machine.call(machine.symbols.definitions["main",], [], 10_000_000)
    return output.getvalue()


@pytest.mark.parametrize("way", WAYS)
def test_traps_print_what_they_did(way):
    together = "".join(f"module {{\n{trap.read_text()}\n}}\n" for trap in TRAPS)
    modules = parse(WAYS[way](together).text).ops
    found = {t.stem: printed(Module([m])) for t, m in zip(TRAPS, modules, strict=True)}
    assert found == {trap.stem: trap.with_suffix(".out").read_text() for trap in TRAPS}
