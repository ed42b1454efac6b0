"""Compiles patterns. egglog finds the ops of a match, and a test then takes their parts apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from egsink._dataflow.attributes import Dictionary, Struct
from egsink._dataflow.bodies import NAMED_BODIES
from egsink._dataflow.nodes import Node, counting, splat
from egsink._dataflow.types import Type
from egsink._format3.functions import is_counter, same
from egsink._format3.site import NODES, Variables
from egsink._format3.syntax import NOT_LITERAL, Syntax, is_op, literal
from egsink._rulebook.sexp import Expression, Form, form, head, show, split_options

Test = Callable[[Any, Variables], bool]
"""Whether a value fits. It binds the pattern's variables."""
MAX_OPS = 12
MAX_PATTERNS = 3
"""Both are for the query of one rule, which may match each combination of its patterns."""
_CONTROL = ("if", "for", "carry", "stacked", "result", "sliced")
_DATA = ("[", "{", "tensor", "Struct", "Array", "Integer", "Int", "Float", "body")


def is_pattern(written: Expression) -> bool:
    """Whether egglog has to find it."""
    while head(written) in ("=", "typed") and len(written) == 3:
        written = written[2 if head(written) == "=" else 1]
    return is_op(written) or head(written) in _CONTROL


def ops_named(written: Expression) -> Iterator[str]:
    """What a program must have for a pattern to match, by the names that `spelling` gives."""
    name = head(written)
    if name not in ("=", "typed", "op", "sliced") and is_pattern(written):
        yield name
    for part in written[1:] if name else ():
        yield from ops_named(part)


def spelling(node: Node) -> tuple[str, list[Node]] | None:
    """Its name and operands, as patterns have them."""
    role, operands = node.role, node.operands
    if role in ("result", "stacked"):
        return role, operands
    if role == "variable":
        return "carry", operands
    if role == "choice" and len(operands) == 3:
        selector = operands[0].operands[0]
        if selector.kind.type.element == "i1":
            return "if", [selector, *operands[1:]]
        if selector.kind.name == "stablehlo.convert" and selector.kind.operands[0].element == "i1":
            return "if", [selector.operands[0], operands[2], operands[1]]
    if role == "final" and node.variable and (loop := counting(operands[0])):
        arguments = loop.counter.arguments[1], node.variable.arguments[1]
        return "for", [loop.lower, loop.upper, loop.step, *arguments, *node.variable.operands]
    return (
        (node.kind.name, operands) if node.kind.template.name and node.kind.is_matchable else None
    )


class Patterns:
    def __init__(self, syntax: Syntax, bound: set[str]) -> None:
        """`bound` gains the variables that the patterns bind."""
        self._syntax = syntax
        self._bound = bound
        self._atoms: list[tuple[str, int, str, str]] = []
        self._classes: dict[str, str] = {}
        """By the rule's variable, that of egglog."""
        self._count = 0
        self._roots: list[tuple[str, Expression]] = []
        """The class of each pattern of the query."""
        self.width = 0
        """How many ops the query has."""

    def query(self) -> str:
        """On the tables of `egsink/_tensor/egraph.py`. The ops are `n0`, `n1` and so on."""
        self._check_joined()
        counts = Counter(atom[3] for atom in self._atoms)
        kept = [atom for atom in self._atoms if atom[0] == "op" or counts[atom[3]] > 1]
        order = dict.fromkeys(atom[3] for atom in kept)
        names = {eclass: f"c{k}" for k, eclass in enumerate(order)}
        return " ".join(f"({table} n{slot} {x} {names[c]})" for table, slot, x, c in kept)

    def root(self, name: str, written: Expression) -> Test:
        """For `(= NAME PATTERN)` in a query. The test ignores the value that it is given."""
        self._roots.append((eclass := self._class_of(name), written))
        return self._named(name, written, eclass)

    def _check_joined(self) -> None:
        read = {eclass for table, _, _, eclass in self._atoms if table == "operand"}
        tops = [written for eclass, written in self._roots if eclass not in read]
        if len(tops) > MAX_PATTERNS:
            cause = f"a rule has at most {MAX_PATTERNS} patterns that are no operand of another"
            raise self._syntax.error(cause, tops[MAX_PATTERNS])
        joined: set[object] = {0}
        for _, slot, _, eclass in self._atoms * len(self._roots) * MAX_OPS:
            if slot in joined or eclass in joined:
                joined |= {slot, eclass}
        for eclass, written in self._roots:
            if eclass not in joined:
                raise self._syntax.error("this pattern shares no value with the first", written)

    def data(self, written: Expression) -> Test:
        """Of a pattern without ops."""
        return self.any(written, None)

    def _class_of(self, name: str | None = None) -> str:
        self._count += 1
        fresh = f"v{self._count}"
        return fresh if name in (None, "_") else self._classes.setdefault(name or "", fresh)

    def any(self, written: Expression, eclass: str | None) -> Test:
        """`eclass` is egglog's variable for the value, where ops may be matched."""
        if isinstance(written, str):
            return self._atom(written)
        name, syntax = head(written), self._syntax
        if name == "=":
            variable, pattern = syntax.expect(written, "NAME PATTERN")
            return self._named(syntax.name(variable), pattern, eclass)
        if name == "typed":
            value, type = syntax.expect(written, "VALUE TYPE")
            return _both(self.any(value, eclass), self._typed({":type": type}))
        if name == "Splat":
            return self._splat(written)
        if name in _DATA:
            return self._data(name, written)
        if not is_pattern(written):
            raise syntax.error("expected a pattern; compute in :when, with (= NAME ...)", written)
        if eclass is None:
            raise syntax.error("an op can only be matched in the query, as a value", written)
        return self._node(written, eclass)

    def _atom(self, atom: str) -> Test:
        if atom == "_":
            return lambda value, variables: True
        if (constant := literal(atom)) is not NOT_LITERAL:
            return lambda value, variables: same(value, constant)
        if self._syntax.name(atom) in self._bound:
            return lambda value, variables: same(value, variables[atom])
        self._bound.add(atom)

        def bind(value: Any, variables: Variables) -> bool:
            variables[atom] = value
            return True

        return bind

    def _named(self, name: str, written: Expression, eclass: str | None) -> Test:
        slot = self.width
        if eclass is not None and name != "_":
            self._classes.setdefault(name, eclass)
        inner = self.any(written, eclass)
        bind = self._atom(name)
        if not is_pattern(written):
            return _both(inner, bind)
        return lambda value, variables: (
            inner(value, variables) and bind(variables[NODES][slot], variables)
        )

    def _typed(self, options: dict[str, Expression]) -> Test:
        test = self.data(options.get(":type", "_"))
        return lambda node, variables: isinstance(node, Node) and test(node.kind.type, variables)

    def _splat(self, written: Form) -> Test:
        items, options = split_options(written[1:], written, self._syntax.source, (":type",))
        if len(items) != 1:
            raise self._syntax.error("expected (Splat ELEMENT)", written)
        number, type = self.data(items[0]), self._typed(options)
        return lambda node, variables: (
            (found := splat(node)) is not None
            and number(found, variables)
            and type(node, variables)
        )

    def _data(self, name: str, written: Form) -> Test:
        syntax = self._syntax
        if name == "[":
            items, rest = syntax.split(written[1:], written)
            return _list([*map(self.data, items)], rest and self.data(rest))
        if name == "{":
            return self._dictionary(written, is_struct=False)
        if name == "body":
            (combiner,) = syntax.expect(written, "OP")
            if combiner not in NAMED_BODIES:
                syntax.entry(show(combiner), written)
            return lambda body, variables: same(body, combiner)
        if name == "tensor":
            shape, element = map(self.data, syntax.expect(written, "SHAPE ELEMENT"))
            return lambda type, variables: (
                isinstance(type, Type)
                and shape(type.shape, variables)
                and element(type.element, variables)
            )
        if name == "Struct":
            label, fields = syntax.expect(written, "NAME FIELDS")
            is_listed = head(fields) == "{"
            tests = [self.data(label)]
            tests.append(
                self._dictionary(fields, is_struct=True) if is_listed else self.data(fields)
            )
            parts = _list(tests, None)
            return lambda value, variables: (
                isinstance(value, Struct) and parts((*value,), variables)
            )
        inner = self.data(*syntax.expect(written, "VALUE"))
        kind = {"Array": tuple, "Float": float}.get(name, int)
        return lambda value, variables: isinstance(value, kind) and inner(value, variables)

    def _dictionary(self, written: Form, *, is_struct: bool) -> Test:
        entries, rest = self._syntax.entries(written)
        tests = [(key, self.data(pattern)) for key, pattern in entries.items()]
        others = rest and self.data(rest)

        def test(values: Any, variables: Variables) -> bool:
            if not isinstance(values, dict) or (rest is None and values.keys() - entries.keys()):
                return False
            for key, inner in tests:
                if not (is_struct or key in values) or not inner(values.get(key, ()), variables):
                    return False
            if rest in (None, "_"):
                return True
            left = Dictionary((k, v) for k, v in values.items() if k not in entries)
            return bool(others(left, variables))

        return test

    def _operand(self, slot: int, position: int, written: Expression) -> Test:
        named = written
        while head(named) in ("=", "typed") and len(named) == 3:
            named = named[1]
        eclass = self._class_of(named if isinstance(named, str) else None)
        self._atoms.append(("operand", slot, str(position), eclass))
        return self.any(written, eclass)

    def _node(self, written: Form, eclass: str) -> Test:
        slot, name, syntax = self.width, head(written), self._syntax
        if name == "sliced":
            return self._sliced(written, eclass)
        if slot == MAX_OPS:
            raise syntax.error(f"a rule matches at most {MAX_OPS} ops", written)
        self.width += 1
        self._atoms.append(("op", slot, f"name{slot}" if name == "op" else f'"{name}"', eclass))
        if name == "for":
            own = self._loop(slot, written)
        elif name == "result":
            number, op = syntax.expect(written, "POSITION OP")
            position, inner = self.data(number), self._operand(slot, 0, op)
            own = _both(lambda node, variables: position(node.kind.position, variables), inner)
        elif name in _CONTROL:
            own = self._operands(slot, *syntax.split(written[1:], written))
        else:
            own = self._op(slot, written)
        return lambda value, variables: own(variables[NODES][slot], variables)

    def _sliced(self, written: Form, eclass: str) -> Test:
        """The row that a scan reads of one of its inputs."""
        stack, index = self._syntax.expect(written, "STACK COUNTER")
        read = form("stablehlo.dynamic_slice", form("{", "&", "_"), stack, index, "&", "_")
        row, slot = form("stablehlo.reshape", read), self.width
        row.offset = read.offset = written.offset
        test = self._node(row, eclass)
        return lambda value, variables: (
            test(value, variables) and _is_row(*variables[NODES][slot : slot + 2])
        )

    def _operands(self, slot: int, items: list[Expression], rest: Expression | None) -> Test:
        tests = [self._operand(slot, position, item) for position, item in enumerate(items)]
        test = _list(tests, self.data(rest) if rest else None)

        def on_operands(node: Node, variables: Variables) -> bool:
            found = spelling(node)
            return found is not None and test((*found[1],), variables)

        return on_operands

    def _op(self, slot: int, written: Form) -> Test:
        op = self._syntax.op(written, (":type",))
        name = self.data(op.name)
        listed = op.attributes or Form(["{"])
        attributes, keys = self.data(listed), self._syntax.entries(listed)[0].keys()
        operands, type = (
            self._operands(slot, *self._syntax.split(op.operands, written)),
            self._typed(op.options),
        )

        def test(node: Node, variables: Variables) -> bool:
            kind = node.kind
            # What a rule builds would lose the attributes that a user gave the op.
            if not kind.template.name or (
                kind.template.attributes and keys.isdisjoint(kind.template.attributes)
            ):
                return False
            return (
                name(kind.name, variables)
                and attributes(kind.values, variables)
                and operands(node, variables)
                and type(node, variables)
            )

        return test

    def _loop(self, slot: int, written: Form) -> Test:
        names, outer, nexts = self._syntax.loop(written)
        if len(nexts) != 1:
            raise self._syntax.error("a 'for' in a query matches one variable of its loop", written)
        before = self._bound | {*names}
        test = self._operands(slot, [*outer[:3], *names, outer[3], *nexts], None)
        invariants = self._bound - before

        def is_outside(value: Any, loop: Node) -> bool:
            if type(value) is tuple:
                return all(is_outside(each, loop) for each in value)
            return not isinstance(value, Node) or value.scope.encloses(loop.scope)

        return lambda node, variables: (
            test(node, variables) and all(is_outside(variables[name], node) for name in invariants)
        )


def _is_row(row: Node, read: Node) -> bool:
    """The other indices do not matter, as they are clamped."""
    stack, index, *_ = read.operands
    shape, loop = stack.kind.type.shape[1:], index.scope.holder
    is_whole = row.kind.type.shape == shape and read.kind.type.shape == (1, *shape)
    return is_whole and is_counter(index) and loop is not None and stack.scope.encloses(loop.scope)


def _both(first: Test, second: Test) -> Test:
    return lambda value, variables: first(value, variables) and second(value, variables)


def _list(tests: list[Test], rest: Test | None) -> Test:
    count = len(tests)

    def test(items: Any, variables: Variables) -> bool:
        if type(items) is not tuple or len(items) < count or (rest is None and len(items) > count):
            return False
        for inner, item in zip(tests, items, strict=False):
            if not inner(item, variables):
                return False
        return rest is None or rest(items[count:], variables)

    return test
