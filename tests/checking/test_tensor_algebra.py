"""Right rewrites of tensor algebra agree, and wrong ones differ, on square shapes too."""

import itertools
import re

import pytest

from egsink._checking.refinement import check_function
from egsink._dialects.registry import Dialects
from egsink_mlir import parse, types, verify

DIALECTS = Dialects()


class Linalg:
    """Writes ops. A value is a pair of its name and its type."""

    def __init__(self):
        self.lines, self.names = [], (f"%v{n}" for n in itertools.count())

    def emit(self, text, type):
        self.lines.append(f"{(name := next(self.names))} = {text}")
        return name, type

    def into(self, name, inputs, output, before="", after=None):
        names, listed = (", ".join(column) for column in zip(*inputs, strict=True))
        operands = f"ins({names} : {listed}) outs({output[0]} : {output[1]})"
        return self.emit(
            f"linalg.{name} {before} {operands} {after or f'-> {output[1]}'}", output[1]
        )

    def empty(self, sizes, element):
        """A size is a number, or a value and its dimension."""
        dynamic = []
        for value, axis in (size for size in sizes if isinstance(size, tuple)):
            index, _ = self.emit(f"arith.constant {axis} : index", "index")
            dynamic.append(self.emit(f"tensor.dim {value[0]}, {index} : {value[1]}", "index")[0])
        type = tensor_type(sizes, element)
        return self.emit(f"tensor.empty({', '.join(dynamic)}) : {type}", type)

    def product(self, a, b, element=None, start=0, flipped=False):
        """If `flipped`, the left operand is read transposed."""
        element = element or element_of(a)
        literal = float(start) if types.is_float(element) else start
        output = self.empty([size_of(a, int(flipped)), size_of(b, 1)], element)
        if start is not None:
            scalar = self.emit(f"arith.constant {literal} : {element}", element)
            output = self.into("fill", [scalar], output)
        maps = ", ".join(f"affine_map<(m, n, k) -> ({each})>" for each in ("k, m", "k, n", "m, n"))
        return self.into("matmul", [a, b], output, f"indexing_maps = [{maps}]" * flipped)

    def transpose(self, a, order=(1, 0)):
        output = self.empty([size_of(a, axis) for axis in order], element_of(a))
        return self.into("transpose", [a], output, after=f"permutation = {[*order]}")

    def broadcast(self, a, axis):
        """Adds a dimension, as large as the first."""
        sizes = [size_of(a, 0)] * 3
        output = self.empty(sizes, element_of(a))
        return self.into("broadcast", [a], output, after=f"dimensions = [{axis}]")

    def subtract(self, a, b):
        sizes = [size_of(a, axis) for axis in range(len(types.shaped(a[1]).shape))]
        return self.into("sub", [a, b], self.empty(sizes, element_of(a)))


class StableHlo(Linalg):
    def op(self, name, inputs, sizes, element, properties=""):
        names, listed = (", ".join(value[k] for value in inputs) for k in (0, 1))
        type, properties = tensor_type(sizes, element), properties and f"<{{{properties}}}>"
        return self.emit(f'"stablehlo.{name}"({names}) {properties} : ({listed}) -> {type}', type)

    def product(self, a, b, element=None, start=0, flipped=False):
        sizes, element = [size_of(a, int(flipped)), size_of(b, 1)], element or element_of(a)
        axes = f"lhs_contracting_dimensions = [{1 - flipped}], rhs_contracting_dimensions = [0]"
        numbers = f"dot_dimension_numbers = #stablehlo.dot<{axes}>"
        result = self.op("dot_general", [a, b], sizes, element, numbers)
        if not start:
            return result
        literal = float(start) if types.is_float(element) else start
        bias = self.op("constant", [], sizes, element, f"value = dense<{literal}> : {result[1]}")
        return self.op("add", [result, bias], sizes, element)

    def transpose(self, a, order=(1, 0)):
        spelled = f"permutation = array<i64: {', '.join(map(str, order))}>"
        return self.op("transpose", [a], [size_of(a, k) for k in order], element_of(a), spelled)

    def broadcast(self, a, axis):
        kept = ", ".join(str(k) for k in range(3) if k != axis)
        spelled = f"broadcast_dimensions = array<i64: {kept}>"
        return self.op("broadcast_in_dim", [a], [size_of(a, 0)] * 3, element_of(a), spelled)

    def subtract(self, a, b):
        return self.op("subtract", [a, b], types.shaped(a[1]).shape, element_of(a))


def tensor_type(sizes, element):
    return f"tensor<{''.join('?x' if isinstance(n, tuple) else f'{n}x' for n in sizes)}{element}>"


def element_of(value):
    return types.shaped(value[1]).element


def size_of(value, axis):
    return types.shaped(value[1]).shape[axis] or (value, axis)


def verdict(writer, pair, shapes, trials=30, **options):
    modules = []
    for write in pair:
        arguments = [(f"%{n}", f"tensor<{shape}>") for n, shape in zip("abc", shapes, strict=True)]
        name, type = write(w := writer(), *arguments)
        head = f"func.func @f({', '.join(map(': '.join, arguments))}) -> {type} {{"
        modules.append(parse("\n".join([head, *w.lines, f"return {name} : {type} }}"])))
        verify(modules[-1])
    functions = [module.ops[0] for module in modules]
    return check_function(*modules, *functions, DIALECTS, trials=trials, **options)


def left_first(w, a, b, c):
    return w.product(w.product(a, b), c)


def right_first(w, a, b, c):
    return w.product(a, w.product(b, c))


def swapped(w, a, b, c):
    return w.product(a, w.product(c, b))


def transposed_product(w, a, b, c):
    return w.transpose(w.product(a, b))


def turned_twice(w, a, b, c):
    return w.transpose(w.transpose(cube(w, a, b), (1, 2, 0)), (0, 2, 1))


def cube(w, a, b):
    return w.subtract(w.broadcast(a, 0), w.broadcast(b, 1))


def difference_of_broadcasts(w, a, b, c):
    return w.subtract(w.broadcast(a, 1), w.broadcast(b, 1))


RIGHT = {
    "regrouped": (left_first, right_first),
    "transposes cancelled": (lambda w, a, b, c: w.transpose(w.transpose(a)), lambda w, a, b, c: a),
    "transposes composed": (turned_twice, lambda w, a, b, c: w.transpose(cube(w, a, b), (1, 0, 2))),
    "transpose through a product": (
        transposed_product,
        lambda w, a, b, c: w.product(w.transpose(b), w.transpose(a)),
    ),
    "transpose into a product": (
        lambda w, a, b, c: w.product(w.transpose(a), b),
        lambda w, a, b, c: w.product(a, b, flipped=True),
    ),
    "work before a broadcast": (
        difference_of_broadcasts,
        lambda w, a, b, c: w.broadcast(w.subtract(a, b), 1),
    ),
}
WRONG = {
    "operands swapped": (left_first, swapped),
    "composed backwards": (turned_twice, lambda w, a, b, c: w.transpose(cube(w, a, b), (2, 1, 0))),
    "transposes not swapped": (
        transposed_product,
        lambda w, a, b, c: w.product(w.transpose(a), w.transpose(b)),
    ),
    "transpose dropped": (RIGHT["transpose into a product"][0], lambda w, a, b, c: w.product(a, b)),
    "accumulator dropped": (lambda w, a, b, c: w.product(w.product(a, b, start=1), c), right_first),
    "another axis": (difference_of_broadcasts, lambda w, a, b, c: w.broadcast(w.subtract(a, b), 2)),
}
EITHER = pytest.mark.parametrize("writer", [Linalg, StableHlo])


@pytest.mark.parametrize("name", RIGHT | WRONG)
@pytest.mark.parametrize(
    ("writer", "shape", "flags"),
    [
        (Linalg, "3x3xi32", []),
        (Linalg, "?x?xi8", []),
        (Linalg, "3x3xf32", ["reassoc"]),
        (StableHlo, "3x3xi64", []),
        (StableHlo, "3x3xbf16", ["reassoc"]),
    ],
)
def test_the_verdict(writer, shape, flags, name):
    result = verdict(writer, (RIGHT | WRONG)[name], [shape] * 3, fast_math=flags)
    assert result.status == ("agreed" if name in RIGHT else "differs"), result


@EITHER
def test_floats_may_not_be_regrouped_without_the_flag(writer):
    assert verdict(writer, RIGHT["regrouped"], ["3x3xf32"] * 3).status == "differs"
    assert verdict(writer, RIGHT["transpose through a product"], ["3x3xf32"] * 3).status == "agreed"


@EITHER
def test_a_narrow_intermediate_wraps(writer):
    def chain(inner):
        return lambda w, a, b, c: w.product(w.product(a, b, inner), c, "i32")

    result = verdict(writer, (chain("i8"), chain("i32")), ["3x3xi8"] * 3)
    assert re.match(r"differs: the results differ: element \[\d, \d\] is -?\d+, not", str(result))


def test_an_empty_tensor_may_become_anything_but_not_the_reverse():
    pair = (lambda w, a, b, c: w.product(a, b, start=None), lambda w, a, b, c: w.product(a, b))
    assert verdict(Linalg, pair, ["3x3xi8"] * 3).status == "agreed"
    assert verdict(Linalg, pair[::-1], ["3x3xi8"] * 3).status == "differs"


def test_a_chain_of_some_size_gets_many_runs():
    result = verdict(Linalg, RIGHT["regrouped"], ["100x10xi64", "10x150xi64", "150x8xi64"])
    assert (result.status, result.runs >= 10) == ("agreed", True), result


@EITHER
@pytest.mark.parametrize("name", [name for name in RIGHT if "broadcast" not in name])
def test_a_rewrite_of_tensors_too_large_to_hold_is_unchecked(writer, name):
    result = verdict(writer, RIGHT[name], ["512x512xi32"] * 3)
    assert result.status == "unchecked"
    assert re.search(r"the meaning of (linalg|stablehlo)\.", result.report)


def test_tensors_that_take_too_long_become_opaque():
    def powers(w, a, b, c):
        for _ in range(6):
            a = w.product(a, b)
        return a

    shapes = ["256x256xi64"] * 3
    assert verdict(Linalg, (powers, powers), shapes, trials=3).status == "agreed"
    wrong = powers, lambda w, a, b, c: powers(w, a, c, b)
    assert verdict(Linalg, wrong, shapes, trials=3).status == "differs"


def test_costly_tensors_do_not_starve_a_rare_branch():
    def rarely_wrong(which):
        def write(w, a, b, c):
            product = w.product(a, b)
            count, _ = w.emit(f"tensor.extract {c[0]}[] : {c[1]}", "i64")
            limit, _ = w.emit("arith.constant 1234 : i64", "i64")
            rare, _ = w.emit(f"arith.cmpi eq, {count}, {limit} : i64", "i1")
            other = (a, b)[which][0]
            return w.emit(f"arith.select {rare}, {other}, {product[0]} : {a[1]}", a[1])

        return write

    shapes = ["256x256xi64", "256x256xi64", "i64"]
    assert verdict(Linalg, map(rarely_wrong, (0, 1)), shapes, trials=150).status == "differs"
