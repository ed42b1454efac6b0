"""Which symbols mention which, in calls or in any other way."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from egsink_mlir import attributes
from egsink_mlir.ir import Module, Op

REFERENCE = re.compile(r'@("(?:[^"\\]|\\.)*"|[\w$.-]+)')


def mentions(root: Module | Op) -> Counter[str]:
    """The symbols in its ops' text, each with its `@`. One inside a string counts too."""
    holders = (each for op in root.walk() for each in (op.properties, op.attributes) if each)
    return mentions_in(text for holder in holders for text in holder.values())


def mentions_in(texts: Iterable[str]) -> Counter[str]:
    found = (name for text in texts if "@" in text for name in REFERENCE.findall(text))
    return Counter("@" + (attributes.string(name) or name) for name in found)
