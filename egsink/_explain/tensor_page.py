"""The page's section on StableHLO: the changes, and then Python, input and output side by side.

Rows are linked by `data-in`, a line of the input, and by `data-py`, a line of Python.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from html import escape

from egsink._base.positions import place
from egsink._explain.listings import function_lines
from egsink._explain.model import ChangeNote, Explanation, FunctionNotes, Source
from egsink._explain.text import change_sentence

CONTEXT_LINES = 2
MAX_LINE_WIDTH = 400
"""Constants can be megabytes long."""


def tensor_section(explanation: Explanation, functions: list[FunctionNotes], headers: str) -> str:
    changes = [change for notes in functions for change in notes.changes]
    changes.sort(key=lambda change: (change.refused is not None, -change.saved))
    section = _Section(explanation, changes)
    panes = {
        "Python": "".join(section.python()),
        "Input": "".join(section.input(functions)),
        "Output": "".join(section.output()),
    }
    shown = "".join(
        f'<div><h3>{title}</h3><div class="pane">{rows}</div></div>'
        for title, rows in panes.items()
        if rows
    )
    items = "".join(map(section.item, changes)) or "<li>No change was found that pays.</li>"
    return (
        f'<section class="tensors">{headers}<ol>{items}</ol>'
        "<p>Click a change or a line to find it in each listing.</p>"
        f'<div class="panes">{shown}</div></section>'
    )


class _Section:
    def __init__(self, explanation: Explanation, changes: list[ChangeNote]) -> None:
        self._explanation, self._changes = explanation, changes
        named = [*(change.source for change in changes), *explanation.sources.values()]
        self._named: dict[str, set[int]] = defaultdict(set)
        """By file, those with the largest changes first."""
        for source in named:
            if source and source.text is not None:
                self._named[source.file].add(source.line)
        self._numbers = {file: number for number, file in enumerate(self._named)}

    def _links(self, line: int, source: Source | None) -> str:
        links = f' data-in="{line}"' * bool(line)
        if source and source.text is not None:
            links += f' data-py="{self._numbers[source.file]}:{source.line}"'
        return links

    def item(self, change: ChangeNote) -> str:
        links = self._links(change.line, change.source)
        return (
            f'<li tabindex="0" data-fate="{_fate([change])}"{links}>'
            f"{escape(change_sentence(change))}</li>"
        )

    def python(self) -> Iterator[str]:
        changes = defaultdict(list)
        for change in self._changes:
            if change.source:
                changes[change.source.file, change.source.line].append(change)
        for file, named in self._named.items():
            lines = self._explanation.files[file]
            near = {n + k for n in named for k in range(-CONTEXT_LINES, CONTEXT_LINES + 1)}
            for n in sorted(near.intersection(range(1, len(lines) + 1))):
                if n == 1 or n - 1 not in near:
                    yield f'<h4 title="{escape(file)}">{escape(place(file, n))}</h4>'
                links = f' data-py="{self._numbers[file]}:{n}"' * (n in named)
                yield _row(n, lines[n - 1], links, changes.get((file, n), ()))

    def input(self, functions: list[FunctionNotes]) -> Iterator[str]:
        explanation, changes = self._explanation, defaultdict(list)
        for change in self._changes:
            changes[change.line].append(change)
        source, lines = explanation.input.text.split("\n"), dict[int, str]()
        for notes in functions:
            lines |= function_lines(source, *explanation.input.spans[notes.line])
        for n, text in lines.items():
            yield _row(n, text, self._links(n, explanation.sources.get(n)), changes.get(n, ()))

    def output(self) -> Iterator[str]:
        explanation = self._explanation
        source, origins = explanation.output.text.split("\n"), explanation.output.origins
        changed = {change.line for change in self._changes if change.refused is None}
        last = 0
        for first in sorted(origins):
            if first > last:
                lines = function_lines(source, first, first + 1)
                last = max(lines)
                for n, text in lines.items():
                    origin = origins.get(n, 0)
                    links = self._links(origin, explanation.sources.get(origin))
                    yield _row(n, text, links + ' data-fate="rewritten"' * (origin in changed), ())


def _fate(changes: Iterable[ChangeNote]) -> str:
    return "rewritten" if any(change.refused is None for change in changes) else "refused"


def _row(number: int, text: str, links: str, changes: Iterable[ChangeNote]) -> str:
    said = "".join(
        f'<p data-fate="{_fate([change])}">{escape(change_sentence(change))}</p>'
        for change in changes
    )
    fate = f' data-fate="{_fate(changes)}"' * bool(said)
    code = escape(text[:MAX_LINE_WIDTH]) + "&hellip;" * (len(text) > MAX_LINE_WIDTH)
    return f'<div class="row"{links}{fate}><i>{number}</i><code>{code}</code></div>{said}'
