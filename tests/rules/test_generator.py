"""Generated programs are valid and mostly defined, and LLVM agrees on what they print."""

from pathlib import Path
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from egsink._checking.refinement import check_function
from egsink._dialects.registry import Dialects
from egsink._interpreter.faults import TooLong, Undefined
from egsink._interpreter.fingerprint import fingerprint
from egsink._interpreter.machine import Machine
from egsink._rulecheck.generation.generator import FUNCTION, generate
from egsink._rulecheck.shrink import shrink
from egsink_mlir import parse, print_module, verify
from llvm_tools import tool
from translating import TO_LLVM, piped


def subject(module):
    return next(op for op in module.walk() if op.get("sym_name") == f'"{FUNCTION}"')


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.randoms(use_true_random=False), st.booleans())
def test_programs_verify_and_survive_printing(choices, generic):
    module = parse(generate(choices))
    verify(module)
    again = parse(print_module(module, generic=generic))
    assert list(map(fingerprint, again.ops)) == list(map(fingerprint, module.ops))


def test_mlir_opt_accepts_the_programs():
    programs = [
        generate(Random(seed), runnable=seed % 4 == 0, bodies=seed % 3 == 0) for seed in range(400)
    ]
    flags = ["--split-input-file", "--allow-unregistered-dialect"]
    printed = piped([tool("mlir-opt"), *flags], "// -----\n".join(programs))
    assert printed.count(f"func.func @{FUNCTION}") == len(programs)


def test_nearly_every_program_can_be_checked_and_agrees_with_itself():
    dialects, statuses = Dialects(), []
    for seed in range(60):
        text = generate(Random(seed), bodies=seed % 2 == 0)
        a, b = parse(text), parse(text)
        statuses.append(check_function(a, b, subject(a), subject(b), dialects, trials=6).status)
    assert "differs" not in statuses
    assert statuses.count("agreed") >= 55


def interpreted(text):
    pieces = []
    machine = Machine(parse(text), pieces.append)
    try:
        machine.call(machine.symbols.definitions["main",], [], 20_000)
    except (Undefined, TooLong):
        return None
    return "".join(pieces).splitlines()


def test_the_interpreter_prints_what_mlir_runner_prints():
    programs, expected, calls = [], [], []
    for seed in range(60):
        text = generate(Random(seed), runnable=True, bodies=seed % 2 == 0)
        if lines := interpreted(text):
            # One module for all, since starting the JIT is what takes time.
            programs.append(text.replace("@", f"@seed{seed}_"))
            calls.append(f"func.call @seed{seed}_main() : () -> ()\n")
            expected += [(seed, line) for line in lines]
    assert len(programs) >= 40
    whole = f"{''.join(programs)}func.func @main() {{\n{''.join(calls)}return\n}}"
    runner = Path(tool("mlir-runner")).resolve()
    library = min(runner.parents[1].glob("lib/libmlir_c_runner_utils.*"))
    command = [runner, "-O0", "-entry-point-result=void", f"-shared-libs={library}"]
    actual = piped(command, piped([tool("mlir-opt"), *TO_LLVM], whole)).splitlines()
    pairs = zip(expected, actual, strict=True)
    assert [
        (seed, ours, real) for (seed, ours), real in pairs if ours not in (real, "poison")
    ] == []


def test_shrinking_leaves_little_but_the_cause():
    def has_store(text):
        return "memref.store" in text.partition(f"@{FUNCTION}")[2]

    texts = (generate(Random(seed), size=20) for seed in range(1000))
    wanted = ("scf.while", "cf.cond_br", "scf.for")
    for op in wanted:
        text = next(text for text in texts if op in text and has_store(text))
        small = parse(shrink(text, has_store))
        verify(small)
        names = [op.name for op in subject(small).walk() if op.name != "arith.constant"]
        assert names.count("memref.store") == 1
        assert len(names) <= 4, "the function, the store, its buffer and the return"
