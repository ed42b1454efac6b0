"""Dialect descriptions: what each op does."""
