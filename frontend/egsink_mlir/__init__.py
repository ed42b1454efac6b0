"""Reads, verifies and prints MLIR text."""
