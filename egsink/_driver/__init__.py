"""Drives the stages over functions, rounds and processes."""
