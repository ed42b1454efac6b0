"""The tensor and linalg dialects on tensors."""

import itertools
import re
import subprocess
from pathlib import Path

import pytest

from egsink._interpreter.arguments import parse_arguments, show_result
from egsink._interpreter.faults import TooLong, Undefined, Unsupported
from egsink._interpreter.machine import Machine
from egsink_mlir import parse, types, verify
from egsink_mlir.errors import Error
from llvm_tools import tool

LOWERING = (
    "--convert-elementwise-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-linalg-to-loops",
    "--expand-strided-metadata",
    "--lower-affine",
    "--convert-scf-to-cf",
    "--convert-vector-to-llvm",
    "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)


def with_printing(text):
    names = itertools.count()

    def printing(match):
        shaped, lines = types.shaped(match[2]), []
        for place in itertools.product(*map(range, shaped.shape)):
            indices = {f"%at{next(names)}": index for index in place}
            item = f"%item{next(names)}"
            lines += [f"{name} = arith.constant {n} : index" for name, n in indices.items()]
            lines.append(f"{item} = tensor.extract {match[1]}[{', '.join(indices)}] : {match[2]}")
            lines.append(f"vector.print {item} : {shaped.element}")
        return "\n".join(lines)

    return re.sub(r"SHOW (%\w+) : (.*)", printing, text)


def test_the_interpreter_prints_what_mlir_runner_prints():
    text = with_printing(Path(__file__).with_name("tensors.mlir").read_text())
    runner = tool("mlir-runner")
    library = Path(runner).resolve().parents[1] / "lib" / "libmlir_c_runner_utils.so"
    run = [runner, "--entry-point-result=void", f"--shared-libs={library}"]
    expected = text
    for command in ([tool("mlir-opt"), *LOWERING], run):
        done = subprocess.run(command, input=expected, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        expected = done.stdout
    pieces = []
    machine = Machine(parse(text), pieces.append)
    machine.call(machine.symbols.definitions["main",], [], 100_000)
    assert "".join(pieces).split() == expected.split()


def run(signature, body, *arguments, max_steps=10_000):
    """The body defines %r, whose type ends the signature. Gives its text, and the machine."""
    result = signature.rpartition("-> ")[2]
    module = parse(f"func.func @f{signature} {{ {body}\nreturn %r : {result} }}")
    verify(module)
    machine, function = Machine(module), module.ops[0]
    (value,) = machine.call(function, parse_arguments(function, arguments, 64), max_steps)
    return show_result(value, result, 64), machine


T = "tensor<?xi8>"
SQUARE = "tensor<2x2xi8>"
DOUBLING = f"""%r = linalg.generic {{indexing_maps = [affine_map<(i) -> (i)>],
  iterator_types = ["parallel"]}} outs(%a : {T}) {{
  ^bb0(%x: i8): %y = arith.addi %x, %x : i8  linalg.yield %y : i8 }} -> {T}"""


@pytest.mark.parametrize(
    ("signature", "body", "arguments", "shown"),
    [
        (
            f"(%a: {T}) -> {T}",
            f"%r = arith.addi %a, %a overflow<nsw> : {T}",
            ["[1, 100, poison]"],
            "[2, poison, poison]",
        ),
        (
            f"(%a: {SQUARE}) -> {SQUARE}",
            f"%z = arith.constant dense<0> : {SQUARE} "
            f"%r = linalg.matmul ins(%a, %a : {SQUARE}, {SQUARE}) outs(%z : {SQUARE}) -> {SQUARE}",
            ["[[poison, 2], [3, 4]]"],
            "[poison, poison, poison, 22]",
        ),
        (
            "(%x: i100, %i: index) -> tensor<2xi100>",
            "%e = tensor.empty() : tensor<2xi100> "
            "%r = tensor.insert %x into %e[%i] : tensor<2xi100>",
            [str(-(2**80)), "1"],
            f"[poison, {-(2**80)}]",
        ),
        (f"(%a: {T}) -> {T}", DOUBLING, ["[]"], "[]"),
    ],
)
def test_each_element_is_a_value_or_poison(signature, body, arguments, shown):
    assert run(signature, body, *arguments)[0] == shown


@pytest.mark.parametrize(
    ("result", "body", "fault", "cause"),
    [
        ("i8", f"%r = tensor.extract %a[%n] : {T}", Undefined, "out of bounds"),
        (T, f"%r = arith.divui %a, %a : {T}", Undefined, "division by zero"),
        (T, f"%r = arith.addi %a, %b : {T}", Undefined, "sizes do not agree"),
        (T, f"%r = linalg.copy ins(%a : {T}) outs(%b : {T}) -> {T}", Undefined, "do not agree"),
        ("tensor<3xi8>", f"%r = tensor.cast %a : {T} to tensor<3xi8>", Undefined, "tensor<2xi8>"),
        (T, f"%r = tensor.extract_slice %a[1] [%n] [1] : {T} to {T}", Undefined, "out of bounds"),
        (T, f"%r = tensor.empty(%n) : {T}", TooLong, "more than"),
        (
            T,
            f'%r = "stablehlo.transpose"(%a) <{{permutation = array<i64: 1>}}> : ({T}) -> {T}',
            Undefined,
            "do not fit",
        ),
        (
            "tensor<99999999xi8>",
            "%r = tensor.empty() : tensor<99999999xi8>",
            Unsupported,
            "tensor.empty on",
        ),
    ],
)
def test_what_stops_a_run(result, body, fault, cause):
    with pytest.raises(fault, match=cause):
        run(f"(%a: {T}, %b: {T}, %n: index) -> {result}", body, "[0,1]", "[1]", "9999999999")


def test_work_on_elements_counts_against_the_step_limit():
    signature = "(%x: f32) -> tensor<900xf32>"
    body = "%t = tensor.splat %x : tensor<900xf32>  %r = math.exp %t : tensor<900xf32>"
    assert run(signature, body, "0", max_steps=1000)[0].startswith("[1.0, 1.0")
    with pytest.raises(TooLong):
        run(signature, body, "0", max_steps=800)


def test_a_body_is_counted_once_for_each_element():
    shown, machine = run(f"(%a: {T}) -> {T}", DOUBLING, "[1,2,3]")
    (counts,) = machine.block_counts().values()
    assert (shown, [*counts.values()]) == ("[2, 4, 6]", [1, 3])


@pytest.mark.parametrize("text", ["[1,2,3]", "7", "[1,2,3,400]"])
def test_an_argument_must_fit_its_type(text):
    with pytest.raises(Error, match="is not a value of tensor<2x2xi8>"):
        run(f"(%r: {SQUARE}) -> {SQUARE}", "", text)
