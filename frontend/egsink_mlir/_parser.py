"""Reads ops, blocks and regions, and binds each name to its value or block."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence

from . import _literals
from ._brackets import MAX_NESTING, STRING, Fault
from ._dialects import syntax_of
from ._forms import Argument, Draft
from ._scanner import SUFFIX, WORD, Scanner, Use, token
from ._syntax import SEGMENTS
from ._type_rules import may_be_equal
from .errors import SourceError
from .ir import Block, Module, Op, Region, Value
from .stack import extra_frames

MAX_CHARACTERS = 250_000_000

WHOLE_PROPERTIES = ""
"""The key for an unknown op's properties when they are not a dictionary with entries."""

_SHALLOW = 20
"""Regions nest this deep within Python's usual recursion limit."""
_EXTRA_FRAMES = 12 * MAX_NESTING

_ONE_RESULT = token(rf"%({SUFFIX}) =")
_RESULT = token(f"%{SUFFIX}")
_LABEL = token(rf"\^{SUFFIX}")
_ALIAS = token(f"[!#]{SUFFIX}")
_RESOURCES = token(rf'\{{-#(?:{STRING}|[^"#]++|#(?!-\}}))*+#-\}}')
_LLVM_IR = re.compile(
    r"\s*(?:;|source_filename\s*=|target (?:triple|datalayout)|(?:define|declare)\s|@\S+ = "
    r"|%\S+ = type\s)"
)


def parse(text: str, file: str = "<string>", *, first_line: int = 1) -> Module:
    """Reads MLIR text, without verifying it. Raises SourceError.

    `first_line` is the number of the text's first line, if it is a part of a longer file.
    """
    if len(text) > MAX_CHARACTERS:
        cause = f"the input is longer than the limit of {MAX_CHARACTERS:,} characters"
        raise SourceError(cause, file, first_line, 1)
    text = text.replace("\r\n", "\n")
    try:
        _refuse_other_formats(text)
        return Parser(text, first_line).module(file)
    except Fault as fault:
        at = SourceError.at(fault.cause, file, text, min(fault.offset, len(text)))
        excerpt = at.excerpt if at.excerpt.replace("\t", " ")[:200].isprintable() else ""
        raise SourceError(at.cause, file, at.line + first_line - 1, at.column, excerpt) from None


def _refuse_other_formats(text: str) -> None:
    if re.match(r"ML[^\0-\x7f]R", text):
        raise Fault("this is MLIR bytecode, not text; convert it with mlir-opt")
    if re.match(r"BC[^\0-\x7f]", text):
        raise Fault("this is LLVM bitcode, not MLIR; convert it with mlir-translate --import-llvm")
    if _LLVM_IR.match(text):
        raise Fault("this is LLVM IR, not MLIR; convert it with mlir-translate --import-llvm")


def _advice(op_name: str) -> str:
    if op_name.partition(".")[0] in ("stablehlo", "chlo", "sdy", "mhlo"):
        return "read it with `--via jaxlib`, or give egsink the generic form"
    return (
        "use the dialect's own opt tool (mlir-opt knows only upstream's dialects): "
        "convert the file with `TOOL --mlir-print-op-generic`, "
        "or run `egsink opt --via TOOL`"
    )


class _Scope:
    """The names of one region."""

    __slots__ = ("awaited", "blocks", "values")

    def __init__(self) -> None:
        self.values: list[str] = []
        self.blocks: dict[str, Block] = {}
        self.awaited: dict[str, int] = {}
        """Where each block that is not yet defined was first named."""


class Parser(Scanner):
    def __init__(self, text: str, first_line: int) -> None:
        super().__init__(text)
        self._scopes = [_Scope()]
        self._values: dict[str, Value] = {}
        self._awaited: dict[str, tuple[Value, int]] = {}
        """The values that were read before their definition, and where."""
        self._line = first_line
        self._line_start = 0
        self._counted = 0

    def module(self, file: str) -> Module:
        module = Module([], file, self.aliases)
        while self.position < len(self.text):
            if self.at("#") or self.at("!"):
                self._alias()
            elif self.at("{-#"):
                module.resources.append(self.match(_RESOURCES) or self.fail("a closed '{-# #-}'"))
            else:
                module.ops.append(self.operation())
        self._close_scope(0, isolated=True)
        return module

    def _alias(self) -> None:
        start = self.position
        name = self.match(_ALIAS) or self.fail("an alias")
        if name in self.aliases or "." in name:
            raise Fault(f"the alias {name} is defined twice, or has a dot in its name", start)
        self.expect("=")
        self.aliases[name] = self.type() if name[0] == "!" else self.location() or self.attribute()

    # Ops

    def operation(self) -> Op:
        start = self.position
        op = self._new_op(start)
        names = self._result_names()
        types = self._generic(op) if self.at('"') else self._custom(op, is_named=bool(names))
        op.location = self.location()
        if not names:
            op.results = [Value(type) for type in types]
            return op
        named = sum(count for _, count in names)
        if named != len(types):
            raise Fault(f"'{op.name}' has {len(types)} results, but {named} are named", start)
        for name, count in names:
            for i in range(count):
                value = self._define(f"{name}#{i}" if i else name, types[len(op.results)], start)
                value.name = f"{name}#{i}" if count > 1 else name
                op.results.append(value)
        return op

    def _new_op(self, start: int) -> Op:
        newlines = self.text.count("\n", self._counted, start)
        if newlines:
            self._line += newlines
            self._line_start = self.text.rfind("\n", self._counted, start) + 1
        self._counted = start
        return Op("", [], [], {}, {}, [], [], None, self._line, start - self._line_start + 1)

    def _result_names(self) -> list[tuple[str, int]]:
        if one := _ONE_RESULT.match(self.text, self.position):
            self.position = one.end()
            return [(one[2], 1)]
        if not self.at("%"):
            return []
        names = self.separated(self._result_name)
        self.expect("=")
        return names

    def _result_name(self) -> tuple[str, int]:
        start = self.position
        name = self.match(_RESULT) or self.fail("a result's name")
        count = self.integer() if self.accept(":") else 1
        if count < 1:
            raise Fault("a name must stand for at least one result", start)
        return name[1:], count

    def _generic(self, op: Op) -> list[str]:
        """Reads the op into `op`, and gives the types of its results."""
        start = self.position
        op.name = sys.intern(_literals.unquoted(self.string()))
        if not op.name:
            raise Fault("an op needs a name", start)
        syntax = syntax_of(op.name)
        uses = self.enclosed("()", self.use)
        if self.at("["):
            op.successors = self.enclosed("[]", self.successor)
        if self.accept("<"):
            op.properties = (
                self.dictionary() if self.at("{") else {WHOLE_PROPERTIES: self.attribute()}
            )
            if not op.properties and syntax is None:
                op.properties[WHOLE_PROPERTIES] = "{}"
            self.expect(">")
        if self.at("("):
            isolated = syntax is not None and syntax.isolated
            op.regions = self.enclosed("()", lambda: self.region(isolated=isolated))
        if self.at("{"):
            op.attributes = self.dictionary()
        self.expect(":")
        start = self.position
        inputs, results = self.signature()
        if len(inputs) != len(uses):
            raise Fault(f"'{op.name}' has {len(uses)} operands, but {len(inputs)} types", start)
        op.operands = list(map(self._value, uses, inputs))
        if syntax:
            syntax.normalize(op)
        return results

    def _custom(self, op: Op, *, is_named: bool) -> list[str]:
        """Reads the op into `op`, and gives the types of its results."""
        start = self.position
        word = self.match(WORD) or self.fail("an op")
        for name in (word,) if "." in word else (f"func.{word}", f"builtin.{word}"):
            if syntax := syntax_of(name):
                break
        else:
            raise Fault(f"the custom syntax of '{word}' is not known; {_advice(word)}", start)
        op.name = sys.intern(name)
        draft = Draft(op, syntax, start, is_named)
        for element in syntax.elements:
            element.read(self, draft)
        if op.attributes or op.properties:
            syntax.normalize(op)
        return self._complete(draft)

    def _complete(self, draft: Draft) -> list[str]:
        """Infers the types that the text leaves out, and binds the operands."""
        op, syntax, start = draft.op, draft.syntax, draft.start
        uses, types = draft.uses, draft.types
        for group in syntax.derived:
            if group.name not in types:
                sources = types.get(group.source or "")
                inferred = group.inferred(sources[0] if sources else group.source or "")
                if inferred is None:
                    raise Fault(f"the type of '{group.source}' does not suit '{op.name}'", start)
                if isinstance(inferred, str):
                    count = len(uses.get(group.name, ())) if group.arity else 1
                    types[group.name] = [inferred] * count
                else:
                    types[group.name] = list(inferred)
        sizes = []
        for group in syntax.operands:
            given, wanted = uses.get(group.name, ()), types.get(group.name, ())
            if len(given) != len(wanted):
                raise Fault(f"{len(given)} operands of '{op.name}' have {len(wanted)} types", start)
            op.operands += map(self._value, given, wanted)
            sizes.append(len(given))
        if syntax.segments:
            op.properties[SEGMENTS] = _literals.dense_array("i32", sizes)
        return [type for group in syntax.results for type in types.get(group.name, ())]

    # Regions and blocks

    def region(self, arguments: Sequence[Argument] = (), *, isolated: bool = False) -> Region:
        """`arguments` are those of the entry block, if the op has named them."""
        depth = len(self._scopes)
        if depth > MAX_NESTING:
            raise Fault(f"regions nest deeper than the limit of {MAX_NESTING}", self.position)
        if depth != _SHALLOW:
            return self._region(arguments, isolated)
        with extra_frames(_EXTRA_FRAMES):
            return self._region(arguments, isolated)

    def _region(self, arguments: Sequence[Argument], isolated: bool) -> Region:
        start = self.position
        self.expect("{")
        self._scopes.append(_Scope())
        region = Region()
        if arguments and self.at("^"):
            raise Fault("the op names this block's arguments, so it takes no label", self.position)
        if arguments or not (self.at("^") or self.at("}")):
            region.blocks.append(Block([self._define_argument(each) for each in arguments]))
        while not self.accept("}"):
            if self.at("^"):
                region.blocks.append(self._block_header())
            elif self.position == len(self.text):
                self.fail("'}'")
            else:
                region.blocks[-1].ops.append(self.operation())
        self._close_scope(start, isolated)
        return region

    def _close_scope(self, start: int, isolated: bool) -> None:
        scope = self._scopes.pop()
        for label, offset in scope.awaited.items():
            raise Fault(f"the block {label} is not defined in this region", offset)
        if isolated and self._awaited and next(reversed(self._awaited.values()))[1] >= start:
            offset, name = min((at, name) for name, (_, at) in self._awaited.items() if at >= start)
            raise Fault(f"%{name} is not defined here", offset)
        for name in scope.values:
            del self._values[name]

    def _block_header(self) -> Block:
        start = self.position
        block = self.successor()
        if self._scopes[-1].awaited.pop(f"^{block.name}", None) is None:
            raise Fault(f"the block ^{block.name} is defined twice", start)
        if self.at("("):
            block.arguments = list(map(self._define_argument, self.enclosed("()", self.argument)))
        self.expect(":")
        return block

    def successor(self) -> Block:
        start = self.position
        label = self.match(_LABEL) or self.fail("a block")
        scope = self._scopes[-1]
        if label not in scope.blocks:
            scope.blocks[label] = Block(name=label[1:])
            scope.awaited[label] = start
        return scope.blocks[label]

    def argument(self) -> Argument:
        """`%name: type`, and any location."""
        use = self.use()
        self.expect(":")
        return Argument(use, self.type(), self.location())

    def counter(self) -> Argument:
        """`%name`, and any location: an argument of type index."""
        return Argument(self.use(), "index", self.location())

    # Values

    def _define_argument(self, argument: Argument) -> Value:
        name, offset = argument.use
        if "#" in name:
            raise Fault("an argument's name takes no '#'", offset)
        value = self._define(name, argument.type, offset)
        value.name, value.location = name, argument.location
        return value

    def _define(self, name: str, type: str, offset: int) -> Value:
        if name in self._values:
            raise Fault(f"%{name} is defined twice", offset)
        if name in self._awaited:
            value, used = self._awaited.pop(name)
            if not may_be_equal(value.type, type):
                raise Fault(f"%{name} has type {type}, but is read as {value.type}", used)
            value.type = type
        else:
            value = Value(type)
        self._values[name] = value
        self._scopes[-1].values.append(name)
        return value

    def _value(self, use: Use, type: str) -> Value:
        name, offset = use
        value = self._values.get(name)
        if value is None:
            value = self._awaited.setdefault(name, (Value(type), offset))[0]
        if value.type != type and not may_be_equal(value.type, type):
            raise Fault(f"%{name} has type {value.type}, but is read as {type}", offset)
        return value
