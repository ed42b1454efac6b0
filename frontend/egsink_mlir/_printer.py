"""Prints ops in their custom form where that loses nothing, and in the generic form otherwise."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate

from . import _aliases, _literals
from ._brackets import Fault
from ._dialects import syntax_of
from ._forms import Body, View, types_of
from ._names import Names
from ._parser import WHOLE_PROPERTIES
from ._properties import Lossy
from ._syntax import SEGMENTS, Syntax
from .ir import Block, Module, Op, Value
from .types import function_text

_SHORT_NAMES = {
    ("builtin.module", "builtin.module"): "module",
    ("func.func", "func.return"): "return",
    ("func.func", "func.call"): "call",
}
"""By parent and op: MLIR lets these drop their dialect."""

_Task = Iterator["_Task"]
"""Prints something, and yields what must be printed before it goes on."""


def print_module(module: Module, *, generic: bool = False) -> str:
    """The module as MLIR text. Names are hints, and are made unique."""
    return "".join(_print(module, generic)[0])


def print_module_with_lines(module: Module, *, generic: bool = False) -> tuple[str, dict[Op, int]]:
    """The text, and the line of each op. An op that is only implied has its parent's line."""
    chunks, starts = _print(module, generic)
    lines = list(accumulate((chunk.count("\n") for chunk in chunks), initial=1))
    found = {op: lines[start] for op, start in starts.items()}
    for op in module.walk():
        for block in (block for region in op.regions for block in region.blocks):
            for child in block.ops:
                found.setdefault(child, found[op])
    return "".join(chunks), found


def print_op(op: Op, *, generic: bool = False) -> str:
    """One op with all inside it, and no last newline."""
    printer = _Printer([op], generic)
    printer.run()
    return "".join(printer.chunks)[:-1]


def _print(module: Module, generic: bool) -> tuple[list[str], dict[Op, int]]:
    printer = _Printer(module.ops, generic)
    printer.chunks.append("")
    printer.run()
    folder = _aliases.Folder()
    definitions = _aliases.definitions(module.aliases, folder)
    chunks = list(map(folder.fold, printer.chunks)) if definitions else printer.chunks
    chunks[0] = "".join(_aliases.needed(definitions, chunks))
    if not module.ops:
        chunks.append(
            '"builtin.module"() ({\n^bb0:\n}) : () -> ()\n' if generic else "module {\n}\n"
        )
    chunks += [f"\n{section}\n" for section in module.resources]
    return chunks, printer.starts


def _unnumbered(roots: list[Op]) -> set[Value]:
    values: set[Value] = set()
    for op in (op for root in roots for op in root.walk()):
        if (syntax := syntax_of(op.name)) and syntax.unnumbered:
            values.update(syntax.unnumbered(op))
    return values


class _Printer:
    def __init__(self, roots: list[Op], generic: bool) -> None:
        self.chunks: list[str] = []
        """No type or attribute is split between two chunks."""
        self.starts: dict[Op, int] = {}
        """The first chunk of each op."""
        self._generic = generic
        self._names = Names(_unnumbered(roots))
        self._roots = roots

    def run(self) -> None:
        tasks = [self._ops(self._roots, "", "builtin.module", outermost=True)]
        while tasks:
            inner = next(tasks[-1], None)
            if inner is None:
                tasks.pop()
            else:
                tasks.append(inner)

    def _ops(self, ops: list[Op], indent: str, parent: str, outermost: bool) -> _Task:
        """`parent` is empty if it was printed generically. `outermost` ops are in no function."""
        names, chunks = self._names, self.chunks
        for op in ops:
            if outermost and op.regions:
                names.start_function(op)
            text = f"{indent}{names.results(op.results)} = " if op.results else indent
            syntax = syntax_of(op.name)
            pieces = None
            if syntax and (not self._generic or (syntax.stays_custom and syntax.stays_custom(op))):
                pieces = self._custom(op, syntax, indent)
            name = op.name if pieces is not None else ""
            if pieces is None:
                pieces = self._generic_form(op, syntax)
            else:
                text += _SHORT_NAMES.get((parent, name), name)
            self.starts[op] = len(chunks)
            for piece in pieces:
                if isinstance(piece, str):
                    text += piece
                else:
                    chunks.append(text + "{\n")
                    yield self._region(
                        piece, indent, name, outermost and op.name == "builtin.module"
                    )
                    text = indent + "}"
            chunks.append(f"{text} {op.location}\n" if op.location else text + "\n")

    def _region(self, body: Body, indent: str, parent: str, outermost: bool) -> _Task:
        self._names.enter(body.region)
        blocks = body.region.blocks
        for block in blocks:
            # A label tells an empty block from no block, where the op's custom form does not.
            is_shown = block.arguments or (not block.ops and not parent)
            if block is not blocks[0] or (body.label and is_shown):
                self.chunks.append(f"{indent}{self._header(block)}\n")
            ops = block.ops if body.terminator else block.ops[:-1]
            yield self._ops(ops, indent + "  ", parent, outermost)
        self._names.leave(body.region)

    def _header(self, block: Block) -> str:
        arguments = ", ".join(map(self._names.declaration, block.arguments))
        return self._names.label(block) + (f"({arguments}):" if arguments else ":")

    def _custom(self, op: Op, syntax: Syntax, indent: str) -> list[str | Body] | None:
        try:
            view = View(op, syntax, self._names, indent)
            if syntax.surprises(view.groups):
                return None
            if syntax.segments:
                view.properties.pop(SEGMENTS, None)
            for element in syntax.elements:
                element.write(view)
        except (Lossy, Fault):
            return None
        if view.regions or view.successors:
            return None
        if view.properties or view.attributes:
            # The dictionary does not tell properties from attributes; only their names do.
            inherent = syntax.properties.keys()
            is_clear = inherent >= view.properties.keys() and inherent.isdisjoint(view.attributes)
            if view.dictionary is None or not is_clear:
                return None
            index, prefix = view.dictionary
            view.pieces[index] = prefix + _literals.entries(view.properties | view.attributes)
        return view.pieces

    def _generic_form(self, op: Op, syntax: Syntax | None) -> list[str | Body]:
        names = self._names
        properties, attributes = op.properties.copy(), op.attributes.copy()
        for name in syntax.were_attributes if syntax else ():
            if name in properties and name not in attributes:
                attributes[name] = properties.pop(name)
        text = f"{_literals.quoted(op.name)}({', '.join(map(names.of, op.operands))})"
        if op.successors:
            text += f"[{', '.join(map(names.label, op.successors))}]"
        if properties:
            text += f" <{properties.get(WHOLE_PROPERTIES) or _literals.entries(properties)}>"
        pieces: list[str | Body] = [text]
        for region in op.regions:
            pieces += [" (" if len(pieces) == 1 else ", ", Body(region)]
        if op.regions:
            pieces.append(")")
        if attributes:
            pieces.append(" " + _literals.entries(attributes))
        pieces.append(" : " + function_text(types_of(op.operands), types_of(op.results)))
        return pieces
