"""Writes the source of a random JAX function, and arguments for it, from a seed."""

import random
import re
from contextlib import contextmanager
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np

from xla.prelude import LANES, WIDE, sharding
from xla.templates import CONSTANTS, DISGUISES, DTYPES, ELEMENTWISE, TOPICS

MAX_DEPTH = 3
NUMBERS = ("int", "uint", "exact", "rough", "wild")
THEMES = ("lanes", "devices", "stacks", "small floats", *TOPICS)
"""Each program is sure to have one of these, and may have any."""

_IMPORTS = """\
import jax
import jax.numpy as jnp
import numpy as np
from jax import lax, random
from jax.experimental import io_callback
from jax.numpy import bfloat16, bool_, float16, float32, inf, int8, int32, nan, uint32
from jax.scipy.linalg import cho_factor, cho_solve, solve_triangular
from xla.prelude import *

"""
_RANKS = (".", ":", "::")
_DIFFERENTIABLE = ("exact", "rough", "loose")


class Type(NamedTuple):
    kind: str
    rank: int = 0

    @property
    def shape(self):
        return (LANES,) * self.rank

    @property
    def dtype(self):
        return DTYPES.get(self.kind, "float32")


FLAG, INDEX, KEY = Type("bool"), Type("int"), Type("key")
_ALL_TYPES = [Type(kind, rank) for kind in CONSTANTS for rank in range(len(_RANKS))]
_TYPES = [type for type in _ALL_TYPES if type.kind in ("bool", *NUMBERS)]
_PARAMETERS = {f"{t.kind}{t.rank}": t for t in [*_ALL_TYPES, KEY]} | {
    "other_bool0": FLAG,
    "other_bool1": Type("bool", 1),
    "other_int0": INDEX,
}


def theme(seed):
    return THEMES[seed % len(THEMES)]


def is_sharded(seed):
    return theme(seed) == "devices" or random.Random(f"devices {seed}").random() < 0.1


def source(seed):
    """Defines `program`, which calls a global `observe` for each of its effects."""
    return _IMPORTS + _Writer(seed).program()


def shardings(seed):
    """Of the arguments, for a program that `is_sharded`."""
    choices = random.Random(seed)
    specs = [[()], [(), ("x",), ("y",)], [(), ("x",), ("x", "y"), (None, "y")]]
    return [sharding(*choices.choice(specs[t.rank])) for t in [*_PARAMETERS.values(), Type("", 2)]]


def arguments(seed):
    """Four seeds in a row give every pair of the two flags, and masks all off, all on and mixed."""
    rng = np.random.default_rng(seed)

    def draw(type):
        if type == KEY:
            return rng.integers(0, 2**32, 2, np.uint32)
        if type.kind == "bool":
            return np.asarray(rng.random(type.shape) < (0, 1, 0.5, 0.5)[(seed + seed // 4) % 4])
        if type.kind == "rough":
            return np.asarray(rng.uniform(-1, 1, type.shape), np.float32)
        usual = [*range(0 if type.kind == "uint" else -2, 5)] * (1 + type.rank)
        values = rng.choice([*CONSTANTS[type.kind], *usual], type.shape)
        return np.asarray(values).astype(jnp.dtype(getattr(jnp, type.dtype)))

    drawn = {name: draw(type) for name, type in _PARAMETERS.items()}
    drawn |= {"bool0": np.bool_(seed & 1), "other_bool0": np.bool_(seed & 2)}
    drawn["other_bool1"] = rng.random(LANES) < rng.choice([0, 1, 0.3, 0.7])
    return [*drawn.values(), rng.uniform(-1, 1, (WIDE, WIDE)).astype(np.float32)]


def _templates(topic, type):
    rank, found = _RANKS[type.rank], TOPICS[topic]
    return [*found.get(type.kind + rank, ()), *found.get(f"T{rank}", ())]


class _Writer:
    """Works backwards from the results, so that little of a program is dead."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = []
        self.visible = dict(_PARAMETERS)
        self.count = 0
        self.depth = 0
        self.fuel = 0
        self.theme = theme(seed)
        self.is_sharded = is_sharded(seed)
        self.has_effects = self.random.random() < 0.15 and not self.is_sharded
        self.banned = set() if self.is_sharded else {"constraint", "per_device"}
        """The makers that cannot be used here."""
        self.variable = None
        """What the code is being differentiated for."""

    def program(self):
        with self.scope("program", _PARAMETERS | {"wide": None}):
            self.fuel = 4
            results = [self.themed()]
            for _ in range(2 * (self.theme in TOPICS)):
                self.fuel = 1
                results.append(self.themed())
            results += self.results(self.types(1, 2), fuel=4)
            self.write(f"return {_tuple(results)}")
        return "\n".join(self.lines) + "\n"

    def themed(self):
        """As it is, under `vmap`, under `grad` or in a scan."""
        if self.theme == "small floats":
            types = [t for t in _ALL_TYPES if t.kind in ("half", "brain", "extreme")]
        elif self.theme in TOPICS:
            types = [t for t in _ALL_TYPES if _templates(self.theme, t)]
            types = [t for t in types if t in _TYPES or self.theme not in ("indexing", "updates")]
        else:
            types = [t for t in _TYPES if t.rank > (self.theme == "stacks")]
        counts = [len(_templates(self.theme, t)) if self.theme in TOPICS else 1 for t in types]
        (type,) = self.random.choices(types, counts)
        makers = {"lanes": self.lanes, "devices": self.per_device, "stacks": self.scan}
        make = makers.get(self.theme, self.of_theme)
        way = self.random.choice(["plain", "vmap", "grad", "scan"])
        if way == "grad" and type.kind in _DIFFERENTIABLE and self.theme != "devices":
            return self.gradient(Type("loose", self.random.randint(1, 2)), type, make)
        if way in ("vmap", "scan") and type.rank < 2 and self.theme not in makers:
            return (self.lanes if way == "vmap" else self.scan)(
                Type(type.kind, type.rank + 1), make
            )
        return make(type)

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
        weights = [(4 if t in _TYPES else 1) * (1 + (t.kind == "rough")) for t in _ALL_TYPES]
        return self.random.choices(_ALL_TYPES, weights, k=self.random.randint(least, most))

    def parameters(self, types):
        return {self.name("p"): type for type in types}

    def existing(self, type):
        if type != KEY and self.random.random() < 0.12:
            literal = self.random.choice(CONSTANTS[type.kind])
            return f"jnp.full({type.shape}, np.array({literal}, {type.dtype}))"
        names = [name for name, other in self.visible.items() if other == type]
        name = names[-1] if self.random.random() < 0.5 else self.random.choice(names)
        if self.variable and type.kind in _DIFFERENTIABLE and self.random.random() < 0.8:
            return f"tied({name}, {self.variable})"
        return name

    def value(self, type):
        if self.fuel <= 0 or self.random.random() < 0.25:
            return self.existing(type)
        self.fuel -= 1
        if type == KEY:
            return self.compute(type)
        makers = {"compute": 9, "selects": 4, "product": 1, "barrier": 0.3, "constraint": 3}
        if self.depth < MAX_DEPTH:
            makers |= {"cond": 1.5, "switch": 0.7, "call": 1.2, "checkpoint": 0.3}
            makers |= {"while_loop": 0.6, "fori_loop": 0.6, "scan": 0.6}
            makers |= {"lanes": 1.2, "per_device": 1} if type.rank else {}
            makers |= {"gradient": 8} if type.kind == "loose" else {}
        return self.one_of(makers)(type)

    def one_of(self, makers):
        allowed = [name for name in makers if name not in self.banned]
        return getattr(self, self.random.choices(allowed, [makers[name] for name in allowed])[0])

    def values(self, types):
        return [self.value(type) for type in types]

    @contextmanager
    def scope(self, name, parameters):
        outer, fuel = self.visible, self.fuel
        self.write(f"def {name}({', '.join(parameters)}):")
        self.visible, self.depth = outer | parameters, self.depth + 1
        yield
        self.visible, self.depth, self.fuel = outer, self.depth - 1, fuel

    @contextmanager
    def transformed(self, *banned):
        """No transformation of JAX takes ordered effects."""
        outer = self.has_effects, self.banned, self.variable
        self.has_effects, self.banned = False, self.banned | {"per_device", *banned}
        yield
        self.has_effects, self.banned, self.variable = outer

    def results(self, types, fuel, make=None):
        """`make` writes the last."""
        names = []
        for number, type in enumerate(types, 1):
            self.fuel = self.random.randint(fuel // 2, fuel)
            names.append((make if make and number == len(types) else self.value)(type))
            if self.has_effects and self.random.random() < 0.3:
                seen = self.existing(self.random.choice(_TYPES))
                self.write(f"io_callback(observe, None, {self.count}, {seen}, ordered=True)")
        return names

    def function(self, parameters, types, fuel=1, make=None):
        name = self.name("f")
        with self.scope(name, parameters):
            self.write(f"return {_tuple(self.results(types, fuel, make))}")
        return name

    def filled(self, template, type):
        def operand(match):
            rank = _RANKS.index(match[2]) if match[2] else type.rank
            return self.value(Type(type.kind if match[1] == "T" else match[1], rank))

        chosen = re.sub(
            r"<([^<>]*\|[^<>]*)>", lambda m: self.random.choice(m[1].split("|")), template
        )
        return self.let(type, re.sub(r"\{(\w+)([.:]*)\}", operand, chosen))

    # Each of the following writes code that gives a value of `type`, and returns its name.

    def compute(self, type):
        topics = [topic for topic in TOPICS if type != KEY and _templates(topic, type)]
        if not topics or self.random.random() < 0.5:
            return self.filled(self.random.choice(ELEMENTWISE[type.kind]), type)
        topic = self.random.choice(topics + [self.theme] * 3 * (self.theme in topics))
        return self.filled(self.random.choice(_templates(topic, type)), type)

    def of_theme(self, type):
        own = _templates(self.theme, type) if self.theme in TOPICS else ELEMENTWISE[type.kind][3:]
        return self.filled(self.random.choice(own), type)

    def selects(self, type):
        """Several on one condition, of which a later one may read an earlier one."""
        rank = self.random.choice([0, 0, type.rank, min(type.rank, 1)])
        flag = self.value(Type("bool", rank))
        for _ in range(self.random.choice([1, 1, 2, 3])):
            condition = self.random.choice(DISGUISES).format(flag)
            if 0 < rank < type.rank:
                condition = f"({condition})[:, None]"
            if type.rank and self.random.random() < 0.3:
                condition = f"jnp.broadcast_to({condition}, {type.shape})"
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

    def constraint(self, type):
        axes = ", ".join(self.random.sample(["'x'", "'y'", "None"], type.rank))
        return self.let(type, f"lax.with_sharding_constraint({self.value(type)}, sharding({axes}))")

    def _mapped(self, type, transform, make, own=()):
        """Every condition inside differs between lanes. `own` has further values to read."""
        result = Type(type.kind, type.rank - 1)
        inputs = [FLAG, INDEX, Type("exact", 1), result]
        operands = self.values([Type(t.kind, t.rank + 1) for t in inputs])
        operands.append(f"random.split({self.existing(KEY)}, {LANES})")
        name, parameters = self.name("f"), self.parameters([*inputs, KEY])
        with self.scope(name, parameters):
            shared = {n: t for n, t in self.visible.items() if t not in (FLAG, INDEX, KEY)}
            self.visible = shared | parameters
            for each, expression in own:
                self.let(each, expression.format(self.existing(each)))
            self.write(f"return {_tuple(self.results([result], 3, make))}")
        return self.assign([type], f"{transform.format(name)}({', '.join(operands)})")[0]

    def lanes(self, type, make=None):
        """Control flow under `vmap`."""
        with self.transformed("constraint"):
            flow = self.one_of({"cond": 4, "switch": 2, "while_loop": 2, "scan": 1, "selects": 1})
            return self._mapped(type, "jax.vmap({})", make or flow)

    def per_device(self, type):
        """Where `y` stays automatic, a branch of the original's own could deadlock."""
        axes = self.random.choice(["xy", "x"])
        branches = ("cond", "switch", "while_loop") * (axes == "x")
        own = [(Type("rough"), "lax.pmean({}, 'x')"), (Type("int", 1), "lax.psum({}, 'x')")]
        with self.transformed("constraint", "gradient", *branches):
            return self._mapped(type, f"per_device({{}}, '{axes}')", self.selects, own)

    def gradient(self, type, result=None, make=None):
        result = result or Type(self.random.choice(_DIFFERENTIABLE), self.random.randint(0, 2))
        point, weights = self.values([Type("exact", type.rank), Type("exact", 2)])
        with self.transformed("while_loop", "gradient", "barrier"):
            (self.variable,) = parameters = self.parameters([Type("exact", type.rank)])
            function = self.function(parameters, [result], fuel=3, make=make)
        return self.let(type, f"pulled_back(lambda x: {function}(x)[0], {point}, {weights})")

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
        with self.transformed():
            return self._applied(type, 1, "jax.checkpoint({})({})")

    def while_loop(self, type):
        """A counter ends it, if its other condition or an uneven step does not do so before."""
        types = [type, *self.types(0, 2)]
        start, limit = self.values(types), self.random.choice(["0", "3", "6", *["({} & 3)"] * 3])
        limit = limit.format(self.existing(INDEX))
        test, body, carried = self.name("test"), self.name("body"), self.parameters(types)
        with self.scope(test, {"i": INDEX} | carried), self.transformed():
            self.fuel = 1
            also = f" & {self.value(FLAG)}" if self.random.random() < 0.4 else ""
            self.write(f"return (i < {limit}){also}")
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

    def scan(self, type, make=None):
        """A stacked matrix is often transposed, as a batch of rollouts is."""
        read, written = (Type(self.random.choice(NUMBERS), self.random.randint(0, 1)) for _ in "rw")
        is_stacked = type.rank > 0 and (bool(make) or self.random.random() < 0.7)
        carried, written = (read, Type(type.kind, type.rank - 1)) if is_stacked else (type, written)
        start, sequence = self.values([carried, Type(read.kind, read.rank + 1)])
        body = self.function(self.parameters([carried, read]), [carried, written], 2, make)
        scan = f"lax.scan({body}, {start}, {sequence}, reverse={self.random.random() < 0.3})"
        name = self.assign([carried, Type(written.kind, written.rank + 1)], scan)[is_stacked]
        is_transposed = is_stacked and type.rank == 2 and self.random.random() < 0.7
        return self.let(type, f"{name}.T") if is_transposed else name


def _tuple(items):
    return f"({', '.join(items)},)"
