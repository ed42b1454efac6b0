"""Which symbols mention which, in calls or in any other way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from egsink_mlir import attributes
from egsink_mlir.ir import Module, Op

# Matches may overlap: what looks like a quoted name may start at the end of a string, as in "a@".
REFERENCE = re.compile(r'@(?=("(?:[^"\\]|\\.)*"|[\w$.-]+))')


def mentions(root: Module | Op) -> Counter[str]:
    """The symbols in its ops' text, each with its `@`. One inside a string counts too."""
    return mentions_in(text for op in root.walk() for text in texts_of(op))


def texts_of(op: Op) -> Iterator[str]:
    """A type or a location may hold a symbol as well as an attribute can."""
    yield from op.properties.values()
    yield from op.attributes.values()
    yield op.location or ""
    arguments = (a for region in op.regions for block in region.blocks for a in block.arguments)
    for value in (*op.results, *arguments) if op.regions else op.results:
        yield value.type
        yield value.location or ""


def mentions_in(texts: Iterable[str]) -> Counter[str]:
    found = (name for text in texts if "@" in text for name in REFERENCE.findall(text))
    return Counter("@" + (attributes.string(name) or name) for name in found)
