"""Writes products, transposes, broadcasts, converts and elementwise ops, in linalg or StableHLO."""

from itertools import pairwise
from typing import NamedTuple


class Tensor(NamedTuple):
    name: str
    shape: tuple
    type: str


class _Code:
    def __init__(self, element):
        self.element = element
        self._arguments, self._lines = [], []

    def _type(self, shape):
        return f"tensor<{''.join(f'{size}x' for size in shape)}{self.element}>"

    def converted(self, x):
        """There and back, which loses bits if the other type is narrower."""
        own = self.element
        for target in ({"i8": "i32", "i32": "i8", "f32": "f16"}[own], own):
            self.element = target
            x = self._conversion(x)
        return x

    def _number(self, number):
        return float(number) if self.element[0] == "f" else number

    def _add(self, text, shape):
        self._lines.append(f"  %{len(self._lines)} = {text}\n")
        return Tensor(f"%{len(self._lines) - 1}", tuple(shape), self._type(shape))

    def argument(self, shape):
        self._arguments.append(Tensor(f"%arg{len(self._arguments)}", shape, self._type(shape)))
        return self._arguments[-1]

    def returning(self, *results):
        arguments = ", ".join(f"{each.name}: {each.type}" for each in self._arguments)
        head = f"func.func @f({arguments}) -> ({', '.join(each.type for each in results)}) {{\n"
        return f"{head}{''.join(self._lines)}  return {_typed(results)}\n}}\n"


def _typed(values):
    return f"{', '.join(v.name for v in values)} : {', '.join(v.type for v in values)}"


def _product_shape(a, b):
    return (*a.shape[:-1], *b.shape[1:])


class Linalg(_Code):
    def _op(self, name, inputs, shape, ending=None, output=None):
        output = output or self._add(f"tensor.empty() : {self._type(shape)}", shape)
        operands = f"ins({_typed(inputs)}) outs({_typed([output])})"
        return self._add(f"linalg.{name} {operands} {ending or f'-> {output.type}'}", shape)

    def filled(self, number, shape):
        scalar = self._add(f"arith.constant {self._number(number)} : {self.element}", ())
        return self._op("fill", [scalar._replace(type=self.element)], shape)

    def product(self, a, b):
        name = {(2, 2): "matmul", (2, 1): "matvec", (1, 2): "vecmat"}[len(a.shape), len(b.shape)]
        shape = _product_shape(a, b)
        return self._op(name, [a, b], shape, output=self.filled(0, shape))

    def transposed(self, x, permutation):
        shape = [x.shape[k] for k in permutation]
        return self._op("transpose", [x], shape, f"permutation = {permutation}")

    def broadcast(self, x, shape, kept):
        added = [k for k in range(len(shape)) if k not in kept]
        return self._op("broadcast", [x], shape, f"dimensions = {added}")

    def unary(self, x):
        return self._op("negf" if self.element[0] == "f" else "copy", [x], x.shape)

    def binary(self, name, a, b):
        return self._op(name, [a, b], a.shape)

    def _conversion(self, x):
        """A copy casts its elements."""
        return self._op("copy", [x], x.shape)


class StableHlo(_Code):
    def _op(self, name, inputs, shape, properties=""):
        names, types = _typed(inputs).split(" : ")
        stated = f" <{{{properties}}}>" * bool(properties)
        return self._add(
            f'"stablehlo.{name}"({names}){stated} : ({types}) -> {self._type(shape)}', shape
        )

    def filled(self, number, shape):
        value = f"value = dense<{self._number(number)}> : {self._type(())}"
        return self.broadcast(self._op("constant", [], (), value), shape, [])

    def product(self, a, b):
        sides = (
            f"lhs_contracting_dimensions = [{len(a.shape) - 1}], rhs_contracting_dimensions = [0]"
        )
        numbers = f"dot_dimension_numbers = #stablehlo.dot<{sides}>"
        return self._op("dot_general", [a, b], _product_shape(a, b), numbers)

    def transposed(self, x, permutation):
        shape = [x.shape[k] for k in permutation]
        return self._op("transpose", [x], shape, f"permutation = {_array(permutation)}")

    def broadcast(self, x, shape, kept):
        return self._op("broadcast_in_dim", [x], shape, f"broadcast_dimensions = {_array(kept)}")

    def unary(self, x):
        return self._op("negate", [x], x.shape)

    def binary(self, name, a, b):
        return self._op({"sub": "subtract", "mul": "multiply"}.get(name, name), [a, b], a.shape)

    def _conversion(self, x):
        return self._op("convert", [x], x.shape)


def _array(numbers):
    return f"array<i64{': ' * bool(numbers)}{', '.join(map(str, numbers))}>"


def chain(dialect, sizes, element="i32"):
    code = dialect(element)
    product, *factors = (code.argument(shape) for shape in pairwise(sizes))
    for factor in factors:
        product = code.product(product, factor)
    return code.returning(product)


def random_function(dialect, choices):
    """Few sizes, so that values are shared and a wrong order of dimensions still has a type."""
    code, made = dialect(choices.choice(["i8", "i32", "i32", "f32"])), []

    def size():
        return choices.choice([1, 2, 2, 3])

    def tensor(shape, depth):
        fitting = [each for each in made if each.shape == shape]
        if fitting and choices.random() < 0.15:
            return choices.choice(fitting)
        made.append(new(shape, depth - 1) if depth > 0 else code.argument(shape))
        return made[-1]

    def new(shape, depth):
        way = choices.choice(["product"] * 3 + ["transpose"] * 3 + ["broadcast"] * 2 + ["work"] * 2)
        if way == "product" and len(shape) in (1, 2):
            inner, cut = size(), 1 if len(shape) == 2 else choices.randrange(2)
            factors = (*shape[:cut], inner), (inner, *shape[cut:])
            return code.product(*(tensor(each, depth) for each in factors))
        if way == "transpose" and shape:
            permutation = choices.sample(range(len(shape)), len(shape))
            source = tuple(shape[permutation.index(k)] for k in range(len(shape)))
            return code.transposed(tensor(source, depth), permutation)
        if way == "broadcast" and shape:
            kept = sorted(choices.sample(range(len(shape)), len(shape) - 1))
            return code.broadcast(tensor(tuple(shape[k] for k in kept), depth), shape, kept)
        if choices.random() < 0.3:
            return code.converted(tensor(shape, depth))
        if choices.random() < 0.3:
            return code.unary(tensor(shape, depth))
        other = code.filled(3, shape) if choices.random() < 0.4 else tensor(shape, depth)
        operands = choices.sample([tensor(shape, depth), other], 2)
        return code.binary(choices.choice(["add", "sub", "mul"]), *operands)

    shapes = (tuple(size() for _ in range(choices.choice([1, 2, 2, 2, 3]))) for _ in range(2))
    return code.returning(*(tensor(shape, 4) for shape in shapes))
