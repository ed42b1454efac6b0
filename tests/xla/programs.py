"""Writes the source of a random JAX function, and arguments for it, from a seed.

XLA rounds differently when it fuses differently, so floats come in three kinds:

- `exact` ones are small whole numbers, which no order of evaluation rounds.
- `rough` ones are rounded. They decide no condition, and no op on them amplifies an error.
- `wild` ones are whole numbers, NaN or infinite. They are never multiplied by a flag, because XLA
  makes a select of such a product when it sees one.
"""

import random
import re
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

LANES = 4
WIDE = 96
"""The side of a matrix whose products are worth a branch."""
MAX_DEPTH = 3
NUMBERS = ("int", "uint", "exact", "rough", "wild")

_PRELUDE = """\
import jax
import jax.numpy as jnp
from jax import lax, random
from jax.experimental import io_callback
from numpy import bool_, float32, inf, int32, nan, uint32

"""
_DTYPES = {"bool": "bool_", "int": "int32", "uint": "uint32"}
_CONSTANTS = {
    "bool": [True, False],
    "int": [0, 1, -1, 2, 7, -(2**31)],
    "uint": [0, 1, 3, 2**32 - 1],
    "exact": [0.0, 1.0, -1.0, 3.0],
    "rough": [0.0, 1.0, 0.3],
    "wild": [0.0, 2.0, np.nan, np.inf, -np.inf],
}

# `{int}` is a value of the result's shape, `{int.}` a scalar, and `{int:}` a vector.
_ON_INTEGERS = [
    *(f"{{T}} {op} {{T}}" for op in "+-*&|^"),
    "~{T}",
    "lax.div({T}, {T})",
    "lax.rem({T}, {T})",
    "{T} >> 2",
    "jnp.maximum({T}, {T})",
]
_ELEMENTWISE = {
    "bool": [
        *(f"{{{k}}} {op} {{{k}}}" for k in ("int", "exact", "wild") for op in ("<", ">=", "!=")),
        "{uint} > {uint}",
        "{int} == 1",
        "{int} > 0",
        "({uint} & 1) == 0",
        "jnp.isnan({wild})",
        "jnp.isfinite({wild})",
        "{int}.astype(bool_)",
        "~{bool}",
        *(f"{{bool}} {op} {{bool}}" for op in "&|^"),
    ],
    "int": [*_ON_INTEGERS, *(f"{{{k}}}.astype(int32)" for k in ("bool", "uint", "exact"))],
    "uint": [*_ON_INTEGERS, "{int}.astype(uint32)", "{bool}.astype(uint32)"],
    "exact": [
        *(f"jnp.clip({{exact}} {op} {{exact}}, -9, 9)" for op in "+-*"),
        "-{exact}",
        "({int} & 7).astype(float32)",
        "{bool}.astype(float32)",
    ],
    "rough": [
        "jnp.tanh({rough})",
        "jnp.sin({exact})",
        "jnp.cos({rough})",
        "({rough} + {rough}) / 2",
        "{rough} * jnp.sin({exact})",
        "lax.erf({rough} / 2)",
        "lax.lgamma(jnp.abs({exact}) + 1) / 16",
        "(lambda x: jnp.where(x > 0, jnp.log(x) / 3, 0))({exact})",
    ],
    "wild": [
        "{wild} + {exact}",
        "-{wild}",
        "jnp.abs({wild})",
        "jnp.maximum({wild}, {wild})",
        "(lambda x: x - x)({wild})",
        "{wild} * 0.0",
    ],
    "key": ["random.fold_in({key.}, {uint.})", "random.split({key.})[1]"],
}
_COSTLY = f"jnp.tanh(wide @ (wide * {{rough.}}) / {WIDE})"
_SCALARS = {
    "bool": ["{bool:}.any()", "{bool:}.all()", "random.bernoulli({key.})"],
    "int": ["{int:}.sum()", "jnp.argmax({exact:})"],
    "uint": ["{uint:}.max()", "random.bits({key.})"],
    "exact": ["jnp.clip({exact:} @ {exact:}, -9, 9)", "{exact:}.min()"],
    "rough": ["{rough:}.mean()", f"{_COSTLY}.mean()"],
}
_VECTORS = {
    "int": ["jnp.cumsum({int:})", "jnp.sort({int:})"],
    "uint": [f"random.bits({{key.}}, ({LANES},))"],
    "exact": ["jnp.clip(jnp.outer({exact:}, {exact:}) @ {exact:}, -9, 9)"],
    "rough": [f"random.uniform({{key.}}, ({LANES},))", f"{_COSTLY}.mean(0)[:{LANES}]"],
}
_ANY_SCALAR = ["lax.dynamic_index_in_dim({T:}, {int.}, keepdims=False)", "{T:}[2]"]
_ANY_VECTOR = [
    f"jnp.full({LANES}, {{T.}})",
    "lax.dynamic_update_slice({T:}, {T.}[None], [{int.}])",
    f"lax.dynamic_slice(jnp.concatenate([{{T:}}, {{T:}}]), [{{int.}}], [{LANES}])",
    "{T:}.at[{int.}].set({T.})",
]
_DISGUISES = [
    "{}",
    "{}",
    "~{}",
    "{}.astype(int32)",
    "{}.astype(float32) > 0",
    "jax.jit(jnp.logical_not)({})",
]


class Type(NamedTuple):
    kind: str
    is_vector: bool = False


FLAG, INDEX, KEY = Type("bool"), Type("int"), Type("key")
_TYPES = [Type(kind, is_vector) for kind in ("bool", *NUMBERS) for is_vector in (False, True)]
_PARAMETERS = {f"{t.kind}{'s' * t.is_vector}_in": t for t in [*_TYPES, KEY]} | {
    "other_bool_in": FLAG,
    "other_int_in": INDEX,
}


def source(seed):
    """Defines `program`, which calls a global `observe` for each of its effects."""
    return _PRELUDE + _Writer(seed).program()


def arguments(seed):
    """Seeds that differ in their last two bits give every pair of the two flags."""
    rng = np.random.default_rng(seed)

    def draw(kind, is_vector):
        shape = (LANES,) * is_vector
        if kind == "key":
            return rng.integers(0, 2**32, 2, np.uint32)
        if kind == "rough":
            return np.asarray(rng.uniform(-1, 1, shape), np.float32)
        usual = [] if kind == "bool" else range(0 if kind == "uint" else -2, 4)
        dtype = getattr(np, _DTYPES.get(kind, "float32"))
        return np.asarray(rng.choice([*_CONSTANTS[kind], *usual], shape), dtype)

    drawn = {name: draw(*type) for name, type in _PARAMETERS.items()}
    drawn |= {"bool_in": np.bool_(seed & 1), "other_bool_in": np.bool_(seed & 2)}
    return [*drawn.values(), rng.uniform(-1, 1, (WIDE, WIDE)).astype(np.float32)]


class _Writer:
    """Works backwards from the results, so that little of a program is dead."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.visible = dict(_PARAMETERS)
        self.count = 0
        self.depth = 0
        self.fuel = 0
        self.has_effects = self.random.random() < 0.2

    def program(self):
        self.function(_PARAMETERS | {"wide": None}, self.types(2, 3), "program", fuel=5)
        return "\n".join(self.lines) + "\n"

    def name(self, stem="v"):
        self.count += 1
        return f"{stem}{self.count}"

    def write(self, line):
        self.lines.append("    " * self.depth + line)

    def assign(self, types, expression):
        """`expression` gives a tuple."""
        names = [self.name() for _ in types]
        self.write(f"{_tuple(names)} = {expression}")
        self.visible.update(zip(names, types, strict=True))
        return names

    def let(self, type, expression):
        name = self.name()
        self.write(f"{name} = {expression}")
        self.visible[name] = type
        return name

    def types(self, least, most):
        return self.random.choices([*_TYPES, *_TYPES[-4:-2]], k=self.random.randint(least, most))

    def parameters(self, types):
        return {self.name("p"): type for type in types}

    def existing(self, type):
        if type != KEY and self.random.random() < 0.12:
            literal = f"{_DTYPES.get(type.kind, 'float32')}"
            literal += f"({self.random.choice(_CONSTANTS[type.kind])})"
            return f"jnp.full({(LANES,) * type.is_vector}, {literal})"
        names = [name for name, other in self.visible.items() if other == type]
        return names[-1] if self.random.random() < 0.5 else self.random.choice(names)

    def value(self, type):
        if self.fuel <= 0 or self.random.random() < 0.25:
            return self.existing(type)
        self.fuel -= 1
        makers = {self.compute: 9, self.selects: 4, self.product: 1, self.barrier: 0.4}
        if self.depth < MAX_DEPTH:
            makers |= {self.cond: 2, self.switch: 1, self.call: 1.5, self.checkpoint: 0.3}
            makers |= {self.while_loop: 0.8, self.fori_loop: 0.8, self.scan: 0.6}
        (make,) = self.random.choices(list(makers), list(makers.values()))
        return make(type)

    def values(self, types):
        return [self.value(type) for type in types]

    @contextmanager
    def scope(self, name, parameters):
        outer, fuel = self.visible, self.fuel
        self.write(f"def {name}({', '.join(parameters)}):")
        self.visible, self.depth = outer | parameters, self.depth + 1
        yield
        self.visible, self.depth, self.fuel = outer, self.depth - 1, fuel

    def results(self, types, fuel):
        names = []
        for type in types:
            self.fuel = self.random.randint(fuel // 2, fuel)
            names.append(self.value(type))
            if self.has_effects and self.random.random() < 0.3:
                seen = self.existing(self.random.choice(_TYPES))
                self.write(f"io_callback(observe, None, {self.count}, {seen}, ordered=True)")
        return names

    def function(self, parameters, types, name=None, fuel=1):
        name = name or self.name("f")
        with self.scope(name, parameters):
            self.write(f"return {_tuple(self.results(types, fuel))}")
        return name

    # Each of the following writes code that gives a value of `type`, and returns its name.

    def compute(self, type):
        templates = _ELEMENTWISE[type.kind]
        if type != KEY and self.random.random() < (0.6 if type.kind == "rough" else 0.3):
            own = (_VECTORS if type.is_vector else _SCALARS).get(type.kind, [])
            templates = 2 * own + (_ANY_VECTOR if type.is_vector else _ANY_SCALAR)

        def operand(match):
            is_vector = type.is_vector if not match[2] else match[2] == ":"
            return self.value(Type(type.kind if match[1] == "T" else match[1], is_vector))

        return self.let(type, re.sub(r"\{(\w+)([.:]?)\}", operand, self.random.choice(templates)))

    def selects(self, type):
        """Several on one condition, of which a later one may read an earlier one."""
        is_elementwise = type.is_vector and self.random.random() < 0.25
        flag = self.value(Type("bool", is_elementwise))
        for _ in range(self.random.choice([1, 1, 2, 3])):
            condition = self.random.choice(_DISGUISES).format(flag)
            if type.is_vector and self.random.random() < 0.3:
                condition = f"jnp.broadcast_to({condition}, ({LANES},))"
            self.fuel += self.random.random() < 0.5
            sides = self.values([type, type])
            self.random.shuffle(sides)
            name = self.let(type, f"jnp.where({condition}, {', '.join(sides)})")
        return name

    def product(self, type):
        if type.kind not in ("int", "uint", "exact", "rough"):
            return self.selects(type)
        flag, value = self.values([FLAG, type])
        if self.random.random() < 0.5:
            return self.let(type, f"{flag} * {value}")
        rest = f"(1 - {flag}.astype({value}.dtype)) * {self.value(type)}"
        return self.let(type, f"{value} * {flag} + {rest}")

    def barrier(self, type):
        types = [type, *self.types(0, 1)]
        return self.assign(types, f"lax.optimization_barrier({_tuple(self.values(types))})")[0]

    def _applied(self, type, count, call):
        """`call` gets `count` functions of one signature, and their operands."""
        inputs, outputs = [type, *self.types(0, 1)], [type, *self.types(0, 2)]
        self.random.shuffle(outputs)
        operands = ", ".join(self.values(inputs))
        functions = [self.function(self.parameters(inputs), outputs) for _ in range(count)]
        names = self.assign(outputs, call.format(", ".join(functions), operands))
        return names[outputs.index(type)]

    def cond(self, type):
        return self._applied(type, 2, f"lax.cond({self.value(FLAG)}, {{}}, {{}})")

    def switch(self, type):
        """The index is often out of range."""
        count = self.random.randint(2, 4)
        return self._applied(type, count, f"lax.switch({self.value(INDEX)}, [{{}}], {{}})")

    def call(self, type):
        if self.random.random() < 0.6:
            return self._applied(type, 1, "jax.jit({})({})")
        types = [type, self.random.choice([FLAG, *_TYPES])]
        jitted = self.name("jitted")
        self.write(f"{jitted} = jax.jit({self.function(self.parameters(types), types, fuel=2)})")
        self.assign(types, f"{jitted}({', '.join(self.values(types))})")
        return self.assign(types, f"{jitted}({', '.join(self.values(types))})")[0]

    def checkpoint(self, type):
        had_effects, self.has_effects = self.has_effects, False
        name = self._applied(type, 1, "jax.checkpoint({})({})")
        self.has_effects = had_effects
        return name

    def while_loop(self, type):
        """A counter ends it, if its other condition or an uneven step does not do so before."""
        types = [type, *self.types(0, 2)]
        start, limit = self.values(types), self.random.choice(["0", "3", "6", "({} & 3)"])
        limit = limit.format(self.existing(INDEX))
        test, body, carried = self.name("test"), self.name("body"), self.parameters(types)
        with self.scope(test, {"i": INDEX} | carried):
            self.fuel, had_effects, self.has_effects = 1, self.has_effects, False
            also = f" & {self.value(FLAG)}" if self.random.random() < 0.4 else ""
            self.write(f"return (i < {limit}){also}")
            self.has_effects = had_effects
        counter = self.name("i")
        with self.scope(body, {counter: INDEX} | carried):
            step = self.random.choice(["1", "1", "2", f"1 + {self.existing(FLAG)}"])
            self.write(f"return {_tuple([f'{counter} + {step}', *self.results(types, 2)])}")
        functions = f"lambda c: {test}(*c), lambda c: {body}(*c)"
        loop = f"lax.while_loop({functions}, {_tuple(['int32(0)', *start])})"
        return self.assign([INDEX, *types], loop)[1]

    def fori_loop(self, type):
        types = [type, *self.types(0, 1)]
        start = _tuple(self.values(types))
        body = self.function(self.parameters([INDEX, *types]), types, fuel=2)
        lower = self.random.choice([0, 0, 1, -2])
        bounds = f"{lower}, {lower + self.random.randint(0, 5)}"
        loop = f"lax.fori_loop({bounds}, lambda i, c: {body}(i, *c), {start})"
        return self.assign(types, loop)[0]

    def scan(self, type):
        read, written = (Type(self.random.choice(NUMBERS)) for _ in range(2))
        is_stacked = type.is_vector and self.random.random() < 0.5
        carried, written = (read, Type(type.kind)) if is_stacked else (type, written)
        start, sequence = self.values([carried, Type(read.kind, True)])
        body = self.function(self.parameters([carried, read]), [carried, written], fuel=2)
        scan = f"lax.scan({body}, {start}, {sequence}, reverse={self.random.random() < 0.3})"
        return self.assign([carried, Type(written.kind, True)], scan)[is_stacked]


def _tuple(items):
    return f"({', '.join(items)},)"
