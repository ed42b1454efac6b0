"""LLVM's attributes of functions and calls, which mean the same on an op of any dialect.

Lowering to LLVM passes them on, so a `func.func` or a `tt.func` may carry them too.
"""

from __future__ import annotations

import re

from egsink._dialects.conditions import is_set
from egsink_mlir import attributes
from egsink_mlir.ir import Op

_FINAL_LINKAGES = frozenset(f"#llvm.linkage<{kind}>" for kind in ("internal", "private"))
# C compilers know these by name, so a declaration need not say it.
_RETURN_TWICE = frozenset(
    ("setjmp", "sigsetjmp", "qsetjmp", "savectx", "vfork", "getcontext", "swapcontext")
)
_OF_THE_SYMBOL = frozenset(
    """sym_name sym_visibility function_type arg_attrs res_attrs linkage llvm.linkage dso_local
    visibility_ unnamed_addr CConv no_inline always_inline inline_hint no_unwind will_return
    memory_effects llvm.emit_c_interface""".split()  # noqa: SIM905
)
"""What a function may say without changing how its code is compiled."""
_PROMISES = re.compile(r"llvm\.(noundef|nonnull|signext|zeroext|nocapture|readonly|noalias)\b")
"""Attributes of an argument that may be forgotten."""
_DEVICE_TRIPLES = ("nvptx", "amdgcn", "r600", "spir", "dxil")


def has_mark(op: Op, *names: str) -> bool:
    """Whether one is a property or attribute, with or without `llvm.`, or is in `passthrough`."""
    listed = op.get("passthrough") or op.get("llvm.passthrough") or ""
    return any(is_set(op, n) or is_set(op, f"llvm.{n}") or f'"{n}"' in listed for n in names)


def is_convergent(op: Op) -> bool:
    """Such a call must not be copied, or made to depend on another condition."""
    return has_mark(op, "convergent", "noduplicate")


def returns_twice(op: Op) -> bool:
    name = attributes.string(op.get("sym_name") or "") or ""
    return has_mark(op, "returns_twice") or name.lstrip("_") in _RETURN_TWICE


def forbids_optimizing(function: Op) -> bool:
    return has_mark(function, "optimize_none", "optnone", "naked")


def forbids_inlining(op: Op) -> bool:
    return has_mark(op, "no_inline", "noinline")


def is_plain_call(call: Op, callee: Op, caller: Op) -> bool:
    """Whether it only passes values, to code that is compiled as the caller's is.

    An argument's attribute may ask for a copy or a sharding, and a function's for a target.
    """
    passing = (op.get(key) or "" for op in (call, callee) for key in ("arg_attrs", "res_attrs"))
    theirs, ours = (
        {k: v for k, v in (op.properties | op.attributes).items() if k not in _OF_THE_SYMBOL}
        for op in (callee, caller)
    )
    return theirs == ours and not any(_PROMISES.sub("", text).strip("[]{}, ") for text in passing)


def holds_for_one_run(op: Op) -> bool:
    """Whether it says which accesses are apart in one run of its code, and not between copies."""
    return any(map(op.get, ("alias_scopes", "noalias_scopes", "access_groups")))


def is_private(function: Op) -> bool:
    linkage = "".join((function.get("linkage") or function.get("llvm.linkage") or "").split())
    return linkage in _FINAL_LINKAGES if linkage else function.get("sym_visibility") == '"private"'


def is_replaceable(function: Op) -> bool:
    """Whether a call may reach another body than this one, which the linker picks."""
    linkages = (function.get(key) for key in ("linkage", "llvm.linkage"))
    return any("".join(text.split()) not in _FINAL_LINKAGES for text in linkages if text)


def targets_device(op: Op) -> bool:
    """Whether a function is a GPU kernel, or a module is compiled for a GPU."""
    triple = attributes.string(op.get("llvm.target_triple") or "") or ""
    keys = (*op.properties, *op.attributes)
    convention = op.get("CConv") or ""
    return (
        triple.startswith(_DEVICE_TRIPLES)
        or any(key.rpartition(".")[2] == "kernel" for key in keys)
        or any(word in convention for word in ("ptx_", "amdgpu_", "spir_"))
    )
