"""Looks for miscompiles by running programs before and after."""
