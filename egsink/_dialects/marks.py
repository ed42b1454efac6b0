"""LLVM's attributes of functions and calls, which mean the same on an op of any dialect.

Lowering to LLVM passes them on, so a `func.func` or a `tt.func` may carry them too.
"""

from __future__ import annotations

from egsink._dialects.conditions import is_set
from egsink_mlir import attributes
from egsink_mlir.ir import Op

_FINAL_LINKAGES = frozenset(f"#llvm.linkage<{kind}>" for kind in ("internal", "private"))
# C compilers know these by name, so a declaration need not say it.
_RETURN_TWICE = frozenset(
    ("setjmp", "sigsetjmp", "qsetjmp", "savectx", "vfork", "getcontext", "swapcontext")
)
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
