"""The Python lines that a module's locations name."""

from __future__ import annotations

import os
import tokenize
from collections import defaultdict

from egsink._analysis.symbols import symbol_tables
from egsink._base.positions import Positions, Site
from egsink._dialects.registry import Dialects
from egsink._explain.model import Source
from egsink_mlir.ir import Module, Op

MAX_FILE_BYTES = 4 << 20


class Sources:
    """Make it before the module changes."""

    def __init__(self, module: Module, dialects: Dialects) -> None:
        self._folder = os.path.dirname(module.file)
        self._callers: dict[int, list[Site]] = {}
        self._positions = Positions(module.aliases, lambda line: self._callers.get(line, ()))
        self.files: dict[str, list[str]] = {}
        """The lines of each file that was named. One that cannot be read has none."""
        calls: dict[Op | None, list[Site]] = defaultdict(list)
        sites: list[Site] = []
        for table in symbol_tables(module, dialects):
            for function in table.functions:
                for op in function.walk():
                    self._callers[op.line] = calls[function]
                    if op is not function and op.location:
                        sites.append((op.location, op.line))
                    if callee := dialects.describe(op).callee:
                        calls[table.symbols.get(callee)].append((op.location, op.line))
        self.by_line = {site[1]: source for site in sites[::-1] if (source := self.of(site))}

    def of(self, site: Site) -> Source | None:
        position = self._positions.of(site)
        if position is None:
            return None
        file, line = position
        if file not in self.files:
            self.files[file] = _read(file) or _read(os.path.join(self._folder, file))
        lines = self.files[file]
        text = lines[line - 1].strip() if 0 < line <= len(lines) else None
        return Source(file=file, line=line, text=text)


def _read(file: str) -> list[str]:
    """Python files only, so that a module cannot get just any file into a page that is shared."""
    try:
        path = os.path.realpath(file)
        if path.endswith(".py") and os.path.isfile(path) and os.stat(path).st_size < MAX_FILE_BYTES:
            with tokenize.open(path) as opened:
                return [line.rstrip() for line in opened]
    except (OSError, SyntaxError, ValueError):
        pass
    return []
