"""An explanation as one HTML page that needs no network."""

from __future__ import annotations

import math
from collections import defaultdict
from html import escape
from importlib import resources
from string import Template

from egsink._base.positions import place
from egsink._explain.listings import function_lines, indent_of
from egsink._explain.model import Explanation, FunctionNotes, OpNote, Source
from egsink._explain.naming import number
from egsink._explain.tensor_page import tensor_section
from egsink._explain.text import headline, sentences

LINE_HEIGHT = 18
"""In pixels, as page.html has it. The links between the listings are drawn from it."""
GUTTER = 64
PLOT_WIDTH, PLOT_HEIGHT = 260, 44


def as_html(explanation: Explanation) -> str:
    functions = explanation.functions
    before = sum(notes.cost_before for notes in functions)
    after = sum(notes.cost_after for notes in functions)
    sections = [_function(notes, explanation) for notes in functions if notes.optimizer == "core"]
    legend = "" if sections else " hidden"
    if tensors := [notes for notes in functions if notes.optimizer == "tensor"]:
        headers = "".join(_header(notes) for notes in tensors if not notes.inlined)
        sections.append(tensor_section(explanation, tensors, headers))
    page = (resources.files(__package__) / "page.html").read_text(encoding="utf-8")
    return Template(page).substitute(
        file=escape(explanation.file),
        total=f"expected cost {number(before)} &rarr; {number(after)}",
        legend=legend,
        functions="\n".join(sections),
    )


def _header(notes: FunctionNotes) -> str:
    summary = escape(headline(notes)).replace("-&gt;", "&rarr;")
    return f"<header><h2>{escape(notes.name)}</h2><p>{summary}</p>{_plot(notes.growth)}</header>"


def _function(notes: FunctionNotes, explanation: Explanation) -> str:
    header, listings = _header(notes), (explanation.input, explanation.output)
    if any(notes.line not in listing.spans for listing in listings):
        return f"<section>{header}</section>"
    left, right = (
        function_lines(each.text.split("\n"), *each.spans[notes.line]) for each in listings
    )
    on_left: dict[int, list[OpNote]] = defaultdict(list)
    on_right: dict[int, list[OpNote]] = defaultdict(list)
    for note in notes.ops:
        on_left[note.line].append(note)
        for line in note.output_lines:
            on_right[line].append(note)
    costs = [
        {line: listing.costs.get(line, 0.0) for line in lines}
        for listing, lines in zip(listings, (left, right), strict=True)
    ]
    most = max(cost for side in costs for cost in side.values())
    links = "".join(
        _link(note, note.line - min(left), line - min(right))
        for note in notes.ops
        if note.fate != "stayed"
        for line in note.output_lines
    )
    height = LINE_HEIGHT * max(len(left), len(right))
    return (
        f'<section>{header}<div class="pair">'
        f"{_listing(left, costs[0], most, on_left, explanation.sources)}"
        f'<svg width="{GUTTER}" height="{height}" aria-hidden="true">{links}</svg>'
        f"{_listing(right, costs[1], most, on_right, explanation.sources)}</div></section>"
    )


def _listing(
    lines: dict[int, str],
    costs: dict[int, float],
    most: float,
    notes: dict[int, list[OpNote]],
    sources: dict[int, Source],
) -> str:
    rows = []
    for line, text in lines.items():
        cost, about = costs[line], notes.get(line, [])
        heat = math.sqrt(cost / most) if most else 0.0
        attributes, tip = f'class="line" style="--heat:{heat:.2f}"', ""
        if about:
            said = [f"expected cost {number(cost)}"]
            said += (sentence for note in about for sentence in sentences(note, in_full=False))
            said += (r.text for note in about for r in note.reasons if r.kind == "no-rule")
            if (source := sources.get(about[0].line)) and source.text:
                said.append(f"{place(source.file, source.line)}: {source.text}")
            tip = f'<div class="tip">{"".join(f"<p>{escape(s)}</p>" for s in said)}</div>'
            blamed = [n for note in about for r in note.reasons if not r.minor for n in r.blame]
            attributes += (
                f' tabindex="0" data-fate="{_mark(about[0])}" data-op="{about[0].line}"'
                f' data-blame="{" ".join(map(str, blamed))}"'
            )
        code = f"<code>{text[: indent_of(text)]}<span>{escape(text.lstrip())}</span></code>"
        rows.append(f"<div {attributes}><i>{line}</i>{code}{tip}</div>")
    return f'<div class="listing">{"".join(rows)}</div>'


def _mark(note: OpNote) -> str:
    is_refused = any(reason.kind == "guard" and not reason.minor for reason in note.reasons)
    return "refused" if note.fate == "stayed" and is_refused else note.fate


def _link(note: OpNote, left_row: int, right_row: int) -> str:
    start, end = (LINE_HEIGHT * row + LINE_HEIGHT // 2 for row in (left_row, right_row))
    curve = f"M0 {start}C{GUTTER // 2} {start} {GUTTER // 2} {end} {GUTTER} {end}"
    return f'<path d="{curve}" data-fate="{note.fate}" data-op="{note.line}"/>'


def _plot(growth: list[list[int]]) -> str:
    """Rows against iterations, with one area for each round."""
    if not growth:
        return ""
    most, step = max(map(max, growth)), PLOT_WIDTH / sum(map(len, growth))
    areas, start = [], 0
    for position, rows in enumerate(growth, 1):
        xs = [(start + iteration) * step for iteration in range(len(rows))]
        ys = [PLOT_HEIGHT * (1 - count / most) for count in rows]
        points = [(xs[0], PLOT_HEIGHT), *zip(xs, ys, strict=True), (xs[-1], PLOT_HEIGHT)]
        title = f"round {position}: {rows[0]} to {rows[-1]} rows in {len(rows) - 1} iterations"
        corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        areas.append(f'<polygon points="{corners}"><title>{title}</title></polygon>')
        start += len(rows)
    return (
        f"<figure><figcaption>e-graph rows by iteration,<br>at most {most:,}</figcaption>"
        f'<svg width="{PLOT_WIDTH}" height="{PLOT_HEIGHT}">{"".join(areas)}</svg></figure>'
    )
