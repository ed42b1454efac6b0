"""States the names, attributes and shapes by which rules of format 2 know ops and types."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection

from egsink._analysis.identity import captured_values, structure
from egsink._dialects.conditions import is_tensor
from egsink._dialects.description import Description
from egsink._terms import data
from egsink._terms.data import Data
from egsink._terms.terms import ROLE_NUMBERS, Kind, Terms
from egsink_mlir import types
from egsink_mlir.implied import without_implied
from egsink_mlir.ir import Op

EVERY_OP = "every op"
"""Among the names that rules read, it asks for all ops. The built-in rules need only tensors'."""
REGIONS = "regions"
"""The key under which the regions of an op stand among its attributes."""
MAX_ATTRIBUTES = 12
"""Matching some of them takes a row for each subset."""
_PLAIN_TEXT = re.compile(r"[!-~]([ -~]{0,200}[!-~])?")
_KEY = re.compile(r"[\w.$]+", re.ASCII)


class Spellings:
    def __init__(self, terms: Terms, named: Collection[str], type: Callable[[str], int]) -> None:
        self._terms = terms
        self._named = named
        self._type = type
        self._ids: dict[Data, int] = {data.NIL: 0}
        self._shaped: set[int] = set()
        self._labels: dict[object, str] = {}
        self.hidden: dict[str, str | Kind] = {}
        """By label: an attribute that is too long to show, or the kind that has some regions."""
        self.names: set[str] = set()
        """Of the ops that are spelled out."""
        self._made: set[tuple[object, ...]] = set()
        self.properties: set[tuple[str, str]] = set()
        """Each op's name with each key that the input has as its property."""

    def shaped_type(self, text: str) -> int | None:
        """Its number, if it is known by its shape and element alone."""
        found = types.shaped(text)
        if found is None or found.shape is None:
            return None
        shape = [data.DYNAMIC if size is None else size for size in found.shape]
        if data.shaped_text(found.kind, shape, found.element) != text or len(shape) > 64:
            return None
        number = data.shaped_number(found.kind, shape, element := self._type(found.element))
        if number in self._shaped:
            return None
        self.state_shape(number, found.kind, shape, element)
        return number

    def state_shape(self, number: int, kind: str, shape: list[int], element: int) -> None:
        self._shaped.add(number)
        if "Type" in self._named and (kind != "memref" or '"memref"' in self._named):
            self._terms.state("input-type", number, kind, self._id(data.listed(shape)), element)

    def state_op(self, kind: Kind, op: Op, description: Description, *, is_shared: bool) -> None:
        """With `is_shared`, an equal op that a rule builds gets this kind."""
        is_named = description.pointwise or f'"{op.name}"' in self._named
        is_on_tensors = any(is_tensor(result.type) for result in op.results)
        is_wanted = EVERY_OP in self._named or (is_named and is_on_tensors)
        if "spelled" not in self._named or not is_wanted or not description.described:
            return
        stated = without_implied(op) if op.regions else op
        texts = stated.properties | stated.attributes
        if len(texts) > MAX_ATTRIBUTES or not all(map(_KEY.fullmatch, [op.name, *texts])):
            return
        values = {key: data.read_attribute(text) or self._text(text) for key, text in texts.items()}
        if stated.regions:
            if REGIONS in values or captured_values(op):
                return
            values[REGIONS] = self._label(structure(op, op.operands), kind)
        results = self._id(data.listed([self._type(result.type) for result in op.results]))
        attributes, role = self._id(data.dictionary(values)), ROLE_NUMBERS[kind.role]
        self._terms.state("input-spelled", kind.id, op.name, results, attributes, role)
        self.names.add(op.name)
        if is_shared:
            operands = self._id(data.listed([self._type(value.type) for value in op.operands]))
            # Two kinds may be spelled alike, as with a key among properties and among attributes.
            if (row := (op.name, kind.type, results, operands, attributes)) not in self._made:
                self._made.add(row)
                self._terms.state("input-made", kind.id, *row)
        self.properties.update((op.name, key) for key in op.properties)
        if description.pointwise and not op.attributes:
            self._terms.state("pointwise", kind.id, len(description.updates))

    def _text(self, text: str) -> Data:
        return ("Text", text) if _PLAIN_TEXT.fullmatch(text) else self._label(text, text)

    def _label(self, key: object, hidden: str | Kind) -> Data:
        label = self._labels.setdefault(key, f"?{len(self._labels)}")
        self.hidden.setdefault(label, hidden)
        return "Text", label

    def _id(self, value: Data) -> int:
        if value not in self._ids:
            name, *parts = value
            columns = [self._id(part) if isinstance(part, tuple) else part for part in parts]
            self._ids[value] = len(self._ids)
            self._terms.state(f"input-{name.lower()}", self._ids[value], *columns)
        return self._ids[value]
