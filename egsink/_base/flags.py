"""LLVM's fast-math flags, which options, dialects and the interpreter all name."""

FAST_MATH = frozenset(("nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc"))
"""What `fast` stands for."""
