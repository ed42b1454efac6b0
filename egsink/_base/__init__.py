"""Plumbing that knows nothing of MLIR programs."""
