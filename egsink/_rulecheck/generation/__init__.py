"""Writes random scalar programs with branches, loops, memory and calls."""
