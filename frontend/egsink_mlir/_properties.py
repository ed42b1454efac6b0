"""The kinds of property that an op can declare, and how each looks in a custom form."""

from __future__ import annotations

import re
from collections.abc import Collection

from . import _literals, attributes
from ._brackets import Fault
from ._scanner import QUOTED, WORD, Scanner


class Lossy(Exception):
    """The custom form would lose something, so the op is printed generically."""


class Kind:
    """Any attribute, written in full. `default` is the text that is left out of the IR."""

    def __init__(self, default: str | None = None) -> None:
        self.default = default

    def starts(self, scanner: Scanner) -> bool:
        """Whether the property is next, for one that opens an optional part."""
        raise NotImplementedError

    def read(self, scanner: Scanner) -> str:
        return scanner.attribute()

    def write(self, text: str) -> str:
        return text

    def normal(self, text: str) -> str:
        """The one spelling of an attribute that came in full."""
        return text

    def allows(self, text: str) -> bool:
        """False only for text that is surely wrong."""
        return True


class Unit(Kind):
    """Has no text of its own: the keyword beside it says that it is there."""

    def read(self, scanner: Scanner) -> str:
        return "unit"

    def write(self, text: str) -> str:
        if text != "unit":
            raise Lossy
        return ""


class _String(Kind):
    def starts(self, scanner: Scanner) -> bool:
        return scanner.at('"')

    def read(self, scanner: Scanner) -> str:
        return scanner.string()

    def write(self, text: str) -> str:
        if not QUOTED.fullmatch(text):
            raise Lossy
        return text


class _SymbolName(Kind):
    """`"f"`, written as `@f`."""

    def starts(self, scanner: Scanner) -> bool:
        return scanner.at("@")

    def read(self, scanner: Scanner) -> str:
        name = scanner.symbol()[1:]
        return name if name.startswith('"') else f'"{name}"'

    def write(self, text: str) -> str:
        return _literals.symbol("@" + STRING.write(text))


class _SymbolReference(Kind):
    def read(self, scanner: Scanner) -> str:
        return scanner.symbol()

    def write(self, text: str) -> str:
        if not text.startswith("@") or "::" in text:
            raise Lossy
        return text


class Integer(Kind):
    """An integer whose type goes without saying."""

    def __init__(self, type: str) -> None:
        super().__init__()
        self.type = type

    def read(self, scanner: Scanner) -> str:
        return scanner.spelled(
            scanner.position, _literals.number, str(scanner.integer()), self.type
        )

    def write(self, text: str) -> str:
        literal, _, type = text.partition(" : ")
        if type != self.type:
            raise Lossy
        return literal


class DenseArray(Kind):
    """`array<i64: 1, 2>`, written as `[1, 2]`."""

    def __init__(self, type: str) -> None:
        super().__init__()
        self.type = type

    def read(self, scanner: Scanner) -> str:
        if scanner.at("#"):
            return scanner.attribute()
        bits = int(self.type[1:])
        return _literals.dense_array(
            self.type, scanner.enclosed("[]", lambda: scanner.integer(bits))
        )

    def write(self, text: str) -> str:
        return str(self.items(text))

    def items(self, text: str) -> list[int]:
        items = attributes.dense_array(text)
        if items is None or not text.startswith((f"array<{self.type}:", f"array<{self.type}>")):
            raise Lossy
        return items


class Keywords(Kind):
    """One of a few attributes, each written as a keyword."""

    def __init__(self, texts: dict[str, str], default: str | None = None) -> None:
        super().__init__(default and texts[default])
        self.texts = texts
        self._keywords = {text: keyword for keyword, text in texts.items()}

    def starts(self, scanner: Scanner) -> bool:
        return scanner.peek_word() in self.texts

    def read(self, scanner: Scanner) -> str:
        start = scanner.position
        keyword = scanner.match(WORD) or (scanner.match(QUOTED) or "")[1:-1]
        if keyword not in self.texts:
            raise Fault(f"expected one of: {', '.join(self.texts)}", start)
        return self.texts[keyword]

    def write(self, text: str) -> str:
        if text not in self._keywords:
            raise Lossy
        return self._keywords[text]


class Numbered(Keywords):
    """Keywords that stand for 0, 1, 2 and so on."""

    def __init__(self, keywords: str, type: str = "i64") -> None:
        super().__init__({word: f"{i} : {type}" for i, word in enumerate(keywords.split())})

    def allows(self, text: str) -> bool:
        return text in self._keywords


class Renumbered(Numbered):
    """Keywords of which all but the first `stable` have other numbers in MLIR 19.

    The text does not say which version wrote it, so a number must come back as a number and a
    keyword as a keyword. A keyword is held as MLIR 22's number in hex, which tells it from a
    number that was read: those are respelled in decimal.
    """

    def __init__(self, keywords: str, stable: int) -> None:
        numbers = {word: i if i < stable else hex(i) for i, word in enumerate(keywords.split())}
        Keywords.__init__(self, {word: f"{number} : i64" for word, number in numbers.items()})

    def allows(self, text: str) -> bool:
        return attributes.integer(text) in range(len(self.texts)) and text.endswith(" : i64")

    def has_keyword(self, text: str | None) -> bool:
        """Whether this attribute, or list of them, holds a keyword that no number can replace."""
        return "0x" in (text or "")


class Enum(Keywords):
    """`#vector.kind<add>`, written as `<add>`."""

    def __init__(self, name: str, keywords: str, default: str | None = None) -> None:
        super().__init__({keyword: f"{name}<{keyword}>" for keyword in keywords.split()}, default)

    def read(self, scanner: Scanner) -> str:
        if scanner.at("#"):
            return self.normal(scanner.attribute())
        scanner.expect("<")
        text = super().read(scanner)
        scanner.expect(">")
        return text

    def write(self, text: str) -> str:
        return f"<{super().write(text)}>"

    def normal(self, text: str) -> str:
        compact = "".join(text.split())
        return compact if compact in self._keywords else text


class Flags(Kind):
    """`#arith.overflow<nsw, nuw>`, written as `<nsw, nuw>`. `every` is the word for all flags."""

    def __init__(
        self, name: str, flags: str, separator: str, every: str = "", *, optional: bool = False
    ) -> None:
        super().__init__(None if optional else f"{name}<none>")
        self._name = name
        self._flags = flags.split()
        self._separator = separator
        self._every = every

    def read(self, scanner: Scanner) -> str:
        start = scanner.position
        if not scanner.at("<") and not scanner.at("#"):
            scanner.fail("'<'")
        text = scanner.attribute() if scanner.at("#") else self._name + scanner.bracketed()
        spelled = self._spelled(text)
        if spelled is None:
            raise Fault(f"expected flags out of: none, {', '.join(self._flags)}", start)
        return spelled

    def write(self, text: str) -> str:
        if self._spelled(text) is None:
            raise Lossy
        return text.removeprefix(self._name)

    def normal(self, text: str) -> str:
        return self._spelled(text) or text

    def among(self, flags: Collection[str]) -> str | None:
        """The attribute for those of these flags that it knows, if there are any."""
        known = [flag for flag in self._flags if flag in flags]
        return self._spelled(f"{self._name}<{','.join(known)}>") if known else None

    def _spelled(self, text: str) -> str | None:
        if not text.startswith(self._name + "<"):
            return None
        words = set(re.split(r"\s*,\s*", text[len(self._name) + 1 : -1].strip())) - {"none"}
        if self._every and (self._every in words or words >= set(self._flags)):
            return f"{self._name}<{self._every}>" if words <= {self._every, *self._flags} else None
        if not words <= set(self._flags):
            return None
        listed = self._separator.join(flag for flag in self._flags if flag in words)
        return f"{self._name}<{listed or 'none'}>"


ATTRIBUTE = Kind()
UNIT = Unit()
STRING = _String()
SYMBOL_NAME = _SymbolName()
SYMBOL_REFERENCE = _SymbolReference()
I32 = Integer("i32")
I64 = Integer("i64")
I32_ARRAY = DenseArray("i32")
I64_ARRAY = DenseArray("i64")
