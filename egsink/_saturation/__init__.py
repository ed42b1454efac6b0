"""Runs egglog: loads terms, applies rules within a budget, and reads the e-graph back."""
