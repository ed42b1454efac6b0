"""The one exception family of egsink, and how a fault in a user's file is shown."""

from __future__ import annotations


class Error(Exception):
    """Base of every error that egsink raises on purpose."""


class SourceError(Error):
    """A fault at a place in a user's text. Lines and columns count from 1."""

    def __init__(self, cause: str, file: str, line: int, column: int, excerpt: str = "") -> None:
        super().__init__(cause, file, line, column, excerpt)
        self.cause = cause
        self.file = file
        self.line = line
        self.column = column
        self.excerpt = excerpt

    @classmethod
    def at(cls, cause: str, file: str, text: str, offset: int) -> SourceError:
        """The error for a character offset into `text`."""
        start = text.rfind("\n", 0, offset) + 1
        end = text.find("\n", offset)
        excerpt = text[start : end if end >= 0 else len(text)].rstrip("\r")
        return cls(cause, file, text.count("\n", 0, offset) + 1, offset - start + 1, excerpt)

    def __str__(self) -> str:
        head = f"{self.file}:{self.line}:{self.column}: error: {self.cause}"
        if not self.excerpt:
            return head
        first = max(0, self.column - 100)
        shown = self.excerpt[first : self.column + 100]
        indent = "".join(c if c == "\t" else " " for c in shown[: self.column - 1 - first])
        return f"{head}\n{shown}\n{indent}^"
