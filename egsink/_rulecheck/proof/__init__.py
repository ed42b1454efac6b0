"""Proves value rules with z3."""
