"""Turns a choice of nodes back into IR, refusing a choice that is not a program."""
