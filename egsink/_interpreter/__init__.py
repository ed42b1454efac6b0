"""Runs MLIR exactly: widths, rounding, poison and undefined behaviour."""
