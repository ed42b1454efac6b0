"""Looks for counterexamples to rules."""
