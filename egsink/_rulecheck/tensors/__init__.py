"""Checks rules of format 3: forces their rewrites on small programs, which XLA then runs."""
