"""StableHLO ops give what they give under XLA."""

import numpy as np
import pytest

import xla.needs_jax  # noqa: F401
from egsink._interpreter.machine import Machine
from egsink._interpreter.tensors.stablehlo_elements import ON_FLOATS
from egsink._interpreter.tensors.tensor import Tensor
from egsink._interpreter.values import parse_scalar
from egsink._jaxlib import syntax
from egsink._jaxlib.running import Executable
from egsink_mlir import parse, types

NUMBERS = {
    "i1": (["true", "true", "false", "false"] * 2, ["true", "false"] * 4),
    "i8": ([-128, -128, 127, -7, 7, 0, 100, -1], [-1, 0, 3, 2, 8, 0, -3, 7]),
    "ui8": ([128, 255, 127, 7, 7, 0, 100, 1], [255, 0, 3, 2, 8, 0, 200, 7]),
    "f32": (
        [2.5, -0.5, "0x7FC00000", 300.25, -0.0, 1.5, -200.5, "0x7F800000"],
        [2.5, 3.0, 1.0, "0x7FC00000", 2.0, 0.0, -7.0, 2.0],
    ),
}
DTYPES = {"i1": bool, "i8": np.int8, "ui8": np.uint8, "f32": np.float32}
ARITHMETIC = ("subtract", "divide", "remainder")
BITS = ("and", "or", "xor")
SHIFTS = ("shift_left", "shift_right_logical", "shift_right_arithmetic")
UNARY = {
    "i1": ["not"],
    "i8": ["not", "negate", "abs", "sign", "popcnt", "count_leading_zeros"],
    "ui8": ["not", "negate", "popcnt"],
    "f32": ["negate", "abs", "sign", "logistic", *sorted(ON_FLOATS.keys() - {"atan2", "power"})],
}
BINARY = {
    "i1": BITS,
    "i8": ARITHMETIC + BITS + SHIFTS,
    "ui8": ARITHMETIC + BITS + SHIFTS,
    "f32": (*ARITHMETIC, "atan2", "power"),
}


class Program:
    """A function that returns every value in it."""

    def __init__(self):
        self.lines, self.types, self.arguments = [], {}, {}

    def argument(self, items, element):
        """Not a constant, which XLA would fold with other code than it runs."""
        name = f"%v{len(self.types)}"
        self.types[name] = f"tensor<{len(items)}x{element}>"
        scalars = [parse_scalar(str(item), element) for item in items]
        self.arguments[name] = Tensor.of(element, scalars, [len(items)])
        self.lines.append(f"// {name} is an argument")
        return name

    def add(self, name, operands, type, properties=""):
        value, inputs = f"%v{len(self.types)}", ", ".join(self.types[each] for each in operands)
        self.types[value] = f"tensor<{type}>"
        properties = properties and f"<{{{properties}}}>"
        self.lines.append(
            f'{value} = "stablehlo.{name}"({", ".join(operands)}) {properties}'
            f" : ({inputs}) -> tensor<{type}>"
        )
        return value

    def constant(self, items, type):
        literal = str(items).replace("'", "")
        return self.add("constant", [], type, f"value = dense<{literal}> : tensor<{type}>")

    def assert_agrees_with_xla(self):
        listed = ", ".join(self.types.values())
        ending = f"return {', '.join(self.types)} : {listed}"
        inputs = ", ".join(f"{name}: {self.types[name]}" for name in self.arguments)
        arguments = [*self.arguments.values()]
        arrays = [tensor.data.astype(DTYPES[tensor.element]) for tensor in arguments]
        text = "\n".join([f"func.func @main({inputs}) -> ({listed}) {{", *self.lines, ending, "}"])
        expected = Executable(syntax.parse(text), literally=True).results(arrays)
        module = parse(text)
        results = Machine(module).call(module.ops[0], arguments, 100_000)
        for line, type, ours, theirs in zip(
            self.lines, self.types.values(), results, expected, strict=True
        ):
            element = types.shaped(type).element
            items = [parse_scalar(str(item).lower(), element) for item in theirs.ravel().tolist()]
            wanted = Tensor.of(element, items, theirs.shape)
            assert (ours.shape, ours.has_poison) == (wanted.shape, False), line
            np.testing.assert_allclose(ours.data, wanted.data, rtol=1e-6, err_msg=line)


@pytest.mark.parametrize("element", NUMBERS)
def test_elementwise_ops(element):
    program, type = Program(), f"8x{element}"
    a, b = (program.argument(items, element) for items in NUMBERS[element])
    for name in UNARY[element]:
        program.add(name, [a], type)
    for name in ("add", "multiply", "maximum", "minimum", *BINARY[element]):
        program.add(name, [a, b], type)
    for direction in ("EQ", "NE", "LT", "LE", "GT", "GE"):
        spelled = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
        mask = program.add("compare", [a, b], "8xi1", spelled)
    program.add("select", [mask, a, b], type)
    program.add("select", [program.constant("true", "i1"), a, b], type)
    program.add("clamp", [program.constant(NUMBERS[element][1][2], element), a, b], type)
    for target in (*NUMBERS, "i16", "f16", "f64"):
        program.add("convert", [a], f"8x{target}")
    if element == "f32":
        program.add("is_finite", [a], "8xi1")
    program.assert_agrees_with_xla()


def test_shapes_and_contractions():
    program = Program()
    items = np.random.default_rng(0).integers(-128, 128, (2, 3, 3, 3)).tolist()
    a, b = (program.constant(each, "3x3x3xi8") for each in items)
    matrix = program.constant(items[0][0], "3x3xi8")
    program.add("transpose", [a], "3x3x3xi8", "permutation = array<i64: 1, 2, 0>")
    program.add("reshape", [a], "9x3xi8")
    program.add("reverse", [a], "3x3x3xi8", "dimensions = array<i64: 0, 2>")
    program.add("concatenate", [a, b], "3x6x3xi8", "dimension = 1 : i64")
    program.add("iota", [], "2x3xf32", "iota_dimension = 1 : i64")
    program.add("broadcast", [matrix], "2x3x3xi8", "broadcast_sizes = array<i64: 2>")
    window = (
        "start_indices = array<i64: 1, 0>, limit_indices = array<i64: 2, 3>, "
        "strides = array<i64: 1, 2>"
    )
    row = program.add("slice", [matrix], "1x2xi8", window)
    for source, type in ((matrix, "3x2x3xi8"), (row, "2x3x4xi8")):
        program.add("broadcast_in_dim", [source], type, "broadcast_dimensions = array<i64: 2, 0>")
    for type, batching, contracting in (
        ("3x3x3x3xi8", ([], []), ([0], [2])),
        ("3x3x3xi32", ([2], [0]), ([0], [1])),
        ("3x3xi8", ([], []), ([2, 0], [0, 1])),
        ("3x3x3x3xi8", ([1, 0], [0, 2]), ([], [])),
    ):
        listed = ", ".join(
            f"{side}_{kind}_dimensions = {axes}"
            for kind, pair in (("batching", batching), ("contracting", contracting))
            for side, axes in zip(("lhs", "rhs"), pair, strict=True)
            if axes
        )
        numbers = f"dot_dimension_numbers = #stablehlo.dot<{listed}>"
        program.add("dot_general", [a, b], type, numbers)
    program.assert_agrees_with_xla()
