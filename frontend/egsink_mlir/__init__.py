"""Reads, verifies and prints MLIR text."""

from ._brackets import MAX_NESTING
from ._parser import parse
from ._printer import print_module, print_module_with_lines, print_op
from ._verifier import verify

__all__ = ["MAX_NESTING", "parse", "print_module", "print_module_with_lines", "print_op", "verify"]
