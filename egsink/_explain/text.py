"""An explanation as text for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from itertools import groupby

from egsink._base.positions import place
from egsink._explain.model import ChangeNote, Explanation, FunctionNotes, OpNote, Reason, RegionNote
from egsink._explain.naming import number

MAX_SOURCE_WIDTH = 92
MAX_WRITERS = 6
MAX_RULES = 3

_VERDICTS = {
    "no-rule": "",
    "guard": "refused",
    "near-miss": "nearly matched",
    "budget": "out of budget",
    "cost": "lost on cost",
    "undescribed": "not described",
}


def as_text(explanation: Explanation, line: int | None = None) -> str:
    """With `line`, all that is known of its ops. Otherwise, the gist for every op."""
    source = explanation.input.text.split("\n")
    parts = [
        "\n".join(_function(notes, source, line))
        if notes.optimizer == "core"
        else "\n".join(_tensor_function(notes, explanation, source, line))
        for notes in explanation.functions
        if notes.changes or line or not notes.inlined
    ]
    return "\n\n".join(parts or [f"{explanation.file}: no function has a body"]) + "\n"


def headline(notes: FunctionNotes) -> str:
    if notes.skipped is not None:
        return f"left as it is: {notes.skipped}"
    if notes.inlined:
        return "part of its callers"
    rounds = f", {len(notes.growth)} round{'' if len(notes.growth) == 1 else 's'}"
    return (
        f"cost {number(notes.cost_before)} -> {number(notes.cost_after)},"
        f" ops {notes.size_before} -> {notes.size_after}"
        + rounds * (notes.optimizer == "core")
        + ("" if notes.stopped == "saturated" else f", stopped: {notes.stopped}")
    )


def change_sentence(change: ChangeNote) -> str:
    amount = f"{number(round(abs(change.saved)))} ({abs(change.share):.1%})"
    if change.refused is None:
        return f"{change.text} [{change.rule}]; {'saves' if change.saved >= 0 else 'adds'} {amount}"
    return f"refused: {change.text} [{change.rule}]; could save {amount}, but {change.refused}"


def sentences(note: OpNote, *, in_full: bool) -> Iterator[str]:
    if note.change is not None:
        is_cut = len(note.rules) > MAX_RULES and not in_full
        names = [*note.rules[:MAX_RULES], "..."] if is_cut else note.rules
        rules = f" [{', '.join(names)}]" if names else ""
        gain = "saves" if note.saved >= 0 else "adds"
        yield f"{note.change}{rules}; {gain} {number(abs(note.saved))}"
    told = set()
    for reason in note.reasons:
        if in_full or not (reason.minor or reason.kind == "no-rule" or reason.text in told):
            told.add(reason.text)
            yield _reason(reason, "stayed" if note.change is None else "no further", in_full)
    if note.fate == "removed" and not in_full:
        return
    if note.regions and in_full:
        yield f"goes first to {' or '.join(note.entry_successors)}"
        yield from map(_region, note.regions)
    elif note.regions:
        yield "; ".join(
            [f"flow: -> {' | '.join(note.entry_successors)}", *map(_flow, note.regions)]
        )
    if note.last_writers:
        writers = [
            "the caller" if writer.op == "entry" else f"{writer.op} on line {writer.line}"
            for writer in note.last_writers
        ]
        if len(writers) > MAX_WRITERS and not in_full:
            writers[MAX_WRITERS - 1 :] = [f"and {len(writers) - MAX_WRITERS + 1} more"]
        yield f"possible last writers: {', '.join(writers)}"


def _function(notes: FunctionNotes, source: list[str], line: int | None) -> Iterator[str]:
    yield f"{notes.name} on line {notes.line}: {headline(notes)}"
    if line in (None, notes.line):
        yield from (f"{'':8}{(_region if line else _flow)(block)}" for block in notes.blocks)
    shown = [note for note in notes.ops if line in (None, note.line)]
    for note in shown:
        if said := list(sentences(note, in_full=line is not None)):
            yield _quote(source, note.line)
            yield from (f"{'':10}{sentence}" for sentence in said)
    if line is None:
        lines = [n.line for n in shown if any(reason.kind == "no-rule" for reason in n.reasons)]
        if lines:
            summary, indent = f"no rule matched on {_ranges(lines)}", " " * 8
            yield textwrap.fill(
                summary,
                100,
                initial_indent=indent,
                subsequent_indent=indent,
                break_on_hyphens=False,
            )
    elif not shown and line != notes.line and notes.skipped is None:
        yield _quote(source, line)
        yield f"{'':10}no rule places it: it is a constant, a terminator, or part of an opaque op"


def _tensor_function(
    notes: FunctionNotes, explanation: Explanation, source: list[str], line: int | None
) -> Iterator[str]:
    yield f"{notes.name} on line {notes.line}: {headline(notes)}"
    for n, changes in groupby(notes.changes, key=lambda change: change.line):
        yield _quote(source, n)
        for change in changes:
            yield f"{'':10}{change_sentence(change)}"
            if change.source and change.source.text:
                yield f"{'':12}| {_shortened(change.source.text)}"
    first, last = explanation.input.spans[notes.line]
    if line is None or not first < line <= last:
        return
    if all(change.line != line for change in notes.changes):
        yield _quote(source, line)
        yield f"{'':10}no change starts here, though it may move or go with that of another op"
    if named := explanation.sources.get(line):
        yield f"{'':10}comes from {place(named.file, named.line)}"
    if made := [n for n, origin in explanation.output.origins.items() if origin == line]:
        yield f"{'':10}gives {_ranges(made)} of the output"


def _quote(source: list[str], line: int) -> str:
    return f"{line:>6}  {_shortened(source[line - 1].strip())}"


def _shortened(text: str) -> str:
    return text[: MAX_SOURCE_WIDTH - 3] + "..." if len(text) > MAX_SOURCE_WIDTH else text


def _reason(reason: Reason, outcome: str, in_full: bool) -> str:
    opening = ", ".join(filter(None, ("also" if reason.minor else outcome, _VERDICTS[reason.kind])))
    guard = f" {reason.guard}" if in_full and reason.guard else ""
    rules = f" [{', '.join(reason.rules)}{guard}]" if reason.rules else ""
    return f"{opening}: {reason.text}{rules}"


def _flow(region: RegionNote) -> str:
    upper = "*" if region.upper is None else region.upper
    return f"{region.name} [{region.lower}..{upper}] -> {' | '.join(region.successors)}"


def _region(region: RegionNote) -> str:
    lower, upper = region.lower, region.upper
    if lower == upper:
        runs = {0: "never runs", 1: "runs once"}.get(lower, f"runs {lower} times")
    else:
        runs = f"runs {lower} or more times" if upper is None else f"runs {lower} to {upper} times"
    return f"{region.name}: {runs}, then goes to {' or '.join(region.successors)}"


def _ranges(lines: list[int]) -> str:
    spans: list[list[int]] = []
    for line in sorted(set(lines)):
        if spans and spans[-1][-1] == line - 1:
            spans[-1][1:] = [line]
        else:
            spans.append([line])
    noun = "line" if len(set(lines)) == 1 else "lines"
    return f"{noun} {', '.join('-'.join(map(str, span)) for span in spans)}"
