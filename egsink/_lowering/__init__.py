"""Turns a function into terms and facts."""
