"""Measures egsink against other tools. docs/benchmarks.md has the method."""
