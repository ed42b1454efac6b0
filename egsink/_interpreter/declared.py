"""What a dialect file says that an op is: a form of control flow, or a built-in op."""

from __future__ import annotations

from dataclasses import replace

from egsink._base.flags import as_properties
from egsink._dialects.description import Description, Meaning
from egsink._dialects.registry import Dialects, built_in_entry
from egsink._forms import Form, Jump
from egsink._interpreter.layouts import is_memref
from egsink._interpreter.plain import is_plain
from egsink._interpreter.values import is_scalar, parse_scalar, width_of
from egsink_mlir import types
from egsink_mlir.ir import Op


def form_of(op: Op, dialects: Dialects) -> Form | None:
    """A built-in op with regions runs even where its form does not fit, as with several blocks."""
    entry = built_in_entry(op.name)
    if entry is None or entry.form is None:
        return dialects.describe(op).form
    fits = not isinstance(entry.form, Jump) or entry.form.fits(op)
    return entry.form if fits and is_plain(op) else None


def leaves_region(op: Op, dialects: Dialects) -> bool:
    """Whether a terminator does nothing but hand its operands to the op that holds it."""
    if op.name.endswith(".return") and is_plain(op):
        return True
    facts = dialects.describe(op)
    return facts.returns and not facts.effects and not op.successors


def meant(op: Op, dialects: Dialects) -> Op:
    """The op that this one `means`, on the same values and with the same flags, or else itself."""
    entry = dialects.entry(op.name)
    if entry is None or not entry.variants:
        return op
    facts = dialects.describe(op)
    if facts.means is None:
        return op
    if facts.meaning is None:
        twin = replace(op, name=facts.means)
        return twin if is_plain(twin) and _is_on_memrefs(op, facts) else op
    twin = replace(op, name=facts.means, properties=_spelled(facts.meaning), attributes={})
    if "isDisjoint" in twin.properties:
        # No arith op has this flag, so as a property it would make the op unknown.
        twin.attributes["isDisjoint"] = twin.properties.pop("isDisjoint")
    if facts.computes == "constant":
        twin.properties["value"] = text = op.get("value") or ""
        if len(op.results) != 1 or not _is_literal(text, op.results[0].type):
            return op
    return twin


def _spelled(meaning: Meaning) -> dict[str, str]:
    spelled = as_properties(meaning.flags)
    if meaning.predicate is not None:
        spelled["predicate"] = f"{meaning.variant} : i64"
    return spelled


def _is_literal(text: str, type: str) -> bool:
    try:
        if is_scalar(type):
            parse_scalar(text, type)
    except ValueError:
        return False
    return True


def _is_on_memrefs(op: Op, facts: Description) -> bool:
    """It may instead work on pointers of its own dialect, which only its description covers."""
    if facts.access is None:
        found = [value.type for value in (*op.operands, *op.results)]
        return any(map(is_memref, found)) and all(is_memref(t) or is_scalar(t) for t in found)
    base, *indices = op.operands[facts.access == "store" :]
    moved = (op.operands if facts.access == "store" else op.results)[0]
    shaped = types.shaped(base.type) if is_memref(base.type) else None
    if shaped is None or shaped.shape is None or shaped.element != moved.type:
        return False
    return len(shaped.shape) == len(indices) and all(width_of(index.type) for index in indices)
